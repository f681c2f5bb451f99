"""The loops that sum patients' rows of weights, by cell or by set of patients."""

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.compiled import filler, inner, kernel
from ceda_core.stats.counting.bitsets import Words, set_sizes
from ceda_core.stats.counting.kernels import popcount

# A joint table must stay in the processor's cache, and be far smaller than the patients.
JOINT_VALUES, PATIENTS_A_CELL = 32_768, 8
# The rows of so many words of patients stay in the cache, while every set reads them.
BLOCK_WORDS = 32


@inner
def _add(target: NDArray, to: int, source: NDArray, at: int, width: int) -> None:
    """Add one row to another, in arrays that are flat."""
    start, other = np.uint64(to * width), np.uint64(at * width)
    for v in range(np.uint64(width)):
        target[start + v] += source[other + v]


def sum_weights(
    sets: NDArray, offsets: NDArray, levels: NDArray, codes: NDArray, weights: NDArray
) -> NDArray:
    """Sum each patient's row of weights into their cell. Many columns vectorise well.

    A visit to every patient is the main cost. So neighbouring sets that differ only in their last
    feature share one: it fills the joint table of them all, whose margins are their tables.
    """
    n, width = weights.shape
    room = min(n // PATIENTS_A_CELL, JOINT_VALUES // width)
    # The joint table follows the others, and is all zeros between visits.
    tables, cell = np.zeros((offsets[-1] + room, width)), np.empty(n, np.uint32)
    # With None for the room, a first run on a small table need not compile the sharing.
    shared = room if (np.diff(offsets[:-1]) * levels[sets[1:, -1]] <= room).any() else None
    _sum(sets, offsets, levels, codes, weights.ravel(), width, shared, cell, tables.ravel())
    return tables[: offsets[-1]]


@filler
def _sum(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    codes: NDArray,
    rows: NDArray,
    width: int,
    room: int | None,
    cell: NDArray,
    out: NDArray,
) -> None:
    n, last, joint, first = len(cell), sets.shape[1] - 1, offsets[-1], np.int64(0)
    while first < len(sets):
        own = cells = offsets[first + 1] - offsets[first]
        end = first + 1
        if room is not None:
            while end < len(sets) and cells * levels[sets[end, last]] <= room:
                shared = 0
                while shared < last and sets[end, shared] == sets[first, shared]:
                    shared += 1
                if shared < last:
                    break
                cells *= levels[sets[end, last]]
                end += 1
        # The later sets' last features vary slowest, around tables of the first set.
        for i in range(n):
            cell[i] = 0
        for s in range(end - 1, first - 1, -1):
            for position in range(last if s > first else 0, last + 1):
                feature, size = codes[sets[s, position]], np.uint32(levels[sets[s, position]])
                for i in range(n):
                    cell[i] = cell[i] * size + feature[i]
        base = joint if end > first + 1 else offsets[first]
        for i in range(n):
            _add(out, base + cell[i], rows, i, width)
        if room is not None and base == joint:
            inside = levels[sets[first, last]]
            for s in range(end - 1, first, -1):
                count = levels[sets[s, last]]
                cells //= count
                for level in range(count):
                    for row in range(0, cells, inside):
                        to = offsets[s] + row % own // inside * count + level
                        for at in range(base + row, base + row + inside):
                            _add(out, to, out, at + level * cells, width)
                            if level:
                                _add(out, at, out, at + level * cells, width)
            for row in range(own):
                _add(out, offsets[first] + row, out, joint + row, width)
            for v in range(joint * width, len(out)):
                out[v] = 0
        first = end


def sums_in(sets: Words, weights: NDArray, sampled: int = 1) -> tuple[NDArray, list[NDArray]]:
    """For each `packed` set of patients: the sum of their rows, and up to so many of them."""
    sizes, some = set_sizes(sets), np.empty((len(sets), sampled), np.int64)
    strides = sizes // sampled + 1
    sums = _sums_in(np.ascontiguousarray(sets), np.ascontiguousarray(weights), strides, some)
    return sums, [own[:count] for own, count in zip(some, -(-sizes // strides), strict=True)]


@kernel
def _sums_in(sets: NDArray, weights: NDArray, strides: NDArray, some: NDArray) -> NDArray:
    width, one = weights.shape[1], np.uint64(1)
    sums, counts = np.zeros((len(sets), width)), np.zeros((len(sets), 2), np.int64)
    out, rows = sums.reshape(-1), weights.reshape(-1)
    for start in range(0, sets.shape[1], BLOCK_WORDS):
        for s in range(len(sets)):
            taken, wait = counts[s, 0], counts[s, 1]
            for word in range(start, min(start + BLOCK_WORDS, sets.shape[1])):
                left = sets[s, word]
                while left:
                    # Each byte has its first patient in its highest bit.
                    row = 64 * word + (popcount(~left & (left - one)) ^ 7)
                    left &= left - one
                    _add(out, s, rows, row, width)
                    if not wait:
                        some[s, taken], taken, wait = row, taken + 1, strides[s]
                    wait -= 1
            counts[s, 0], counts[s, 1] = taken, wait
    return sums
