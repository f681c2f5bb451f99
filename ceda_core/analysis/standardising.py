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


def standardised(
    cohort: Cohort, category: NDArray[np.integer], size: int, given: Sequence[Feature] = ()
) -> Risks:
    """Each category's risk if its patients had everyone's covariates, and everyone's `given`."""
    matrix = held_equal([*cohort.study.covariates, *given], cohort.response)
    model = cohort.response.risk_model(matrix.plus([Indicators(category, size)]))
    return model.standardised(len(matrix.widths))


def adjusted_columns(
    cohort: Cohort, category: NDArray[np.integer], size: int
) -> dict[str, NDArray]:
    """What a table of categories gains under adjustment; nothing without it.

    `adjusted`, `adjusted_low` and `adjusted_high` are the standardised risk with its interval.
    `expected_events` follow from the covariates, and `observed_over_expected` compares with them.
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
    expected = work.reuse(expected_events, cohort.without(cohort.names))
    seen, due = (
        np.bincount(category, response.counts * v, size) for v in (response.events, expected)
    )
    ratio, due = seen / np.where(due > 0, due, np.nan), np.bincount(category, expected, size)
    risk = low = high = np.full(size, np.nan)
    if size <= MAX_CATEGORIES:
        risks = standardised(cohort, category, size)
        risk, low, high = risks.risk, risks.low, risks.high
    return dict(zip(_COLUMNS, (risk, low, high, due, ratio), strict=True)) | odds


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
