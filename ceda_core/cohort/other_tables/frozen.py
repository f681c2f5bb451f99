"""Read a second table as a cohort's own was read, and decide nothing anew."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ceda_core.cohort.alignment import scale_notes
from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.build import cohort_of
from ceda_core.cohort.draft import column_names, response_columns
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.other_tables.matching import mismatches, own_records, texts_of
from ceda_core.columns.feature import Feature
from ceda_core.columns.rows import no_such_column
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Level, Recipe
from ceda_core.text import listing, number_text

Matched = Mapping[str, Mapping[Level, Level | None]]
"""By column, the first table's value for each of the second's. None and "" mean missing."""


def prepare_like(cohort: Cohort, table: pd.DataFrame, values: Matched | None = None) -> Cohort:
    """Make a cohort of other patients, with a first one's response, filters, bins and horizon.

    Args:
        cohort: The first cohort, from `prepare` or `build`.
        table: The other patients, under the same column names.
        values: Where the table codes a feature or a status in another way: by column, the first
            table's value for each of its own. None makes a value missing.

    Returns:
        A cohort for `validate`. Its `notes` name any column that seems to be on another scale.

    Example:
        >>> from ceda_core import prepare
        >>> first = pd.DataFrame({"sex": ["Female", "Male"] * 2, "died": [0, 0, 1, 1]})
        >>> second = pd.DataFrame({"sex": ["M", "M", "F"], "died": [1, 2, 1]})
        >>> values = {"sex": {"F": "Female", "M": "Male"}, "died": {1: 0, 2: 1}}
        >>> prepare_like(prepare(first, "died"), second, values).feature("sex").levels
        ('Female', 'Male')
    """
    other = cohort_of(Assessment(table, frozen_recipe(cohort, table, values)))
    return replace(other, notes=tuple(scale_notes(cohort, other)))


def frozen_recipe(cohort: Cohort, second: pd.DataFrame, values: Matched | None = None) -> Recipe:
    """The recipe for a `second` table, with all that was decided for `cohort` written out."""
    records, present = own_records(cohort), column_names(second)
    recipe, gone = records.recipe, set(records.names).difference(present)
    needed = [*response_columns(recipe), *(rule.column for rule in recipe.filters)]
    if lacking := [name for name in dict.fromkeys(needed) if name in gone]:
        raise CedaError(
            f"The second file has no column {listing(lacking)}, which the response or a filter "
            "needs. Give its columns the names that they have in the first."
        )
    columns = dict.fromkeys(present, ColumnChoice(use=False))
    columns |= {name: recipe.column(name) for name in needed}
    columns |= {f.name: _frozen(f, recipe.column(f.name)) for f in cohort.features if not f.derived}
    for name, own in (values or {}).items():
        if str(name) not in present:
            raise no_such_column(str(name), present)
        recode = {_text(theirs): _text(ours) for theirs, ours in own.items()}
        columns[str(name)] = columns[str(name)].model_copy(update={"recode": recode})
    _require_same_codes(cohort, second, [name for name in needed if not columns[name].recode])
    joins = recipe.visits and not recipe.visits.onset and not recipe.visits.summarise
    absent = [part for part, name in recipe.design or () if name in gone]
    update = {
        "columns": {name: choice for name, choice in columns.items() if name not in gone},
        "response": recipe.response and cohort.response.frozen(recipe.response),
        "timing": None,
        "patient_id": None if recipe.patient_id in gone else recipe.patient_id,
        "visits": None if joins and recipe.patient_id in gone else recipe.visits,
        "count": None if recipe.count in gone else recipe.count,
        "derived": (),
        "design": recipe.design and recipe.design.model_copy(update=dict.fromkeys(absent)),
        "treatment": None,
    }
    return recipe.model_copy(update=update)


def _text(value: Level | None) -> str:
    return "" if value is None else number_text(value) if isinstance(value, float) else str(value)


def _frozen(feature: Feature, choice: ColumnChoice) -> ColumnChoice:
    rule, named = feature.rule, {}
    if rule is not None and rule.cuts is None:
        # A level with a name of its own is never pooled, however rare it is in the second table.
        pairs = zip(texts_of(rule), rule.levels, strict=True)
        named = {text: feature.levels[level] for text, level in pairs if level != rule.blank}
    frozen = {"cuts": rule and rule.cuts, "level_labels": named | choice.level_labels}
    return choice.model_copy(update=frozen | {"use": True, "label": feature.label})


def _require_same_codes(cohort: Cohort, second: pd.DataFrame, names: list[str]) -> None:
    """1 means died among 0 and 1, and often alive among 1 and 2."""
    for found in mismatches(cohort, second, names):
        if found.shifted:
            raise CedaError(
                f"{found.label} holds {listing(found.theirs)} in the second file, and "
                f"{listing(found.ours)} in the first. Say which value is which: under Match values "
                "on the page, or with `values` in Python."
            )
