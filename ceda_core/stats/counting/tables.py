"""Contingency tables of many feature sets at once.

`codes` is always features × patients (uint8) and `levels` gives each feature's number of levels.
`sets` is an integer array with a row of one to three increasing feature numbers for each set.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.stats.counting import bitsets, kernels
from ceda_core.stats.counting.weights import sum_weights

Indices = NDArray[np.int64]

CHUNK_VALUES = 1 << 20
"""Counts in one chunk of tables: small enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Tables:
    """The tables of several sets, stacked. A set's last feature varies fastest."""

    counts: NDArray
    """A row for every cell, occupied or not."""
    offsets: Indices
    """Set i has the rows from `offsets[i]` up to `offsets[i + 1]`."""

    def __getitem__(self, index: int) -> NDArray:
        return self.counts[self.offsets[index] : self.offsets[index + 1]]


def all_sets(features: int, order: int) -> Indices:
    """Every set of `order` features, in lexicographic order."""
    sets = np.arange(features, dtype=np.int64)[:, None]
    for _ in range(order - 1):
        last = sets[:, -1]
        later = features - 1 - last
        sets = np.repeat(
            np.column_stack([sets, last + 1 - np.cumsum(later) + later]), later, axis=0
        )
        sets[:, -1] += np.arange(len(sets))
    return sets


def starts_of(sizes: Sequence[int] | NDArray) -> Indices:
    """Where each of some consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def cell_counts(levels: Indices, sets: Indices) -> Indices:
    """The number of cells in each set's table."""
    cells = np.ones(len(sets), np.int64)
    for members in sets.T:
        cells *= levels[members]
    return cells


def cell_levels(levels: Indices, sets: Indices, cells: Indices) -> Indices:
    """The level of each member, for one cell of each set."""
    found = np.empty_like(sets)
    for position in reversed(range(sets.shape[1])):
        cells, found[:, position] = np.divmod(cells, levels[sets[:, position]])
    return found


class Counter(ABC):
    """Patients laid out for counting into `columns` columns."""

    levels: Indices
    columns: int

    @abstractmethod
    def _count(self, sets: Indices, offsets: Indices) -> NDArray: ...

    def tables(self, sets: Indices) -> Tables:
        """The table of each set."""
        sets = np.ascontiguousarray(sets, np.int64)
        offsets = starts_of(cell_counts(self.levels, sets))
        return Tables(self._count(sets, offsets), offsets)

    def chunks(self, sets: Indices, at_least: int = 1) -> list[slice]:
        """Runs of `sets` whose tables are a convenient size."""
        values = np.cumsum(cell_counts(self.levels, sets)) * self.columns
        if not len(values):
            return []
        size = max(min(CHUNK_VALUES, values[-1] // at_least), 1)
        ends = np.searchsorted(values, np.arange(size, values[-1], size), "right")
        edges = np.unique([0, *ends, len(sets)]).tolist()
        return [slice(start, end) for start, end in pairwise(edges)]

    def groups(self, sets: Indices, levels: Indices) -> NDArray:
        """One row of counts for each group: a set, and a level of each of its members."""
        if sets.shape[1] == 0:
            everyone = self.tables(np.zeros((1, 1), np.int64)).counts.sum(axis=0)
            return np.tile(everyone, (len(sets), 1))
        keys = np.ravel_multi_index(tuple(sets.T), (len(self.levels),) * sets.shape[1])
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        distinct = sets[first]
        cell = np.zeros(len(sets), np.int64)
        for members, level in zip(sets.T, levels.T, strict=True):
            cell = cell * self.levels[members] + level
        found = np.empty((len(sets), self.columns))
        for chunk in self.chunks(distinct):
            work.check()
            tables = self.tables(distinct[chunk])
            here = np.flatnonzero((which >= chunk.start) & (which < chunk.stop))
            found[here] = tables.counts[tables.offsets[which[here] - chunk.start] + cell[here]]
        return found


class PatientBits:
    """What every `PatientCounter` of the same patients shares."""

    def __init__(self, codes: NDArray[np.uint8], levels: Indices) -> None:
        self.codes, self.levels, self.first = codes, levels, starts_of(levels)
        self.marks = bitsets.level_marks(codes, self.first)


def _words_for(sizes: NDArray) -> Indices:
    """The vector loop takes 4 words a turn; empty words cost less than a scalar remainder."""
    words = (sizes + np.int64(63)) // 64
    return np.where(words > 6, (words + 3) // 4 * 4, words)


class PatientCounter(Counter):
    """Counts patients: column m holds the next `sizes[m]` of `rows`."""

    def __init__(self, patients: PatientBits, rows: NDArray, sizes: Indices) -> None:
        self.levels, self.columns, self._first = patients.levels, len(sizes), patients.first
        self._codes, self._rows = patients.codes, rows.astype(np.uint32, copy=False)
        self._starts, self._word_starts = starts_of(sizes), starts_of(_words_for(sizes))
        self._bits = np.empty((self._first[-1], self._word_starts[-1]), np.uint64)
        bitsets.pack(patients.marks, self._rows, self._starts, self._word_starts, self._bits)
        self._everyone = np.full(self._word_starts[-1], ~np.uint64(0))
        self._singles = np.empty((self._first[-1], self.columns), np.int32)
        kernels.count_singles(self._bits, self._word_starts, self._singles)

    @cached_property
    def _taken(self) -> NDArray[np.uint8]:
        """The codes of the rows, which only sets with too many cells for the bitsets need."""
        return self._codes.take(self._rows, axis=1)

    @cached_property
    def _pairs(self) -> tuple[NDArray, Indices]:
        sets = all_sets(len(self.levels), 2)
        tables = self.tables(sets)
        offset = np.zeros((len(self.levels),) * 2, np.int64)
        offset[sets[:, 0], sets[:, 1]] = tables.offsets[:-1]
        return tables.counts.ravel(), offset

    @cached_property
    def _counted_levels(self) -> Indices:
        return np.delete(np.arange(self._first[-1]), self._first[1:] - 1)

    @cached_property
    def _level_starts(self) -> Indices:
        """For each level, the `word_starts` of its patients alone."""
        return np.pad(np.cumsum(_words_for(self._singles), axis=1), ((0, 0), (1, 0)))

    def _count(self, sets: Indices, offsets: Indices) -> NDArray:
        if sets.shape[1] == 1:
            shift = np.repeat(self._first[sets[:, 0]] - offsets[:-1], np.diff(offsets))
            return self._singles[np.arange(offsets[-1]) + shift]
        counted = cell_counts(self.levels - 1, sets)
        large, shape = counted > kernels.MOST_BITSET_CELLS, (offsets[-1], self.columns)
        if large.any():
            tables, cell = np.zeros(shape, np.int32), np.empty(len(self._rows), np.uint32)
            some = sets[large], offsets[:-1][large], self.levels
            kernels.count_patients(*some, self._taken, self._starts, cell, tables)
            sets, offsets, counted = sets[~large], offsets[:-1][~large], counted[~large]
        else:
            tables = np.empty(shape, np.int32)
        if sets.shape[1] == 2:
            layout = self._first, self._bits, self._word_starts, self._everyone
            kernels.count_pairs(sets, offsets, self.levels, *layout, 0, tables.ravel())
            margins = self._singles.ravel(), self._first[None]
        else:
            self._count_triples(sets, offsets, counted, tables.ravel())
            margins = self._pairs
        kernels.fill_last_levels(sets, offsets, self.levels, self.columns, *margins, tables.ravel())
        return tables

    def _count_triples(
        self, sets: Indices, offsets: Indices, counted: Indices, out: NDArray
    ) -> None:
        """Where a level has many pairs to count, the other patients are first squeezed out."""
        starts = np.flatnonzero(np.diff(sets[:, 0], prepend=-1))
        runs = pairwise([*starts.tolist(), len(sets)])
        cells = np.add.reduceat(counted, starts).tolist()
        lowest = self._first[np.minimum.reduceat(sets[:, 1], starts)]
        rows = self._counted_levels
        for (start, end), total, low in zip(runs, cells, rows.searchsorted(lowest), strict=True):
            a, run = sets[start, 0], (sets[start:end], offsets[start:end], self.levels, self._first)
            own, words = range(self._first[a], self._first[a + 1] - 1), len(self._everyone)
            cost = kernels.SQUEEZE_COST * words * (len(rows) - low + 8)
            for layer, level in enumerate(own):
                layout = self._bits, self._word_starts, self._bits[level]
                fewer = self._level_starts[level]
                if (words - fewer[-1]) * total > cost * len(own):
                    layout = kernels.squeezed(*layout, rows[low:], fewer), fewer, self._everyone
                kernels.count_pairs(*run, *layout, layer, out)


class WeightCounter(Counter):
    """Sums the columns of `weights`, which has a row for each patient."""

    def __init__(self, codes: NDArray[np.uint8], levels: Indices, weights: NDArray) -> None:
        self.levels, self.columns = levels, weights.shape[1]
        self._codes, self._weights = codes, np.ascontiguousarray(weights, np.float64)

    def _count(self, sets: Indices, offsets: Indices) -> NDArray:
        return sum_weights(sets, offsets, self.levels, self._codes, self._weights)
