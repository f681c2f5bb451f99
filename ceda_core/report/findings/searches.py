"""The searches that findings rest on, and what can stand in their way."""

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.factors.stated import stated_factors
from ceda_core.analysis.groups.categories import confirmed_groups
from ceda_core.analysis.groups.extremes import highlights, with_variants
from ceda_core.analysis.groups.holding import Holding, hold_out
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.cohort.model import Cohort
from ceda_core.report.disclosure.ledger import small
from ceda_core.report.disclosure.release import Release

_MOST_TOP, _MOST_ROUNDS = 4, 25
REPEATS = (
    "These rows are not independent patients, or were chosen by their own outcome, so nothing "
    "can be tested on them."
)


def obstacle(cohort: Cohort) -> str | None:
    """Why no group can be searched for among these patients, if none can."""
    if cohort.study.untestable:
        return REPEATS
    if cohort.response.adverse is None:
        return f"Risks need a reference: the value of {cohort.response.label} that means no event."
    return None


def fit_to_lead(cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH) -> pd.DataFrame:
    """The confirmed groups, less those whose conditions would contradict the stated factors."""
    table = work.reuse(confirmed_groups, cohort, search=search).table
    stated = work.reuse(stated_factors, cohort, max_order=search.max_order, seed=search.seed)
    return table[~stated.misleading(table)]


def top_groups(cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH) -> pd.DataFrame:
    """The leading groups, of which each adds to the others, with their `variants`."""
    table = fit_to_lead(cohort, search)
    return with_variants(cohort, table, highlights(cohort, table, _MOST_TOP))


def admitted_top(release: Release, search: SearchOptions) -> pd.DataFrame:
    """The leading groups that a ledger admits. A refused one makes way for another."""
    if (key := release.cohort.fingerprint) not in release.leading:
        release.leading[key] = _admitted_top(release, search)
    return release.leading[key]


def _admitted_top(release: Release, search: SearchOptions) -> pd.DataFrame:
    usual = work.reuse(top_groups, release.cohort, search=search)
    with release.ledger.trial():
        refused = release.hidden_groups(usual).any()
    if not (refused or release.hidden_groups(usual).any()):
        return usual
    table = fit_to_lead(release.cohort, search)
    counts = [table["events"], table["n"] - table["events"]]
    table = table.iloc[np.flatnonzero(~small(counts, release.limit).any(axis=0))]
    for _ in range(_MOST_ROUNDS):
        top = highlights(release.cohort, table, _MOST_TOP)
        hidden = release.hidden_groups(top)
        if not hidden.any():
            break
        table = table.drop(top.index[hidden])
    return top[~hidden]


def check_held_out(cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH) -> Holding | None:
    """The held-out check of the `top_groups`, or None if there are none."""
    if obstacle(cohort):
        return None
    return _held_out(cohort, work.reuse(top_groups, cohort, search=search), search)


def check_shown(cohort: Cohort, top: pd.DataFrame, search: SearchOptions) -> Holding | None:
    """The same for whichever of the groups are shown."""
    if top.index.equals(work.reuse(top_groups, cohort, search=search).index):
        return work.reuse(check_held_out, cohort, search=search)
    return _held_out(cohort, top, search)


def _held_out(cohort: Cohort, top: pd.DataFrame, search: SearchOptions) -> Holding | None:
    found = work.reuse(confirmed_groups, cohort, search=search)
    return hold_out(cohort, top, found.max_order) if len(top) else None
