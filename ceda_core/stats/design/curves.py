"""Weighted Kaplan-Meier and Aalen-Johansen risks, linearised by each patient's influence."""

import numpy as np
from numpy.typing import NDArray

from ceda_core.stats import survival
from ceda_core.stats.design.estimates import FEW, interval
from ceda_core.stats.design.sampling import Floats, Indices, Sampling
from ceda_core.stats.inference.risk import Risks
from ceda_core.stats.survival.estimates import FEW_AT_RISK, stranded


class WeightedCurve:
    """The risk over time of the patients at some `rows` of a design."""

    def __init__(
        self, sampling: Sampling, rows: Indices, time: Floats, status: NDArray[np.integer]
    ) -> None:
        self._sampling, self._weights = sampling.take(rows), sampling.weights[rows]
        self.people = survival.curve(time, status)
        km = self.km = survival.curve(time, status, self._weights)
        self.risk, self._slot = km.incidence(), np.searchsorted(km.times, time)
        ended, at_risk = km.n_events + km.n_competing, km.n_at_risk
        left = at_risk - ended
        # An event raises the risk at once, and any end of follow-up scales what comes after it.
        direct = np.append(1, km.survival[:-1]) / at_risk
        scaling = np.divide(1, left, out=np.zeros(len(left)), where=left > 1e-9 * at_risk)
        event, end = status == survival.EVENT, status != survival.CENSORED
        later = end * scaling[self._slot]
        self._own = np.stack([event * direct[self._slot] + self.risk[self._slot] * later, later])
        due = [direct * km.n_events + self.risk * scaling * ended, scaling * ended]
        self._due = np.cumsum(due / at_risk, axis=1)

    def variance(self, step: int) -> float:
        """Of the risk at one of the curve's times."""
        parts = self._own * (self._slot <= step) - self._due[:, np.minimum(self._slot, step)]
        influence = self._weights * (parts[0] - self.risk[step] * parts[1])
        sampling = self._sampling
        totals = np.bincount(sampling.cluster, influence, len(sampling.stratum)).astype(float)
        return float(sampling.covariance(totals)[0, 0])

    def band(self, steps: Indices, *, ended_early: bool = False) -> tuple[Floats, Floats]:
        """The pointwise 95% interval at some of the curve's times.

        Where censoring has left few at risk, it reaches as far each way as the unweighted one.
        """
        people, sampling, risk = self.people, self._sampling, self.risk[steps]
        variance = np.array([self.variance(step) for step in steps])
        df = max(sampling.df, len(sampling.occupied) > 1)
        seen, n = np.cumsum(people.n_events)[steps], len(self._slot)
        low, high = interval(
            risk, variance, df, sampling.counts.sum(), np.minimum(seen, n - seen) < FEW
        )
        left = people.n_at_risk - people.n_events - people.n_competing
        lost = n - left - np.cumsum(people.n_events + people.n_competing)
        thin = ((left < FEW_AT_RISK) & (lost > 0))[steps] | ended_early
        if thin.any():
            moved = risk - people.incidence()[steps]
            least, most = (end[steps] + moved for end in people.band(ended_early=ended_early))
            low = np.where(thin, np.clip(least, 0, low), low)
            high = np.where(thin, np.clip(most, high, 1), high)
        return low, high


def risks(
    sampling: Sampling,
    time: Floats,
    status: NDArray[np.integer],
    group: NDArray[np.integer],
    size: int,
    horizon: float,
) -> Risks:
    """What `survival.risks` gives, for patients who may be in no group (-1)."""
    status = np.where(time > horizon, survival.CENSORED, status)
    time, inside = np.minimum(time, horizon), np.flatnonzero(group >= 0)
    n = np.bincount(group[inside], minlength=size)
    events = np.bincount(group[inside[status[inside] == survival.EVENT]], minlength=size)
    (risk, low, high), at_least = np.full((3, size), np.nan), np.zeros(size, bool)
    in_order = inside[np.argsort(group[inside], kind="stable")]
    for at, rows in enumerate(np.split(in_order, np.cumsum(n)[:-1])):
        if not len(rows):
            continue
        own, ends = time[rows], status[rows]
        km = WeightedCurve(sampling, rows, own, ends)
        last = np.array([len(km.risk) - 1])
        early = bool(own.max() < horizon and survival.CENSORED in ends[own == own.max()])
        [least], [high[at]] = km.band(last, ended_early=early)
        lost = stranded(km.people, own, ends, horizon)
        if lost.any():
            km = WeightedCurve(sampling, rows, np.where(lost, horizon, own), ends)
        risk[at], low[at], at_least[at] = km.risk[-1], min(least, km.risk[-1]), lost.any()
    return Risks(n, events, risk, low, high, at_least)
