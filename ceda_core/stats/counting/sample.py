"""Patients and their response, ready to be counted as observed or with the response shuffled."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.counting.bitsets import deal
from ceda_core.stats.counting.entropy import Floats, entropy, shuffled_spreads, xlogx_table
from ceda_core.stats.counting.ranges import RangeCounter, Ranges
from ceda_core.stats.counting.tables import (
    Counter,
    Indices,
    PatientBits,
    PatientCounter,
    WeightCounter,
)

LONG_TABLE, DRAWING_SECONDS, FEW_DRAWS = 2_000, 1.5, 30
"""On a long table, a search whose null draws would take longer takes only a few."""


class Sample(ABC):
    """Features × patients codes, with a response in K categories."""

    def __init__(self, codes: NDArray[np.uint8], levels: Indices, totals: NDArray) -> None:
        self.codes, self.levels, self.totals = codes, levels, totals
        self.n = codes.shape[1]
        self.entropy = float(entropy(totals))
        # Shuffles count the occupied categories but the largest, which is the remainder.
        by_size = np.argsort(totals, kind="stable")
        self._kept = by_size[totals[by_size] > 0]
        self._counted = self._kept[:-1]

    @cached_property
    def lookup(self) -> Floats:
        """x·log x for every possible count."""
        return xlogx_table(self.n)

    @property
    def shuffled_totals(self) -> NDArray:
        """The categories' sizes in the order that `shuffled` uses, the remainder last."""
        return self.totals[self._kept]

    @property
    @abstractmethod
    def observed(self) -> Counter:
        """Counts the real response, a column for each category."""

    @abstractmethod
    def shuffled(self, shuffles: int, rng: np.random.Generator) -> Counter:
        """Counts cell sizes in column 0, then each counted category in each shuffle."""

    @abstractmethod
    def batch(self, order: int) -> int:
        """How many shuffles to count side by side. It depends on the data alone."""

    @abstractmethod
    def seconds(self, order: int) -> float:
        """About how long one core takes over one shuffle of all sets of this order."""

    def search_seconds(self, draws: int, order: int) -> float:
        """About how long one core takes to compare all sets of this order with chance."""
        return draws * self.seconds(order)

    def affords(self, draws: int, order: int) -> bool:
        """Whether so many null draws of all sets are quick, or too few patients to do without."""
        return self.n < LONG_TABLE or draws * self.seconds(order) <= DRAWING_SECONDS

    def ranged(self, counter: Counter) -> Counter:
        """A counter of this sample's codes, whose tables have the same rows as `observed`."""
        return counter


class RangedSample(Sample):
    """Another sample, whose tables have a row for each range. Those rows overlap."""

    def __init__(self, sample: Sample, ranges: Ranges) -> None:
        super().__init__(sample.codes, sample.levels, sample.totals)
        self._sample, self._ranges = sample, ranges

    def ranged(self, counter: Counter) -> Counter:
        return RangeCounter(counter, self._ranges)

    @cached_property
    def observed(self) -> Counter:
        return self.ranged(self._sample.observed)

    def shuffled(self, shuffles: int, rng: np.random.Generator) -> Counter:
        return self.ranged(self._sample.shuffled(shuffles, rng))

    def batch(self, order: int) -> int:
        return self._sample.batch(order)

    def seconds(self, order: int) -> float:
        return self._sample.seconds(order)


def products(values: NDArray, order: int) -> float:
    """The sum, over all sets of `order` values, of their product."""
    sums = np.ones(len(values) + 1)
    for _ in range(order):
        sums = np.append(0, np.cumsum(values * sums[:-1]))
    return float(sums[-1])


class CategorySample(Sample):
    """Each patient is in one category."""

    def __init__(
        self, codes: NDArray[np.uint8], levels: Indices, response: NDArray[np.uint8], size: int
    ) -> None:
        # A pass for each category is quicker than `bincount` and a sort, as they compare bytes.
        totals = np.array([np.count_nonzero(response == k) for k in range(size)], np.int64)
        super().__init__(codes, levels, totals)
        self.response = response

    @cached_property
    def _patients(self) -> PatientBits:
        return PatientBits(self.codes, self.levels)

    @cached_property
    def observed(self) -> Counter:
        each = [np.flatnonzero(self.response == k) for k in range(len(self.totals))]
        return PatientCounter(self._patients, np.concatenate(each), self.totals)

    def shuffled(self, shuffles: int, rng: np.random.Generator) -> Counter:
        sizes = self.totals[self._counted]
        rows = deal(self.n, sizes, shuffles, rng)
        columns = np.concatenate([[self.n], np.repeat(sizes, shuffles)])
        return PatientCounter(self._patients, rows, columns)

    def batch(self, order: int) -> int:
        rows = self.totals[self._counted].sum() * (4 + len(self.levels) + self.levels.sum() / 8)
        pairs = 4 * len(self._counted) * products(self.levels, 2) if order == 3 else 0
        table = 4 * len(self._counted) * np.sort(self.levels)[-order:].prod()
        # Each batch also counts all patients once, so a long table needs room for many shuffles.
        return int(np.clip(max(128e6, 330 * self.n) // (rows + pairs + table), 1, 75))

    def seconds(self, order: int) -> float:
        words = self.totals[self._counted].sum() / 64
        counting = products(self.levels - 1, order) * (0.4 * words + 3 * len(self._counted))
        return 1e-9 * (counting + 1.2 * len(self._kept) * products(self.levels, order))


class WeightSample(Sample):
    """Each patient's weight is shared among the categories."""

    def __init__(self, codes: NDArray[np.uint8], levels: Indices, weights: Floats) -> None:
        super().__init__(codes, levels, weights.sum(axis=0))
        self.weights = weights

    @cached_property
    def observed(self) -> Counter:
        return WeightCounter(self.codes, self.levels, self.weights)

    def shuffled(self, shuffles: int, rng: np.random.Generator) -> Counter:
        return self._reordered(np.stack([rng.permutation(self.n) for _ in range(shuffles)], axis=1))

    def shuffled_within(self, given: Indices, sets: Indices, shuffles: int, seed: int) -> Floats:
        """The CE of each set (rows) in shuffles (columns) within the categories of `given`."""
        strata = np.ravel_multi_index(tuple(self.codes[given]), self.levels[given])
        strata = strata.astype(np.min_scalar_type(strata.max()))  # Small types sort in linear time.
        in_order = np.argsort(strata, kind="stable")
        rng, batch, spreads = np.random.default_rng(seed), self.batch(sets.shape[1]), []
        for start in range(0, shuffles, batch):
            orders = np.empty((self.n, min(batch, shuffles - start)), np.int64)
            for order in orders.T:
                mixed = rng.permutation(self.n)
                order[in_order] = mixed[np.argsort(strata[mixed], kind="stable")]
            counter = self._reordered(orders)
            tables = (counter.tables(sets[chunk]) for chunk in counter.chunks(sets))
            size = orders.shape[1]
            spreads.append(
                [shuffled_spreads(t.counts, t.offsets, size, self.lookup) for t in tables]
            )
        return np.hstack([np.vstack(parts) for parts in spreads]) / self.n

    def _reordered(self, orders: Indices) -> Counter:
        """Shuffle b gives patient i the response of patient `orders[i, b]`."""
        columns = [self.weights[:, category].take(orders) for category in self._counted]
        return WeightCounter(self.codes, self.levels, np.hstack([np.ones((self.n, 1)), *columns]))

    def batch(self, order: int) -> int:
        rows = self.n + np.sort(self.levels)[-order:].prod()
        return int(np.clip(64e6 // (8 * rows * len(self._kept)), 1, 15))

    def seconds(self, order: int) -> float:
        sets = products(np.ones(len(self.levels)), order)
        cells = min(products(self.levels, order), sets * self.n)
        return 1e-9 * len(self._kept) * (0.3 * sets * self.n + 6 * cells)

    def search_seconds(self, draws: int, order: int) -> float:
        return (draws if self.affords(draws, order) else FEW_DRAWS) * self.seconds(order)
