"""What is a row? A patient, one of a patient's several rows, a copy, or a count of patients."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.draft import Draft, make_draft, response_columns
from ceda_core.cohort.filters import apply_filters
from ceda_core.cohort.repeats.copies import find_copies, first_of_each
from ceda_core.cohort.repeats.counts import COUNT, find_count, patients_in
from ceda_core.cohort.repeats.events import find_event
from ceda_core.cohort.repeats.identity import identifies
from ceda_core.cohort.repeats.joining import outcome_columns
from ceda_core.cohort.setup.outcome import tally
from ceda_core.cohort.setup.question import Answer, Need, Question
from ceda_core.cohort.visits import count_patients, find_visit_time, one_row_each
from ceda_core.columns import names, roles
from ceda_core.columns.column import Column
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, Visits
from ceda_core.responses.reading import read_response
from ceda_core.text import counted, listing

RowChoice = Literal["joined", "ever", "first", "last", "all", "separate", "distinct"]
"""How a script says what to make of repeated rows."""
ONE_ROW_EACH = "one row each"
"""In `Recipe.declined`, it says that a patient's several rows are all to be kept."""
_TEXT = "What is a row?"
_SEPARATE = "Each row is a different patient"


def row_questions(assessed: Assessment) -> Iterator[Question]:
    """At most one question, once there is a response: its answers depend on that."""
    recipe, draft = assessed.recipe, assessed.draft
    if recipe.response is None:
        return
    if recipe.design and recipe.design.frequency:
        return
    if recipe.count:
        yield _count_question(recipe.count, len(assessed.table), len(draft.read.rows), chosen=0)
    elif question := _repeats(assessed) or _copies(assessed) or _counts(assessed):
        yield question


def with_rows(
    table: pd.DataFrame,
    recipe: Recipe,
    patient_id: str | None = None,
    rows: RowChoice | None = None,
    count: str | Literal[False] | None = None,
) -> Recipe:
    """The recipe with a script's word on what a row is."""
    if rows is not None and rows not in get_args(RowChoice):
        raise CedaError(f"`rows` must be one of {listing(get_args(RowChoice))}, not {rows!r}.")
    given = {"patient_id": patient_id, "count": count}
    said: dict[str, Any] = {
        name: value and str(value) for name, value in given.items() if value is not None
    }
    recipe = recipe.model_copy(update=said)
    if rows is None:
        return recipe
    if rows == "distinct":
        return recipe.model_copy(update={"drop_copies": True})
    draft = make_draft(table, recipe.model_copy(update={"visits": None}))
    if rows == "separate":
        return recipe.model_copy(update=_separate(draft) | {"drop_copies": False})
    if draft.patient_id is None:
        raise CedaError(
            f"To use rows={rows!r}, name the column that identifies a patient with `patient_id` "
            "(--patient-id)."
        )
    visits = _ways(draft.read, draft.read.column(draft.patient_id)).get(rows)
    declined = recipe.declined | ({} if visits else {ONE_ROW_EACH: True})
    said = {"patient_id": draft.patient_id, "visits": visits, "declined": declined}
    return recipe.model_copy(update=said)


def _separate(draft: Draft) -> dict[str, Any]:
    """No rows are of one patient. A column that tells them all apart still names them."""
    own = draft.read.columns.get(roles.find_patient_id(draft.read.columns) or "")
    unique = own is not None and count_patients(own) == len(own.index)
    return {"patient_id": own.name if own and unique else False, "visits": None}


def _ways(read: Patients, identifier: Column) -> dict[str, Visits]:
    event = find_event(read.columns, identifier)
    time = None if event else find_visit_time(read.columns, identifier)
    # Between dated visits, a blank at the first must not be filled from a later one.
    start = Visits(time=time, keep="first" if time else "joined", event=event)
    return {
        "joined": start.model_copy(update={"outcome": "last"}),
        "ever": start.model_copy(update={"outcome": "ever"}),
        "first": Visits(time=time),
        "last": Visits(time=time, keep="last"),
    }


def _changing(column: Column, person: Column) -> bool:
    """Whether a patient has two different values."""
    both = (column.index >= 0) & (person.index >= 0)
    people, values = person.index[both], column.index[both]
    one = np.zeros(len(person.values), values.dtype)
    one[people] = values
    return bool((one[people] != values).any())


def _changing_features(assessed: Assessment, identifier: Column) -> list[Column]:
    """The response's columns and the likely features that change within a patient."""
    recipe, columns = assessed.recipe, assessed.draft.read.columns
    redcap, firsts = any(map(names.REDCAP_SIGN.search, columns)), first_of_each(identifier.index)

    def is_feature(column: Column) -> bool:
        if column.name in (*recipe.adjust, *response_columns(recipe)):
            return True
        if assessed.features is not None:
            return column.name in assessed.features
        if (use := recipe.column(column.name).use) is not None:
            return use
        return not roles.plain_role(column, redcap) and not identifies(column, firsts.nonzero()[0])

    return [c for c in columns.values() if _changing(c, identifier) and is_feature(c)]


def _tally(assessed: Assessment, identifier: Column, visits: Visits | None) -> str:
    """The patients and events that a way of reducing the rows leaves."""
    recipe, read = assessed.recipe.model_copy(update={"visits": visits}), assessed.draft.read
    needed = {identifier.name, *response_columns(recipe), *(f.column for f in recipe.filters)}
    needed |= {name for name in (visits.time, visits.event) if name} if visits else set()
    few = replace(read, columns={n: c for n, c in read.columns.items() if n in needed})
    with suppress(CedaError):
        kept = apply_filters(one_row_each(few, identifier.name, recipe), recipe.filters)
        kept, response = read_response(kept, recipe)
        if response.adverse is None:
            return counted(len(kept.rows), "patient")
        return tally(int(response.events.sum()), len(kept.rows))
    return ""


def _repeated_id(assessed: Assessment) -> Column | None:
    """The ID that repeats, or that was found to and that the user has said is none."""
    draft, recipe = assessed.draft, assessed.recipe
    identifier = draft.read.columns.get(draft.patient_id or "")
    if identifier is None or count_patients(identifier) == len(identifier.index):
        identifier = draft.read.columns.get(draft.found_id or "")
    elif recipe.visits is None and recipe.filters:
        # A filter may pick one visit.
        with suppress(CedaError):
            left = apply_filters(draft.read, recipe.filters).column(identifier.name)
            if count_patients(left) == len(left.index):
                return None
    repeats = identifier is not None and count_patients(identifier) < len(identifier.index)
    return identifier if repeats else None


def _repeats(assessed: Assessment) -> Question | None:
    recipe, draft = assessed.recipe, assessed.draft
    if (identifier := _repeated_id(assessed)) is None:
        return None
    ways = _ways(draft.read, identifier)
    start = ways["joined"]
    changing = [c for c in _changing_features(assessed, identifier) if c.name != start.event]
    outcome_changes = any(column.name in outcome_columns(recipe) for column in changing)
    evident = not changing and identifier.filled == len(identifier.index)
    if evident:
        ways = {"joined": start.model_copy(update={"keep": "joined", "time": None})}
    elif not outcome_changes:
        del ways["ever"]
    order = f"by {draft.read.column(start.time).label}" if start.time else "in the file"
    source = f"the first row {order}" if start.time else "the first row that has them"
    source = "the start of the study" if start.event else source
    labels = {
        "joined": f"One row each: features from {source}, and the last known outcome",
        "ever": f"One row each: features from {source}, and the event if any row has it",
        "first": f"Only each patient's first row {order}",
        "last": f"Only each patient's last row {order}",
    } | ({"joined": "One row for each patient"} if evident else {})
    rows, people = len(identifier.index), count_patients(identifier)
    cluster = recipe.design.cluster if recipe.design else None
    single = {"design": {"cluster": None}} if cluster == identifier.name else {}
    own: dict[str, Any] = {"patient_id": identifier.name} | single
    kept = recipe.visits is None and bool(single or recipe.declined.get(ONE_ROW_EACH))
    every_row: dict[str, Any] = {"visits": None, "declined": {ONE_ROW_EACH: True}}
    if untested := kept and draft.study.repeated and not draft.study.repeated.clustered:
        every_row |= own
    else:
        every_row |= own | {"design": {"cluster": cluster or identifier.name}}
    how = "without tests" if untested else "with each patient as a cluster"
    answers = [
        *(
            Answer(labels[way], own | {"visits": visits}, _tally(assessed, identifier, visits))
            for way, visits in ways.items()
        ),
        Answer(f"Keep every row, {how}", every_row, counted(rows, "row")),
        Answer(
            _SEPARATE,
            _separate(draft) | {"drop_copies": False} | single,
            _tally(assessed, identifier, None),
        ),
    ]
    chosen = None
    if draft.patient_id != identifier.name:
        chosen = len(answers) - 1
    elif recipe.visits is not None and recipe.visits in ways.values():
        chosen = list(ways.values()).index(recipe.visits)
    elif kept:
        chosen = len(ways)
    size = f"{counted(rows, 'row')}, {counted(people, 'patient')}: {identifier.label} repeats."
    varying = listing((column.label for column in changing), 4, last=" and ")
    return Question(
        key="rows",
        text=_TEXT,
        answers=tuple(answers),
        need="evident" if evident else "ask",
        likely=list(ways).index("ever") if "ever" in ways else 0,
        chosen=chosen,
        settled=recipe.visits is not None,
        reason=f"{size} Within a patient, these change: {varying}." if changing else size,
        taken=f"{size} Neither the outcome nor a feature changes within a patient, so each "
        "patient's rows are joined into one.",
        argument='Say which with `rows` (--rows): "joined" for the first features and the last '
        'outcome, "ever" for the event in any row, "first" or "last" for that row alone, "all" to '
        'keep every row without tests, or "separate" if they are different patients. To test '
        "every row, give the patient as the cluster of `design` (--cluster).",
    )


def _copies(assessed: Assessment) -> Question | None:
    recipe, draft = assessed.recipe, assessed.draft
    if (copies := find_copies(draft.read.columns, draft.patient_id)) is None:
        return None
    rows, copied = len(copies.rows), int(copies.rows.sum())
    reason = f"{copied:,} of the {counted(rows, 'row')} repeat earlier ones beyond chance."
    drop = (
        False if recipe.drop_copies is None and recipe.patient_id is False else recipe.drop_copies
    )
    return Question(
        key="rows",
        text=_TEXT,
        answers=(
            Answer(
                "Leave the copies out", {"drop_copies": True}, counted(rows - copied, "patient")
            ),
            Answer(_SEPARATE, {"drop_copies": False}, counted(rows, "patient")),
        ),
        need="evident" if copies.evident else "ask",
        chosen=None if drop is None else int(not drop),
        reason=f"{reason} The table may have been pasted twice.",
        taken=f"{reason} They are left out as copies.",
        argument='Give rows="distinct" (--rows distinct) to leave them out, or rows="separate" '
        "if they are different patients.",
    )


def _counts(assessed: Assessment) -> Question | None:
    recipe, read = assessed.recipe, assessed.draft.read
    found = find_count(read.columns, response_columns(recipe))
    if found is None or found.name in (assessed.features or ()):
        return None
    need: Need = "offer" if not found.crossed else "evident" if found.name in COUNT else "ask"
    total, chosen = patients_in(read.column(found.name)), 1 if recipe.count is False else None
    question = _count_question(found.name, len(read.rows), total, chosen)
    if found.crossed:
        return replace(question, need=need)
    sign = f"By its name, {found.name} may count the patients of each row."
    taken = f"{sign} Each row is taken as one patient."
    return replace(question, need=need, likely=1, reason=sign, sign=sign, taken=taken)


def _count_question(name: str, rows: int, total: int, chosen: int | None) -> Question:
    return Question(
        key="rows",
        text=_TEXT,
        answers=(
            Answer(f"As many patients as {name} says", {"count": name}, counted(total, "patient")),
            Answer("One patient", {"count": False}, counted(rows, "patient")),
        ),
        chosen=chosen,
        reason=f"No two rows agree in all the columns but {name}, as in a table of counts.",
        taken=f"{name} is taken to count the patients of each row: {counted(total, 'patient')} in "
        f"{counted(rows, 'row')}.",
        argument=f"Give count={name!r} (--count) if it counts patients, or count=False "
        "(--no-count) if each row is one.",
    )
