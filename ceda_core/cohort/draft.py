"""The steps from a table to a cohort, which building and reviewing share."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core.cohort import leaks, roles
from ceda_core.cohort.categorical import category_response
from ceda_core.cohort.checkboxes import with_questions
from ceda_core.cohort.column import Column
from ceda_core.cohort.filters import apply_filters
from ceda_core.cohort.follow_up import time_columns, time_response
from ceda_core.cohort.names import REDCAP_SIGN
from ceda_core.cohort.patients import Patients
from ceda_core.cohort.pressures import with_pressures
from ceda_core.cohort.response import CategoryResponse, Response
from ceda_core.cohort.roles import Verdict
from ceda_core.cohort.values import read_column
from ceda_core.cohort.visits import one_row_each, repeats
from ceda_core.cohort.words import listing
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, Recipe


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

    @property
    def unanswered(self) -> str | None:
        """An open question about the response's values, and how a script answers it."""
        if not isinstance(self.response, CategoryResponse) or not self.response.question:
            return None
        return (
            f"{self.response.question} Name the values with `event`, `no_event` or `unknown` "
            '(--event, --no-event, --unknown), where "" stands for a blank: no_event="".'
        )

    @property
    def repeats(self) -> str | None:
        """Why reliability cannot be computed, if patients still have several rows."""
        return None if self.patient_id is None else repeats(self.patients.column(self.patient_id))


def column_names(table: pd.DataFrame) -> list[str]:
    """A table's column names as text, once it is clear that it has patients."""
    if not isinstance(table, pd.DataFrame):
        raise CedaError(
            f"The table must be a DataFrame, not {type(table).__name__}: read it first."
        )
    if table.empty:
        raise CedaError("The table has no patients: it needs a header and at least one row.")
    names = pd.Index([str(name) for name in table.columns])
    if names.has_duplicates:
        twice = listing(names[names.duplicated()].unique())
        raise CedaError(f"Several columns share a name: {twice}. Give each its own.")
    return list(names)


def read_all(table: pd.DataFrame, recipe: Recipe) -> Patients:
    """Every row, with each column understood."""
    names = column_names(table)
    # pandas copies `attrs` deeply into every column that is taken, which is slow on wide tables.
    labels, decimal = table.attrs.get("labels", {}), table.attrs.get("decimal", ".")
    bare = table.copy(deep=False)
    bare.attrs = {}
    shown = [(recipe.column(n).label or "").strip() or labels.get(n) or n for n in names]
    uses = Counter(shown)
    columns = {}
    for name, label, (_, series) in zip(names, shown, bare.items(), strict=True):
        label = label if uses[label] == 1 or label == name else f"{label} ({name})"
        columns[name] = read_column(series, name, label, recipe, decimal)
    return Patients(with_pressures(with_questions(columns, recipe), recipe), np.arange(len(table)))


def make_draft(table: pd.DataFrame, recipe: Recipe) -> Draft:
    """Read the columns, reduce visits, filter, and make the response."""
    read = patients = read_all(table, recipe)
    response: Response | None = None
    patient_id, problem = None, None
    try:
        if recipe.patient_id is None:
            patient_id = roles.find_patient_id(read.columns)
        elif recipe.patient_id is not False:
            patient_id = read.column(recipe.patient_id).name
        patients = one_row_each(patients, patient_id, recipe)
        # Filters come second: on visits they could remove the very one at which the event shows.
        patients = apply_filters(patients, recipe.filters)
        if isinstance(recipe.response, Categories):
            patients, response = category_response(patients, recipe.response, recipe)
        elif recipe.response is not None:
            patients, response = time_response(patients, recipe.response, recipe)
    except CedaError as error:
        problem = error
    return Draft(read, patients, patient_id, response, problem)


def response_columns(recipe: Recipe) -> tuple[str, ...]:
    """The columns that make up the response."""
    if recipe.response is None:
        return ()
    if isinstance(recipe.response, Categories):
        return recipe.response.columns
    return time_columns(recipe.response)


def judge(draft: Draft, recipe: Recipe) -> dict[str, Verdict]:
    """Each column's role, before the user puts any back or leaves any out."""
    columns, response = draft.patients.columns, draft.response
    redcap = any(map(REDCAP_SIGN.search, columns))
    later = leaks.later_by_name(columns, response)
    if recipe.visits and recipe.visits.onset and recipe.visits.onset.at:
        later[recipe.visits.onset.at] = "The time of the event."
    disguises = None if response is None else leaks.Disguises(response, columns)
    questions = {column.question for column in columns.values()}
    own = response_columns(recipe)
    # The age at entry starts the clock, and is still known at the start.
    start = getattr(recipe.response, "start", None)

    def verdict(column: Column) -> Verdict:
        if column.name in own and (column.name != start or column.kind == "date"):
            return Verdict("response", "Part of the response.")
        if column.name == draft.patient_id:
            return Verdict("identifier", "Identifies the patient.")
        plain = roles.plain_role(column, redcap)
        if plain and not (plain.role == "text" and column.name in questions):
            return plain
        reason = later.get(column.name) or (disguises and disguises.reason(column))
        if reason:
            return Verdict("outcome", reason)
        if disguises and disguises.separates(column):
            doubt = "A threshold on it gives the outcome exactly. Was the outcome defined by it?"
            return Verdict("feature", doubt=doubt)
        return Verdict("feature")

    return {name: verdict(column) for name, column in columns.items()}


def is_used(verdict: Verdict, use: bool | None) -> bool:
    """Whether a column is a feature. The user's word holds for all but the response itself."""
    return verdict.role != "response" and (verdict.role == "feature" if use is None else use)
