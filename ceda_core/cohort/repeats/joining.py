"""One row for each patient, with each column's value from the row that has it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.repeats.events import stages
from ceda_core.columns.column import Column
from ceda_core.columns.rows import Patients
from ceda_core.recipe import Recipe
from ceda_core.responses.reading import read_response

Rows = NDArray[np.integer]


def outcome_columns(recipe: Recipe) -> list[str]:
    """The response's columns, but for the one that starts its clock."""
    start = getattr(recipe.response, "start", None)
    return [name for name in recipe.response.sources if name != start] if recipe.response else []


def joined(patients: Patients, person: Rows, order: Rows, recipe: Recipe) -> list[Column]:
    """The columns that the recipe takes from other rows, with a patient's value in all their rows.

    `order` sorts the rows by patient, and then from first to last.
    """
    visits, outcomes = recipe.visits, outcome_columns(recipe)
    assert visits is not None
    made = []
    if visits.keep == "joined":
        event = patients.column(visits.event) if visits.event else None
        stage = None if event is None else stages(event, person)
        for column in patients.columns.values():
            if column.name not in outcomes:
                made.append(_earliest(column, person, order, event, stage))
    if visits.outcome or visits.keep == "joined":
        backwards = order[::-1]
        if visits.outcome == "ever" and outcomes:
            backwards = np.append(order[_had_event(patients, recipe)[order]], backwards)
        made += [_first_filled(patients.column(name), person, backwards) for name in outcomes]
    return made


def _first_filled(column: Column, person: Rows, order: Rows) -> Column:
    """Each patient's first value in this order. For one who has none, their first row's blank."""
    source = np.zeros(person.max() + 1, np.intp)
    for rows in (order, order[column.index[order] >= 0]):
        people, first = np.unique(person[rows], return_index=True)
        source[people] = rows[first]
    return column.take(source[person])


def _earliest(
    column: Column, person: Rows, order: Rows, event: Column | None, stage: Rows | None
) -> Column:
    if event is None or stage is None or not column.filled:
        return _first_filled(column, person, order)
    # A blank at the start is not filled from a later event, which may follow the outcome.
    filled = np.flatnonzero(column.index >= 0)
    first = filled[stage[filled].argmin()]
    own = replace(column, index=np.where(stage == stage[first], column.index, np.int32(-1)))
    if column is event:
        own = replace(own, aside="Names the event of each row.")
    elif stage[first] > stage.min() and event.index[first] >= 0:
        when = event.text(event.values[event.index[first]])
        own = replace(own, aside=f"First recorded after the start, at {event.label} = {when}.")
    return _first_filled(own, person, order)


def _had_event(patients: Patients, recipe: Recipe) -> NDArray[np.bool_]:
    """The rows that show the event. None do while it is open which values are events."""
    known, response = read_response(patients, recipe)
    if response.adverse is None:
        return np.zeros(len(patients.rows), bool)
    return np.isin(patients.rows, known.rows[response.events])
