"""A time-to-event response, from a time or from dates, and a status."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column, Floats, require_settled_dates, sorted_numbers
from ceda_core.columns.dates import DAYS_IN
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, TimeToEvent
from ceda_core.responses.categories.meanings import NO_ANSWER, known_outcomes, noting_strays
from ceda_core.responses.directions import absence_of
from ceda_core.responses.times.cuts import default_cuts, tie
from ceda_core.responses.times.response import TimeResponse
from ceda_core.responses.times.status import UNKNOWN, list_status, map_status, with_blanks
from ceda_core.stats import survival
from ceda_core.text import in_sentence, listing

MAX_CUTS = 50
_DIGITS = re.compile(r"[0-9]+(\.[0-9]+)?")


def as_times(column: Column) -> Column:
    """A column of digits that were read as codes, such as 0012, as numbers."""
    if column.kind != "category" or not all(map(_DIGITS.fullmatch, column.values)):
        return column
    index, values = sorted_numbers(column.index, column.values.astype(float))
    return replace(column, kind="number", index=index, values=values, notes=())


def _clock(patients: Patients, wanted: TimeToEvent) -> list[Column]:
    """The columns that hold times, once it is clear that they can be subtracted."""
    named = (wanted.time, wanted.start, wanted.last_contact)
    columns = [patients.column(name) for name in named if name is not None]
    if wanted.status == wanted.time:
        raise CedaError("The time and the status are the same column. Choose two columns.")
    if wanted.status is None and wanted.last_contact is None:
        raise CedaError("Choose a status column, or the date of last contact for the censored.")
    columns = [column for column in columns if column.filled]
    for column in columns:
        require_settled_dates(column)
        if not column.numeric:
            raise CedaError(
                f"{column.label} holds text ({listing(column.values[:3])}), not times. "
                "Choose a column of numbers or dates."
            )
        if column.spelled:
            raise CedaError(
                f"{column.label} holds {listing(column.spelled.values(), 3)}, which is not "
                "an exact time. Correct it, or list it as a missing code."
            )
        if column.kind != columns[0].kind:
            raise CedaError(
                f"Of {columns[0].label} and {column.label}, one holds dates and the other "
                "numbers. Choose columns of one type."
            )
        if column.kind == "date" and wanted.start is None:
            raise CedaError(f"{column.label} holds dates, so choose a start date too.")
    return columns


def _numbers(column: Column) -> Floats:
    return column.numbers() if column.filled else np.full(len(column.index), np.nan)


def _elapsed(patients: Patients, wanted: TimeToEvent, status: NDArray, per_unit: float) -> Floats:
    end = _numbers(patients.column(wanted.time))
    if wanted.last_contact is not None:
        # An event without its date did not happen at the last contact: its time is missing.
        contact = _numbers(patients.column(wanted.last_contact))
        end = np.where(np.isnan(end) & (status != survival.EVENT), contact, end)
    start = 0 if wanted.start is None else _numbers(patients.column(wanted.start))
    return (end - start) / per_unit


def _with_known_status(
    patients: Patients, name: str, wanted: TimeToEvent, recipe: Recipe
) -> Patients:
    meant = recipe.outcome_values(name)
    column = with_blanks(known_outcomes(patients.column(name), meant), meant)
    patients = patients.adding(column).drop(column.index < 0, f"{column.label} is missing")
    column = patients.column(name)
    unknown = map_status(column, recipe.column(name), wanted) == UNKNOWN
    strays = np.array(column.texts())[unknown & ~column.matches(meant)].tolist()
    patients = patients.adding(noting_strays(column, strays))
    return patients.drop(unknown[column.index], NO_ANSWER.format(column.label))


def _status(patients: Patients, wanted: TimeToEvent, recipe: Recipe) -> NDArray[np.uint8]:
    if wanted.status is None:
        column = patients.column(wanted.time)
        if unclear := [
            text for text in column.strays if vocabulary.gist(text) not in vocabulary.NO_EVENT
        ]:
            raise CedaError(
                f"{column.label} holds {listing(unclear, 3)}, so it is unclear whether the "
                "event happened. Correct it, or list it as a missing code if it did not."
            )
        return (column.index >= 0).astype(np.uint8)
    column = patients.column(wanted.status)
    return map_status(column, recipe.column(column.name), wanted)[column.index]


def _event_name(patients: Patients, wanted: TimeToEvent, recipe: Recipe) -> str:
    column = patients.column(wanted.status or wanted.time)
    if wanted.status is None:
        rest = names.TIME_WORDS.sub("", names.spaced(column.label)).strip()
        return "death" if rest in (*vocabulary.DEAD, "dod") else rest or "the event"
    choice = recipe.column(column.name)
    codes = map_status(column, choice, wanted)
    values = zip(list_status(column, choice), codes, strict=True)
    events = [vocabulary.gist(value.label) for value, code in values if code == survival.EVENT]
    if vocabulary.DEAD.issuperset(events):
        return "death"
    if not any(
        event in vocabulary.YES | vocabulary.NO or not event[:1].isalpha() for event in events
    ):
        return " or ".join(dict.fromkeys("death" if e in vocabulary.DEAD else e for e in events))
    if set(events) <= vocabulary.NO and (absence := absence_of(column.name, column.label)):
        return "death" if absence == "not surviving" else absence
    if column.label in names.DEATH:
        return "death"
    vague = column.label in names.STATUS or column.label in names.INVERTED_STATUS
    return "the event" if vague or set(events) & vocabulary.NO else in_sentence(column.label)


def _cuts(time: Floats, status: NDArray[np.uint8], wanted: TimeToEvent) -> tuple[float, ...]:
    if not wanted.cuts:
        return default_cuts(time, status, wanted.horizon)
    cuts = tuple(sorted(set(wanted.cuts)))
    if cuts[0] < 0 or cuts[-1] == 0 or len(cuts) > MAX_CUTS:
        raise CedaError(f"Give up to {MAX_CUTS} positive times as cut points.")
    return cuts


def time_response(
    patients: Patients, wanted: TimeToEvent, recipe: Recipe
) -> tuple[Patients, TimeResponse]:
    """The patients whose follow-up is known, and their response."""
    clock = [name for name in wanted.sources if name != wanted.status]
    patients = patients.adding(*(as_times(patients.column(name)) for name in clock))
    dated = any(column.kind == "date" for column in _clock(patients, wanted))
    unit = wanted.unit or ("days" if dated else names.unit_in(patients.column(wanted.time).label))
    if dated and unit not in DAYS_IN:
        raise CedaError(f"The unit between dates is one of {', '.join(DAYS_IN)}, not {unit!r}.")
    if wanted.status is not None:
        patients = _with_known_status(patients, wanted.status, wanted, recipe)
    status = _status(patients, wanted, recipe)
    event_name = wanted.event_name or _event_name(patients, wanted, recipe)

    time = _elapsed(patients, wanted, status, DAYS_IN[unit] if dated else 1)
    known = ~np.isnan(time)
    patients = patients.drop(~known, "The follow-up time is missing")
    time, status = tie(time[known], wanted.cuts or ()), status[known]
    negative = time < 0
    if negative.any() and not wanted.drop_negative:
        label = patients.column(wanted.time).label
        fault = "Follow-up ends before it starts" if wanted.start else f"{label} is negative"
        raise CedaError(
            f"{fault} in {patients.row_numbers(negative)}. Correct the file, or choose to leave "
            "out negative times."
        )
    patients = patients.drop(negative, "Follow-up ends before it starts")
    time, status = time[~negative], status[~negative]
    if survival.EVENT not in status:
        raise CedaError("No patient with a known time had the event: there is nothing to explain.")
    if not time.any():
        raise CedaError("Every follow-up time is zero. Check the time and start columns.")

    cuts = _cuts(time, status, wanted)
    return patients, TimeResponse(
        label=f"Time to {event_name}",
        columns=wanted.sources,
        time=tie(time, cuts),
        status=status,
        cuts=cuts,
        unit=unit,
        event_name=event_name,
        competing=survival.COMPETING in status,
    )
