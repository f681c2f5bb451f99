"""How does risk build up over time, in different patients?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from ceda_core.analysis.factors.tables import categorise
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.standardising import adjusted_columns
from ceda_core.cohort.adjustment import held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.responses.times.response import TimeResponse, timed
from ceda_core.stats import survival
from ceda_core.stats.design.curves import WeightedCurve
from ceda_core.stats.models.fitting import fit
from ceda_core.stats.models.matrix import Indicators
from ceda_core.stats.survival import Curve, Floats

MAX_CURVES = 12
MAX_STEPS = 400
"""About the most steps kept of a curve. Every kept one is exact."""


@dataclass(frozen=True, eq=False, repr=False)
class Curves(Plotted):
    """Kaplan-Meier curves; Aalen-Johansen ones if there are competing events.

    `table` has a row for each curve: `name`, `n`, `events`, `risk`, `risk_low`, `risk_high` (all
    by the horizon) and `median`, the time by which half had the event. `steps` has `name`, `time`,
    `n_at_risk`, `risk`, `risk_low`, `risk_high` and `censored`, the number censored at that time
    (since the step before, on a curve that was thinned to `MAX_STEPS`).

    Under adjustment the curves stay as observed. `table` gains the standardised risks of
    `contingency`, and the test holds the covariates equal. Under a design the curves are weighted,
    and the numbers at risk count people.
    """

    shown = ("name", "n", "events", "risk", "risk_low", "risk_high", "median")

    table: pd.DataFrame
    steps: pd.DataFrame
    at_risk: pd.DataFrame
    """The numbers at risk: a row for each curve, a column for each of a few round times."""
    p_value: float
    """Of the log-rank test over all follow-up; NaN for one curve, or where it would mislead."""
    left_out: int
    """The smaller categories that have no curve and are not in the test."""
    competing: bool
    horizon: float
    unit: str
    event_name: str
    adjusted_for: str = ""
    """The covariates in words."""
    design: tuple[str, ...] = field(default=(), kw_only=True)
    """What the figures follow of the design, or that they are unweighted."""
    test: str = "Log-rank test"
    """What `p_value` is of."""


def survival_curves(
    cohort: Cohort, features: Sequence[str] = (), levels: Sequence[str] | None = None
) -> Curves:
    """Estimate how risk builds up over time.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        features: Each of their categories gets a curve. Without any, all patients get one.
        levels: A level of each feature, for one curve of that group and one of the rest.

    Returns:
        The curves, their numbers at risk and a log-rank test.

    Example:
        >>> from ceda_core.examples import simulated_memory_clinic
        >>> cohort = simulated_memory_clinic()
        >>> survival_curves(cohort, ["Sex"]).table["name"].tolist()
        ['Sex: Female', 'Sex: Male']
    """
    response = timed(cohort.response)
    if cohort.n == 0:
        raise CedaError(str(cohort.problem()))
    features = [features] if isinstance(features, str) else features
    group, names = _groups(cohort, features, levels)
    sizes = np.bincount(group, minlength=len(names))
    kept = np.sort(np.argsort(-sizes, kind="stable")[: min(MAX_CURVES, np.count_nonzero(sizes))])
    position = np.full(len(names), -1)
    position[kept] = np.arange(len(kept))
    group, names = position[group], [names[at] for at in kept]
    curves = [
        survival.curve(response.time[group == at], response.status[group == at])
        for at in range(len(names))
    ]
    table = pd.DataFrame({"name": names, **risk_columns(response.risks(group, len(names)))})
    drawn = cohort.take(np.flatnonzero(group >= 0))
    if len(names) > 1:
        table = table.assign(**adjusted_columns(drawn, group[group >= 0], len(names)))
    lines = [_Line(response, np.flatnonzero(group == at), km) for at, km in enumerate(curves)]
    steps = pd.concat(map(_Line.steps, lines, names), ignore_index=True)
    if cohort.study.dependent:
        # Several rows for a patient would make the intervals too narrow.
        table, steps = (t.assign(risk_low=np.nan, risk_high=np.nan) for t in (table, steps))
    derived = any(cohort.feature(name).derived for name in features)
    ticks = round_times(max(km.times[-1] for km in curves), 8)
    return Curves(
        table=table.assign(median=[line.estimate.median() for line in lines]),
        steps=steps,
        at_risk=pd.DataFrame([km.followed(ticks) for km in curves], names, ticks),
        p_value=np.nan
        if cohort.study.untestable or derived
        else _test(drawn, group[group >= 0], curves),
        left_out=int(np.count_nonzero(sizes)) - len(kept),
        competing=bool((response.status == survival.COMPETING).any()),
        horizon=response.horizon,
        unit=response.unit,
        event_name=response.event_name,
        adjusted_for=cohort.study.adjusted_for,
        design=cohort.study.sentences,
        test=_test_name(cohort),
    )


def _test_name(cohort: Cohort) -> str:
    if cohort.response.sampling:
        return (
            "Adjusted Cox test under the design"
            if cohort.study.covariates
            else "Cox test under the design"
        )
    return "Adjusted Cox test" if cohort.study.covariates else "Log-rank test"


def _test(cohort: Cohort, group: NDArray[np.intp], curves: Sequence[Curve]) -> float:
    """The log-rank test or, under adjustment or a design, a comparison of two Cox models."""
    if not (cohort.study.covariates or cohort.response.sampling):
        return survival.logrank(curves)
    if cohort.problem():
        return np.nan
    held = held_equal(cohort.study.covariates, cohort.response)
    likelihood = cohort.response.likelihood(all_follow_up=True)
    terms = [Indicators(group, len(curves))]
    null, full = (fit(matrix, likelihood) for matrix in (held, held.plus(terms)))
    df = (~full.aliased).sum() - (~null.aliased).sum()
    gain = 2 * max(full.at.log_likelihood - null.at.log_likelihood, 0)
    return float(chdtrc(df, null.corrected(gain, terms))) if df > 0 else np.nan


def _groups(
    cohort: Cohort, features: Sequence[str], levels: Sequence[str] | None
) -> tuple[NDArray[np.intp], list[str]]:
    if not features:
        return np.zeros(cohort.n, np.intp), [cohort.title]
    if levels is not None:
        names = [" + ".join(cohort.describe(features, levels)), "The other patients"]
        return (~cohort.members(features, levels)).astype(np.intp), names
    group, combinations = categorise(cohort, features)
    return group, [" + ".join(cohort.describe(features, each)) for each in combinations]


class _Line:
    """The curve of some patients, weighted if they have a design."""

    def __init__(self, response: TimeResponse, rows: NDArray[np.intp], people: Curve) -> None:
        own, sampling = (response.time[rows], response.status[rows]), response.sampling
        self._people = people
        self._weighted = WeightedCurve(sampling, rows, *own) if sampling else None
        self.estimate = self._weighted.km if self._weighted else people

    def steps(self, name: str) -> pd.DataFrame:
        km, risk = self._people, self.estimate.incidence()
        kept = np.arange(len(risk))
        censored = -np.diff(km.n_at_risk, append=0) - km.n_events - km.n_competing
        if len(kept) > MAX_STEPS:
            # Along the curve's length, so that neither a steep start nor a flat tail is lost.
            along = km.times / km.times[-1] + risk / (risk[-1] or 1)
            kept = kept[np.diff(np.floor(along * MAX_STEPS / 2), append=np.inf) > 0]
        censored = np.diff(np.cumsum(censored)[kept], prepend=0)
        low, high = self._weighted.band(kept) if self._weighted else np.array(km.band())[:, kept]
        columns = {"time": km.times[kept], "n_at_risk": km.n_at_risk[kept], "risk": risk[kept]}
        band = {"risk_low": low, "risk_high": high}
        return pd.DataFrame({"name": name, **columns, **band, "censored": censored})


def round_times(end: float, most: int) -> Floats:
    """Up to `most` round times in equal steps, from 0 to no later than `end`."""
    if end <= 0:
        return np.zeros(1)
    power = 10 ** np.floor(np.log10(end / most))
    step = next(size * power for size in (1, 2, 5, 10, 20) if end / (size * power) < most)
    return np.array([float(f"{k * step:.12g}") for k in range(int(end / step + 1e-9) + 1)])
