"""The loops that lay patients out for `kernels`: a bitset of patients for every level.

Levels are numbered through all the features, and `first` gives each feature's first number. Large
arrays are made outside the kernels: numpy asks for large pages of memory, and numba does not.
"""

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats.compiled import filler, inner, kernel
from ceda_core.stats.counting.kernels import popcount

Words = NDArray[np.uint64]


def level_marks(codes: NDArray, first: NDArray) -> NDArray:
    """Each patient's levels as bits: row r has levels 64r to 64r + 63, a word for each patient."""
    marks = np.zeros(((first[-1] + 63) // 64, codes.shape[1]), np.uint64)
    _mark(codes, first, marks)
    return marks


@filler
def _mark(codes: NDArray, first: NDArray, marks: NDArray) -> None:
    for feature in range(len(codes)):
        for row in range(first[feature] // 64, (first[feature + 1] + 63) // 64):
            own, words, offset = codes[feature], marks[row], first[feature] - 64 * row
            for i in range(len(own)):
                bit = np.uint64(offset + own[i])  # Below the row, it wraps round to far above it.
                words[i] |= np.uint64(bit < 64) << (bit & np.uint64(63))


@inner
def _transpose(squares: NDArray) -> None:
    """Mirror each column, 64 words of 64 bits, by swapping ever smaller quarters of it."""
    half, low = 32, np.uint64(0xFFFFFFFF)
    while half:
        shift = np.uint64(half)
        for row in range(64):
            if not row & half:
                upper, lower = squares[row], squares[row + half]
                for w in range(len(upper)):
                    swapped = ((upper[w] >> shift) ^ lower[w]) & low
                    upper[w] ^= swapped << shift
                    lower[w] ^= swapped
        half //= 2
        low ^= low << np.uint64(half)


def pack(
    marks: NDArray, rows: NDArray, starts: NDArray, word_starts: NDArray, bits: NDArray
) -> None:
    """Fill `bits` with each level's bitset over `rows`, each segment of which starts a new word."""
    words = np.diff(word_starts)
    begins = np.repeat(starts[:-1] - 64 * word_starts[:-1], words) + 64 * np.arange(bits.shape[1])
    ends = np.minimum(begins + 64, np.repeat(starts[1:], words))
    # Segments that hold the same patients are served together, while their marks are in the cache.
    in_order = 32 * np.argsort(rows[np.minimum(begins[::32], len(rows) - 1)])
    _pack(marks, rows, begins, ends, in_order, np.empty((64, 32), np.uint64), bits)


@filler
def _pack(
    marks: NDArray,
    rows: NDArray,
    begins: NDArray,
    ends: NDArray,
    in_order: NDArray,
    squares: NDArray,
    bits: NDArray,
) -> None:
    size, words = bits.shape
    for row in range(len(marks)):
        own = marks[row]
        for start in in_order:
            width = words - start if words - start < 32 else 32
            for w in range(width):
                begin, end = begins[start + w], ends[start + w]
                for i in range(64):
                    inside = begin + i < end
                    squares[i, w] = own[rows[np.uint64(begin + i)]] if inside else np.uint64(0)
            _transpose(squares)
            for level in range(64 * row, 64 * row + 64 if 64 * row + 64 < size else size):
                for w in range(width):
                    bits[level, np.uint64(start + w)] = squares[level & 63, w]


def deal(n: int, sizes: NDArray, shuffles: int, rng: np.random.Generator) -> NDArray:
    """All `n` rows, then for each of `sizes`, that many in each shuffle, without repeats."""
    rows = np.empty(n + sizes.sum() * shuffles, np.uint32)
    rows[:n] = np.arange(n, dtype=np.uint32)
    _draw(rows, n, sizes, rng, np.zeros((2, shuffles, (n + 63) // 64), np.uint64))
    return rows


@kernel
def _draw(rows: NDArray, n: int, sizes: NDArray, rng: np.random.Generator, room: NDArray) -> None:
    """Rows are drawn into a bitset, which stays in the cache and gives them back in order."""
    one, shuffles = np.uint64(1), room.shape[1]
    for shuffle in range(shuffles):
        dealt, before, start = room[0, shuffle], room[1, shuffle], n
        for size in sizes:
            left = size
            while left:
                row = np.uint64(np.int64(rng.random() * n))
                w, bit = row >> np.uint64(6), one << (row & np.uint64(63))
                left -= dealt[w] & bit == 0
                dealt[w] |= bit
            at = start + shuffle * size
            for word in range(len(dealt)):
                fresh, before[word] = dealt[word] ^ before[word], dealt[word]
                while fresh:
                    rows[at] = 64 * word + popcount(~fresh & (fresh - one))
                    fresh &= fresh - one
                    at += 1
            start += shuffles * size


def packed(members: NDArray[np.bool_]) -> Words:
    """A set of patients, one bit each."""
    words = np.zeros(-(-len(members) // 64), np.uint64)
    words.view(np.uint8)[: -(-len(members) // 8)] = np.packbits(members)
    return words


def set_sizes(sets: Words) -> NDArray[np.int64]:
    """The patients in each set."""
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.int64)


def patients_in(words: Words, n: int) -> NDArray[np.bool_]:
    """Which of `n` patients a `packed` set holds."""
    return np.unpackbits(words.view(np.uint8), count=n).view(bool)
