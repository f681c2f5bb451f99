"""What a recipe takes each status value to mean, for a form to start from."""

from dataclasses import replace

from ceda_core.columns.column import Column
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, TimeToEvent
from ceda_core.responses.answers import read_answers
from ceda_core.responses.categories.meanings import known_outcomes
from ceda_core.responses.times.status import (
    CODES,
    StatusValue,
    list_status,
    map_status,
    with_blanks,
)
from ceda_core.responses.times.stays import is_discharge, is_stay

_MEANINGS = {code: meaning for meaning, code in CODES.items()}


def _status(patients: Patients, recipe: Recipe, name: str) -> Column:
    meant = recipe.outcome_values(name)
    return with_blanks(known_outcomes(patients.column(name), meant), meant)


def discharges(
    patients: Patients, recipe: Recipe, wanted: TimeToEvent
) -> tuple[list[StatusValue], tuple[str, ...]]:
    """The status values that are discharges if the time is a stay, and those that are censored."""
    assert wanted.status is not None
    column = _status(patients, recipe, wanted.status)
    values = list_status(column, recipe.column(wanted.status))
    if wanted.event:
        out = column.matches((*wanted.event, *wanted.unknown))
        rest = [v for v, gone in zip(values, out, strict=True) if not gone]
    elif any(value.meaning == "event" for value in values):
        rest = [value for value in values if value.meaning != "event"]
    else:
        return [], ()
    rest = [value for value in rest if value.meaning != "unknown"]
    left = [value for value in rest if is_discharge(value.label)]
    if not left:
        alike = read_answers([value.label for value in values]).synonyms
        return (rest if len({alike[values.index(value)] for value in rest}) == 1 else []), ()
    others = [value for value in rest if value not in left]
    # Several other values, or one that the user said competes, leave a choice that is theirs.
    theirs = column.matches(wanted.competing)
    if len(others) > 1 or any(theirs[values.index(value)] for value in others):
        return [], ()
    return left, tuple(value.value for value in others)


def status_meanings(
    patients: Patients, recipe: Recipe, name: str, time: str | None = None
) -> tuple[StatusValue, ...]:
    """A column's values with the recipe's meanings if it is the status, else the evident ones.

    If `time` is a stay in hospital, a discharge evidently competes with the event.
    """
    choice, wanted = recipe.column(name), recipe.response
    column = _status(patients, recipe, name)
    values = list_status(column, choice)
    own = isinstance(wanted, TimeToEvent) and wanted.status == name
    used = wanted.sources if wanted else ()
    if time and is_stay(patients.column(time), column) and not (own and time in used):
        left, _ = discharges(patients, recipe, TimeToEvent(time=time, status=name))
        return tuple(replace(v, meaning="competing") if v in left else v for v in values)
    if not isinstance(wanted, TimeToEvent) or not own:
        return values
    try:
        codes = map_status(column, choice, wanted).tolist()
    except CedaError:
        return values
    return tuple(replace(v, meaning=_MEANINGS[c]) for v, c in zip(values, codes, strict=True))
