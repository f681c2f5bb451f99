"""From a row for each visit to a row for each patient."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.repeats.joining import joined
from ceda_core.cohort.study import RepeatedRows
from ceda_core.columns import names
from ceda_core.columns.column import Column, Floats, from_numbers, require_settled_dates
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Onset, Recipe, TimeToEvent, Visits
from ceda_core.responses.answers import MAX_VALUES, read_answers
from ceda_core.text import in_sentence, listing

_SUMMARY = "A summary over follow-up, so it may contain the outcome."
_OTHERS = {"first": "Later visits", "last": "Earlier visits", "joined": "Joined with other rows"}
_FROM_VISITS = "Made from the visits, for a time-to-event response."


def count_patients(identifier: Column) -> int:
    """How many people there are. A row without an identifier is a person of its own."""
    return len(identifier.values) + len(identifier.index) - identifier.filled


def repeated_rows(identifier: Column) -> RepeatedRows | None:
    """How many rows and patients there are, if some patients have several rows."""
    rows, people = len(identifier.index), count_patients(identifier)
    return None if people == rows else RepeatedRows(identifier.label, rows, people)


def find_visit_time(columns: dict[str, Column], identifier: Column) -> str | None:
    """The first column with a fitting name or type that tells a patient's rows apart."""
    if count_patients(identifier) == len(identifier.index):
        return None
    for name, column in columns.items():
        if column.kind == "date" or (column.numeric and name in names.VISIT_TIME):
            pairs = identifier.index.astype(np.int64) * (len(column.values) + 1) + column.index
            if len(pd.unique(pairs[column.index >= 0])) > 0.95 * len(pairs):
                return name
    return None


def onset_columns(onset: Onset) -> tuple[str, str]:
    """The names of the time and status columns that an onset adds."""
    return f"{onset.column} (time to onset)", f"{onset.column} (onset)"


def onset_response(onset: Onset, label: str) -> TimeToEvent:
    """The response "first visit with this value, else censored at the last visit"."""
    time, status = onset_columns(onset)
    plain = [str(value).lower() for value in onset.values] in (["1"], ["yes"], ["true"])
    name = in_sentence(label) + ("" if plain else f" reaching {listing(onset.values, 3)}")
    return TimeToEvent(time=time, status=status, event=("Yes",), event_name=name)


def _visit_times(patients: Patients, visits: Visits) -> Floats:
    if visits.time is None:
        return patients.rows.astype(float)
    column = patients.column(visits.time)
    require_settled_dates(column)
    if not column.numeric:
        raise CedaError(
            f"{column.label} holds text, which does not say in what order the visits came. "
            "Choose a date or number, or the order of the file."
        )
    return column.numbers()


def _exact_times(column: Column, clock: Column, person: NDArray) -> Floats:
    """For each row, its patient's latest entry in a column on the same scale as the visit times."""
    require_settled_dates(column)
    if column.kind != clock.kind:
        raise CedaError(f"{column.label} must be of the same type as {clock.label}: ages or dates.")
    return pd.Series(column.numbers()).groupby(person).transform("max").to_numpy()


def _reached(column: Column, onset: Onset) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The rows that show the event in any of its spellings, and those that have an answer."""
    named, answered = column.matches(onset.values), np.ones(len(column.values), bool)
    if named.any() and len(column.values) <= MAX_VALUES:
        answers = read_answers(column.texts())
        synonyms = np.array(answers.synonyms)
        named = np.isin(synonyms, synonyms[named])
        answered = named | (np.array(answers.sides) != "stray")
    return np.append(named, False)[column.index], np.append(answered, False)[column.index]


def _onset(
    patients: Patients, visits: Visits, person: NDArray, time: Floats
) -> tuple[list[Column], NDArray[np.bool_], NDArray[np.bool_]]:
    """Each row's time and status columns, whether it is up to the onset, and who began with it."""
    assert visits.onset is not None
    if visits.time is None or visits.keep == "last":
        raise CedaError(
            "A time to onset needs a visit time, and the first visit as the one that is kept: "
            "the last would already show the outcome."
        )
    column, clock = patients.column(visits.onset.column), patients.column(visits.time)
    reached, answered = _reached(column, visits.onset)
    times = pd.Series(time)
    start = times.groupby(person).transform("min").to_numpy()
    onset = times.where(reached).groupby(person).transform("min").to_numpy()
    # A visit at which the column has no answer does not show that the patient was still well.
    last_seen = times.where(answered).groupby(person).transform("max").to_numpy()
    if visits.onset.at is not None:
        exact = _exact_times(patients.column(visits.onset.at), clock, person)
        onset = np.where(np.isnan(onset + exact), onset, exact)
        last_seen = np.where(np.isnan(last_seen), np.nan, np.fmax(last_seen, exact))
    if not (onset > start).any():
        raise CedaError(
            f"Nobody's {column.label} turns to {listing(visits.onset.values)} after their first "
            "visit. If every row repeats the final outcome, name the column with its exact time."
        )
    end = np.where(np.isnan(onset), last_seen, onset)
    time_name, status_name = onset_columns(visits.onset)
    unit = names.unit_in(clock.label) or ("years" if clock.label in names.AGE else "time")
    unit = "days" if clock.kind == "date" else unit
    index = np.where(np.isnan(end), -1, ~np.isnan(onset)).astype(np.int32)
    answers = np.array(["No", "Yes"], object)
    made = [
        from_numbers(time_name, f"{column.label} ({unit} to onset)", end - start, _FROM_VISITS),
        Column(status_name, f"{column.label} (onset)", "category", index, answers),
    ]
    return [replace(c, aside=_FROM_VISITS) for c in made], ~(time > onset), onset <= start


def _summaries(column: Column, person: NDArray, counts: NDArray[np.bool_]) -> list[Column]:
    if column.kind != "number":
        raise CedaError(f"{column.label} holds no numbers, so it has no mean over the visits.")
    groups = pd.Series(np.where(counts, column.numbers(), np.nan)).groupby(person)
    return [
        from_numbers(
            f"{column.name} ({word})",
            f"{column.label} ({word} over visits)",
            summary.to_numpy().round(10),
            _SUMMARY,
        )
        for word, summary in (("mean", groups.transform("mean")), ("SD", groups.transform("std")))
    ]


def one_row_each(patients: Patients, patient_id: str | None, recipe: Recipe) -> Patients:
    """Keep one visit of each patient, with the summaries and the onset that were asked for."""
    visits = recipe.visits
    if visits is None:
        return patients
    if patient_id is None:
        raise CedaError("To keep one visit of each patient, say which column identifies a patient.")
    identifier = patients.column(patient_id)
    patients = patients.drop(identifier.index < 0, f"{identifier.label} is missing")
    patients = patients.drop(np.isnan(_visit_times(patients, visits)), "The visit time is missing")
    person, time = patients.column(patient_id).index, _visit_times(patients, visits)

    made: list[Column] = []
    followed, prevalent = np.ones(len(time), bool), np.zeros(len(time), bool)
    if visits.onset is not None:
        made, followed, prevalent = _onset(patients, visits, person, time)
    for name in visits.summarise:
        made += _summaries(patients.column(name), person, followed)
    for column in made:
        if column.name in patients.columns:
            raise CedaError(f"The table already has a column {column.name!r}. Rename it first.")
    patients = patients.adding(
        *(replace(c, label=recipe.column(c.name).label or c.label) for c in made)
    )

    order = np.lexsort((time, person))
    if visits.onset is None:
        patients = patients.adding(*joined(patients, person, order, recipe))
    order = order[::-1] if visits.keep == "last" else order
    kept = np.sort(order[np.diff(person[order], prepend=-1) != 0])
    patients = patients.take(kept, f"{_OTHERS[visits.keep]} of the same patients")
    return patients.drop(prevalent[kept], "Already had the event at the first visit")
