"""What a recipe takes each status value to mean, for a form to start from."""

from dataclasses import replace

import pandas as pd

from ceda_core.cohort.categorical import known_outcomes
from ceda_core.cohort.draft import make_draft
from ceda_core.cohort.status import Meaning, StatusValue, list_status, map_status
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, TimeToEvent
from ceda_core.stats.survival import CENSORED, COMPETING, EVENT

_MEANINGS: dict[int, Meaning] = {EVENT: "event", COMPETING: "competing", CENSORED: "censored"}


def status_meanings(table: pd.DataFrame, recipe: Recipe, name: str) -> tuple[StatusValue, ...]:
    """A column's values with the recipe's meanings if it is the status, else the evident ones."""
    draft = make_draft(table, recipe.model_copy(update={"response": None}))
    choice, wanted = recipe.column(name), recipe.response
    column = known_outcomes(draft.patients.column(name), choice)
    values = list_status(column, choice)
    if not isinstance(wanted, TimeToEvent) or wanted.status != name:
        return values
    try:
        codes = map_status(column, choice, wanted).tolist()
    except CedaError:
        return values
    return tuple(replace(v, meaning=_MEANINGS[c]) for v, c in zip(values, codes, strict=True))
