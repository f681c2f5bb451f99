"""Values that fix the outcome, told apart from those that only predict it well.

A strong predictor also has levels in which every patient has the event. Its risk climbs towards
them, so the level next in risk nearly explains them. A value that fixes the outcome stands alone.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from ceda_core.columns.column import Column
from ceda_core.columns.leaks.signs import LOG_CHANCE, SLIPS, Marks, Sign, log_chance
from ceda_core.columns.levels import RARE
from ceda_core.columns.values import FEW
from ceda_core.text import count, percent


class _Bar(NamedTuple):
    """A level is suspect if a predictor with this odds ratio would give it so seldom."""

    odds_ratio: float
    seldom: float
    slips: float = SLIPS


_LOW, _HIGH = _Bar(5, 0.05), _Bar(50, 0.01)
"""For a level with only events, and for one with none, which honest predictors often have."""
_AKIN = _Bar(1, 0.01)
"""For a column that is named after the outcome, such as its severity: chance alone is the bar."""
_LOOSE = _Bar(10, 0.001, 0.03)
"""For a level that repeats another endpoint, from which it may differ a little by definition."""
_SPARSE, _SPARSE_RATIO = 0.1, 2.5
"""A column is a hint if at most this share have a value, and their risk is so many times higher."""


class _Part(NamedTuple):
    """Some of a column's rows, as places in its table of counts, where the blanks come first."""

    who: str
    inside: Marks
    outside: Marks


def is_sparse(column: Column) -> bool:
    """Whether few patients have a value. A box that is ticked or left blank does not count."""
    return len(column.values) > 1 and RARE <= column.filled <= _SPARSE * len(column.index)


def _is_spread(column: Column) -> bool:
    """A measurement is judged by its values only where it is, say, 0 for all who are well."""
    return column.numeric and len(column.values) > FEW and column.commonest < column.filled / 4


class FixingCheck:
    """Compares columns with who had the event."""

    def __init__(
        self, events: Marks, directed: bool, time: NDArray | None, columns: list[Column]
    ) -> None:
        self._events, self._directed, self._time = events, directed, time
        self._rows = np.flatnonzero(events)
        self._few = self._rows[:12], np.flatnonzero(~events)[:12]
        # The more columns there are, the more of them agree with the outcome by chance.
        self._chance = min(LOG_CHANCE, math.log(0.01 / max(len(columns), 1)))
        self._sparse_chance = math.log(0.01 / max(sum(map(is_sparse, columns)), 1))

    def sign(self, column: Column, akin: bool) -> Sign | None:
        """How a column fixes the outcome, or None if it is at most a strong predictor.

        `akin` says that its name or label repeats the outcome's.
        """
        if _is_spread(column) and column.filled == len(column.index):
            # A few patients mostly show that no threshold parts those with the event from the rest.
            had, rest = [column.index.take(rows).tolist() for rows in self._few]
            if had and rest and max(had) >= min(rest) and max(rest) >= min(had):
                return None
            had, rest = column.index[self._rows], column.index[~self._events]
            if len(had) and len(rest) and had.max() >= rest.min() and rest.max() >= had.min():
                return None
        sizes = np.append(len(column.index) - column.filled, column.counts)
        events = np.bincount(column.index[self._rows] + 1, minlength=len(sizes))
        return (
            self._threshold(column, sizes[1:], events[1:])
            or self._fixed(column, sizes, events, akin)
            or self._sparse(column, sizes, events)
        )

    def marks_event(self, column: Column) -> bool:
        """Whether nearly every patient with one of a column's values had the event."""
        sizes = np.append(0, column.counts)
        events = np.bincount(column.index[self._rows] + 1, minlength=len(sizes))
        events[0] = 0
        pure = sizes - events <= _LOOSE.slips * sizes
        parts = _parts(column, sizes, pure)
        return any(self._stands_alone(part, sizes, events, pure, _LOOSE) for part in parts)

    def _threshold(self, column: Column, sizes: NDArray, events: NDArray) -> Sign | None:
        had, rest = events.sum(), (sizes - events).sum()
        if column.kind != "number" or min(had, rest) < 10:
            return None
        one, other = np.flatnonzero(events), np.flatnonzero(sizes - events)
        if one[-1] >= other[0] and other[-1] >= one[0]:
            return None
        side = "higher" if one[0] > other[-1] else "lower"
        return Sign(
            "A threshold on it gives the outcome exactly, so the outcome may be defined by it.",
            "suspect",
            f"It is {side} in all {count(had)} with the outcome than in any of the other "
            f"{count(rest)}.",
        )

    def _fixed(self, column: Column, sizes: NDArray, events: NDArray, akin: bool) -> Sign | None:
        for hits, had in ((events, True), (sizes - events, False)):
            pure = sizes - hits <= SLIPS * np.minimum(sizes, sizes.sum() - hits.sum())
            for part in _parts(column, sizes, pure):
                # Whether a value is recorded seldom predicts as strongly as a value does.
                blanks = part.inside[0] or part.outside[0]
                low = self._directed and (had or bool(blanks))
                bar = _AKIN if akin and had else _LOW if low else _HIGH
                if not self._stands_alone(part, sizes, hits, pure, bar):
                    continue
                if (
                    had
                    and self._sooner(part.inside[column.index + 1])
                    and not self._stands_alone(part, sizes, hits, pure, _HIGH)
                ):
                    continue
                what = "Whether it is filled in" if blanks else "One of its values"
                counts = self._compared(part, sizes, events)
                return Sign(f"{what} fixes the outcome.", "suspect", counts)
        return None

    def _stands_alone(
        self, part: _Part, sizes: NDArray, hits: NDArray, pure: Marks, bar: _Bar
    ) -> bool:
        size, hit = int(sizes[part.inside].sum()), int(hits[part.inside].sum())
        rest, rest_hit = int(sizes[part.outside].sum()), int(hits[part.outside].sum())
        if size < RARE or size - hit > bar.slips * min(size, rest - rest_hit):
            return False
        chance = math.log(bar.seldom) if bar is _AKIN else self._chance
        if log_chance(hit, size, hit + rest_hit, size + rest) >= chance:
            return False
        mixed = part.outside & ~pure
        nearest = (hits[mixed].sum() + 0.5) / (sizes[mixed].sum() + 1)
        if not (part.inside[0] or part.outside[0]):
            levels = mixed & (sizes >= RARE)
            nearest = (hits[levels] / sizes[levels]).max(initial=nearest)
        miss = 1 / (1 + bar.odds_ratio * nearest / (1 - nearest))
        return bool(bdtr(size - hit, size, miss) < bar.seldom)

    def _sooner(self, inside: Marks) -> bool:
        """Whether these patients' events come sooner than the others', as with a grave disease.

        A cause of death does not bring them sooner, and death by day 14 leaves no overlap.
        """
        if self._time is None:
            return False
        others = np.sort(self._time[self._events & ~inside])
        own = self._time[self._events & inside]
        if not len(others):
            return False
        before = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        return bool(0.02 < before.mean() / 2 / len(others) < 0.4)

    def _sparse(self, column: Column, sizes: NDArray, events: NDArray) -> Sign | None:
        if not self._directed or not is_sparse(column):
            return None
        had = int(events[1:].sum())
        if had < RARE or had / column.filled < _SPARSE_RATIO * events[0] / sizes[0]:
            return None
        if log_chance(had, column.filled, len(self._rows), sizes.sum()) >= self._sparse_chance:
            return None
        blank = np.arange(len(sizes)) == 0
        return Sign(
            "It is filled in for few patients, who have the outcome far more often, as a "
            "complication would be.",
            "hint",
            self._compared(_Part("with a value", ~blank, blank), sizes, events),
        )

    def _compared(self, part: _Part, sizes: NDArray, events: NDArray) -> str:
        size, had = sizes[part.inside].sum(), events[part.inside].sum()
        rest = events[part.outside].sum() / sizes[part.outside].sum()
        some = "All" if had == size else f"{count(had) if had else 'None'} of the"
        outcome = "the outcome" if self._directed else "a less common outcome"
        return (
            f"{some} {count(size)} {part.who} have {outcome}, against {percent(rest, 0)} of the "
            "others."
        )


def _parts(column: Column, sizes: NDArray, pure: Marks) -> Iterator[_Part]:
    """The sets of rows that might fix the outcome, given the values that have only one."""
    place = np.arange(len(sizes))
    filled = place > 0
    if sizes[0]:
        yield _Part("with a value", filled, ~filled)
        yield _Part("without a value", ~filled, filled)
    if len(sizes) < 3 or _is_spread(column):
        return

    def text(at: int) -> str:
        return f"“{column.text(column.values[at - 1])}”"

    commonest = int(sizes[1:].argmax()) + 1
    measured = column.numeric and len(column.values) > FEW
    alone = np.flatnonzero(
        filled & pure & (sizes >= RARE) & ((place == commonest) | (not measured))
    )
    for at in alone[np.argsort(-sizes[alone], kind="stable")][:FEW]:
        yield _Part(f"with {text(at)}", place == at, filled & (place != at))
    mixed = np.flatnonzero(filled & ~pure)
    if len(sizes) > 3:
        at = mixed[sizes[mixed].argmax()] if len(mixed) else commonest
        yield _Part(f"with anything but {text(at)}", filled & (place != at), place == at)
