"""Scores that add up in any group in which a treatment's effect differs from the overall one.

A patient's score is their arm, less the share treated, times their residual from a model with one
effect for all. That share is of the information, among patients like them. A group's sum then owes
nothing to a prognostic effect that the model missed, or to uneven allocation or censoring (Gao and
Hastie, Biometrics 2025).
"""

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.inference.null_models import ScoreModel
from ceda_core.stats.models.fitting import Fit
from ceda_core.stats.models.likelihoods import Flags
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.survival import Floats

_LEAST_SPREAD = 0.8
"""Scores that spread still less than their model says are taken to do so by luck."""


class ModifierModel(ScoreModel):
    """Null draws are outcomes from the model or, for a number, its residuals in another order."""

    def __init__(self, model: Fit, treated: Flags, alike: Floats) -> None:
        """`alike` has the columns that the share treated may follow."""
        at, self._likelihood, self._treated = model.at, model.likelihood, treated
        columns, root = np.column_stack([np.ones(len(treated)), alike]), np.sqrt(at.weights)
        share = np.linalg.lstsq(columns * root[:, None], treated * root, rcond=1e-8)[0]
        self._arm, self._left = treated - np.clip(columns @ share, 0, 1), at.residuals
        self._expected, variances = np.maximum(self._likelihood.fitted(at), 0), at.weights.copy()
        for side in () if self._likelihood.of_events else (treated, ~treated):
            counts = self._likelihood.counts[side]
            variances[side] = counts * (np.var(self._left[side] / counts) + 1e-9)
        everyone = ModelMatrix.of([Indicators(np.zeros(len(treated), np.uint8), 1)])
        scores, variances = self._arm * self._left, self._arm**2 * variances
        # A model fits its own patients too well, so their scores spread less than those it draws.
        spread = (scores**2 / self._likelihood.counts).sum() / max(variances.sum(), 1e-12)
        super().__init__(everyone, scores / np.sqrt(max(spread, _LEAST_SPREAD)), variances)

    def draw(self, draws: int, rng: np.random.Generator) -> Floats:
        expected, shape = self._expected[:, None], (self.n, draws)
        left: NDArray
        if self._likelihood.binomial:
            left = (rng.random(shape) < expected) - expected
        elif self._likelihood.of_events:
            left = rng.poisson(expected, shape) - expected
        else:
            left = np.tile(self._left[:, None], draws)
            for side in (self._treated, ~self._treated):
                left[side] = rng.permuted(left[side], axis=0)
        return self._arm[:, None] * left

    def unevenness(self, groups: Floats, wholes: Floats) -> Floats:
        """Events have the variance that their model gives them."""
        own = super().unevenness(groups, wholes)
        return np.ones_like(own) if self._likelihood.of_events else own
