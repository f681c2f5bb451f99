"""What a recipe takes each status value to mean, for a form to start from."""

from dataclasses import replace

import pandas as pd

from ceda_core.cohort.draft import make_draft
from ceda_core.cohort.outcome import known_outcomes
from ceda_core.cohort.status import CODES, StatusValue, list_status, map_status, with_blanks
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, TimeToEvent

_MEANINGS = {code: meaning for meaning, code in CODES.items()}


def status_meanings(table: pd.DataFrame, recipe: Recipe, name: str) -> tuple[StatusValue, ...]:
    """A column's values with the recipe's meanings if it is the status, else the evident ones."""
    draft = make_draft(table, recipe.model_copy(update={"response": None}))
    choice, wanted = recipe.column(name), recipe.response
    meant = recipe.outcome_values(name)
    column = with_blanks(known_outcomes(draft.patients.column(name), meant), meant)
    values = list_status(column, choice)
    if not isinstance(wanted, TimeToEvent) or wanted.status != name:
        return values
    try:
        codes = map_status(column, choice, wanted).tolist()
    except CedaError:
        return values
    return tuple(replace(v, meaning=_MEANINGS[c]) for v, c in zip(values, codes, strict=True))
