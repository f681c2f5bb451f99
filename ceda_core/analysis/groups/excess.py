"""Does a group have more events than the other patients, with the covariates held equal?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.adjustment import held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.stats.design.sampling import as_normal
from ceda_core.stats.inference.adjusted import LEAST_FREE
from ceda_core.stats.inference.trends import rank_scores
from ceda_core.stats.models.fitting import FAINT_RIDGE, fit
from ceda_core.stats.survival import Floats


class Excess:
    """Observed against expected events, as sums that can be taken over any part of the patients."""

    def __init__(self, cohort: Cohort) -> None:
        matrix = held_equal(cohort.study.covariates, cohort.response)
        model = fit(matrix, cohort.response.stages()[0][1], ridge=FAINT_RIDGE)
        self._matrix, self._at = model.matrix, model.at
        self._inverse = np.linalg.pinv(model.matrix.gram(model.at.weights), hermitian=True)
        self.due = model.likelihood.fitted(model.at)
        """Each patient's expected events."""
        self.weights = model.at.weights
        self.counts = model.likelihood.counts
        """What each patient counts for under a design."""
        self._likelihood, self._sampling = model.likelihood, model.likelihood.sampling
        self._skew, self._bend = model.likelihood.shape(self.due)

    def terms(self, members: NDArray) -> Floats:
        """Each patient's share of a group's score, of its variance and of its third moment.

        Membership can be a degree. All are 0 if the covariates leave nothing to compare with.
        """
        weights, left = self.weights, self._left(members)
        information = weights * left * left
        if information.sum() <= LEAST_FREE * min(weights @ members, weights @ (1 - members)) + 1e-9:
            return np.zeros((3, len(members)))
        scores, variance = self._at.residuals * left, information * self.counts
        inflation = max(self._variance(scores, information) / variance.sum(), 1)
        return np.stack([scores, variance * inflation, variance * left * self.counts * self._skew])

    def together(self, groups: Sequence[NDArray[np.bool_]]) -> tuple[Floats, Floats]:
        """Each group's normal score beside the others, and the residuals that they all leave."""
        left = np.column_stack([*map(self._left, groups)])
        weighted = left * self.weights[:, None]
        own = left @ np.linalg.pinv(weighted.T @ left, hermitian=True)
        effects = self._at.residuals @ own
        shift, variances = left @ effects, []
        residuals = self._at.residuals - self.weights * shift
        for column, members, effect in zip(own.T, left.T, effects, strict=True):
            information, scores = self.weights * column * column, residuals * column
            # Events vary with their rate, taken a third of the way to the group's own.
            step = shift - 2 / 3 * members * effect
            rate = np.maximum(1 + step * (self._skew - self._bend * step), 0.1)
            least = max((information * rate) @ self.counts, 1e-300)
            variances.append(max(self._variance(scores, information, effect), least))
        return effects / np.sqrt(variances), residuals

    def _left(self, members: NDArray) -> Floats:
        """What the covariates cannot say of a membership."""
        sums = self._matrix.sums(self.weights * members)
        return members - self._matrix.predict(self._inverse @ sums)

    def _variance(self, scores: Floats, information: Floats, total: float | None = None) -> float:
        """Of a sum of scores, where clusters or an uneven spread can raise it above the model's.

        Under a design it is raised until a normal score says what Student's t would.
        """
        if not self._sampling:
            spread = scores - information * scores.sum() / information.sum()
            return self._likelihood.own_variance(spread)
        clusters = self._sampling.totals(np.column_stack([scores, information]))
        [[variance]], df = self._sampling.effects(clusters[:, :1], clusters[:, 1] + 1e-300)
        if df < 1:
            return 1e300
        square = (scores.sum() if total is None else total) ** 2 / max(variance, 1e-300) + 1e-9
        return float(variance * (1 + 1 / df) * square / as_normal(square / df, df))


def normal_scores(sums: Floats) -> Floats:
    """From sums of `Excess.terms`; NaN without information.

    The third moment keeps a few events in a small group from passing for strong evidence.
    """
    score, variance, third = sums
    variance = np.where(variance > 1e-9, variance, np.nan)
    return score / np.sqrt(variance * np.maximum(1 + score * third / (3 * variance**2), 0.5))


def trend_scores(cohort: Cohort) -> Floats:
    """Each feature's normal score for a trend in its ranks; NaN if it has no order."""
    scores = np.full(len(cohort.features), np.nan)
    excess = Excess(cohort) if any(f.ordering for f in cohort.features) else None
    for at, feature in enumerate(cohort.features):
        if excess and feature.ordering and (known := feature.codes < feature.ordering.steps).any():
            free = feature.ordering.free and feature.values is not None
            values = np.asarray(feature.values if free else feature.codes)[known]
            spread = rank_scores(values).clip(-2, 2)
            # Patients without a value stand at the mean, so that their own risk tilts nothing.
            degree = np.full(cohort.n, np.average(spread, weights=excess.weights[known] + 1e-12))
            degree[known] = spread
            scores[at] = normal_scores(excess.terms(0.5 + degree / 4).sum(axis=1))
    return scores
