"""The searches that findings rest on, and what can stand in their way."""

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.groups.categories import confirmed_groups
from ceda_core.analysis.groups.extremes import highlights
from ceda_core.analysis.groups.validation import Validation, validate
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.report.disclosure.ledger import small
from ceda_core.report.disclosure.release import Release

HELD_OUT = 0.3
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


def top_groups(cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH) -> pd.DataFrame:
    """The most extreme groups, without near-duplicates."""
    return highlights(cohort, work.reuse(confirmed_groups, cohort, search=search).table, _MOST_TOP)


def admitted_top(release: Release, table: pd.DataFrame) -> pd.DataFrame:
    """The most extreme of some groups that a ledger admits. A refused one makes way for another."""
    counts = [table["events"], table["n"] - table["events"]]
    table = table.iloc[np.flatnonzero(~small(counts, release.limit).any(axis=0))]
    for _ in range(_MOST_ROUNDS):
        top = highlights(release.cohort, table, _MOST_TOP)
        hidden = release.hidden_groups(top)
        if not hidden.any():
            break
        table = table.drop(top.index[hidden])
    return top[~hidden]


def check_held_out(cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH) -> Validation | None:
    """The held-out check, or None if there is no group to check."""
    if obstacle(cohort) or work.reuse(confirmed_groups, cohort, search=search).table.empty:
        return None
    try:
        checked = work.reuse(validate, cohort, share=HELD_OUT, search=search)
    except CedaError:
        return None
    return None if checked.checked.empty else checked
