"""Kaplan-Meier and Aalen-Johansen estimates, and redistribution to the right.

Throughout, events precede censorings at a tie, and a time bin includes its upper edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core.stats.risk import Risks, wilson

CENSORED, EVENT, COMPETING = 0, 1, 2
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Curve:
    """A step function, with one entry for each distinct time."""

    times: Floats
    n_at_risk: NDArray[np.int64]
    n_events: NDArray[np.int64]
    n_competing: NDArray[np.int64]
    survival: Floats
    """The chance of no event of either kind up to and including each time."""

    def incidence(self, cause: int = EVENT) -> Floats:
        """The cumulative risk of one cause; 1 − survival if there is no other."""
        counts = self.n_events if cause == EVENT else self.n_competing
        before = np.concatenate([[1.0], self.survival[:-1]])
        return np.minimum(np.cumsum(before * counts / self.n_at_risk), 1.0)

    def at(self, values: Floats, times: Floats | Sequence[float], start: float = 0.0) -> Floats:
        """Read one of the curve's step functions, which equals `start` before the first time."""
        return np.concatenate([[start], values])[np.searchsorted(self.times, times, "right")]

    def median(self) -> float:
        """The first time by which half have had the event; NaN if it is not reached."""
        reached = np.flatnonzero(self.incidence() >= 0.5 - 1e-12)
        return float(self.times[reached[0]]) if len(reached) else np.nan

    def followed(self, times: Floats) -> NDArray[np.int64]:
        """The number still at risk at each of `times`."""
        return np.append(self.n_at_risk, 0)[np.searchsorted(self.times, times, "left")]

    def band(self) -> tuple[Floats, Floats]:
        """The pointwise 95% interval of the event's incidence.

        It is Wilson's interval at the effective sample size, the number of fully followed
        patients that would give the same delta-method (Greenwood) variance. Without censoring
        it is therefore the interval of a plain proportion.
        """
        risk, at_risk = self.incidence(), self.n_at_risk.astype(float)
        before = np.concatenate([[1.0], self.survival[:-1]])
        ended = self.n_events + self.n_competing
        left = at_risk - ended
        greenwood = np.divide(ended, at_risk * left, out=np.zeros(len(left)), where=left > 0)
        cross = before * self.n_events / at_risk**2
        own = cross * before * (at_risk - self.n_events) / at_risk
        variance = (
            risk**2 * np.cumsum(greenwood)
            - 2 * risk * np.cumsum(greenwood * risk + cross)
            + np.cumsum(greenwood * risk**2 + own + 2 * cross * risk)
        )
        # At a risk of 0 or 1 there is no variance: count those whose outcome is known.
        known = at_risk + np.cumsum(ended) - ended
        spread = risk * (1 - risk)
        size = np.divide(spread, variance, out=known, where=(variance > 1e-14) & (spread > 1e-12))
        return wilson(risk, size)


def curve(time: Floats, status: NDArray[np.integer]) -> Curve:
    """The Kaplan-Meier curve of one or more patients."""
    times, slot = np.unique(time, return_inverse=True)
    counts = np.bincount(slot * 3 + status, minlength=3 * len(times)).reshape(-1, 3)
    at_risk = np.cumsum(counts.sum(axis=1)[::-1])[::-1]
    events, competing = counts[:, EVENT], counts[:, COMPETING]
    return Curve(times, at_risk, events, competing, np.cumprod(1 - (events + competing) / at_risk))


def redistribute(
    time: Floats, status: NDArray[np.integer], cuts: Sequence[float], *, competing: bool = False
) -> Floats:
    """Each patient's weight in each time bin, in linear memory.

    A patient censored at c gives the bin (a, b] the chance of the event in it, given no event
    up to c. The columns are one per cut, then the competing event by the last cut (if
    `competing`), then "later", which also takes the mass that is left when follow-up ends.
    """
    bins = len(cuts)
    weights = np.zeros((len(time), bins + 1 + competing))
    censored = status == CENSORED
    seen = np.flatnonzero(~censored)
    column = np.searchsorted(cuts, time[seen], "left")
    column = np.where(column == bins, -1, np.where(status[seen] == COMPETING, bins, column))
    weights[seen, column] = 1.0
    if not censored.any():
        return weights

    km = curve(time, status)
    step = np.searchsorted(km.times, time[censored])
    incidence = km.incidence()
    ahead = np.maximum(km.at(incidence, cuts) - incidence[step, None], 0)
    shares = np.diff(ahead, axis=1, prepend=0)
    if competing:
        other = km.incidence(COMPETING)
        shares = np.column_stack([shares, np.maximum(km.at(other, cuts[-1:]) - other[step], 0)])
    shares /= km.survival[step, None]
    weights[censored, :-1] = shares
    weights[censored, -1] = np.maximum(1 - shares.sum(axis=1), 0)
    return weights


def risks(
    time: Floats, status: NDArray[np.integer], group: NDArray[np.integer], size: int, horizon: float
) -> Risks:
    """Each group's own risk at the horizon; NaN if its follow-up ends, censored, before then."""
    n = np.bincount(group, minlength=size)
    events = np.bincount(group[(status == EVENT) & (time <= horizon)], minlength=size)
    figures = np.full((3, size), np.nan)
    for index, rows in enumerate(np.split(np.argsort(group, kind="stable"), np.cumsum(n)[:-1])):
        if not len(rows):
            continue
        # Everyone still followed at the horizon leaves there, which shortens the curve.
        late = time[rows] > horizon
        km = curve(np.where(late, horizon, time[rows]), np.where(late, CENSORED, status[rows]))
        if km.times[-1] == horizon or km.survival[-1] == 0:
            low, high = km.band()
            figures[:, index] = km.incidence()[-1], low[-1], high[-1]
    return Risks(n, events, *figures)


def logrank_scores(
    time: Floats, status: NDArray[np.integer], cuts: Sequence[float], *, competing: bool = False
) -> Floats:
    """Each patient's observed events in each period, then the events expected of them.

    The periods are the columns of `redistribute` but the last. Expected events are the pooled
    Nelson-Aalen hazard met while under follow-up, so their sums over a group are those of the
    log-rank test, and do not mistake short follow-up for low risk.
    """
    km = curve(time, status)
    period = np.searchsorted(cuts, time, "left")
    seen = (period[:, None] == np.arange(len(cuts))) & (status == EVENT)[:, None]
    hazard = np.cumsum(km.n_events / km.n_at_risk)
    met = np.minimum(km.at(hazard, time)[:, None], km.at(hazard, cuts))
    due = np.diff(met, axis=1, prepend=0)
    if competing:
        other = km.at(np.cumsum(km.n_competing / km.n_at_risk), np.minimum(time, cuts[-1]))
        seen = np.column_stack([seen, (status == COMPETING) & (time <= cuts[-1])])
        due = np.column_stack([due, other])
    return np.hstack([seen, due])


def logrank(curves: Sequence[Curve]) -> float:
    """The log-rank p-value against equal hazards of the event; NaN if nothing can be compared."""
    times = np.unique(np.concatenate([km.times[km.n_events > 0] for km in curves]))
    at_risk = np.array([km.followed(times) for km in curves], float)
    events = sum(np.diff(km.at(np.cumsum(km.n_events), times), prepend=0) for km in curves)
    total = at_risk.sum(axis=0)
    shares = at_risk / total
    excess = np.array([km.n_events.sum() for km in curves]) - shares @ events
    spread = events * (total - events) / np.maximum(total - 1, 1)
    variance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    return chi_square(excess[1:], variance[1:, 1:])


def chi_square(score: Floats, variance: Floats) -> float:
    """The p-value of scores whose variance may be singular; NaN if they have none."""
    if not variance.any():
        return np.nan
    solved, _, rank, _ = np.linalg.lstsq(variance, score, rcond=1e-12)
    return float(chdtrc(rank, max(score @ solved, 0)))


def reverse(time: Floats, status: NDArray[np.integer]) -> tuple[Floats, NDArray[np.uint8]]:
    """Times and status with censoring as the event. At a tie, the real events still go first."""
    censored = status == CENSORED
    return np.where(censored, time, np.nextafter(time, -np.inf)), censored.astype(np.uint8)
