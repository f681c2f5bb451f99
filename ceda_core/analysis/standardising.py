"""Risks with other features held equal, and events against those that the covariates predict."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.cohort.adjustment import held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.measures import ODDS
from ceda_core.stats.inference.risk import Risks
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fit, fit
from ceda_core.stats.models.matrix import Indicators
from ceda_core.stats.models.risks import RiskModel

MAX_CATEGORIES = 400
"""The most that get standardised risks."""
_COLUMNS = (
    "adjusted",
    "adjusted_low",
    "adjusted_high",
    "expected_events",
    "observed_over_expected",
)


def null_model(cohort: Cohort) -> Fit:
    """The risk as the study's covariates alone explain it."""
    matrix = held_equal(cohort.study.covariates, cohort.response)
    return fit(matrix, cohort.response.likelihood(), ridge=FAINT_RIDGE)


def expected_events(cohort: Cohort) -> NDArray[np.float64]:
    """Each patient's events, as the covariates alone would have them."""
    model = null_model(cohort)
    return model.likelihood.fitted(model.at)


def category_model(
    cohort: Cohort, category: NDArray[np.integer], size: int, given: Sequence[Feature] = ()
) -> RiskModel:
    """A model of the covariates and `given`, whose last term is the categories."""
    matrix = held_equal([*cohort.study.covariates, *given], cohort.response)
    return cohort.response.risk_model(matrix.plus([Indicators(category, size)]))


def standardised(cohort: Cohort, category: NDArray[np.integer], size: int) -> Risks:
    """Each category's risk if its patients had everyone's covariates."""
    model = category_model(cohort, category, size)
    return model.standardised(len(model.fit.matrix.widths) - 1)


def effect_between(cohort: Cohort, model: Fit, lower: int, higher: int) -> NDArray:
    """The effect of one level of a model's last term against another, with its interval."""
    term, effect = len(model.matrix.widths) - 1, cohort.response.effect(model.likelihood)
    codes, events = model.matrix.codes(term), model.likelihood.events
    below, above = (events[codes == level] for level in (lower, higher))
    if lower == higher or not below.any() or model.likelihood.only_events(above.sum(), len(above)):
        return np.full(3, np.nan)
    contrast = np.zeros(model.matrix.size)
    contrast[model.matrix.starts[term] + np.array([lower, higher])] = -1, 1
    margin = model.critical * np.sqrt(contrast @ model.covariance @ contrast)
    return effect.of(contrast @ model.coefficients + np.array([0, -margin, margin]))


def adjusted_columns(
    cohort: Cohort, category: NDArray[np.integer], size: int
) -> dict[str, NDArray]:
    """What a table of categories gains under adjustment; nothing without it.

    `adjusted`, `adjusted_low` and `adjusted_high` are the standardised risk with its interval.
    `expected_events` follow from the covariates, and `observed_over_expected` compares with them;
    a number has neither.
    In a case-control study it also gains `odds_columns`.
    """
    response = cohort.response
    if not (cohort.study.covariates or response.case_control):
        return {}
    if response.adverse is None or cohort.problem():
        return {}
    odds = odds_columns(cohort, (category == at for at in range(size * (size <= MAX_CATEGORIES))))
    if not cohort.study.covariates:
        return odds
    risk = low = high = np.full(size, np.nan)
    if size <= MAX_CATEGORIES:
        risks = standardised(cohort, category, size)
        risk, low, high = risks.risk, risks.low, risks.high
    figures = [risk, low, high]
    if response.halves:
        expected = work.reuse(expected_events, cohort.without(cohort.names))
        seen, due = (
            np.bincount(category, response.counts * v, size) for v in (response.events, expected)
        )
        figures += [np.bincount(category, expected, size), seen / np.where(due > 0, due, np.nan)]
    return dict(zip(_COLUMNS, figures, strict=False)) | odds


def odds_columns(cohort: Cohort, groups: Iterable[NDArray]) -> dict[str, NDArray]:
    """In a case-control study, each group's odds ratio against all other patients.

    `odds_ratio`, `odds_ratio_low` and `odds_ratio_high` hold the covariates equal. They are NaN
    where a group, or the rest, has only cases or only controls.
    """
    if not cohort.response.case_control:
        return {}
    held, likelihood = (
        held_equal(cohort.study.covariates, cohort.response),
        cohort.response.likelihood(),
    )
    figures = []
    for members in groups:
        model = fit(held.plus([members[:, None].astype(float)]), likelihood)
        margin = model.critical * np.sqrt(model.covariance[-1, -1]) if model.usable[-1] else np.nan
        figures.append(np.exp(model.coefficients[-1] + margin * np.array([0, -1, 1])))
    return dict(zip(ODDS, np.transpose(figures), strict=True)) if figures else {}


def adjusted_group_columns(cohort: Cohort, groups: Iterable[NDArray]) -> dict[str, NDArray]:
    """The same for groups that may overlap, each on its own."""
    if cohort.response.case_control:
        groups = list(groups)
    odds = odds_columns(cohort, groups)
    if not cohort.study.covariates:
        return odds
    model = cohort.response.risk_model(held_equal(cohort.study.covariates, cohort.response))
    figures = []
    for members in groups:
        work.check()
        figures.append(model.shifted(np.flatnonzero(members)))
    return dict(zip(_COLUMNS, np.reshape(figures, (-1, len(_COLUMNS))).T, strict=True)) | odds


def standardised_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows with their standardised risks in place of the observed ones, if they have them."""
    if "adjusted" not in rows:
        return rows
    figures = {name.replace("adjusted", "risk"): rows[name] for name in _COLUMNS[:3]}
    return rows.assign(**figures, at_least=False)
