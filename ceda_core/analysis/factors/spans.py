"""Which way a factor points and how far, with other factors held equal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis.factors.weighing import Weighing
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.searching import MIN_GROUP
from ceda_core.analysis.standardising import MAX_CATEGORIES, category_model, effect_between
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.stats.models.matrix import Indicators

AVERAGED = 1_000
"""How many patients a profile's risks are averaged over."""


@dataclass(frozen=True, eq=False)
class RiskSpan:
    """A factor's known levels of lowest and highest risk.

    Each is a row with `levels`, `n`, `events`, `risk`, `risk_low`, `risk_high` and `at_least`, and
    with the `observed` risk and `observed_at_least`, which differ if anything is held equal.
    """

    lower: Any
    higher: Any
    held: tuple[str, ...]
    """The labels of what is held equal, covariates first."""
    odds_ratio: tuple[float, ...] = ()
    """In a case-control study, of the higher against the lower, with the ends of its interval."""

    @property
    def reversed(self) -> bool:
        """Whether the observed risks point the other way."""
        return bool(self.lower.observed > self.higher.observed)

    @property
    def disagrees(self) -> bool:
        """Whether the observed risks differ by a third more, or less, than these."""
        own, seen = self.higher.risk - self.lower.risk, self.higher.observed - self.lower.observed
        return bool(min(own, seen) < 0.75 * max(own, seen))


def levels_in_order(cohort: Cohort, features: Sequence[str]) -> tuple[str, ...]:
    """The levels of a single feature that follow one another."""
    own = cohort.feature(features[0])
    return own.levels[: own.ordering.steps] if own.ordering and len(features) == 1 else ()


def span_of(
    cohort: Cohort,
    category: NDArray,
    levels: Sequence[tuple[str, ...]],
    given: Sequence[Feature],
    in_order: Sequence[str] = (),
) -> RiskSpan | None:
    """From the lowest risk among some categories to the highest; None if there are no two.

    The ends of any levels `in_order` stand for those between them that do not clearly go further.
    """
    rows = pd.DataFrame(risk_columns(cohort.response.risks(category, len(levels))))
    rows["levels"] = np.fromiter(levels, object, len(levels))
    rows = rows.assign(observed=rows["risk"], observed_at_least=rows["at_least"])
    known = np.array([MISSING not in each for each in levels])
    if held := (*cohort.study.covariates, *given):
        if len(levels) > MAX_CATEGORIES or known.sum() < 2:
            return None
        model = category_model(cohort, category, len(levels), given)
        rows = rows.assign(**risk_columns(model.standardised(len(held) + 1)))
    rows = rows[known].dropna(subset="risk")
    if len(rows) < 2:
        return None
    # Judged by the near end of its interval, a handful of patients is seldom the extreme.
    ends = pd.concat([rows.nsmallest(1, "risk_high"), rows.nlargest(1, "risk_low")])
    if not ends["risk"].iloc[0] < ends["risk"].iloc[1]:
        ends = rows.sort_values("risk", kind="stable").iloc[[0, -1]]
    scale = rows[rows["levels"].str[0].isin(in_order) & (rows["n"] >= MIN_GROUP / 2)]
    if ends.index.isin(scale.index).all():
        outer = scale.iloc[[0, -1] if ends.index[0] < ends.index[1] else [-1, 0]]
        near = ends["risk"].to_numpy()
        if ((outer["risk_low"] <= near) & (near <= outer["risk_high"])).all():
            ends = outer if outer["risk"].iloc[0] < outer["risk"].iloc[1] else ends
    lower, higher = (row for _, row in ends.iterrows())
    labels, odds = tuple(each.label for each in held), np.empty(0)
    if cohort.response.case_control and len(levels) <= MAX_CATEGORIES:
        model = model if held else category_model(cohort, category, len(levels))
        odds = effect_between(cohort, model.fit, *ends.index)
    return RiskSpan(lower, higher, labels, tuple(odds)) if lower.risk < higher.risk else None


def profiles(weighing: Weighing, features: Sequence[Feature]) -> dict[str, pd.DataFrame]:
    """Each feature's known levels with all the others held equal, from one model.

    The rows have `n`, the standardised `risk`, the `effect` in log odds or hazards, and the
    `observed` risk. Levels of a few patients are left out if two others remain.
    """
    if not features:
        return {}
    cohort, model = weighing.cohort, weighing.risk_model(features)
    matrix = model.fit.matrix
    few, counts = np.arange(0, cohort.n, max(cohort.n // AVERAGED, 1)), cohort.response.counts
    some = matrix.take(few)
    whole, found = model.predictors(some), {}
    for term, feature in enumerate(features, 1 + len(cohort.study.covariates)):
        size, own = len(feature.levels), np.zeros((len(model.fits), matrix.size))
        own[:, matrix.span(term)] = [each.coefficients[matrix.span(term)] for each in model.fits]
        seen = cohort.response.risks(feature.codes, size)
        effects = own[:, matrix.span(term)]
        if not isinstance(columns := matrix.term(term), Indicators):
            sums = [np.bincount(feature.codes, counts * (columns @ row), size) for row in effects]
            effects = sums / np.maximum(np.bincount(feature.codes, counts, size), 1e-12)
        rest = whole - np.stack([some.predict(row) for row in own])
        risk = [np.average(model.at(rest + e[:, None]), weights=counts[few]) for e in effects.T]
        rows = pd.DataFrame(
            {"n": seen.n, "risk": risk, "effect": effects[0], "observed": seen.risk}, feature.levels
        )
        rows = rows[(rows["n"] > 0) & (rows.index != MISSING)]
        large = rows[rows["n"] >= MIN_GROUP]
        found[feature.name] = large if len(large) > 1 else rows
    return found
