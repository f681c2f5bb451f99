"""Survival curves in which no step is a single patient's event."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.survival.censoring import CensoringTable
from ceda_core.analysis.survival.curves import MAX_CURVES, Curves, round_times, survival_curves
from ceda_core.report.disclosure.ledger import Mask
from ceda_core.report.disclosure.release import Release
from ceda_core.responses.times.censoring import loss_response
from ceda_core.responses.times.response import TimeResponse, timed
from ceda_core.stats.survival import curve

_POINTS, _TICKS = 25, 7
_DECIMALS = 3
"""More digits of an estimate would tell how many were censored before it."""


def coarse_curves(
    release: Release, features: Sequence[str], levels: Sequence[str] | None
) -> Curves | None:
    """Like `survival_curves`, up to the horizon and only at the times that the ledger admits.

    `steps` has `events`, the number so far. `at_risk` is NaN where it would give a small count.
    None if no curve can be shown.
    """
    cohort, response = release.cohort, timed(release.cohort.response)
    group, names = _groups(release, features, levels)
    if not release.admit_all(group, "risk", features):
        return None
    risks = response.risks(group, len(names))
    kept = np.sort(np.argsort(-risks.n, kind="stable")[:MAX_CURVES])
    kept = kept[risks.n[kept] > 0]
    ticks = round_times(response.horizon, _TICKS)
    between = np.setdiff1d([*round_times(response.horizon, _POINTS), response.horizon], ticks)
    # Every curve's round times and numbers at risk come before any curve's finer steps.
    steps = {at: _points(release, group == at, ticks[1:]) for at in kept}
    at_risk = [_at_risk(release, group == at, ticks, steps[at]) for at in kept]
    rows, by_time = [], np.argsort(response.time)  # Each estimate then has little to sort.
    for at in kept:
        own = response.take(by_time[group[by_time] == at])
        for time in sorted([*steps[at], *_points(release, group == at, between)]):
            so_far = risk_columns(replace(own, cuts=(time,)).risk_of())
            rows.append(pd.DataFrame({"name": names[at], "time": time, **so_far}))
    table = pd.DataFrame({"name": names, **risk_columns(risks)}).iloc[kept]
    joined = pd.concat(rows, ignore_index=True).assign(censored=np.nan)
    joined = joined.round(dict.fromkeys(("risk", "risk_low", "risk_high"), _DECIMALS))
    if cohort.study.dependent:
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


def curves_test(
    release: Release, features: Sequence[str], levels: Sequence[str] | None
) -> tuple[str, float]:
    """The name and p-value of the test between the curves that a report draws."""
    cohort = release.cohort
    if features and levels is None and release.limit:
        merged = release.merged_feature(features, "risk")
        cohort, features = replace(cohort, features=(merged,)), [merged.name]
    curves = work.reuse(survival_curves, cohort, features=list(features), levels=levels)
    return curves.test, curves.p_value


def admitted_times(release: Release) -> list[float]:
    """Round times before the horizon at which all these patients' curve may be told."""
    horizon = timed(release.cohort.response).horizon
    ticks = round_times(horizon, _TICKS)[1:]
    return _points(release, np.ones(release.cohort.n, bool), ticks[ticks < horizon])


def admitted_bins(release: Release, table: CensoringTable) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Its rows and its columns, each a bin of time, whose number of patients is admitted."""

    def admitted(response: TimeResponse, bins: pd.DataFrame) -> pd.DataFrame:
        codes, names = response.observed.codes, response.categories
        sizes = np.bincount(codes, minlength=len(names))
        hidden = release.hidden_rows(codes, "size", last=list(-sizes))[: len(names)]
        return bins[~bins.index.isin(np.array(names)[hidden])]

    columns = admitted(event := timed(release.cohort.response), table.columns)
    return admitted(loss_response(event), table.rows), columns


def _groups(
    release: Release, features: Sequence[str], levels: Sequence[str] | None
) -> tuple[np.ndarray, list[str]]:
    cohort = release.cohort
    if not features:
        return np.zeros(cohort.n, np.intp), [cohort.title]
    if levels is not None:
        names = [" + ".join(cohort.describe(features, levels)), "The other patients"]
        return (~cohort.members(features, levels)).astype(np.intp), names
    feature = release.merged_feature(features, "risk")
    return feature.codes.astype(np.intp), list(map(feature.describe, feature.levels))


def _points(release: Release, members: Mask, times: np.ndarray) -> list[float]:
    """Those of `times` at which the events so far are admitted."""
    response = timed(release.cohort.response)
    events = members & response.events
    return [time for time in times if release.admit(events & (response.time <= time), "size")]


def _at_risk(release: Release, members: Mask, ticks: np.ndarray, points: list[float]) -> np.ndarray:
    """The page's own numbers at risk, where they are admitted."""
    response = timed(release.cohort.response)
    # With the events so far, a number at risk gives the other losses, but for ties at that time.
    others = members & ~response.events
    with release.ledger.trial():
        fair = [
            tick in points and release.admit(others & (response.time < tick), "size")
            for tick in ticks
        ]
    shown = [
        (safe or tick == 0) and release.admit(members & (response.time >= tick), "size")
        for tick, safe in zip(ticks, fair, strict=True)
    ]
    followed = curve(response.time[members], response.status[members]).followed(ticks)
    return np.where(shown, followed, np.nan)
