"""Does a group have more events than the other patients, with the covariates held equal?"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ceda_core.cohort.adjustment import held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.stats.inference.adjusted import LEAST_FREE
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
        self._skew = 1 - 2 * self.due if model.likelihood.binomial else model.likelihood.of_events

    def terms(self, members: NDArray) -> Floats:
        """Each patient's share of a group's score, of its variance and of its third moment.

        Membership can be a degree. All are 0 if the covariates leave nothing to compare with.
        """
        weights = self._at.weights
        left = members - self._matrix.predict(self._inverse @ self._matrix.sums(weights * members))
        variance = weights * left * left
        if variance.sum() <= LEAST_FREE * min(weights @ members, weights @ (1 - members)) + 1e-9:
            return np.zeros((3, len(members)))
        return np.stack([self._at.residuals * left, variance, variance * left * self._skew])


def normal_scores(sums: Floats) -> Floats:
    """From sums of `Excess.terms`; NaN without information.

    The third moment keeps a few events in a small group from passing for strong evidence.
    """
    score, variance, third = sums
    variance = np.where(variance > 1e-9, variance, np.nan)
    return score / np.sqrt(variance * np.maximum(1 + score * third / (3 * variance**2), 0.5))


def trends(cohort: Cohort) -> Floats:
    """Each feature's normal score for a trend in its ranks; NaN if it has no order."""
    scores = np.full(len(cohort.features), np.nan)
    excess = Excess(cohort) if any(f.ordering for f in cohort.features) else None
    for at, feature in enumerate(cohort.features):
        if excess and feature.ordering and (known := feature.codes < feature.ordering.steps).any():
            free = feature.ordering.free and feature.values is not None
            values = np.asarray(feature.values if free else feature.codes)[known]
            _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
            spread = ndtri((np.cumsum(counts) - counts / 2) / len(values)).clip(-2, 2)[place]
            # Patients without a value stand at the mean, so that their own risk tilts nothing.
            degree = np.full(cohort.n, np.average(spread, weights=excess.weights[known] + 1e-12))
            degree[known] = spread
            scores[at] = normal_scores(excess.terms(0.5 + degree / 4).sum(axis=1))
    return scores
