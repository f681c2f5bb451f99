"""What risk should be expected among new patients of a group that was picked for standing out?

The model of main effects gives each group a risk that owes little to the luck of its own patients.
One more term moves it towards the observed risk, as far as the group's evidence outweighs that of
the many groups that were tried.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.main_effects import coding_of, shrunk_model
from ceda_core.analysis.results import risk_columns
from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.bitsets import packed, sums_in
from ceda_core.stats.inference.risk import Z95, Risks, wilson
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.shrinkage import log_evidence, variance_weights
from ceda_core.stats.survival import Floats

EXPECTED = ("expected", "expected_low", "expected_high")
GROUP_VARIANCES = np.array([0.025, 0.15, 0.6, 2.5])
"""Of what a group adds to the main effects, on the scale of log odds or log hazards."""
_ALIKE = 20
"""The groups that were tried overlap, so that this many count as one. Simulations chose it."""
_MANY_EVENTS = 2_000
"""With more, each bin is known well enough without a trend through its neighbours."""
_SAMPLED = 1_500
"""The patients of a group from whom its mean row of the model matrix is taken."""


@dataclass(frozen=True, eq=False)
class Expectation:
    """What the model of main effects says about each patient."""

    matrix: ModelMatrix
    covariance: Floats
    centre: Floats
    """The mean row of the matrix, by information."""
    weights: Floats
    patients: Floats
    """Columns of residual, information, risk, its square, and its slope in the predictor."""

    def columns(
        self, sets: Iterable[NDArray[np.bool_]], observed: Any, tried: int = 0
    ) -> dict[str, Floats]:
        """`EXPECTED` for some sets of patients, whose `risk_columns` are `observed`.

        They were picked from among `tried` sets. An empty one gets NaN.
        """
        everyone = Indicators(np.zeros(len(self.weights), np.intp), 1)
        sums = np.reshape([self._sums(each, everyone) for each in sets], (-1, 7))
        figures, filled = np.full((3, len(sums)), np.nan), sums[:, 0] > 0
        names = ("risk", "risk_low", "risk_high", "at_least")
        seen = {name: np.asarray(observed[name])[filled] for name in names}
        others = max(tried - filled.sum(), 0) / _ALIKE
        figures[:, filled] = _updated(sums[filled], seen, others, self.weights.sum())
        return dict(zip(EXPECTED, figures, strict=True))

    def of_one(self, members: NDArray[np.bool_], observed: Risks, tried: int) -> Risks:
        """For one set, in place of its `observed` risk."""
        risk, low, high = self.columns([members], risk_columns(observed), tried).values()
        return Risks(observed.n, observed.events, risk, low, high, np.zeros(1, bool))

    def of_parts(self, part: NDArray[np.integer], observed: Risks, tried: int) -> dict[str, Floats]:
        """`EXPECTED` for sets that do not overlap, each on its own, given each patient's."""
        table = pd.DataFrame(risk_columns(observed))
        each = [self.columns([part == at], table.iloc[[at]], tried) for at in range(len(table))]
        return {name: np.concatenate([one[name] for one in each]) for name in EXPECTED}

    def _sums(self, members: NDArray[np.bool_], everyone: Indicators) -> list[float]:
        """A set's size, its sums of `patients`, and the variance of its mean predictor."""
        work.check()
        n = int(np.count_nonzero(members))
        sums, some = sums_in(packed(members), self.patients, n // _SAMPLED + 1)
        row = self.matrix.sums_by(everyone, self.weights, some)[0]
        away = row / max(self.weights[some].sum(), 1e-300) - self.centre
        return [n, *sums, away @ self.covariance @ away]


def expectation(cohort: Cohort) -> Expectation:
    """Fit the model that all of a cohort's groups, clusters and cells share."""
    many = cohort.response.likelihood().informative > _MANY_EVENTS
    model = shrunk_model(cohort, coding_of(cohort, "levels" if many else "lines"))
    matrix, at = model.fit.matrix, model.fit.at
    predictors = model.predictors(matrix)
    risk = model.at(predictors)
    patients = np.column_stack([at.residuals, at.weights, risk, risk**2, model.slopes(predictors)])
    centre = matrix.sums(at.weights) / at.weights.sum()
    return Expectation(matrix, model.fit.covariance, centre, at.weights, patients)


def _updated(
    sums: Floats, observed: Mapping[str, NDArray], unremarkable: float, total: float
) -> tuple[Floats, Floats, Floats]:
    n, score, weight, risk, square, slope, uncertain = sums.T
    weight = np.maximum(weight, 1e-9)
    risk, slope = np.clip(risk / n, 1e-9, 1 - 1e-9), slope / n
    uncertain = uncertain + 1 / total
    # What the main effects have left of the group's information, and the risk that it points to.
    free = np.clip(1 - weight * uncertain, 1e-6, 1)
    gap = np.clip(risk + slope * score / weight, 0, 1) - risk
    # With the variance taken a third of the way there, a score test is close to the exact one.
    third = risk + gap / 3
    skew = third * (1 - third) / (risk * (1 - risk))
    evidence = log_evidence(score / np.sqrt(skew), free * weight, GROUP_VARIANCES)
    chances = variance_weights(evidence, unremarkable)
    spread = (free * weight * skew)[:, None] * GROUP_VARIANCES
    trust = spread / (1 + spread)
    moved = (chances * trust).sum(axis=1)
    doubt = (chances * trust**2).sum(axis=1) - moved**2
    mix = np.maximum(square / n - risk**2, 0) / n
    variance = slope**2 * (uncertain + free * moved / weight) + mix

    # Hazards that are not proportional, or a competing event, can leave the observed risk
    # elsewhere again. For a yes or no, nothing is left.
    exact = np.isfinite(observed["risk"]) & ~observed["at_least"].astype(bool)
    rest = np.where(exact, observed["risk"] - risk - gap, 0)
    noise = np.where(exact, (observed["risk_high"] - observed["risk_low"]) / (2 * Z95), 1) ** 2
    prior = GROUP_VARIANCES[0] * slope**2
    kept = prior / np.maximum(prior + noise, 1e-300)
    variance += kept * np.maximum(noise - slope**2 / weight - mix, 0) * (np.abs(rest) > 1e-6)

    expected = np.clip(risk + moved * gap + kept * rest, 1e-9, 1 - 1e-9)
    share = variance / (risk * (1 - risk)) + doubt * gap**2 / (expected * (1 - expected))
    return expected, *wilson(expected, 1 / np.maximum(share, 1e-300))
