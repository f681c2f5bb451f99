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
from ceda_core.stats.counting.tables import Indices, Tables, WeightCounter, all_sets
from ceda_core.stats.inference.null_models import BASIS, DUE, SEEN, SIZE, WEIGHT, NullModel

STEADY = 0.8
"""The trend's share of a feature's error rate. Its thresholds divide the rest."""
LEAST_SIDE, LEAST_INFORMATION = 20, 3
"""The fewest patients on each side of a threshold, and about the fewest events in a contrast."""
AMPLE, AMPLE_SIDE = 2_000, 100
"""With this much information in all, and in a contrast, normal tails stand in for null draws."""
DRAWN_BYTES, AT_ONCE = 128e6, 250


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
    """Each of some features' trend, then its threshold before each step but the first.

    Arrays are by feature, then by step. A feature with fewer steps than others has empty ones.
    """

    def __init__(self, scores: Tables, steps: Indices, least: float) -> None:
        place = np.arange(steps.max())
        ordered = place < steps[:, None]
        self._cells = scores.offsets[:-1, None] + place * ordered
        self._scores = cells = scores.counts[self._cells] * ordered[..., None]
        size, weight = cells[..., SIZE], cells[..., WEIGHT]
        below, held = size.cumsum(axis=1), weight.cumsum(axis=1)
        whole, information = below[:, -1:], np.maximum(held[:, -1:], 1e-9)
        self.information, share = information[:, 0], (held / information)[:, :-1]
        middle = (below - size / 2) / np.maximum(whole, 1)
        self._ends = np.stack(
            [(middle < 0.3) | (below == size), (middle > 0.7) | (below == whole)], axis=1
        )
        normal = ndtri(np.clip(middle, 1e-9, 1 - 1e-9))
        normal -= (weight * normal).sum(axis=1, keepdims=True) / information
        jumps = share[..., None] - (place <= place[:-1, None])
        contrasts = np.hstack([normal[:, None], jumps]) * ordered[:, None]

        spread = (weight * normal**2).sum(axis=1)
        variance = np.column_stack([spread, held[:, :-1] * (1 - share)])
        free = variance - np.square(contrasts @ cells[..., BASIS:]).sum(axis=2)
        # A trend that a few patients carry has tails as skewed as those of a small group.
        carried = spread**2 / np.maximum((weight * np.square(normal**2)).sum(axis=1), 1e-300)
        sides = np.minimum(below, whole - below)
        open_ = ((sides >= LEAST_SIDE) & (size > 0) & (steps[:, None] > 2))[:, :-1]
        tested = np.column_stack([carried, variance[:, 1:] * open_]) >= least
        tested &= free > 0.01 * variance
        self._scaled = contrasts * (tested / np.sqrt(np.where(tested, free, 1)))[..., None]
        self._tried = tested[:, 1:].sum(axis=1, keepdims=True)

    def deviates(self, seen: NDArray, moves: Floats | None = None) -> Floats:
        """From cells × draws to features × contrasts × draws. `moves` refit the model to each."""
        residuals = seen[self._cells] - self._scores[..., [DUE]]
        if moves is not None:
            basis = self._scores[..., BASIS:]
            residuals -= np.dot(basis.reshape(self._cells.size, -1), moves).reshape(residuals.shape)
        return self._scaled @ residuals

    def gap(self) -> Floats:
        """Each feature's residuals for a unit of information at its top, less those at its foot."""
        ends = self._ends @ self._scores
        return np.diff((ends[..., SEEN] - ends[..., DUE]) / np.maximum(ends[..., WEIGHT], 1))[:, 0]

    def tails(self, deviates: Floats) -> Floats:
        """The normal tails of each feature's trend and best threshold, each over its share."""
        sizes, tried = np.abs(deviates), self._tried
        best = sizes[:, 1:].max(axis=1, initial=0)
        stepped = np.where(tried, ndtr(-best) * (2 * tried / (1 - STEADY)), np.inf)
        return np.stack([ndtr(-sizes[:, 0]) * (2 / np.where(tried, STEADY, 1)), stepped])

    def best(self, deviates: Floats) -> tuple[Indices, Floats]:
        """The first step above each feature's best threshold, and that threshold's deviate."""
        own = deviates[:, 1:, 0]
        best = np.abs(own).round(9).argmax(axis=1)
        return (best + 1) * (self._tried[:, 0] > 0), own[np.arange(len(own)), best]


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
    chunks = [slice(start, start + AT_ONCE) for start in range(0, len(sets), AT_ONCE)]
    tables = [counter.tables(sets[chunk]) for chunk in chunks]
    parts = [_Contrasts(own, steps[at], least) for own, at in zip(tables, chunks, strict=True)]

    figures = []
    for own, part in zip(tables, parts, strict=True):
        deviates = part.deviates(own.counts[:, [SEEN]])
        slope = deviates[:, 0, 0] / np.sqrt(part.information)
        tails = part.tails(deviates)[..., 0]
        figures.append((slope, part.gap(), *part.best(deviates), *tails))
    slope, gap, first, jump, steady, stepped = map(np.concatenate, zip(*figures, strict=True))
    tail = np.minimum(np.minimum(steady, stepped), 1)
    shape = slope, gap, first, stepped < steady, np.where(stepped < steady, jump, slope) > 0
    if ample or not draws:
        return Trends(*shape, tail, np.minimum(tail * len(tail), 1))

    def tails_of(start: int, at: int) -> Floats:
        # Every chunk makes the same draws again, which is far less work than counting them.
        rng, own = np.random.default_rng([seed, 1, 1, start]), levels[chunks[at]]
        drawn, moves = model.drawn(codes[chunks[at]], own, min(batch, draws - start), rng)
        deviates = parts[at].deviates(drawn.tables(sets[: len(own)]).counts, moves)
        return np.minimum(parts[at].tails(deviates).min(axis=0), 1)

    null = np.empty((len(sets), draws))
    # Only the chunks that threads are counting hold their draws.
    cells = min(levels.sum(), 8 * max(levels[chunk].sum() for chunk in chunks))
    batch = int(np.clip(DRAWN_BYTES // (cells * (model.n / 16 + 24)), 1, model.batch))
    for start in range(0, draws, batch):
        work.report("Comparing trends and thresholds with chance", start / draws)
        least_tails = work.in_threads(partial(tails_of, start), range(len(chunks)))
        null[:, start : start + batch] = np.vstack(list(least_tails))
    own_p, p_value = pooled_share(tail, null), pooled_share(tail, null.min(axis=0))
    return Trends(*shape, own_p, p_value)
