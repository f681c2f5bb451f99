"""Ties between times, and default time bins that do not depend on the unit."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.bins import roundest
from ceda_core.columns.column import Floats
from ceda_core.stats import survival

_TOLERANCE = 1e-9
"""Times that differ by less than this share of the mean time are equal."""


def tie(time: Floats, anchors: Sequence[float] = ()) -> Floats:
    """Make nearly equal times equal, to each other and to zero or an anchor that they are near."""
    fixed = np.array([0.0, *anchors])
    distinct, slot = np.unique(np.concatenate([time, fixed]), return_inverse=True)
    starts = np.diff(distinct, prepend=-np.inf) > _TOLERANCE * np.abs(time).mean()
    run = (np.cumsum(starts) - 1)[slot]
    tied = distinct[starts]
    tied[run[len(time) :]] = fixed
    return tied[run[: len(time)]]


def _tick(times: Floats) -> float | None:
    """The step of the clock (one day, in whatever unit), if all times are multiples of one."""
    step = np.diff(np.union1d(times, [0.0])).min()
    for tick in (step / parts for parts in range(1, 8)):
        ticks = times / tick
        if ticks[-1] < 1e6 and np.abs(ticks - ticks.round()).max() < 1e-4:
            return times[-1] / round(ticks[-1])
    return None


def _two_digits(time: float, tick: float, *, down: bool) -> float:
    ticks = round(time / tick)
    size = 10 ** max(len(str(ticks)) - 2, 0)
    return (ticks if down else ticks + size // 2) // size * size * tick


def _readable(times: Floats, at: int, tick: float | None, *, down: bool = False) -> float:
    """A round time near `times[at]`.

    Which of `times` fall before it is settled first, in a way that no unit changes: by rounding
    on the clock's own ticks, else by taking the widest gap nearby. The result is the roundest
    number in that gap.
    """
    if tick:
        rounded = _two_digits(times[at], tick, down=down)
        last = int(np.searchsorted(times, rounded + tick / 2)) - 1
        if last < 0 or (down and last == at):
            return float(times[at])
    else:
        reach = len(times) // 50
        first, end = max(at - reach - down, 0), min(at + (0 if down else reach + 1), len(times) - 1)
        if first >= end:
            return float(times[at])
        last = first + int(np.diff(times[first : end + 1]).argmax())
    if last == len(times) - 1:
        return float(times[last])
    margin = 4 * _TOLERANCE * times[last + 1]
    return roundest(times[last] - margin / 400, times[last + 1] - margin)


def default_cuts(
    time: Floats, status: NDArray[np.uint8], horizon: float | None = None
) -> tuple[float, ...]:
    """Three bins of equal Kaplan-Meier mass, up to where a fifth of patients are still followed.

    At a tenth, half of all groups of 40 would have too few left for more than a lower bound.
    """
    km = survival.curve(time, status)
    tick = _tick(km.times)
    first_event = int(np.flatnonzero(km.n_events)[0])
    if horizon is None:
        at = int(np.flatnonzero(km.n_at_risk >= math.ceil(len(time) / 5))[-1])
        if at < first_event or km.times[at] == 0:
            at = max(int(np.flatnonzero(km.n_events)[-1]), int(km.times[0] == 0))
        horizon = _readable(km.times, at, tick, down=True)
        # A study that ends for many on one day has its horizon there.
        study_end = (time == km.times[at]).mean() >= 0.05
        if study_end or horizon < km.times[first_event] or horizon <= 0:
            horizon = float(km.times[at])

    seen = (km.n_events > 0) & (km.times <= horizon)
    times, mass = km.times[seen], km.incidence()[seen]
    cuts = set()
    for share in (1 / 3, 2 / 3) if len(times) > 1 else ():
        at = int(np.abs(mass[:-1] - share * mass[-1]).argmin())
        cuts.add(_readable(times, at, tick))
    inner = sorted(cut for cut in cuts if cut < times[-1])
    return tuple(float(f"{cut:.12g}") for cut in (*inner, horizon))
