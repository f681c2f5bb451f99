"""Other endpoints, by how their times stand to the follow-up and their blanks to a status."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns import names
from ceda_core.columns.column import Column, Floats
from ceda_core.columns.leaks.named import stems, timed_by
from ceda_core.columns.leaks.signs import (
    LOG_CHANCE,
    Marks,
    Sign,
    is_flag,
    is_time,
    log_chance,
    spread_rows,
)
from ceda_core.columns.values import FEW
from ceda_core.text import count, percent

_ROWS = 5000
_UNITS = np.array([7, 12, 30, 365.25 / 12, 365.25 / 7, 365, 365.25])
_SCALES = np.concatenate([[1], _UNITS, 1 / _UNITS])
"""What one unit of time is in another."""
_BEYOND = 0.02
"""The share of times that may lie on the wrong side of the follow-up, through slips."""
_STRICT = 2 * LOG_CHANCE


def other_endpoints(columns: list[Column], time: Floats, events: Marks) -> dict[str, Sign]:
    """The times that keep to a follow-up time, and the status of each."""
    found: dict[str, Sign] = {}
    timed = np.flatnonzero(np.isfinite(time))
    spread = spread_rows(timed, _ROWS)
    for at, column in enumerate(columns):
        if not is_time(column):
            continue
        rows = spread
        if column.filled < len(time):
            rows = spread_rows(timed[column.index[timed] >= 0], _ROWS)
        if len(rows) < 10 or np.ptp(time[rows]) == 0:
            continue
        own, followed = column.values[column.index[rows]], time[rows]
        if _in_step(own, followed):
            found[column.name] = Sign("The follow-up time in another form.")
        elif len(column.values) <= FEW or column.values[0] < 0:
            continue
        elif (side := _side(own, followed)) is not None:
            found[column.name] = _bounded(side)
            for flag in _statuses(columns, at, rows, side, events):
                found.setdefault(flag.name, timed_by(column))
        elif column.filled < 0.9 * len(time) and _within(own, followed):
            found[column.name] = Sign(
                "It looks like the time of something that happened during follow-up.",
                "suspect",
                f"It is filled in for {count(column.filled)} patients, and keeps within the "
                "follow-up of each.",
            )
    return found


def _in_step(own: Floats, time: Floats) -> bool:
    if np.ptp(own) == 0 or (agreement := abs(np.corrcoef(time, own)[0, 1])) < 0.3:
        return False
    return bool(agreement > 0.999 or (np.diff(own[np.lexsort((own, time))]) >= 0).all())


def _step(values: Floats) -> float:
    """What numbers were rounded to."""
    steps = (1, 0.1, 0.01)
    return next((s for s in steps if np.allclose(values / s, np.round(values / s), 0, 1e-3)), 1e-3)


def _side(own: Floats, time: Floats) -> NDArray | None:
    """Whether each value is below, at or above the follow-up, if that is a bound and often met."""
    both = (own > 0) & (time > 0)
    if both.sum() < 10 or np.corrcoef(own, time)[0, 1] < 0.1:
        return None
    ratios = np.quantile(time[both] / own[both], [0.1, 0.9])
    for scale in _SCALES[np.abs(np.log(_SCALES[:, None] / ratios)).min(axis=1) < 0.15]:
        slack = 1e-6 if scale == 1 else 0.51 * (scale * _step(own) + _step(time))
        gap = own * scale - time
        side = np.sign(gap) * (np.abs(gap) > slack)
        equal = np.mean(side[both] == 0)
        by_chance = np.mean(np.abs(own * scale - np.roll(time, len(time) // 2)) <= slack)
        bounded = min(np.mean(side < 0), np.mean(side > 0)) <= _BEYOND
        if bounded and equal >= max(0.15, 3 * by_chance, 8 / both.sum()):
            return side
    return None


def _bounded(side: NDArray) -> Sign:
    way = "longer" if side.sum() <= 0 else "shorter"
    return Sign(
        "The time of another endpoint: not known at the start.",
        counts=f"It equals the follow-up in {percent(np.mean(side == 0), 0)} of the patients, and "
        f"is hardly ever {way}.",
    )


def _within(own: Floats, time: Floats) -> bool:
    """Whether values stay below each patient's own follow-up, but not below that of others."""
    by_chance = np.searchsorted(np.sort(time), own).sum()  # Pairs in which the value is beyond.
    expected = by_chance / len(time)
    return bool(expected >= max(8, 0.1 * len(own)) and (own > time).sum() <= _BEYOND * expected)


def _statuses(
    columns: list[Column], at: int, rows: NDArray[np.intp], side: NDArray, events: Marks
) -> Iterator[Column]:
    """The columns that say how another endpoint's time ended."""
    own = stems(columns[at], names.TIME_WORDS)
    for place, flag in enumerate(columns):
        if not is_flag(flag):
            continue
        index = flag.index[rows]
        known = index >= 0
        if side.sum() < 0:
            # A time that ends before the follow-up ends with its event.
            if _marks_out(index[known], side[known] < 0):
                yield flag
        # Whoever is still free of the earlier endpoint is still free of the later one.
        elif (abs(place - at) == 1 or own & stems(flag, names.TIME_WORDS)) and _marks_out(
            index[known], ~events[rows][known], least=0.8
        ):
            yield flag


def _marks_out(index: NDArray, marked: Marks, least: float = 0.9) -> bool:
    """Whether nearly all the marked rows share a value, which the others have far less often."""
    if marked.all() or not marked.any():
        return False
    has = index == np.bincount(index[marked]).argmax()
    inside, outside = has[marked].mean(), has[~marked].mean()
    hits = int(has[marked].sum())
    chance = log_chance(hits, int(marked.sum()), int(has.sum()), len(index))
    return bool(inside >= least and inside - outside >= 0.35 and chance < LOG_CHANCE)


def filled_with(column: Column, status: Column) -> Sign | None:
    """The sign of a column that is filled in for just those with one value of a later status."""
    if not 0.02 * len(column.index) <= column.filled <= 0.9 * len(column.index):
        return None
    width = len(status.values) + 1
    filled = np.bincount(status.index[column.index >= 0] + 1, minlength=width)[1:]
    sizes, at = status.counts, int((filled / np.maximum(status.counts, 1)).argmax())
    own, size, total, n = int(filled[at]), int(sizes[at]), int(filled.sum()), int(sizes.sum())
    if size == n or (own < size and own < total) or own / size < 2 * (total - own) / (n - size):
        return None
    if log_chance(own, size, total, n) >= _STRICT:
        return None
    return Sign(
        f"Whether it is filled in follows {status.label}, which seems to come later.",
        "suspect",
        f"It is filled in for {count(own)} of the {count(size)} with "
        f"“{status.text(status.values[at])}” there, and {count(total - own)} of the other "
        f"{count(n - size)}.",
    )
