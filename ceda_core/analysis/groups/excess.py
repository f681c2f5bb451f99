"""Does a group have more events than the other patients, with the covariates held equal?"""

import numpy as np
from numpy.typing import NDArray

from ceda_core.analysis.standardising import null_model
from ceda_core.cohort.model import Cohort
from ceda_core.stats.inference.adjusted import LEAST_FREE
from ceda_core.stats.survival import Floats


class Excess:
    """Observed against expected events, as sums that can be taken over any part of the patients."""

    def __init__(self, cohort: Cohort) -> None:
        model = null_model(cohort)
        self._matrix, self._at = model.matrix, model.at
        self._inverse = np.linalg.pinv(model.matrix.gram(model.at.weights), hermitian=True)
        self.due = model.likelihood.fitted(model.at)
        """Each patient's expected events."""
        self._skew = 1 - 2 * self.due if model.likelihood.binomial else model.likelihood.of_events

    def terms(self, members: NDArray[np.bool_]) -> Floats:
        """Each patient's share of a group's score, of its variance and of its third moment.

        All are 0 if the covariates leave nothing to compare the group with.
        """
        weights = self._at.weights
        left = members - self._matrix.predict(self._inverse @ self._matrix.sums(weights * members))
        variance = weights * left * left
        if variance.sum() <= LEAST_FREE * min(weights @ members, weights @ ~members) + 1e-9:
            return np.zeros((3, len(members)))
        return np.stack([self._at.residuals * left, variance, variance * left * self._skew])


def normal_scores(sums: Floats) -> Floats:
    """From sums of `Excess.terms`; NaN without information.

    The third moment keeps a few events in a small group from passing for strong evidence.
    """
    score, variance, third = sums
    variance = np.where(variance > 1e-9, variance, np.nan)
    return score / np.sqrt(variance * np.maximum(1 + score * third / (3 * variance**2), 0.5))
