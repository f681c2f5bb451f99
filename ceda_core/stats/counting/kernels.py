"""The loops that fill contingency tables.

Patients are laid out in segments, one for each column of the tables. Every level of every feature
has a bitset over those patients, so a cell's count is an AND and a popcount for each 64 of them.
A feature's last level is never counted: it is what the table without that feature leaves over.
A triple's table is that of a pair, within each level of its first feature.

Tables are stacked in one array, a row per cell, with a set's last feature varying fastest.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from ceda_core.stats.compiled import filler, inner

# Past this many counted cells, visiting each patient once is quicker than the bitsets.
MOST_BITSET_CELLS = 256
# Pairs are counted over about this many words of each bitset at a time, which stay in the cache.
TILE_WORDS = 2048
# Squeezing a word of one bitset takes about as long as counting this many.
SQUEEZE_COST = 12
_BLOCK_WORDS = _QUEUE = 256


def _typedpopcount(_context: Any, _word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


popcount: Any = intrinsic(_typedpopcount)


def _typed_overlaps(_context: Any, x: Any, bits: Any, others: Any, _start: Any, _stop: Any) -> Any:
    """The bits that x shares with each of some rows of `bits`, from word `start` up to `stop`.

    It takes four words a turn. The compiler's own loop takes 16, and is slow on short segments.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        word, (start, stop) = ir.IntType(64), arguments[3:]
        single = context.make_array(x)(context, builder, arguments[0])
        table = context.make_array(bits)(context, builder, arguments[1])
        width = builder.extract_value(table.shape, 1)
        chosen = cgutils.unpack_tuple(builder, arguments[2])
        rows = [single.data, *(builder.gep(table.data, [builder.mul(r, width)]) for r in chosen)]

        def call(name: str, result: Any, value: Any) -> Any:
            kind = ir.FunctionType(result, [value.type])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])

        def count(lanes: int, first: Any, turns: Any) -> list[Any]:
            vector, suffix = ir.VectorType(word, lanes), f"v{lanes}i64"
            totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in others]
            with cgutils.for_range(builder, turns) as loop:
                at = builder.add(first, builder.mul(loop.index, word(lanes)))
                here = (builder.bitcast(builder.gep(r, [at]), vector.as_pointer()) for r in rows)
                own, *theirs = (builder.load(each, align=8) for each in here)
                for total, other in zip(totals, theirs, strict=True):
                    ones = call(f"llvm.ctpop.{suffix}", vector, builder.and_(own, other))
                    builder.store(builder.add(builder.load(total), ones), total)
            return [call(f"llvm.vector.reduce.add.{suffix}", word, builder.load(t)) for t in totals]

        size = builder.sub(stop, start)
        rest = builder.and_(size, word(3))
        most = count(4, start, builder.lshr(size, word(2)))
        last = count(1, builder.sub(stop, rest), rest)
        return cgutils.pack_array(builder, list(map(builder.add, most, last)))

    return others(x, bits, others, types.int64, types.int64), emit


_overlaps: Any = intrinsic(_typed_overlaps)


@filler
def count_singles(bits: NDArray, word_starts: NDArray, out: NDArray) -> None:
    """Count the patients at each level."""
    for level in range(len(out)):
        for m in range(out.shape[1]):
            start, stop = word_starts[m], word_starts[m + 1]
            out[level, m] = _overlaps(bits[level], bits, (level,), start, stop)[0]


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


@filler
def fill_last_levels(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    m: int,
    margins: NDArray,
    margin_offsets: NDArray,
    out: NDArray,
) -> None:
    """Complete counted tables from `margins`, the tables of one order less. Both are flat.

    `margin_offsets[a, b]` finds the table of a and b, or for single features `[0, b]` that of b.
    """
    triples = sets.shape[1] == 3
    for s in range(len(sets)):
        a, b, c, base = sets[s, 0] * triples, sets[s, -2], sets[s, -1], offsets[s] * m
        nb, nc = levels[b], levels[c]
        for i in range(levels[a] - 1 if triples else 1):
            # These blocks are as narrow as the columns, often too narrow for a vector loop.
            for row in range(i * nb, i * nb + nb - 1):
                start, margin = base + row * nc * m, (margin_offsets[a, b] + row) * m
                for v in range(m):
                    cell, rest = np.uint64(start + v), np.int64(margins[np.uint64(margin + v)])
                    last = cell + np.uint64((nc - 1) * m)
                    while cell < last:
                        cell, rest = cell + np.uint64(m), rest - out[cell]
                    out[cell] = rest
            at = (margin_offsets[a, c] + i * nc) * m
            _leftover(out, base + i * nb * nc * m, nc * m, nb, margins, at)
        if triples:
            _leftover(out, base, nb * nc * m, levels[a], margins, margin_offsets[b, c] * m)


def count_pairs(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    first: NDArray,
    bits: NDArray,
    word_starts: NDArray,
    within: NDArray,
    layer: int,
    out: NDArray,
) -> None:
    """Count the last two features of each set, among the patients of the bitset `within`.

    The counts go into one `layer` of the set's table in `out`, which is flat. Last levels are left
    open. It is quickest when neighbours differ only at the end.
    """
    room = np.empty(word_starts[-1], np.uint64), np.empty((_QUEUE + 256 + 3, 3), np.int64)
    _count_pairs(sets, offsets, levels, first, bits, word_starts, within, layer, *room, out)


@filler
def _count_pairs(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    first: NDArray,
    bits: NDArray,
    word_starts: NDArray,
    within: NDArray,
    layer: int,
    both: NDArray,
    queue: NDArray,
    out: NDArray,
) -> None:
    """`queue` lists last features' levels, where the counts go, and how far each j moves that."""
    m, column = len(word_starts) - 1, 0
    while column < m:
        stop = column + 1
        while stop < m and word_starts[stop + 1] < word_starts[column] + TILE_WORDS:
            stop += 1
        s = 0
        while s < len(sets):
            b, size = sets[s, -2], 0
            while s < len(sets) and sets[s, -2] == b and size < _QUEUE:
                c = sets[s, -1]
                row = offsets[s] + layer * levels[b] * levels[c]
                for k in range(levels[c] - 1):
                    queue[size, 0], queue[size, 1] = first[c] + k, (row + k) * m
                    queue[size, 2], size = levels[c] * m, size + 1
                s += 1
            # Four levels share a pass, so the first stands in for any that are lacking.
            for k in range(3 * (-size % 4)):
                queue[size + k // 3, k % 3] = queue[0, k % 3]
            for j in range(levels[b] - 1):
                own = bits[first[b] + j]
                for w in range(np.uint64(word_starts[column]), np.uint64(word_starts[stop])):
                    both[w] = within[w] & own[w]
                for at in range(0, size, 4):
                    q = queue[at:]
                    four = q[0, 0], q[1, 0], q[2, 0], q[3, 0]
                    to0, to1 = np.uint64(q[0, 1] + j * q[0, 2]), np.uint64(q[1, 1] + j * q[1, 2])
                    to2, to3 = np.uint64(q[2, 1] + j * q[2, 2]), np.uint64(q[3, 1] + j * q[3, 2])
                    for v in range(np.uint64(column), np.uint64(stop)):
                        low, high = word_starts[v], word_starts[v + np.uint64(1)]
                        counts = _overlaps(both, bits, four, low, high)
                        out[to0 + v], out[to1 + v], out[to2 + v], out[to3 + v] = counts
        column = stop


def squeezed(
    bits: NDArray, word_starts: NDArray, within: NDArray, rows: NDArray, new_starts: NDArray
) -> NDArray:
    """Some `rows` of `bits` with only the patients `within`, who close up in each segment."""
    places = np.empty(len(within), np.int64)
    out = np.zeros((len(bits), new_starts[-1] + 2), np.uint64)
    moves = np.empty((7, _BLOCK_WORDS), np.uint64)
    _squeeze(bits, rows, word_starts, within, new_starts, places, moves, out)
    return out


@filler
def _squeeze(
    bits: NDArray,
    rows: NDArray,
    word_starts: NDArray,
    within: NDArray,
    new_starts: NDArray,
    places: NDArray,
    moves: NDArray,
    out: NDArray,
) -> None:
    """A word's kept bits move down by 1, 2, 4 … 32 places, and then to their place in `out`.

    Which bits take each step depends only on `within` (Warren, Hacker's Delight, chapter 7).
    """
    for m in range(len(word_starts) - 1):
        place = 64 * new_starts[m]
        for w in range(word_starts[m], word_starts[m + 1]):
            places[w], place = place, place + popcount(within[w])
    one, words = np.uint64(1), moves[6]
    for start in range(0, len(within), _BLOCK_WORDS):
        mask, to = within[start : start + _BLOCK_WORDS], places[start:]
        for w in range(len(mask)):
            kept, gaps = mask[w], ~mask[w] << one
            for step in range(6):
                odd = gaps
                for reach in range(6):
                    odd ^= odd << (one << np.uint64(reach))
                moves[step, w] = moving = odd & kept
                kept, gaps = kept ^ moving | moving >> (one << np.uint64(step)), gaps & ~odd
        for row in rows:
            source, target = bits[row][start:], out[row]
            for w in range(len(mask)):
                word = source[w] & mask[w]
                for step in range(6):
                    moving = word & moves[step, w]
                    word = word ^ moving | moving >> (one << np.uint64(step))
                words[w] = word
            was = np.uint64(to[0] >> 6)
            filling = spilt = target[was]
            for w in range(len(mask)):
                at, shift = np.uint64(to[w] >> 6), np.uint64(to[w] & 63)
                filling = (filling if at == was else spilt) if shift else np.uint64(0)
                filling, was = filling | words[w] << shift, at
                spilt = words[w] >> one >> (np.uint64(63) - shift)
                target[at], target[at + one] = filling, spilt


@filler
def count_patients(
    sets: NDArray,
    offsets: NDArray,
    levels: NDArray,
    codes: NDArray,
    starts: NDArray,
    cell: NDArray,
    out: NDArray,
) -> None:
    """Add each patient to their cell of each set. Column m has those from `starts[m]`."""
    for s in range(len(sets)):
        for i in range(len(cell)):
            cell[i] = 0
        for feature in sets[s]:
            own, size = codes[feature], np.uint32(levels[feature])
            for i in range(len(cell)):
                cell[i] = cell[i] * size + own[i]
        table = out[offsets[s] :]
        for m in range(len(starts) - 1):
            for i in range(np.uint64(starts[m]), np.uint64(starts[m + 1])):
                table[cell[i], m] += 1
