"""Carry the choices for one table over to a corrected or later export of it."""

from collections.abc import Collection

import pandas as pd

from ceda_core.cohort.draft import make_draft, read_all, response_columns
from ceda_core.recipe import Recipe
from ceda_core.text import listing

_SHARED = 0.8


def is_same_table(columns: Collection[str], earlier: Collection[str]) -> bool:
    """Whether two tables have nearly the same columns. One may always be added, lost or renamed."""
    shared, most = len({*columns} & {*earlier}), max(len(columns), len(earlier))
    return shared >= _SHARED * most or shared >= max(3, most - 1)


def named_columns(recipe: Recipe) -> set[str]:
    """The columns that a recipe is known to have had, where no list of them was kept."""
    filtered = (rule.column for rule in recipe.filters)
    return {*response_columns(recipe), *recipe.columns, *recipe.perspective, *filtered}


def carried_over(recipe: Recipe, table: pd.DataFrame) -> tuple[Recipe, list[str]]:
    """As much of a recipe as suits a table, and a sentence on each part that does not."""
    present = set(read_all(table, recipe).columns)
    remarks = []

    def without(field: str, reason: str, kept: object = None) -> None:
        nonlocal recipe
        recipe = recipe.model_copy(update={field: kept})
        remarks.append(reason)

    if recipe.patient_id and recipe.patient_id not in present:
        without("patient_id", f"The patient ID {recipe.patient_id} is not in this table.")
    if recipe.count and recipe.count not in present:
        without("count", f"The count {recipe.count} is not in this table.")
    bare = Recipe(columns=recipe.columns, patient_id=recipe.patient_id, visits=recipe.visits)
    draft = make_draft(table, bare)
    if draft.problem:
        without("visits", f"The choice of visits will be dropped. {draft.problem}")
    present |= {*draft.patients.columns, *(derived.name for derived in recipe.derived)}
    if lost := [rule.column for rule in recipe.filters if rule.column not in present]:
        kept = tuple(rule for rule in recipe.filters if rule.column in present)
        without(
            "filters", f"The filter on {listing(lost)} will be dropped: this table lacks it.", kept
        )
    if lost := [name for name in recipe.adjust if name not in present]:
        held = tuple(name for name in recipe.adjust if name in present)
        without(
            "adjust", f"Nothing will be adjusted for {listing(lost)}: this table lacks it.", held
        )
    if recipe.timing and recipe.timing.last_known not in (None, *present):
        without("timing", "Which columns were known at the start must be said again.")
    columns = {name: choice for name, choice in recipe.columns.items() if name in present}
    return recipe.model_copy(update={"columns": columns}), remarks
