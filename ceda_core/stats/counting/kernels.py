"""The loops that fill contingency tables.

Patients are laid out in segments, one for each column of the tables. Every level of every feature
has a bitset over those patients, so a cell's count is an AND and a popcount for each 64 of them.
A feature's last level is never counted: it is what the table without that feature leaves over.

Tables are stacked in one array, a row per cell, with a set's last feature varying fastest.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ceda_core.stats.compiled import inner, kernel

# Past this many counted cells, visiting each patient once is quicker than the bitsets.
MOST_BITSET_CELLS = 256
# Triples are counted over about this many words of each bitset at a time, which stay in the cache.
TILE_WORDS = 2048


def _typedpopcount(_context: Any, _word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


popcount: Any = intrinsic(_typedpopcount)


@inner
def _overlaps(
    x: NDArray, y: NDArray, word_starts: NDArray, out: NDArray, start: int | np.int64
) -> None:
    for m in range(len(word_starts) - 1):
        total = 0
        for w in range(np.uint64(word_starts[m]), np.uint64(word_starts[m + 1])):
            total += popcount(x[w] & y[w])
        out[np.uint64(start + m)] = total


@kernel
def count_singles(bits: NDArray, word_starts: NDArray) -> NDArray:
    """Count the patients at each level."""
    singles = np.empty((len(bits), len(word_starts) - 1), np.int32)
    for level in range(len(bits)):
        _overlaps(bits[level], bits[level], word_starts, singles[level], np.int64(0))
    return singles


@inner
def _leftover(out: NDArray, start: int, width: int, blocks: int, margins: NDArray, at: int) -> None:
    """Fill the last of some consecutive blocks of counts, so that they add up to their margins."""
    last = np.uint64(start + (blocks - 1) * width)
    for v in range(np.uint64(width)):
        out[last + v] = margins[np.uint64(at) + v]
    for block in range(blocks - 1):
        part = np.uint64(start + block * width)
        for v in range(np.uint64(width)):
            out[last + v] -= out[part + v]


@inner
def _cells(codes: NDArray, levels: NDArray, members: NDArray, cell: NDArray) -> None:
    cell[:] = 0
    for feature in members:
        own, size = codes[feature], levels[feature]
        for i in range(len(cell)):
            cell[i] = cell[i] * size + own[i]


@inner
def _histogram(
    taken: NDArray, levels: NDArray, members: NDArray, starts: NDArray, table: NDArray
) -> None:
    cell = np.empty(taken.shape[1], np.uint32)
    _cells(taken, levels, members, cell)
    table[:] = 0
    for m in range(len(starts) - 1):
        for i in range(starts[m], starts[m + 1]):
            table[cell[i], m] += 1


@kernel
def count_pairs(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    first: NDArray,
    taken: NDArray,
    starts: NDArray,
    bits: NDArray,
    word_starts: NDArray,
    singles: NDArray,
) -> NDArray:
    """Count the tables of pairs of features."""
    m = len(starts) - 1
    tables = np.empty((offsets[-1], m), np.int32)
    out, margins = tables.reshape(-1), singles.reshape(-1)
    for s in range(len(sets)):
        a, b, base = sets[s, 0], sets[s, 1], offsets[s]
        na, nb = levels[a], levels[b]
        if (na - 1) * (nb - 1) > MOST_BITSET_CELLS:
            _histogram(taken, levels, sets[s], starts, tables[base : offsets[s + 1]])
            continue
        for i in range(na - 1):
            row = (base + i * nb) * m
            for j in range(nb - 1):
                _overlaps(bits[first[a] + i], bits[first[b] + j], word_starts, out, row + j * m)
            _leftover(out, row, m, nb, margins, (first[a] + i) * m)
        _leftover(out, base * m, nb * m, na, margins, first[b] * m)
    return tables


@inner
def _count_tile(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    first: NDArray,
    bits: NDArray,
    tile: NDArray,
    tables: NDArray,
    column: int | np.int64,
) -> None:
    """Count all but the last levels, for the columns from `column` whose edges are `tile`."""
    out, m = tables.reshape(-1), tables.shape[1]
    both = np.empty(tile[-1], np.uint64)
    run = 0
    while run < len(sets):
        a, b = sets[run, 0], sets[run, 1]
        na, nb = levels[a], levels[b]
        end = run + 1
        while end < len(sets) and sets[end, 0] == a and sets[end, 1] == b:
            end += 1
        for i in range(na - 1):
            for j in range(nb - 1):
                x, y = bits[first[a] + i], bits[first[b] + j]
                for w in range(np.uint64(tile[0]), np.uint64(tile[-1])):
                    both[w] = x[w] & y[w]
                for s in range(run, end):
                    c = sets[s, 2]
                    nc = levels[c]
                    if (na - 1) * (nb - 1) * (nc - 1) <= MOST_BITSET_CELLS:
                        row = (offsets[s] + (i * nb + j) * nc) * m + column
                        for k in range(nc - 1):
                            _overlaps(both, bits[first[c] + k], tile, out, row + k * m)
        run = end


@kernel
def count_triples(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    first: NDArray,
    taken: NDArray,
    starts: NDArray,
    bits: NDArray,
    word_starts: NDArray,
    pairs: NDArray,
    pair_offset: NDArray,
) -> NDArray:
    """Count the tables of triples; quickest when neighbours share their first two features."""
    m = len(starts) - 1
    tables = np.empty((offsets[-1], m), np.int32)
    out, margins = tables.reshape(-1), pairs.reshape(-1)
    start = np.int64(0)  # With a plain 0, the tile's loop would be compiled twice.
    while start < m:
        stop = start + 1
        while stop < m and word_starts[stop + 1] < word_starts[start] + TILE_WORDS:
            stop += 1
        _count_tile(
            sets, offsets, levels, first, bits, word_starts[start : stop + 1], tables, start
        )
        start = stop
    for s in range(len(sets)):
        a, b, c, base = sets[s, 0], sets[s, 1], sets[s, 2], offsets[s]
        na, nb, nc = levels[a], levels[b], levels[c]
        if (na - 1) * (nb - 1) * (nc - 1) > MOST_BITSET_CELLS:
            _histogram(taken, levels, sets[s], starts, tables[base : offsets[s + 1]])
            continue
        for i in range(na - 1):
            for j in range(nb - 1):
                at = (pair_offset[a, b] + i * nb + j) * m
                _leftover(out, (base + (i * nb + j) * nc) * m, m, nc, margins, at)
            at = (pair_offset[a, c] + i * nc) * m
            _leftover(out, (base + i * nb * nc) * m, nc * m, nb, margins, at)
        _leftover(out, base * m, nb * nc * m, na, margins, pair_offset[b, c] * m)
    return tables
