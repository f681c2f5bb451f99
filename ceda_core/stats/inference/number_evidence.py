"""The tests for a number: entropies from its bins, and groups from its scores."""

import numpy as np

from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.sample import FEW_DRAWS, CategorySample
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.inference.adjusted import AdjustedEvidence
from ceda_core.stats.inference.evidence import CategoryEvidence
from ceda_core.stats.inference.null_models import NumberModel
from ceda_core.stats.models.matrix import Indicators, ModelMatrix


class NumberSample(CategorySample):
    """A number's bins."""

    def seconds(self, order: int) -> float:
        """The search for groups also sums a shuffled score of every patient."""
        sets = np.prod([(len(self.levels) - k) / (k + 1) for k in range(order)])
        return super().seconds(order) + 0.6e-9 * float(sets) * self.n

    def search_seconds(self, draws: int, order: int) -> float:
        summed = draws if self.affords(draws, order) else FEW_DRAWS
        return (draws - summed) * super().seconds(order) + summed * self.seconds(order)


class NumberEvidence(AdjustedEvidence):
    """Without covariates, where the tables' own entropies hold."""

    def __init__(self, sample: CategorySample, scores: Floats) -> None:
        everyone = ModelMatrix.of([Indicators(np.zeros(sample.n, np.uint8), 1)])
        super().__init__(sample, [NumberModel(everyone, scores)])
        self._bins, self.entropy = CategoryEvidence(sample), sample.entropy

    def conditional_entropies(self, sets: Indices) -> Floats:
        return self._bins.conditional_entropies(sets)

    def null_drops(self, sets: Indices, draws: int, seed: int, stage: str | None = None) -> Floats:
        return self._bins.null_drops(sets, draws, seed, stage)

    def gains(self, sets: Indices, level: float, seed: int) -> tuple[Floats, Floats]:
        return self._bins.gains(sets, level, seed)

    def gain(self, sets: Indices, member: int, seed: int) -> tuple[Floats, Floats]:
        return self._bins.gain(sets, member, seed)
