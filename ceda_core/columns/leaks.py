"""Find the outcome in disguise: columns that are known only once the outcome is."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns import names
from ceda_core.columns.column import Column
from ceda_core.columns.values import FEW

_LOG_CHANCE = math.log(1e-3)
"""An agreement counts only if shuffled patients would show it less often than this."""
_SLIPS = 0.005
"""The share of entries in a copy that may be mistyped."""
_COMMONEST = 30
_FOLLOW_UP = "A follow-up time: it is known only once the outcome is."


class Endpoint(NamedTuple):
    """A response as it was recorded."""

    columns: tuple[str, ...]
    codes: NDArray[np.uint8]
    time: NDArray[np.float64] | None = None
    fused: bool = False
    """Whether each of the columns is an outcome of its own."""


def _stem(name: str, filler: re.Pattern) -> str:
    return filler.sub("", names.spaced(name)).replace(" ", "")


def _is_time(column: Column) -> bool:
    return column.kind == "number" and len(column.values) > 2


def later_by_name(columns: dict[str, Column], response: Endpoint | None) -> dict[str, str]:
    """Follow-up times and other endpoints, with the reason for each."""
    own = () if response is None else response.columns
    flags = {
        name: (at, _stem(name, names.STATUS_WORDS))
        for at, (name, column) in enumerate(columns.items())
        if 1 < len(column.values) <= 4
    }
    found = {}
    for at, (name, column) in enumerate(columns.items()):
        spaced = names.spaced(name)
        if not _is_time(column) or not (name in names.FOLLOW_UP or names.TIME_WORDS.search(spaced)):
            continue
        stem = _stem(name, names.TIME_WORDS)
        # "agedem" belongs to "dem", "os_months" to "os_status", "rtime" to "recur" beside it.
        partners = [
            flag
            for flag, (place, flag_stem) in flags.items()
            if stem and (flag_stem == stem or (abs(place - at) == 1 and flag_stem[:1] == stem))
        ]
        # "smoking_years" beside "smoking" is history, unless smoking is the response.
        timed = name in names.FOLLOW_UP or spaced.startswith("time to ")
        if name in names.FOLLOW_UP or (partners and (timed or set(partners) & set(own))):
            found[name] = _FOLLOW_UP
            for flag in partners if timed else ():
                found[flag] = f"Another endpoint, timed by {column.label}: not known at the start."
    followed = bool(found) or (response is not None and response.time is not None)
    for flag in flags if response is not None else ():
        if flag in names.DEATH or (followed and (flag in names.STATUS or flag in names.RELAPSE)):
            found.setdefault(flag, "Another endpoint: not known at the start.")
    if any(name in names.DEATH for name in own):
        found |= {name: _FOLLOW_UP for name in columns if name in names.STAY}
    return found


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _confined(inside: NDArray, totals: NDArray, cover: float) -> bool:
    """Whether some patients all fall on one side of an outcome, and make up `cover` of it."""
    side, size, n = inside.argmax(), inside.sum(), totals.sum()
    hits, room = inside[side], totals[side]
    if size - hits > _SLIPS * min(size, n - room) or hits < cover * room or room == n:
        return False
    return _log_choose(room, hits) - _log_choose(n, hits) < _LOG_CHANCE


def _copies(table: NDArray, totals: NDArray) -> bool:
    """Whether one value marks out one side of an outcome, in a values × 2 table."""
    slips = _SLIPS * totals.min()
    return any(
        _confined(table[at], totals, 1 - slips / max(totals[side], 1))
        and table[at].argmax() == side
        for side, at in enumerate(table.argmax(axis=0))
    )


class LeakCheck:
    """Compares columns with a response."""

    def __init__(self, response: Endpoint, columns: dict[str, Column]) -> None:
        self._time, self._codes = response.time, response.codes.astype(np.int32)
        self._size = int(response.codes.max()) + 1
        self._sides = list(self._splits(response, columns))

    def _splits(self, response: Endpoint, columns: dict[str, Column]) -> Iterator[NDArray]:
        """Ways to divide the categories in two: each against the rest, and by each fused column."""
        categories = np.arange(self._size)
        for category in categories[: 1 if self._size == 2 else FEW]:
            yield categories == category
        if response.fused:
            example = np.zeros(self._size, int)
            example[self._codes] = np.arange(len(self._codes))
            for name in response.columns:
                yield columns[name].index[example] == 0

    def _table(self, column: Column) -> NDArray:
        """Counts by response category: missing rows first, then the values; rare ones last."""
        slot, rows = column.index + 1, len(column.values) + 1
        if rows > _COMMONEST + 2:
            position = np.full(rows, _COMMONEST + 1, np.int32)
            position[0] = 0
            common = np.argpartition(-column.counts, _COMMONEST)[:_COMMONEST]
            position[common + 1] = np.arange(1, _COMMONEST + 1)
            slot, rows = position[slot], _COMMONEST + 2
        cells = np.bincount(slot * self._size + self._codes, minlength=rows * self._size)
        return cells.reshape(rows, self._size)

    def reason(self, column: Column) -> str | None:
        """Why a column gives the outcome away, or None if it is at most a strong predictor."""
        table = self._table(column)
        for side in self._sides:
            two = np.stack([side, ~side], axis=1).astype(int)
            blank, filled = table[0] @ two, table[1:].sum(axis=0) @ two
            if blank.any() and (
                _confined(filled, blank + filled, 0.25) or _confined(blank, blank + filled, 0.9)
            ):
                return "Whether it is filled in gives the outcome away."
            if _copies(table[1 : _COMMONEST + 1] @ two, filled):
                return "A copy or recoding of the response."
        if self._is_coarser(table[1:]) or self._is_finer(table[1:]):
            return "A copy or recoding of the response."
        if self._time is not None and _is_time(column) and self._is_the_time(column):
            return "The follow-up time in another form."
        return None

    def _is_coarser(self, table: NDArray) -> bool:
        """Whether the response's category fixes the column's value."""
        if len(table) > self._size or np.count_nonzero(table, axis=0).max() != 1:
            return False
        sizes = table.sum(axis=1)
        return -_log_choose(sizes.sum(), sizes.max()) < _LOG_CHANCE

    def _is_finer(self, table: NDArray) -> bool:
        """Whether each of the column's few values fixes the response's category."""
        if len(table) > FEW or np.count_nonzero(table, axis=1).max() != 1:
            return False
        sizes = table.sum(axis=0)
        ways = len(table) * math.log(self._size)
        return ways - _log_choose(sizes.sum(), sizes.max()) < _LOG_CHANCE

    def separates(self, column: Column) -> bool:
        """Whether a threshold on a number gives a two-valued outcome without a single mistake."""
        if column.kind != "number" or self._size != 2:
            return False
        known = column.index >= 0
        one, other = (column.index[known & (self._codes == code)] for code in (0, 1))
        if min(len(one), len(other)) < 10:
            return False
        return bool(one.max() < other.min() or other.max() < one.min())

    def _is_the_time(self, column: Column) -> bool:
        assert self._time is not None
        known = np.flatnonzero(column.index >= 0)[:5000]
        time, values = self._time[known], column.values[column.index[known]]
        if len(known) < 10 or np.ptp(time) == 0 or np.ptp(values) == 0:
            return False
        in_step = (np.diff(values[np.lexsort((values, time))]) >= 0).all()
        return bool(in_step or abs(np.corrcoef(time, values)[0, 1]) > 0.999)
