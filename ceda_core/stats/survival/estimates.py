"""Kaplan-Meier and Aalen-Johansen estimates, and redistribution to the right.

Throughout, events precede censorings at a tie, and a time bin includes its upper edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, chdtrc

from ceda_core.stats.inference.risk import Risks, wilson

CENSORED, EVENT, COMPETING = 0, 1, 2
Floats = NDArray[np.float64]
LEAST_AT_RISK = 5
"""The fewest patients who may stand for one whose follow-up ended, in a group's risk."""
FEW_AT_RISK = 20
"""With fewer left, Greenwood's variance is blind to the events that censoring has hidden."""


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

    def band(self, *, ended_early: bool = False) -> tuple[Floats, Floats]:
        """The pointwise 95% interval of the event's incidence.

        It is Wilson's interval at the effective sample size, the number of fully followed
        patients that would give the same delta-method (Greenwood) variance. Without censoring
        it is therefore the interval of a plain proportion. Where censoring has left few at risk,
        it is the beta product interval. With `ended_early`, the last entry is for a later time,
        to which nobody was followed.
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
        size = np.divide(
            spread, variance, out=known.copy(), where=(variance > 1e-14) & (spread > 1e-12)
        )
        low, high = wilson(risk, size)
        thin = (left < FEW_AT_RISK) & (known < at_risk[0])
        if ended_early and left[-1]:
            thin[-1], left[-1] = True, 0
        if thin.any():
            low[thin], high[thin] = self._beta_product(thin, left)
        return np.minimum(low, risk), np.maximum(high, risk)

    def _beta_product(self, wanted: NDArray[np.bool_], left: Floats) -> tuple[Floats, Floats]:
        """The interval of Fay, Brittain and Proschan (2013) at some times, by its two moments.

        At each time the patients at risk, and one more, fall at random into the event, the
        competing event and the rest. The upper limit adds one event among those `left`.
        """
        events, slots = self.n_events, self.n_at_risk + 1.0
        rest, pairs = slots - events - self.n_competing, slots * (slots + 1)
        free, free_squared = np.cumprod(rest / slots), np.cumprod(rest * (rest + 1) / pairs)

        def before(values: NDArray, start: float) -> NDArray:
            return np.append(start, values[:-1])

        mean = np.cumsum(before(free, 1) * events / slots)
        mixed = free * np.cumsum(before(free_squared, 1) * events * rest / pairs / free)
        square = np.cumsum(
            2 * before(mixed, 0) * events / slots
            + before(free_squared, 1) * events * (events + 1) / pairs
        )
        upper = square + 2 * mixed / (left + 1) + 2 * free_squared / ((left + 1) * (left + 2))
        return (
            _beta_quantile(mean[wanted], square[wanted], 0.025),
            _beta_quantile((mean + free / (left + 1))[wanted], upper[wanted], 0.975),
        )


def _beta_quantile(mean: Floats, square: Floats, level: float) -> Floats:
    """A quantile of the beta distribution with these first two moments, which may be a point."""
    variance = square - mean**2
    with np.errstate(divide="ignore", invalid="ignore"):
        size = (mean - square) / variance
        quantile = betaincinv(mean * size, (1 - mean) * size, level)
    return np.where(variance > 1e-14, quantile, np.minimum(mean, 1))


def curve(time: Floats, status: NDArray[np.integer], weights: Floats | None = None) -> Curve:
    """The Kaplan-Meier curve of one or more patients. With `weights`, its counts are theirs."""
    times, slot = np.unique(time, return_inverse=True)
    counts = np.bincount(slot * 3 + status, weights, 3 * len(times)).reshape(-1, 3)
    at_risk = np.cumsum(counts.sum(axis=1)[::-1])[::-1]
    events, competing = counts[:, EVENT], counts[:, COMPETING]
    staying = np.maximum(1 - (events + competing) / at_risk, 0)
    return Curve(times, at_risk, events, competing, np.cumprod(staying))


def redistribute(
    time: Floats,
    status: NDArray[np.integer],
    cuts: Sequence[float],
    *,
    competing: bool = False,
    counts: Floats | None = None,
) -> Floats:
    """Each patient's weight in each time bin, in linear memory.

    A patient censored at c gives the bin (a, b] the chance of the event in it, given no event
    up to c. The columns are one per cut, then the competing event by the last cut (if
    `competing`), then "later", which also takes the mass that is left when follow-up ends.
    `counts` are the patients' sampling weights.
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

    km = curve(time, status, counts)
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
    """Each group's own risk at the horizon."""
    n = np.bincount(group, minlength=size)
    events = np.bincount(group[(status == EVENT) & (time <= horizon)], minlength=size)
    figures = np.full((4, size), np.nan)
    for index, rows in enumerate(np.split(np.argsort(group, kind="stable"), np.cumsum(n)[:-1])):
        if len(rows):
            figures[:, index] = _risk(time[rows], status[rows], horizon)
    risk, low, high, at_least = figures
    return Risks(n, events, risk, low, high, at_least == 1)


def _risk(
    time: Floats, status: NDArray[np.integer], horizon: float
) -> tuple[float, float, float, bool]:
    """One group's risk, its interval, and whether that risk is only a lower bound.

    Kaplan-Meier lets those who stay stand for those who leave, so the last patient's fate can
    decide it all. Here a patient who leaves too few behind counts as having no event instead.
    """
    # Everyone still followed at the horizon leaves there, which shortens the curve.
    late = time > horizon
    time, status = np.where(late, horizon, time), np.where(late, CENSORED, status)
    km = curve(time, status)
    risk, (low, high) = km.incidence()[-1], km.band(ended_early=km.times[-1] < horizon)
    lost = stranded(km, time, status, horizon)
    if lost.any():
        risk = curve(np.where(lost, horizon, time), status).incidence()[-1]
    return risk, min(low[-1], risk), high[-1], bool(lost.any())


def stranded(
    km: Curve, time: Floats, status: NDArray[np.integer], horizon: float
) -> NDArray[np.bool_]:
    """The patients of a curve who left before the horizon with too few to stand for them."""
    lost = (status == CENSORED) & (time < horizon)
    staying = km.followed(np.nextafter(time[lost], np.inf))
    too_few = staying < LEAST_AT_RISK
    if lost.any() and km.incidence()[-1] > 1 - 1e-9:
        # A risk of 100% is kept for groups in which everyone was seen to have the event.
        too_few |= staying == staying.min()
    lost[lost] = too_few
    return lost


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
