"""Which patients of one cohort are also in another.

An equal ID or an equal row is not always the same patient: unrelated files are both numbered from
1, and a few yes-or-no answers are often alike. So each is weighed against what chance would give.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import pdtrc

from ceda_core.cells import as_number
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.records import Recorded
from ceda_core.columns.vocabulary import fold
from ceda_core.text import number_text

Marks = NDArray[np.bool_]
Codes = NDArray[np.integer]

_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_CHANCE = 1e-4
"""An agreement that is less likely than this is no coincidence."""
_STRANGERS = 200_000
"""The most pairs of different patients that are compared, to see how well those agree."""


@dataclass(frozen=True, eq=False)
class Shared:
    """For each patient of the second cohort, how they were found in the first."""

    by_id: Marks
    by_values: Marks
    only_numbered: int
    """How many have a running number of the first cohort, but are other people."""


@dataclass(frozen=True, eq=False)
class _Pair:
    """One column in both cohorts, with equal codes for equal values and 0 for missing."""

    first: Codes
    second: Codes

    @property
    def surprise(self) -> NDArray[np.float64]:
        """For each code, minus the logarithm of its share in both cohorts together."""
        counts = np.bincount(np.concatenate([self.first, self.second]))
        return -np.log(np.maximum(counts, 1) / counts.sum())


def find_shared(first: Cohort, second: Cohort) -> Shared:
    """Find the patients of `second` who have an ID or a whole row of a patient of `first`."""
    by_id, numbered, by_values = np.zeros((3, second.n), bool)
    ours, theirs = first.records, second.records
    if ours is None or theirs is None or not first.n or not second.n:
        return Shared(by_id, by_values, 0)
    named = {fold(name): column for name, column in theirs.columns.items()}
    columns = {
        name: _paired(column, first.rows, named[fold(name)], second.rows)
        for name, column in ours.columns.items()
        if fold(name) in named
    }
    # A column such as the date of the export differs between the files, but not within them.
    columns = {name: c for name, c in columns.items() if np.ptp(c.first) or np.ptp(c.second)}
    baseline = [pair for name, pair in columns.items() if name not in first.response.columns]

    if ours.identifier and theirs.identifier:
        keys = [_id_keys(ours.identifier), _id_keys(theirs.identifier)]
        ids = _coded(
            keys[0],
            ours.identifier.index[first.rows],
            keys[1],
            theirs.identifier.index[second.rows],
        )
        partner = _positions(ids)
        by_id = (partner >= 0) & (ids.second > 0)
        if by_id.any() and columns and all(map(_is_numbering, keys)):
            numbered, rows = by_id.copy(), np.flatnonzero(by_id)
            by_id[rows] = _agreeing(list(columns.values()), partner[rows], rows)
    # A later export has the same patients with newer outcomes.
    for compared in (list(columns.values()), baseline):
        by_values |= _identical(compared, by_id | by_values) if compared else False
    return Shared(by_id, by_values, int((numbered & ~by_id & ~by_values).sum()))


def _coded(ours: NDArray, our_index: Codes, theirs: NDArray, their_index: Codes) -> _Pair:
    codes = pd.factorize(np.concatenate([ours, theirs]))[0].astype(np.int32) + 1
    first, second = (np.append(part, np.int32(0)) for part in np.split(codes, [len(ours)]))
    return _Pair(first[our_index], second[their_index])


def _paired(ours: Recorded, our_rows: Codes, theirs: Recorded, their_rows: Codes) -> _Pair:
    numeric = ours.values.dtype.kind == theirs.values.dtype.kind == "f"
    first, second = (
        # Rounded, because the last digits depend on the program that wrote the file.
        column.values.astype(np.float32) if numeric else _value_keys(column.values)
        for column in (ours, theirs)
    )
    return _coded(first, ours.index[our_rows], second, theirs.index[their_rows])


def _value_keys(values: NDArray) -> NDArray:
    numbers = (as_number(str(value)) for value in values)
    keys = (fold(v) if x is None else f"{x:.7g}" for v, x in zip(values, numbers, strict=True))
    return np.array(list(keys), object)


def _id_keys(identifier: Recorded) -> NDArray:
    """IDs in the form in which 7, "007" and "7.0" are equal, as are "P-07" and "p7"."""

    def key(value: str | float) -> str:
        text = re.sub(r"\.0+$", "", fold(value)) if isinstance(value, str) else number_text(value)
        return " ".join(token.lstrip("0") or "0" for token in _TOKEN.findall(text)) or text

    return np.array([key(value) for value in identifier.values], object)


def _is_numbering(keys: NDArray) -> bool:
    """Whether IDs count upwards, as those of any other study might, perhaps after a prefix."""
    ends = [key.rpartition(" ")[2] for key in keys]
    numbers = [int(end) for end in ends if end.isdecimal() and len(end) < 19]
    return len(numbers) > 0.9 * len(keys) and max(numbers) - min(numbers) < 10 * len(keys)


def _positions(pair: _Pair) -> NDArray[np.intp]:
    """For each row of the second cohort, a row of the first with the same code, or -1."""
    position = np.full(max(pair.first.max(), pair.second.max()) + 1, -1)
    position[pair.first] = np.arange(len(pair.first))
    return position[pair.second]


def _agreeing(columns: list[_Pair], ours: Codes, theirs: Codes) -> Marks:
    """Which of some pairs of rows agree better than pairs of different people do."""
    n, size = len(ours), len(columns[0].first)
    # The different people are neighbours, because two files that are sorted alike agree more.
    reach = min(max(10, 2000 // n), (size - 1) // 2)
    shifts = np.setdiff1d(np.arange(-reach, reach + 1), [0])
    sample = slice(None, None, n * len(shifts) // _STRANGERS + 1)
    one = ((ours[sample, None] + shifts) % size).ravel()
    other = np.repeat(theirs[sample], len(shifts))
    score, strangers, constant = np.zeros(n), np.zeros(len(one)), 0
    for column in columns:
        surprise = column.surprise
        same = column.first[ours] == column.second[theirs]
        lucky = column.first[one] == column.second[other]
        score += same * surprise[column.first[ours]] - ~same
        strangers += lucky * surprise[column.first[one]] - ~lucky
        luck = (lucky.sum() + 1) / (len(lucky) + 1)
        constant += same.mean() - luck > 0.98 * (1 - luck) and luck**n < _CHANCE
    # Sex and date of birth stay the same at a later visit, whatever else changes.
    if constant > 1:
        return np.ones(n, bool)
    ranked = np.sort(score)
    reached = n - np.searchsorted(ranked, ranked)
    beaten = len(strangers) - np.searchsorted(np.sort(strangers), ranked)
    expected = n * (beaten + 1) / (len(strangers) + 1)
    # Above the best threshold, a pair is more likely to be one patient than two.
    best, clear = np.argmax(reached - 2 * expected), np.count_nonzero(beaten == 0)
    for count, chance, least in (
        (reached[best] - clear, expected[best], ranked[best]),
        (clear, expected[-1], ranked[-clear]),
    ):
        if count > 2 * chance and pdtrc(count - 1, chance) < _CHANCE:
            return score >= least
    return np.zeros(n, bool)


def _identical(columns: list[_Pair], found: Marks) -> Marks:
    """The rows of the second cohort, other than those `found`, that are copies from the first."""
    n, m = len(columns[0].first), len(found)
    code, surprise = np.zeros(n + m, np.int64), np.zeros(n + m)
    for column in columns:
        both = np.concatenate([column.first, column.second])
        code = pd.factorize(code * (int(both.max()) + 1) + both)[0]
        surprise += column.surprise[both]
    rows = _Pair(code[:n], code[n:])
    ours, theirs = (np.bincount(part, minlength=code.max() + 1) for part in vars(rows).values())
    if np.array_equal(ours, theirs) and np.count_nonzero(ours) > 4:
        return ~found
    # Columns go together, so a rare row is trusted only if it is rarer than any twins in one file.
    twinned = np.concatenate([ours[rows.first], theirs[rows.second]]) > 1
    rare = np.clip(
        surprise[twinned].max(initial=0) + 1, np.log(20 * n * m), np.log(n * m / _CHANCE)
    )
    copied = _in_runs(rows) | ((ours[rows.second] > 0) & (surprise[n:] > rare))
    # A stranger has a twin in the first cohort about as often as its own patients have one there.
    rest = ~found & ~copied
    spare = ours - np.bincount(rows.second[~rest], minlength=len(ours))
    twins = rest & (spare[rows.second] > 0)
    expected = rest.sum() * (ours[ours > 1].sum() + 1) / n
    if twins.sum() > 1.5 * expected + 5 * np.sqrt(expected * (1 + 2 * m / n)):
        copied |= twins
    return copied & ~found


def _in_runs(rows: _Pair) -> Marks:
    """The rows of the second cohort that follow one another just as they do in the first."""
    n, m = len(rows.first), len(rows.second)
    both = np.concatenate([rows.first, rows.second])
    # Neighbours are more alike than other rows in a sorted file, and so tell less.
    steps = np.unique(both[:-1] * (both.max() + 1) + both[1:], return_counts=True)[1]
    alike = (steps.astype(float) ** 2).sum() / (np.bincount(both[:-1]).astype(float) ** 2).sum()
    chance = min(((np.bincount(both) / len(both)) ** 2).sum(), 1)
    chance = max(chance, (both[:-1] == both[1:]).mean(), alike if chance > 0.01 else 0)
    length = max(8, int(2 * np.log(n * m / _CHANCE) / -np.log(min(chance, 0.999))))
    marked = np.zeros(m, bool)
    if chance > 0.6 or length > min(n, m):
        return marked
    hashes = pd.util.hash_array(both)
    windows = np.zeros(len(both) - length + 1, np.uint64)
    for offset in range(length):
        windows = windows * np.uint64(1_000_003) + hashes[offset : offset + len(windows)]
    starts = np.flatnonzero(np.isin(windows[n:], windows[: n - length + 1]))
    for offset in range(length):
        marked[starts + offset] = True
    return marked
