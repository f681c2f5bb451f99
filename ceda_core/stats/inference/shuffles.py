"""Scores of every feature set or group of one order, against those of shuffled responses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ceda_core import work
from ceda_core.stats.counting import entropy
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.counting.sample import Sample
from ceda_core.stats.counting.tables import Counter, Indices, Tables, cell_levels

Score = TypeVar("Score")

SLAB_VALUES = 8_000_000
"""Shuffled drops held at once. A wider search goes slab by slab through the same shuffles."""

MARGIN = 10

NOUNS = {1: "single features", 2: "pairs", 3: "triples"}


def scan(
    counter: Counter, sets: Indices, score: Callable[[Tables, Indices], Score]
) -> Iterator[Score]:
    """Yield `score(tables, sets)` for successive chunks of `sets`, counted in threads."""

    def run(chunk: slice) -> Score:
        return score(counter.tables(sets[chunk]), sets[chunk])

    return work.in_threads(run, counter.chunks(sets, at_least=4 if len(sets) > 400 else 1))


def conditional_entropies(sample: Sample, sets: Indices) -> Floats:
    """The CE of each set."""
    lookup = sample.lookup
    parts = scan(
        sample.observed, sets, lambda t, _: entropy.table_spreads(t.counts, t.offsets, lookup)
    )
    return np.clip(np.concatenate(list(parts)) / sample.n, 0, sample.entropy)


def _shuffled(
    sample: Sample,
    sets: Indices,
    shuffles: int,
    seed: int,
    score: Callable[[Tables, int], Score],
    stage: str | None,
) -> Iterator[list[Score]]:
    """Yield, for each batch of shuffles, `score(tables, batch size)` of each chunk of sets."""
    batch = sample.batch(sets.shape[1])

    def run(start: int) -> list[Score]:
        size = min(batch, shuffles - start)
        counter = sample.shuffled(size, np.random.default_rng([seed, start]))
        scores = []
        for chunk in counter.chunks(sets):
            work.check()
            scores.append(score(counter.tables(sets[chunk]), size))
        return scores

    return work.in_threads(run, range(0, shuffles, batch), stage)


def shuffled_drops(
    sample: Sample, sets: Indices, shuffles: int, seed: int, stage: str | None = None
) -> Floats:
    """The CE-drop of each set (rows) in each shuffle (columns)."""

    def spreads(tables: Tables, size: int) -> Floats:
        return entropy.shuffled_spreads(tables.counts, tables.offsets, size, sample.lookup)

    batches = _shuffled(sample, sets, shuffles, seed, spreads, stage)
    return np.maximum(sample.entropy - np.hstack([np.vstack(b) for b in batches]) / sample.n, 0)


def beaten_share(scores: Floats, maxima: Floats) -> Floats:
    """The permutation p-value of each score against each shuffle's best. A tie is no win."""
    wins = np.searchsorted(np.sort(maxima), scores - 1e-6)
    return (1 + len(maxima) - wins) / (1 + len(maxima))


@dataclass(frozen=True)
class Chance:
    """What shuffled responses say about each set of one order."""

    mean_drop: Floats
    p_value: Floats
    """Allows for every set of this order."""


NullDrops = Callable[[Indices, int, int, str | None], Floats]
"""Gives what `shuffled_drops` does, from the sets on."""


def chance_of_sets(
    null_drops: NullDrops, sets: Indices, drops: Floats, shuffles: int, seed: int
) -> Chance:
    """Compare each set, standardised by its own null, with each shuffle's best set.

    Drops are close to chi-square, so their cube roots are close to normal at any table size and
    sets with few cells do not crowd the maxima. The observed drop is standardised together with
    the shuffled ones: that keeps them exchangeable, and the test exact.

    A sparse set's best shuffle can beat any evidence by luck, which decides a search that needs
    the least p-value. So a set also gets that p-value if its own null is close to normal and its
    normal tail, times the number of sets, is `MARGIN` times smaller still.
    """
    means, scores = np.empty(len(sets)), np.empty(len(sets))
    maxima, sure = np.full(shuffles, -np.inf), np.zeros(len(sets), bool)
    least = 1 / (1 + shuffles)
    overwhelming = -ndtri(least / (MARGIN * len(sets)))
    slab = max(SLAB_VALUES // shuffles, 1)
    stage = f"Comparing {NOUNS[sets.shape[1]]} with chance"
    for start in range(0, len(sets), slab):
        part = slice(start, start + slab)
        work.report(stage, start / len(sets))
        null = null_drops(sets[part], shuffles, seed, None if len(sets) > slab else stage)
        means[part] = null.mean(axis=1)
        roots = np.column_stack([drops[part], null])
        roots[roots < 1e-12] = 0  # A cube root would magnify rounding error.
        np.cbrt(roots, out=roots)
        roots -= roots.mean(axis=1, keepdims=True)
        spread = roots.std(axis=1, keepdims=True)
        roots /= np.where(spread > 1e-7, spread, np.inf)
        scores[part] = roots[:, 0]
        maxima = np.maximum(maxima, roots[:, 1:].max(axis=0))
        # Skewness takes a pass over every shuffle, and matters only far out in the tail.
        far = np.flatnonzero(roots[:, 0] >= overwhelming)
        own = roots[far, 1:] - roots[far, 1:].mean(axis=1, keepdims=True)
        sure[start + far] = np.abs((own**3).mean(axis=1)) < own.var(axis=1) ** 1.5 - 1e-9
    p_value = np.where(scores > 0, beaten_share(scores, maxima), 1.0)
    return Chance(means, np.where(sure, least, p_value))


@dataclass(frozen=True)
class Candidates:
    """Groups of one order: a row of feature numbers and a row of their levels for each."""

    sets: Indices
    levels: Indices
    counts: NDArray
    p_value: Floats

    def take(self, kept: NDArray[np.bool_]) -> "Candidates":
        """Some of the groups."""
        return Candidates(self.sets[kept], self.levels[kept], self.counts[kept], self.p_value[kept])


def shuffled_maxima(
    sample: Sample, sets: Indices, smallest: int, shuffles: int, seed: int, stage: str
) -> Floats:
    """Each shuffle's largest G, among the groups of at least `smallest` patients."""
    totals = sample.shuffled_totals

    def best(tables: Tables, size: int) -> Floats:
        return entropy.shuffled_maxima(tables.counts, totals, smallest, size, sample.lookup)

    batches = _shuffled(sample, sets, shuffles, seed, best, stage)
    return np.concatenate([np.max(batch, axis=0) for batch in batches])


def extended(maxima: Floats, draws: int) -> Floats:
    """So many evenly spread quantiles of the Gumbel law that a few null maxima point to.

    The largest of many chi-squares has a scale of about 2, which a lucky sample may not lower.
    """
    scale = max(maxima.std(ddof=1) * np.sqrt(6) / np.pi, 2.1)
    gumbel = -np.log(-np.log(np.arange(1, draws + 1) / (draws + 1)))
    return maxima.mean() + scale * (gumbel - np.euler_gamma)


def groups_beyond_chance(
    sample: Sample,
    sets: Indices,
    smallest: int,
    statistic: Callable[[Indices, Tables], Floats],
    maxima: Floats,
    alpha: float,
) -> tuple[Candidates, int]:
    """The groups that beat the null's `maxima` at level `alpha`, and how many were tried.

    `statistic` gives the G of every cell of some sets, from those sets and their tables.
    """

    def keep(tables: Tables, chunk: Indices) -> tuple[tuple[NDArray, ...], int]:
        cells = np.flatnonzero(tables.counts.sum(axis=1) > smallest - 0.5)
        p_value = beaten_share(statistic(chunk, tables)[cells], maxima)
        passed = p_value <= alpha
        kept = cells[passed]
        owner = np.searchsorted(tables.offsets, kept, "right") - 1
        levels = cell_levels(sample.observed.levels, chunk[owner], kept - tables.offsets[owner])
        return (chunk[owner], levels, tables.counts[kept], p_value[passed]), len(cells)

    parts, tried = zip(*scan(sample.observed, sets, keep), strict=True)
    return Candidates(*map(np.concatenate, zip(*parts, strict=True))), sum(tried)
