"""Entropies and likelihood ratios of contingency tables, in natural logarithms."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ceda_core.stats.compiled import filler, inner, kernel

Floats = NDArray[np.float64]


def _spread(counts: NDArray) -> Floats:
    """Each row's size times its entropy."""
    sizes = counts.sum(axis=-1)
    return np.maximum(xlogy(sizes, sizes) - xlogy(counts, counts).sum(axis=-1), 0)


def entropy(counts: NDArray) -> Floats:
    """The entropy along the last axis; 0 for an empty row."""
    sizes = counts.sum(axis=-1)
    return _spread(counts) / np.where(sizes > 0, sizes, 1)


def conditional_entropy(table: NDArray) -> float:
    """The mean of the rows' entropies, weighted by their sizes."""
    return float(_spread(table).sum() / table.sum())


def against_rest(counts: NDArray, whole: NDArray) -> Floats:
    """The likelihood ratio G of each row of `counts` against the rest of `whole`."""
    rest = np.maximum(whole - counts, 0)
    return np.maximum(2 * (_spread(whole) - _spread(counts) - _spread(rest)), 0)


def xlogx_table(n: int) -> Floats:
    """x·log x for 0 to n, which the kernels look up for whole counts."""
    whole = np.arange(n + 1.0)
    whole[1:] *= np.log(whole[1:])
    return whole


@inner
def _xlogx(count: float, lookup: Floats) -> float:
    if isinstance(count, float):
        return count * np.log(count) if count > 1e-9 else 0.0
    return lookup[np.uint64(count)]


def table_spreads(counts: NDArray, offsets: NDArray, lookup: Floats) -> Floats:
    """n times the conditional entropy of each stacked table."""
    _table_spreads(counts, offsets, lookup, out := np.empty(len(offsets) - 1))
    return out


@filler
def _table_spreads(counts: NDArray, offsets: NDArray, lookup: Floats, out: Floats) -> None:
    for s in range(len(out)):
        total = 0.0
        for cell in range(np.uint64(offsets[s]), np.uint64(offsets[s + 1])):
            size, parts = counts[cell, 0], _xlogx(counts[cell, 0], lookup)
            for k in range(1, counts.shape[1]):
                size += counts[cell, k]
                parts += _xlogx(counts[cell, k], lookup)
            total += _xlogx(size, lookup) - parts
        out[s] = total


# The next two kernels read tables of many shuffles side by side. Column 0 is the cell's size. Then
# each response category but one has a column for every shuffle; the last is what they leave over.


def shuffled_spreads(counts: NDArray, offsets: NDArray, shuffles: int, lookup: Floats) -> Floats:
    """n times the conditional entropy of each table (rows) in each shuffle (columns)."""
    out = np.zeros((len(offsets) - 1, shuffles))
    _shuffled_spreads(counts, offsets, lookup, np.empty(shuffles, counts.dtype), out)
    return out


@filler
def _shuffled_spreads(
    counts: NDArray, offsets: NDArray, lookup: Floats, rest: NDArray, out: Floats
) -> None:
    shuffles = len(rest)
    for s in range(len(out)):
        for cell in range(offsets[s], offsets[s + 1]):
            size = counts[cell, 0]
            if size == 0:
                continue
            for b in range(shuffles):
                rest[b] = size
            for start in range(1, counts.shape[1], shuffles):
                for b in range(shuffles):
                    count = counts[cell, np.uint64(start + b)]
                    rest[b] -= count
                    out[s, b] -= _xlogx(count, lookup)
            whole = _xlogx(size, lookup)
            for b in range(shuffles):
                out[s, b] += whole - _xlogx(rest[b], lookup)


@kernel
def shuffled_maxima(
    counts: NDArray, totals: NDArray, smallest: int, shuffles: int, lookup: Floats
) -> Floats:
    """Each shuffle's largest G, cell against rest, among cells of at least `smallest` patients.

    `totals` has the size of each response category, with the uncounted one last.
    """
    n = totals.sum()
    whole = _xlogx(n, lookup)
    for total in totals:
        whole -= _xlogx(total, lookup)
    best, half = np.zeros(shuffles), np.empty(shuffles)
    rest = np.empty(shuffles, counts.dtype)
    for cell in range(len(counts)):
        size = counts[cell, 0]
        if size < smallest:
            continue
        rest[:] = size
        half[:] = whole - _xlogx(size, lookup) - _xlogx(n - size, lookup)
        for k in range(len(totals) - 1):
            category = counts[cell, 1 + k * shuffles : 1 + (k + 1) * shuffles]
            for b in range(shuffles):
                rest[b] -= category[b]
                half[b] += _xlogx(category[b], lookup) + _xlogx(totals[k] - category[b], lookup)
        for b in range(shuffles):
            last = _xlogx(rest[b], lookup) + _xlogx(totals[-1] - rest[b], lookup)
            best[b] = max(best[b], 2 * (half[b] + last))
    return best
