"""The steps from a table to a cohort, which building and reviewing share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.design import Sampled, nested
from ceda_core.cohort.filters import apply_filters
from ceda_core.cohort.repeats.copies import find_copies, first_of_each
from ceda_core.cohort.repeats.counts import expanded
from ceda_core.cohort.repeats.identity import find_patient, identifies
from ceda_core.cohort.study import Study
from ceda_core.cohort.timing import timed_verdicts
from ceda_core.cohort.visits import one_row_each, repeated_rows
from ceda_core.columns import roles
from ceda_core.columns.checkboxes import with_questions
from ceda_core.columns.column import Column
from ceda_core.columns.evidence.lists import named_choices, with_choices
from ceda_core.columns.names import REDCAP_SIGN
from ceda_core.columns.pressures import with_pressures
from ceda_core.columns.recoding import recoded
from ceda_core.columns.roles import Verdict
from ceda_core.columns.rows import Patients
from ceda_core.columns.values import cells_of, read_column
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.responses.base import Response
from ceda_core.responses.reading import read_response
from ceda_core.text import listing


@dataclass(frozen=True, eq=False)
class Draft:
    """A cohort, as far as the recipe gets."""

    read: Patients
    """Every row of the table."""
    patients: Patients
    patient_id: str | None
    response: Response | None
    problem: CedaError | None
    """What stopped the steps, if anything did."""
    found_id: str | None = None
    """The column that seems to identify a patient, whatever the recipe says."""
    designed: Study = field(default_factory=Study)
    """The study as far as its design goes."""

    @property
    def ids(self) -> NDArray[np.object_] | None:
        """Each patient's identifier as text, if the table has one."""
        if self.patient_id is None:
            return None
        column = self.patients.column(self.patient_id)
        return np.array([*column.texts(), ""], object)[column.index]

    @property
    def study(self) -> Study:
        """What the table and the recipe say of the study."""
        if self.patient_id is None:
            return self.designed
        identifier = self.patients.column(self.patient_id)
        if repeated := repeated_rows(identifier):
            repeated = replace(repeated, clustered=nested(identifier, self.designed.sampling))
        return replace(self.designed, repeated=repeated)


def column_names(table: pd.DataFrame, *, allow_empty: bool = False) -> list[str]:
    """A table's column names as text, once it is clear that it has patients."""
    if not isinstance(table, pd.DataFrame):
        raise CedaError(
            f"The table must be a DataFrame, not {type(table).__name__}: read it first."
        )
    if table.empty and not allow_empty:
        raise CedaError("The table has no patients: it needs a header and at least one row.")
    names = pd.Index([str(name) for name in table.columns])
    if names.has_duplicates:
        twice = listing(names[names.duplicated()].unique())
        raise CedaError(f"Several columns share a name: {twice}. Give each its own.")
    return list(names)


def _words(value: object) -> Iterator[object]:
    """Every key and value in plain data."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for part in value:
            yield from _words(part)
    else:
        yield value


def read_all(
    table: pd.DataFrame, recipe: Recipe, known: dict[str, Column] | None = None
) -> Patients:
    """Every row, with each column understood.

    `known` keeps this table's columns that the recipe does not mention, for the next recipe.
    """
    known, mentioned = {} if known is None else known, set(_words(recipe.model_dump(mode="json")))
    names = column_names(table)
    # pandas copies `attrs` deeply into every column that is taken, which is slow on wide tables.
    labels, decimal = table.attrs.get("labels", {}), table.attrs.get("decimal", ".")
    bare = table.copy(deep=False)
    bare.attrs = {}
    shown = [(recipe.column(n).label or "").strip() or labels.get(n) or n for n in names]
    uses = Counter(shown)
    labelled = [
        label if uses[label] == 1 or label == name else f"{label} ({name})"
        for name, label in zip(names, shown, strict=True)
    ]
    listed = named_choices(names, recipe)
    mentioned.update(listed)
    columns = {
        name: known[name]
        for name, label in zip(names, labelled, strict=True)
        if name in known and name not in mentioned and known[name].label == label
    }
    unread = [at for at, name in enumerate(names) if name not in columns]
    for at, cells in zip(unread, cells_of(bare, unread), strict=True):
        name = names[at]
        if recode := recipe.column(name).recode:
            cells = recoded(bare.iloc[:, at], recode, decimal)
        columns[name] = read_column(
            cells, name, labelled[at], recipe, decimal, lists=name in listed
        )
        if name not in mentioned:
            known[name] = columns[name]
    columns = {name: columns[name] for name in names}
    columns = with_questions(with_choices(columns, recipe), recipe)
    return Patients(with_pressures(columns, recipe), np.arange(len(table)))


def make_draft(
    table: pd.DataFrame, recipe: Recipe, known: dict[str, Column] | None = None
) -> Draft:
    """Read the columns, reduce visits, filter, and make the response."""
    read = patients = read_all(table, recipe, known)
    response: Response | None = None
    patient_id, found_id, problem, study = None, None, None, Study()
    try:
        if recipe.counted_by:
            read = patients = expanded(read, recipe.counted_by)
        else:
            found_id = find_patient(read.columns)
        if recipe.patient_id is None:
            patient_id = found_id
        elif recipe.patient_id is not False:
            patient_id = read.column(recipe.patient_id).name
        if recipe.drop_copies and (copies := find_copies(read.columns, patient_id)):
            patients = patients.drop(copies.rows, "Copies of earlier rows")
        patients = one_row_each(patients, patient_id, recipe)
        sampled = Sampled.of(patients, recipe, patient_id)
        # Filters come second: on visits they could remove the very one at which the event shows.
        patients = apply_filters(sampled.patients, recipe.filters)
        if recipe.timing and recipe.timing.last_known is not None:
            patients.column(recipe.timing.last_known)
        if recipe.response is not None:
            patients, response = read_response(patients, recipe)
        study = sampled.study_of(patients)
        case_control = bool(study.design and study.design.case_control)
        response = response and response.following(study.sampling, case_control)
    except CedaError as error:
        problem = error
    return Draft(read, patients, patient_id, response, problem, found_id, study)


def response_columns(recipe: Recipe) -> tuple[str, ...]:
    """The columns that make up the response."""
    return recipe.response.sources if recipe.response else ()


def judge(draft: Draft, recipe: Recipe) -> dict[str, Verdict]:
    """Each column's role, before the user puts any back or leaves any out."""
    columns = draft.patients.columns
    redcap = any(map(REDCAP_SIGN.search, columns))
    onset = recipe.visits.onset.at if recipe.visits and recipe.visits.onset else None
    questions = {column.question for column in columns.values()}
    own = response_columns(recipe)
    # The age at entry starts the clock, and is still known at the start.
    start = getattr(recipe.response, "start", None)
    firsts = None
    if draft.patient_id and draft.study.repeated:
        firsts = np.flatnonzero(first_of_each(columns[draft.patient_id].index))

    def verdict(column: Column) -> Verdict | None:
        if column.name in own and (column.name != start or column.kind == "date"):
            return Verdict("response", "Part of the response.")
        if column.name == draft.patient_id:
            return Verdict("identifier", "Identifies the patient.")
        if recipe.design and column.name in recipe.design.columns:
            return Verdict("design", "Part of the study's design.")
        if firsts is not None and identifies(column, firsts):
            return Verdict("identifier", "Different for every patient.")
        plain = roles.plain_role(column, redcap)
        if plain and not (plain.role == "text" and column.name in questions):
            return plain
        return Verdict("outcome", "The time of the event.") if column.name == onset else None

    plain = {name: verdict(column) for name, column in columns.items()}
    usable = [name for name in columns if plain[name] is None]
    timed = timed_verdicts(draft.patients, usable, draft.response, recipe)
    if recipe.treatment and recipe.treatment.column in timed:
        timed[recipe.treatment.column] = Verdict("feature", "The treatment.")
    return {name: plain[name] or timed[name] for name in columns}


def is_used(verdict: Verdict, use: bool | None) -> bool:
    """Whether a column is a feature. The user's word holds for all but the response itself."""
    return verdict.role != "response" and (verdict.role == "feature" if use is None else use)


def patients_before_response(table: pd.DataFrame, recipe: Recipe) -> Patients:
    """The patients that visits and filters leave, whether or not their outcome is known."""
    return make_draft(table, recipe.model_copy(update={"response": None})).patients
