"""The searches that findings rest on, and what can stand in their way."""

from typing import Any

import pandas as pd

from ceda_core import work
from ceda_core.analysis.groups import major_categories
from ceda_core.analysis.highlights import highlights
from ceda_core.analysis.validation import Validation, validate
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.report.disclosure.summaries import HIDDEN, Summaries, Summary

HELD_OUT = 0.3
REPEATS = (
    "These rows are not independent patients, or were chosen by their own outcome, so nothing "
    "can be tested on them."
)


def obstacle(cohort: Cohort) -> str | None:
    """Why no group can be searched for among these patients, if none can."""
    if cohort.repeats:
        return REPEATS
    if cohort.response.adverse is None:
        return f"Risks need a reference: the value of {cohort.response.label} that means no event."
    return None


def shown_groups(cohort: Cohort, limit: int, **search: Any) -> Summary:
    """The confirmed groups, as far as they may be shown."""
    return Summaries(cohort, limit).groups(work.reuse(major_categories, cohort, **search).table)


def top_groups(cohort: Cohort, limit: int = 0, **search: Any) -> pd.DataFrame:
    """The most extreme groups that may be shown, without near-duplicates."""
    table = work.reuse(major_categories, cohort, **search).table
    shown = work.reuse(shown_groups, cohort, limit=limit, **search).table
    return highlights(cohort, table.loc[shown.index[shown["n"] != HIDDEN]], most=4)


def check_held_out(cohort: Cohort, **search: Any) -> Validation | None:
    """The held-out check, or None if there is no group to check."""
    if obstacle(cohort) or work.reuse(major_categories, cohort, **search).table.empty:
        return None
    try:
        checked = work.reuse(validate, cohort, share=HELD_OUT, **search)
    except CedaError:
        return None
    return None if checked.checked.empty else checked
