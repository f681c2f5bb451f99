"""What risk should be expected among new patients of a group that was picked for standing out?

The model of main effects gives each group a risk that owes little to the luck of its own patients.
One more term moves it towards the observed risk, as far as the group's evidence outweighs that of
the many groups that were tried.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.main_effects import coding_of, shrunk_model
from ceda_core.analysis.results import risk_columns
from ceda_core.cohort.model import Cohort
from ceda_core.stats.counting.bitsets import Words, packed
from ceda_core.stats.counting.weights import sums_in
from ceda_core.stats.inference.risk import Z95, Risks
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.risks import RiskModel
from ceda_core.stats.models.shrinkage import log_evidence, variance_weights
from ceda_core.stats.survival import Floats

EXPECTED = ("expected", "expected_low", "expected_high")
GROUP_VARIANCES = np.array([0.025, 0.15, 0.6, 2.5])
"""Of what a group adds to the main effects, on the scale of log odds or log hazards."""
_ALIKE = 20
"""The groups that were tried overlap, so that this many count as one. Simulations chose it."""
_MANY_EVENTS = 2_000
"""With more, each bin is known well enough without a trend through its neighbours."""
_SAMPLED = 600
"""The patients of a group from whom its mean row of the model matrix is taken."""
_AT_ONCE, _TURNS = 24, 8
"""So many groups share a pass over the patients, and so many passes' sets are held in memory."""


@dataclass(frozen=True, eq=False)
class Expectation:
    """What the model of main effects says about each patient."""

    matrix: ModelMatrix
    covariance: Floats
    centre: Floats
    """The mean row of the matrix, by information."""
    weights: Floats
    patients: Floats
    """Columns of residual and information, then weighted: 1, risk, its square, and its slope."""
    level: float
    """The variance of the predictor at the centre."""
    inverse: Floats | None
    """Under a design, the inverse information, which is otherwise the covariance."""
    robust: bool
    """Whether the patients' own spread sets variances, as under a design, and not the model."""
    estimates: type[RiskModel]
    """It knows their range, and how they vary within it."""

    def columns(self, sets: Iterable[Words], observed: Any, tried: int = 0) -> dict[str, Floats]:
        """`EXPECTED` for some `packed` sets of patients, whose `risk_columns` are `observed`.

        They were picked from among `tried` sets. An empty one gets NaN.
        """
        parts, left = [np.empty((0, 8))], iter(sets)
        while some := [*islice(left, _AT_ONCE * _TURNS)]:
            turns = [np.array(some[at : at + _AT_ONCE]) for at in range(0, len(some), _AT_ONCE)]
            parts += work.in_threads(self._sums, turns)
        sums = np.vstack(parts)
        figures, filled = np.full((3, len(sums)), np.nan), sums[:, 2] > 0
        names = ("risk", "risk_low", "risk_high", "at_least")
        seen = {name: np.asarray(observed[name])[filled] for name in names}
        others = max(tried - filled.sum(), 0) / _ALIKE
        figures[:, filled] = _updated(self, sums[filled], seen, others)
        return dict(zip(EXPECTED, figures, strict=True))

    def of_one(self, members: NDArray[np.bool_], observed: Risks, tried: int) -> Risks:
        """For one set, in place of its `observed` risk."""
        risk, low, high = self.columns([packed(members)], risk_columns(observed), tried).values()
        return Risks(observed.n, observed.events, risk, low, high, np.zeros(1, bool))

    def of_parts(self, part: NDArray[np.integer], observed: Risks, tried: int) -> dict[str, Floats]:
        """`EXPECTED` for sets that do not overlap, each on its own, given each patient's."""
        table = pd.DataFrame(risk_columns(observed))
        sets = (packed(part == at) for at in range(len(table)))
        each = [self.columns([own], table.iloc[[at]], tried) for at, own in enumerate(sets)]
        return {name: np.concatenate([one[name] for one in each]) for name in EXPECTED}

    def _sums(self, sets: Words) -> Floats:
        """Each set's sums of `patients`, then its mean predictor's variance and its leverage."""
        sums, sampled = sums_in(sets, self.patients, _SAMPLED)
        owner = np.repeat(np.arange(len(sets)), [*map(len, sampled)])
        rows = np.concatenate(sampled)
        weights = self.weights[rows]
        means = self.matrix.take(rows).sums_by(Indicators(owner, len(sets)), weights)
        away = means / np.maximum(np.bincount(owner, weights, len(sets)), 1e-300)[:, None]
        away -= self.centre
        inverse = self.covariance if self.inverse is None else self.inverse
        variance, leverage = (
            (away @ each * away).sum(axis=1) for each in (self.covariance, inverse)
        )
        return np.column_stack([sums, variance + self.level, leverage])


def expectation(cohort: Cohort) -> Expectation:
    """Fit the model that all of a cohort's groups, clusters and cells share."""
    many = cohort.response.likelihood().informative > _MANY_EVENTS
    model = shrunk_model(cohort, coding_of(cohort, "levels" if many else "lines"))
    matrix, at = model.fit.matrix, model.fit.at
    predictors = model.predictors(matrix)
    risk = model.at(predictors)
    own = np.column_stack([np.ones(cohort.n), risk, risk**2, model.slopes(predictors)])
    patients = np.column_stack([at.residuals, at.weights, own * cohort.response.counts[:, None]])
    centre = matrix.sums(at.weights) / at.weights.sum()
    return Expectation(
        matrix,
        model.fit.covariance * (model.fit.critical / Z95) ** 2,
        centre,
        at.weights,
        patients,
        model.variance(centre, 1),
        model.fit.inverse if cohort.response.sampling else None,
        model.fit.likelihood.robust().sampling is not None,
        type(model),
    )


def _updated(
    model: Expectation, sums: Floats, observed: Mapping[str, NDArray], unremarkable: float
) -> tuple[Floats, Floats, Floats]:
    bounded, spread_at = model.estimates.bounded, model.estimates.spread_at
    score, weight, n, risk, square, slope, uncertain, leverage = sums.T
    weight, risk, slope = np.maximum(weight, 1e-9), bounded(risk / n), slope / n
    priors = GROUP_VARIANCES * model.estimates.log_odds_variance
    mix = np.maximum(square / n - risk**2, 0) / n
    # What the main effects have left of the group's information, and the risk that it points to.
    free = np.clip(1 - weight * (leverage + 1 / model.weights.sum()), 1e-6, 1)
    gap = bounded(risk + slope * score / weight) - risk
    # With the variance taken a third of the way there, a score test is close to the exact one.
    skew = spread_at(risk + gap / 3) / spread_at(risk)
    noise = ((observed["risk_high"] - observed["risk_low"]) / (2 * Z95)) ** 2
    exact = np.isfinite(observed["risk"] + noise) & ~observed["at_least"].astype(bool)
    noise = np.where(exact, noise, np.inf)
    if model.robust:
        # Clusters, weights or a wider spread make the group's patients worth fewer.
        alone = slope**2 / weight * spread_at(risk + gap) / spread_at(risk) + mix
        fewer = np.clip(np.where(exact, noise / alone, 1), 1, np.maximum(n, 1))
        score, weight = score / fewer, weight / fewer
        if model.inverse is None:
            uncertain = uncertain * fewer
        else:
            mix = mix * fewer
    evidence = log_evidence(score / np.sqrt(skew), free * weight, priors)
    chances = variance_weights(evidence, unremarkable)
    spread = (free * weight * skew)[:, None] * priors
    trust = spread / (1 + spread)
    moved = (chances * trust).sum(axis=1)
    doubt = (chances * trust**2).sum(axis=1) - moved**2
    variance = slope**2 * (uncertain + free * moved / weight) + mix

    # Hazards that are not proportional, or a competing event, can leave the observed risk
    # elsewhere again. For a yes or no, nothing is left.
    rest = np.where(exact, observed["risk"] - risk - gap, 0)
    prior = priors[0] * slope**2
    kept = prior / np.maximum(prior + noise, 1e-300)
    unmodelled = np.where(np.abs(rest) > 1e-6, noise - slope**2 / weight - mix, 0)
    variance += kept * np.maximum(unmodelled, 0)

    expected = bounded(risk + moved * gap + kept * rest)
    share = variance / spread_at(risk) + doubt * gap**2 / spread_at(expected)
    return model.estimates.with_interval(expected, share * spread_at(expected))
