"""Survival curves in which no step is a single patient's event."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ceda_core.analysis.curves import MAX_CURVES, Curves, round_times
from ceda_core.analysis.tables import risk_columns
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.timed import TimeResponse, timed
from ceda_core.report.disclosure.categories import merged_feature, totals_hidden
from ceda_core.report.disclosure.cells import hidden_rows, small

_POINTS, _TICKS = 25, 7
_DECIMALS = 3
"""More digits of an estimate would tell how many were censored before it."""


def coarse_curves(
    cohort: Cohort, features: Sequence[str], levels: Sequence[str] | None, limit: int
) -> Curves | None:
    """Like `survival_curves`, up to the horizon and only at times between which no count is small.

    `steps` has `events`, the number so far. `at_risk` is NaN where it would give a small number
    of censored patients. None if no curve can be shown.
    """
    response = timed(cohort.response)
    group, names = _groups(cohort, features, levels, limit)
    risks = response.risks(group, len(names))
    if totals_hidden(cohort, limit).risk.any():
        return None
    if hidden_rows(risks.n, risks.events, None, limit).risk.any():
        return None
    kept = np.sort(np.argsort(-risks.n, kind="stable")[:MAX_CURVES])
    kept = kept[risks.n[kept] > 0]
    ticks = round_times(response.horizon, _TICKS)
    times = pd.unique(
        np.array([*ticks, *round_times(response.horizon, _POINTS), response.horizon])
    )[1:]
    steps, at_risk = [], []
    for at in kept:
        own = response.take(np.flatnonzero(group == at))
        points = _points(own, times, limit)
        steps.append(points.assign(name=names[at], censored=np.nan))
        at_risk.append(_at_risk(own, points, ticks, limit))
    table = pd.DataFrame({"name": names, **risk_columns(risks)}).iloc[kept]
    joined = pd.concat(steps, ignore_index=True).round(
        dict.fromkeys(("risk", "risk_low", "risk_high"), _DECIMALS)
    )
    if not cohort.rows_are_patients:
        table, joined = (t.assign(risk_low=np.nan, risk_high=np.nan) for t in (table, joined))
    return Curves(
        table=table,
        steps=joined,
        at_risk=pd.DataFrame(at_risk, table["name"], ticks),
        p_value=np.nan,
        left_out=int(np.count_nonzero(risks.n)) - len(kept),
        competing=response.competing,
        horizon=response.horizon,
        unit=response.unit,
        event_name=response.event_name,
    )


def _groups(
    cohort: Cohort, features: Sequence[str], levels: Sequence[str] | None, limit: int
) -> tuple[np.ndarray, list[str]]:
    if not features:
        return np.zeros(cohort.n, np.intp), [cohort.title]
    if levels is not None:
        names = [" + ".join(cohort.describe(features, levels)), "The other patients"]
        return (~cohort.members(features, levels)).astype(np.intp), names
    feature = merged_feature(cohort, features, limit, "risk")
    return feature.codes.astype(np.intp), list(map(feature.describe, feature.levels))


def _points(response: TimeResponse, times: np.ndarray, limit: int) -> pd.DataFrame:
    """The estimates at those of `times` that can be shown together. Earlier entries win."""
    counts, rows = [0, response.events.sum()], []
    for time in times:
        so_far = replace(response, cuts=(time,))
        events = so_far.events.sum()
        if not small(np.abs(np.subtract(counts, events)), limit).any():
            rows.append(pd.DataFrame({"time": time, **risk_columns(so_far.risk_of())}))
            counts.append(events)
    return pd.concat(rows).sort_values("time")


def _at_risk(response: TimeResponse, points: pd.DataFrame, ticks: np.ndarray, limit: int) -> list:
    events, n = dict(zip(points["time"], points["events"], strict=True)), len(response.time)
    others = response.time[~response.events]
    numbers: list[float] = [n]
    before = 0
    for tick in ticks[1:]:
        left = int((others < tick).sum())
        safe = tick in events and not small([left - before, len(others) - left], limit).any()
        numbers.append(n - events[tick] - left if safe else np.nan)
        before = left if safe else before
    return numbers
