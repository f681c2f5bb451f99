"""Would the top findings stand if the censored patients had fared better or worse?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.factors.tables import contingency
from ceda_core.analysis.groups.categories import major_categories
from ceda_core.analysis.searching import MIN_GROUP, require_unadjusted
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.responses.times.censoring import require_loss
from ceda_core.responses.times.response import TimeResponse, timed
from ceda_core.stats import survival
from ceda_core.stats.survival import copula

TAUS = (-0.5, -0.25, 0.0, 0.25, 0.5)
MAX_TAU = 0.9
TOP = 6
_DESCRIBED = ["features", "levels", "conditions", "direction", "n"]
HOLDS, HOLDS_IF_ALIKE, REVERSES, UNKNOWN = "holds", "holds if alike", "reverses", "not estimable"


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Plotted):
    """Risks at the horizon, as point estimates, under dependent censoring.

    `table` has a row for each top finding: `features`, `levels`, `conditions`, `direction`, `n`;
    `confirmed` (False for the riskiest level of a major factor that has no confirmed group); `lost`
    (censored before the horizon); `risks` and `rest_risks` (the group's and the other patients',
    one for each of `taus`); and a `verdict` on its direction:

    - "holds": whatever the tau in the group, and whatever the tau among the rest.
    - "holds if alike": at every tau, so long as group and rest share it.
    - "reverses": at some shared tau.
    """

    shown = ("conditions", "direction", "n", "lost", "verdict")

    table: pd.DataFrame
    taus: tuple[float, ...]
    """Kendall's tau of event and censoring time. Above 0, the censored fared worse."""
    risk_label: str


def censoring_sensitivity(
    cohort: Cohort,
    max_order: int | None = None,
    rule: str = "adjusted",
    seed: int = 0,
    *,
    max_overlap: float = 0.1,
    taus: Sequence[float] = TAUS,
) -> Sensitivity:
    """Estimate the risks of the top groups and major factors again, at each Kendall's tau.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        rule: "adjusted", "published" or "published-loose", as in `major_categories`.
        seed: Fixes the random draws.
        max_overlap: The largest overlap that the "published" rule confirms.
        taus: Kendall's taus between event and censoring times. Above 0, the censored fared worse.

    Returns:
        Each top finding's risks, and whether its direction holds.

    Example:
        >>> from ceda_core.examples import simulated_memory_clinic
        >>> cohort = simulated_memory_clinic()
        >>> censoring_sensitivity(cohort, max_order=1).taus
        (-0.5, -0.25, 0.0, 0.25, 0.5)
    """
    response = timed(cohort.response)
    require_unadjusted(cohort, "The check under dependent censoring")
    taus = tuple(sorted({round(float(tau), 3) for tau in taus}))
    if not taus or not all(abs(tau) <= MAX_TAU for tau in taus):
        raise CedaError(f"Give one or more taus from -{MAX_TAU} to {MAX_TAU}, not {taus}.")
    lost = require_loss(response)
    groups = major_categories(cohort, max_order, rule, seed, max_overlap=max_overlap).table
    top = groups.loc[groups["direction"] != "mix", _DESCRIBED].drop_duplicates("features")
    top = top.assign(confirmed=True)
    if len(top) < TOP:
        factors = work.reuse(rank, cohort, max_order=max_order, seed=seed).selected
        others = [f for f in factors["features"] if len(f) == 1 and f not in set(top["features"])]
        top = pd.concat([top, *(_riskiest(cohort, features) for features in others[:TOP])])
    top = top.head(TOP).reset_index(drop=True)
    rows = []
    for features, levels, direction in top[["features", "levels", "direction"]].to_numpy():
        work.check()
        inside = cohort.members(features, levels)
        own, rest = (_risks(response, members, taus) for members in (inside, ~inside))
        verdict = _verdict(own, rest) if direction == "+" else _verdict(rest, own)
        rows.append((lost[inside].sum(), tuple(own.tolist()), tuple(rest.tolist()), verdict))
    figures = pd.DataFrame(rows, columns=["lost", "risks", "rest_risks", "verdict"])
    return Sensitivity(top.join(figures), taus, response.risk_label)


def _riskiest(cohort: Cohort, features: tuple[str, ...]) -> pd.DataFrame:
    """A factor's level with the highest risk, if a large enough one is above everyone's."""
    rows = contingency(cohort, features).rows
    rows = rows[(rows["n"] >= MIN_GROUP) & (rows["risk"] > cohort.response.risk_of().risk[0])]
    described = [
        (features, levels, cohort.describe(features, levels), "+", n)
        for levels, n in rows.nlargest(1, "risk")[["levels", "n"]].to_numpy()
    ]
    return pd.DataFrame(described, columns=_DESCRIBED).assign(confirmed=False)


def _risks(response: TimeResponse, members: NDArray[np.bool_], taus: Sequence[float]) -> NDArray:
    if not members.any() or response.risk_of(members).at_least[0]:
        return np.full(len(taus), np.nan)
    km = survival.curve(response.time[members], response.status[members], response.counts[members])
    return np.array([km.at(copula.incidence(km, tau), [response.horizon])[0] for tau in taus])


def _verdict(higher: NDArray, lower: NDArray) -> str:
    if np.isnan(higher - lower).any():
        return UNKNOWN
    if higher.min() > lower.max():
        return HOLDS
    return HOLDS_IF_ALIKE if (higher > lower).all() else REVERSES
