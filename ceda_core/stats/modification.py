"""Tests of the product of two terms, in a model that has every term's main effect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from ceda_core.stats.counting import Indices
from ceda_core.stats.entropy import Floats
from ceda_core.stats.regression import RIDGE, Model, fit

LEAST_INFORMATION = 1.0
"""Contrasts with less variance than about one expected event gives are not tested."""
AMPLE_INFORMATION = 50.0
"""With this much in every contrast, the score test's far tail can be trusted."""
BEYOND_DOUBT = 1e-14
MAX_CELLS = 200
"""The best filled cells of a pair's table that get a product term."""


@dataclass(frozen=True)
class Product:
    """The evidence that two terms do not simply add."""

    terms: tuple[int, int]
    statistic: float
    df: int
    """0 if the data say nothing about the product."""
    p_value: float
    """For this pair alone."""
    effects: Floats
    """Each joint level's log odds (or hazard), one Newton step into the model with the product."""
    weights: Floats
    """Each joint level's information."""


class ProductTests:
    """Score tests that share one fit. A test needs only three-way tables of the fit's weights."""

    def __init__(self, model: Model) -> None:
        self._model = model
        design, point = model.design, model.point
        # Under hazards this leaves out the shape of the baseline, which errs towards caution.
        self._gram = design.gram(point.weights)
        self._inverse = np.linalg.inv(self._gram + RIDGE * np.eye(design.size))
        # Many coefficients for few events overfit, and spread both statistics by about this much.
        free = int(np.count_nonzero(np.diag(self._gram))) - len(design.levels)
        self._spread = 1 + free / max(model.outcome.informative, 1)

    def of(self, term: int, others: Sequence[int], level: float) -> list[Product]:
        """Test one term's product with each of some others.

        In a sparse table the score test's tail is too light. There, a p-value below `level` must
        also hold in the likelihood ratio of a second fit.
        """
        design, weights = self._model.design, self._model.point.weights
        codes = design.codes(term)
        grams = np.zeros((design.levels[term], design.size, design.size))
        # The largest level's table is what the others leave over, which saves most of the work.
        *smaller, largest = np.argsort(np.bincount(codes))
        for code in smaller:
            grams[code] = design.gram(weights, np.flatnonzero(codes == code))
        grams[largest] = np.maximum(self._gram - grams.sum(axis=0), 0)
        return [self._test(term, other, codes, grams, level) for other in others]

    def _test(self, term: int, other: int, codes: Indices, grams: Floats, level: float) -> Product:
        model, design = self._model, self._model.design
        shape = design.levels[term], design.levels[other]
        cell = codes * shape[1] + design.codes(other)
        cross = grams[:, design.span(other)].reshape(-1, design.size)
        weights = cross[:, design.span(term)].sum(axis=1)
        kept = np.argsort(-weights, kind="stable")[:MAX_CELLS]
        score = np.bincount(cell, model.point.residuals, len(weights))[kept]
        absorbed = cross[kept] @ self._inverse
        variances, contrasts = np.linalg.eigh(np.diag(weights[kept]) - absorbed @ cross[kept].T)
        tested = variances >= LEAST_INFORMATION
        variances, contrasts, df = variances[tested], contrasts[:, tested], int(tested.sum())
        step = contrasts @ (score @ contrasts / variances)
        statistic = float(score @ step) / self._spread

        if (
            df
            and BEYOND_DOUBT < chdtrc(df, statistic) <= level
            and variances[0] < AMPLE_INFORMATION
        ):
            statistic = min(statistic, self._likelihood_ratio(cell, kept, len(weights)))
        main = model.coefficients - step @ absorbed
        effects = np.add.outer(main[design.span(term)], main[design.span(other)])
        effects.ravel()[kept] += step
        p_value = float(chdtrc(df, statistic)) if df else np.nan
        return Product((term, other), statistic, df, p_value, effects, weights.reshape(shape))

    def _likelihood_ratio(self, cell: Indices, kept: Indices, cells: int) -> float:
        model, place = self._model, np.full(cells, len(kept))
        place[kept] = np.arange(len(kept))
        design = model.design.plus(place[cell], len(kept) + 1)
        larger = fit(design, model.outcome, np.pad(model.coefficients, (0, len(kept) + 1)))
        return max(2 * (larger.point.log_likelihood - model.point.log_likelihood), 0) / self._spread


@dataclass(frozen=True)
class Difference:
    """The two levels of a modifier between which another term's effect differs most clearly."""

    stronger: int
    weaker: int
    kind: str
    """"size", "direction", or "shape" if it is neither."""


def clearest_difference(effects: Floats, weights: Floats) -> Difference | None:
    """Compare the rows of a `Product`'s tables. None if no two rows share two filled columns."""
    best, found = 0.0, None
    filled = np.argsort(-weights.sum(axis=1), kind="stable")[:20]
    for a, b in zip(*(filled[side] for side in np.triu_indices(len(filled), 1)), strict=True):
        shared = weights[a] * weights[b] / np.maximum(weights[a] + weights[b], 1e-12)
        if np.count_nonzero(shared > 0.1) < 2:
            continue
        rows = effects[[a, b]]
        profiles = (rows - np.average(rows, 1, shared)[:, None]) * np.sqrt(shared)
        if (gap := np.square(profiles[0] - profiles[1]).sum()) <= best:
            continue
        sizes = np.linalg.norm(profiles, axis=1)
        kind = "size" if sizes.min() < 0.85 * sizes.max() else "shape"
        # A weak effect that merely leans the other way is no reversal.
        reversed_ = profiles[0] @ profiles[1] < -0.7 * sizes.prod()
        if reversed_ and sizes.min() > max(2, 0.3 * sizes.max()):
            kind = "direction"
        best, found = gap, Difference(*((a, b) if sizes[0] >= sizes[1] else (b, a)), kind)
    return found
