"""What a recipe takes each status value to mean, for a form to start from."""

from dataclasses import replace

from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, TimeToEvent
from ceda_core.responses.categories.meanings import known_outcomes
from ceda_core.responses.times.status import (
    CODES,
    StatusValue,
    list_status,
    map_status,
    with_blanks,
)

_MEANINGS = {code: meaning for meaning, code in CODES.items()}


def status_meanings(patients: Patients, recipe: Recipe, name: str) -> tuple[StatusValue, ...]:
    """A column's values with the recipe's meanings if it is the status, else the evident ones."""
    choice, wanted = recipe.column(name), recipe.response
    meant = recipe.outcome_values(name)
    column = with_blanks(known_outcomes(patients.column(name), meant), meant)
    values = list_status(column, choice)
    if not isinstance(wanted, TimeToEvent) or wanted.status != name:
        return values
    try:
        codes = map_status(column, choice, wanted).tolist()
    except CedaError:
        return values
    return tuple(replace(v, meaning=_MEANINGS[c]) for v, c in zip(values, codes, strict=True))
