"""Tables whose rows are runs of levels, added up from the tables of the levels themselves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.compiled import kernel
from ceda_core.stats.counting.tables import Counter, Indices, starts_of


class Ranges:
    """Each feature's conditions. A condition is a run of its levels, and they may overlap."""

    def __init__(self, runs: Sequence[Sequence[tuple[int, int]]]) -> None:
        self.sizes = np.array([*map(len, runs)], np.int64)
        self.starts = starts_of(self.sizes)
        self.runs = np.array([run for own in runs for run in own], np.int64)
        """The first and last level of every condition, numbered through all the features."""


@kernel
def _add_runs(
    source: NDArray, levels: int, runs: NDArray, outer: int, inner: int, out: NDArray
) -> None:
    """From outer × levels × inner values to outer × runs × inner."""
    for block in range(outer):
        for run in range(len(runs)):
            target = out[(block * len(runs) + run) * inner :]
            for level in range(runs[run, 0], runs[run, 1] + 1):
                part = source[(block * levels + level) * inner :]
                if level == runs[run, 0]:
                    for v in range(inner):
                        target[v] = part[v]
                else:
                    for v in range(inner):
                        target[v] += part[v]


@kernel
def _sum_runs(
    counts: NDArray,
    offsets: NDArray,
    sets: NDArray,
    levels: NDArray,
    starts: NDArray,
    runs: NDArray,
    rows: NDArray,
) -> NDArray:
    """Turn each table's axes from levels to runs, one after another."""
    columns = counts.shape[1]
    tables = np.empty((rows[-1], columns), counts.dtype)
    for s in range(len(sets)):
        values, outer = counts[offsets[s] : offsets[s + 1]].reshape(-1), 1
        inner = len(values)
        for position, feature in enumerate(sets[s]):
            own = runs[starts[feature] : starts[feature + 1]]
            inner //= levels[feature]
            if position == sets.shape[1] - 1:
                out = tables[rows[s] : rows[s + 1]].reshape(-1)
            else:
                out = np.empty(outer * len(own) * inner, counts.dtype)
            _add_runs(values, levels[feature], own, outer, inner, out)
            values, outer = out, outer * len(own)
    return tables


class RangeCounter(Counter):
    """Another counter, with conditions in the place of levels."""

    def __init__(self, counter: Counter, ranges: Ranges) -> None:
        self.levels, self.columns = ranges.sizes, counter.columns
        self._counter, self._ranges = counter, ranges

    def _count(self, sets: Indices, offsets: Indices) -> NDArray:
        plain, ranges = self._counter.tables(sets), self._ranges
        layout = sets, self._counter.levels, ranges.starts, ranges.runs
        return _sum_runs(np.ascontiguousarray(plain.counts), plain.offsets, *layout, offsets)

    def groups(self, sets: Indices, levels: Indices) -> NDArray:
        return super().groups(sets, levels) if sets.shape[1] else self._counter.groups(sets, levels)
