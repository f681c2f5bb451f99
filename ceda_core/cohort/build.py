"""Build the cohort that a recipe describes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
from pydantic import ValidationError

from ceda_core import work
from ceda_core.cohort.adjustment import require_usable
from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.derived import derived_features
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.records import records_of
from ceda_core.cohort.setup.arms import arms_of
from ceda_core.cohort.setup.column_choices import with_cells
from ceda_core.cohort.setup.design import design_notes
from ceda_core.cohort.setup.rows import RowChoice, with_rows
from ceda_core.cohort.setup.sources import remarks, require_answers, with_evident
from ceda_core.cohort.timing import require_named_columns, with_timing
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Design, Level, Recipe, TimeToEvent, Treatment
from ceda_core.responses.reading import as_names, response_choice

Named = Level | Sequence[Level] | Mapping[str, Level | Sequence[Level]]
"""Some values: of every response column, or by column."""


def build(table: pd.DataFrame, recipe: Recipe) -> Cohort:
    """Make the whole cohort that a recipe describes.

    It does what the recipe says and no more. Open questions are among the cohort's `notes`, and
    whatever needs risks raises one about the response's values.

    Args:
        table: A row for each patient, as from `read_table`.
        recipe: Every choice. Its perspective and its search are left to the caller.

    Returns:
        The cohort.

    Example:
        >>> from ceda_core.demos import DEMOS
        >>> build(DEMOS["nhefs"].table(), DEMOS["nhefs"].recipe).n
        1629
    """
    _require_response(recipe)
    assessed = Assessment(table, recipe)
    return replace(cohort_of(assessed), notes=remarks(assessed))


def cohort_of(assessed: Assessment) -> Cohort:
    """What `build` gives, for a table that is assessed already."""
    _require_finished(assessed)
    return _cohort(assessed, assessed.used)


@work.collecting_later()
def prepare(
    table: pd.DataFrame,
    response: str | Sequence[str] | TimeToEvent,
    features: Iterable[str] | None = None,
    bins: Mapping[str, Sequence[float]] | None = None,
    reference: Level | Sequence[Level] | None = None,
    *,
    adjust: str | Iterable[str] | None = None,
    event: Named | None = None,
    no_event: Named | None = None,
    unknown: Named | None = None,
    worse: Literal["high", "low"] | Mapping[str, str] | None = None,
    follow_up: bool = True,
    patient_id: str | None = None,
    rows: RowChoice | None = None,
    count: str | Literal[False] | None = None,
    last_known: str | None = None,
    later: str | Iterable[str] | None = None,
    known: str | Iterable[str] | None = None,
    design: Design | None = None,
    treatment: Treatment | None = None,
    columns: Mapping[str, ColumnChoice | Mapping[str, Any]] | None = None,
) -> Cohort:
    """Make a cohort from a table with a row for each patient.

    What the table leaves open is either taken as evident and said in the cohort's `notes`, or is
    an error that names the argument to give.

    Args:
        table: A row for each patient, as from `read_table`.
        response: A column, several columns to fuse, or a `TimeToEvent`.
        features: These are always used. None takes every usable column.
        bins: Cut points by column, each the lower edge of a bin. Without them a number with over 12
            values gets four quantile bins.
        reference: The level that means "no event", for each response column.
        adjust: Covariates that every comparison holds equal. They are never findings themselves.
        event: Values that are events, for every response column or by column; "" is a blank.
        no_event: Values that are not, in the same form.
        unknown: Values whose patients are left out and counted, in the same form.
        worse: For a response that is a number, "high" or "low" gives the risk of its last or first
            bin in place of its mean. A single cut in `bins` sets that threshold.
        follow_up: False keeps a status as yes or no, although the table has its follow-up time.
        patient_id: The column that identifies a patient, if it is not found.
        rows: For a patient's several rows: "joined" takes the first features and the last outcome,
            "ever" the event in any row, "first" or "last" that row alone, and "all" keeps them,
            without tests unless the design makes each patient a cluster. "distinct" leaves out
            copied rows. "separate" says that every row is a different patient.
        count: The column that says how many patients a row stands for; False if each is one.
        last_known: The last column that was known at the start. Those after it are no features.
        later: Other columns that were not known at the start.
        known: Columns that were, whatever their place, name or values suggest.
        design: Weights, strata, clusters, row counts or case-control sampling.
        treatment: The arms of a trial, or an exposure, for `treatment_effects`. No other analysis
            searches it.
        columns: By column, fields of a `ColumnChoice`: {"age": {"unit": "years"}}.

    Returns:
        The cohort.

    Example:
        >>> table = pd.DataFrame({"BMI": [22, 27, 31, 35], "stroke": ["No", "No", "Yes", "Yes"]})
        >>> prepare(table, "stroke", bins={"BMI": [25, 30]}).feature("BMI").levels
        ('under 25', '25 to 29', '30 or more')
    """
    named = {"event": event, "no_event": no_event, "unknown": unknown}
    said = {meaning: values for meaning, values in named.items() if values is not None}
    recipe = _recipe(response, bins or {}, reference, said, worse=worse, follow_up=follow_up)
    recipe = _with_design(recipe, design, treatment)
    recipe = recipe.model_copy(update={"adjust": () if adjust is None else as_names(adjust)})
    recipe = with_cells(table, recipe, columns or {})
    recipe = with_rows(table, recipe, patient_id, rows, count)
    recipe = with_timing(recipe, last_known, later, known)
    if features is not None:
        features = as_names(features)
    assessed, taken = with_evident(Assessment(table, recipe, features))
    require_named_columns(assessed.draft.patients, recipe.timing)
    require_answers(assessed)
    _require_finished(assessed)
    draft, verdicts = assessed.draft, assessed.verdicts
    for name in map(str, bins or ()):
        if not draft.read.column(name).filled:
            raise CedaError(f"{name} holds no numbers, so it cannot be cut into bins.")
    if features is None:
        used = assessed.used
    else:
        used = [draft.patients.column(name).name for name in dict.fromkeys(features)]
        for name in used:
            if verdicts[name].role == "response":
                raise CedaError(f"{name} is part of the response, so it cannot be a feature too.")
    return replace(_cohort(assessed, used), notes=remarks(assessed, taken))


def _with_design(recipe: Recipe, design: Design | None, treatment: Treatment | None) -> Recipe:
    for name, given, kind in (("design", design, Design), ("treatment", treatment, Treatment)):
        if not isinstance(given, kind | None):
            raise CedaError(f"`{name}` must be a `{kind.__name__}`, not {given!r}.")
    # Whoever gives a design has said all that there is of it.
    declined = dict.fromkeys(("survey", "sites", "case-control") if design else (), True)
    said = {"design": design, "treatment": treatment, "declined": declined}
    return recipe.model_copy(update=said)


def _recipe(
    response: Any, bins: Mapping[Any, Any], reference: Any, said: dict[str, Any], **more: Any
) -> Recipe:
    try:
        response = response_choice(response, reference, said, **more)
        choices = {str(name): ColumnChoice(cuts=cuts) for name, cuts in bins.items()}
    except ValidationError as error:
        fault = error.errors()[0]
        field = str(fault["loc"][0])
        argument = {"cuts": "bins", "columns": "response"}.get(field, field)
        raise CedaError(f"`{argument}` cannot be {fault['input']!r}. {fault['msg']}.") from None
    return Recipe(response=response, columns=choices)


def _require_response(recipe: Recipe) -> None:
    if recipe.response is None:
        raise CedaError("Choose a response: the outcome that you want to explain.")


def _require_finished(assessed: Assessment) -> None:
    _require_response(assessed.recipe)
    if assessed.draft.problem is not None:
        raise assessed.draft.problem


def _cohort(assessed: Assessment, used: list[str]) -> Cohort:
    draft = assessed.draft
    assert draft.response is not None
    patients = draft.patients
    covariates, arms = _covariates(assessed), arms_of(assessed, used)
    used = [*used, arms.feature.name] if arms else used
    features = [assessed.levels(name).feature() for name in dict.fromkeys([*used, *covariates])]
    held = tuple(feature for name in covariates for feature in features if feature.name == name)
    study = replace(
        draft.study,
        covariates=held,
        arms=arms,
        notes=design_notes(assessed),
    )
    if held:
        require_usable(study, draft.response)
    features += derived_features(patients, assessed.recipe)
    records = records_of(assessed)
    return Cohort(
        tuple(features),
        draft.response,
        patients.rows,
        draft.ids,
        study=study,
        records=records,
    )


def _covariates(assessed: Assessment) -> list[str]:
    """The columns to adjust for. One that is named is used, whatever its role would be."""
    names = []
    for name in dict.fromkeys(assessed.recipe.adjust):
        try:
            column = assessed.draft.patients.column(name)
        except CedaError as error:
            raise CedaError(f"Cannot adjust for {name}. {error}") from None
        role = assessed.verdicts[column.name].role
        if role == "response" or column.name == assessed.draft.patient_id:
            part = "is part of the response" if role == "response" else "identifies the patient"
            raise CedaError(f"{column.label} {part}, so it cannot be adjusted for.")
        names.append(column.name)
    return names
