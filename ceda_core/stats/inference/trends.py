"""Whether the outcome rises or falls along each ordered feature, steadily or at a threshold.

Both are score tests: contrasts of the residuals that a null model leaves in a feature's steps.
Levels that are out of order, such as Missing, take no part in them.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from ceda_core import work
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.tables import Counter, Indices, Tables, WeightCounter, all_sets
from ceda_core.stats.inference.null_models import BASIS, DUE, SEEN, SIZE, WEIGHT, NullModel

STEADY = 0.8
"""The trend's share of a feature's error rate. Its thresholds divide the rest."""
LEAST_SIDE, LEAST_INFORMATION = 20, 3
"""The fewest patients on each side of a threshold, and about the fewest events in a contrast."""
AMPLE, AMPLE_SIDE = 2_000, 100
"""With this much information in all, and in a contrast, normal tails stand in for null draws."""
DRAWN_BYTES = 128e6


@dataclass(frozen=True)
class Trends:
    """An entry for each feature."""

    slope: Floats
    """The trend for each standard deviation, in log odds or hazards: one Newton step from none."""
    gap: Floats
    """The same for about its highest 30% of patients against its lowest."""
    first: Indices
    """The first step above the best threshold; 0 if none could be tested."""
    stepped: NDArray[np.bool_]
    """Whether that threshold is clearer than the trend."""
    rises: NDArray[np.bool_]
    """Whether the outcome is the more likely at higher values, by the clearer of the two."""
    own_p: Floats
    """Allows for the feature's trend and all its thresholds."""
    p_value: Floats
    """Allows for every feature too."""


class _Contrasts:
    """Of some features' cells: each feature's trend, then a threshold after each cell."""

    def __init__(self, scores: Tables, steps: Indices, least: float) -> None:
        cells, self._starts = scores.counts, scores.offsets[:-1]
        self._owner = owner = np.repeat(np.arange(len(steps)), np.diff(scores.offsets))
        self._ordered = (np.arange(len(cells)) - self._starts[owner] < steps[owner])[:, None]
        below, whole = self._running(cells[:, [SIZE, WEIGHT]])
        size, weight = (cells[:, [SIZE, WEIGHT]] * self._ordered).T
        self.information = np.maximum(whole[self._starts, 1], 1e-9)
        self._share = below[:, 1] / self.information[owner]
        middle = (below[:, 0] - size / 2) / np.maximum(whole[:, 0], 1)
        top = (middle > 0.7) | (below[:, 0] == whole[:, 0])
        self._ends = np.column_stack([(middle < 0.3) | (below[:, 0] == size), top]) * self._ordered
        normal = ndtri(np.clip(middle, 1e-9, 1 - 1e-9))
        normal -= (self._each(weight * normal) / self.information)[owner]
        self._normal = normal * self._ordered[:, 0]

        spread = self._each(weight * normal**2)
        variance = np.append(spread, below[:, 1] * (1 - self._share))
        free = variance - np.square(self.of(cells[:, BASIS:])).sum(axis=1)
        # A trend that a few patients carry has tails as skewed as those of a small group.
        carried = spread**2 / np.maximum(self._each(weight * normal**4), 1e-300)
        sides = np.minimum(below[:, 0], whole[:, 0] - below[:, 0])
        open_ = (sides >= LEAST_SIDE) & (size > 0) & (steps[owner] > 2)
        tested = np.append(carried, variance[len(steps) :] * open_) >= least
        tested &= free > 0.01 * variance
        self.scale = tested / np.sqrt(np.where(tested, free, 1))
        self._tried = self._each(tested[len(steps) :].astype(int))[:, None]

    def _each(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self._starts)

    def _running(self, values: Floats) -> tuple[Floats, Floats]:
        """For each cell, the sum over its feature's steps so far, and over all of them."""
        values = values * self._ordered
        whole = self._each(values)
        before = np.cumsum(whole, axis=0) - whole
        return np.cumsum(values, axis=0) - before[self._owner], whole[self._owner]

    def of(self, values: Floats) -> Floats:
        """From cells × columns to contrasts × columns."""
        below, whole = self._running(values)
        trend = self._each(self._normal[:, None] * values)
        return np.vstack([trend, self._share[:, None] * whole - below])

    def gap(self, cells: Floats) -> Floats:
        """Each feature's residuals for a unit of information at its top, less those at its foot."""
        residuals = self._each(self._ends * (cells[:, [SEEN]] - cells[:, [DUE]]))
        return np.diff(residuals / np.maximum(self._each(self._ends * cells[:, [WEIGHT]]), 1))[:, 0]

    def tails(self, deviates: Floats) -> Floats:
        """The normal tails of each feature's trend and best threshold, each over its share."""
        trend, thresholds = np.split(np.abs(deviates), [len(self._starts)])
        best, tried = np.maximum.reduceat(thresholds, self._starts), self._tried
        stepped = np.where(tried, 2 * ndtr(-best) * tried / (1 - STEADY), np.inf)
        return np.stack([2 * ndtr(-trend) / np.where(tried, STEADY, 1), stepped])

    def best(self, deviates: Floats) -> tuple[Indices, Floats]:
        """The first step above each feature's best threshold, and that threshold's deviate."""
        own = deviates[len(self._starts) :, 0]
        best = np.lexsort((-np.abs(own), self._owner))[self._starts]
        return (best - self._starts + 1) * (self._tried[:, 0] > 0), own[best]


def rank_scores(values: NDArray) -> Floats:
    """Each value's rank on a normal scale. Tied values share their middle one."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((np.cumsum(ties) - ties / 2) / max(len(place), 1))[place]


def pooled_share(observed: Floats, null: Floats) -> Floats:
    """The p-value of each small figure among all null figures, which are on one scale."""
    as_small = np.searchsorted(np.sort(null, axis=None), observed + 1e-9 * abs(observed), "right")
    return (1 + as_small) / (1 + null.size)


def trends(
    model: NullModel,
    codes: NDArray[np.uint8],
    levels: Indices,
    steps: Indices,
    draws: int,
    seed: int,
) -> Trends:
    """Test the features of `codes`, whose first `steps` of their `levels` are in order.

    Without `draws`, the p-values are those of normal tails.
    """
    scores, sets = model.given(), all_sets(len(levels), 1)
    ample = scores[:, WEIGHT].sum() >= AMPLE
    least = AMPLE_SIDE if ample else LEAST_INFORMATION
    counter = WeightCounter(codes, levels, np.hstack([scores, scores[:, [WEIGHT]] * model.basis]))
    chunks = [slice(start, start + 100) for start in range(0, len(sets), 100)]
    tables = [counter.tables(sets[chunk]) for chunk in chunks]
    parts = [_Contrasts(own, steps[at], least) for own, at in zip(tables, chunks, strict=True)]

    figures = []
    for own, part in zip(tables, parts, strict=True):
        deviates = part.of(own.counts[:, [SEEN]] - own.counts[:, [DUE]]) * part.scale[:, None]
        slope = deviates[: len(part.information), 0] / np.sqrt(part.information)
        tails = part.tails(deviates)[..., 0]
        figures.append((slope, part.gap(own.counts), *part.best(deviates), *tails))
    slope, gap, first, jump, steady, stepped = map(np.concatenate, zip(*figures, strict=True))
    tail = np.minimum(np.minimum(steady, stepped), 1)
    shape = slope, gap, first, stepped < steady, np.where(stepped < steady, jump, slope) > 0
    if ample or not draws:
        return Trends(*shape, tail, np.minimum(tail * len(tail), 1))

    def tails_of(drawn: Counter, moves: Floats, at: int) -> Floats:
        own, part = tables[at].counts, parts[at]
        due = own[:, [DUE]] + own[:, BASIS:] @ moves
        deviates = part.of(drawn.tables(sets[chunks[at]]).counts - due) * part.scale[:, None]
        return np.minimum(part.tails(deviates).min(axis=0), 1)

    null = np.empty((len(sets), draws))
    batch = int(np.clip(DRAWN_BYTES // (levels.sum() * (model.n / 16 + 24)), 1, model.batch))
    for start in range(0, draws, batch):
        work.report("Comparing trends and thresholds with chance", start / draws)
        rng = np.random.default_rng([seed, 1, 1, start])
        drawn, moves = model.drawn(codes, levels, min(batch, draws - start), rng)
        least_tails = work.in_threads(partial(tails_of, drawn, moves), range(len(chunks)))
        null[:, start : start + batch] = np.vstack(list(least_tails))
    own_p, p_value = pooled_share(tail, null), pooled_share(tail, null.min(axis=0))
    return Trends(*shape, own_p, p_value)
