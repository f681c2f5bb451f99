"""Whether a saved recipe suits a table."""

from collections.abc import Iterator

import pandas as pd

from ceda_core.cohort.draft import make_draft, response_columns
from ceda_core.errors import CedaError
from ceda_core.recipe import GroupCount, Origin, Recipe, SavedRecipe
from ceda_core.text import listing


def check_recipe(saved: SavedRecipe, table: pd.DataFrame, origin: Origin) -> list[str]:
    """Refuse a table without a column that the recipe needs, and say what else differs."""
    recipe, remarks = saved.recipe, []
    # Some columns, such as the two halves of a blood pressure, are made from the file's.
    draft = make_draft(table, recipe)
    present = {*draft.read.columns, *draft.patients.columns, *map(str, table.columns)}
    present |= {derived.name for derived in recipe.derived}
    needed, known = (
        [name for name in dict.fromkeys(names) if name and name not in present]
        for names in (_needed(recipe), (*_needed(recipe), *saved.columns, *recipe.columns))
    )
    absent, vital = (listing(names, 20, last=" and ") for names in (known, needed))
    lacking = f"This table lacks columns that the recipe had: {absent}."
    if needed:
        raise CedaError(f"{lacking} It cannot do without {vital}.")
    own = saved.origin
    if own and (own.sha256, own.demo) != (origin.sha256, origin.demo):
        remarks.append(f"The recipe was saved for other data ({own.name}), so results may differ.")
    return [*remarks, lacking] if known else remarks


def _needed(recipe: Recipe) -> Iterator[str | None]:
    visits = recipe.visits
    yield from response_columns(recipe)
    yield from (rule.column for rule in recipe.filters)
    yield from (recipe.patient_id or None, *recipe.perspective, *recipe.adjust)
    yield recipe.timing.last_known if recipe.timing else None
    yield from recipe.design.columns if recipe.design else ()
    if treatment := recipe.treatment:
        yield from (treatment.column, *treatment.prespecified)
    yield recipe.counted_by
    if visits:
        yield from (visits.time, visits.event, *visits.summarise)
        yield from (visits.onset.column, visits.onset.at) if visits.onset else ()
    for derived in recipe.derived:
        if isinstance(derived, GroupCount):
            yield from (condition.column for group in derived.groups for condition in group)
