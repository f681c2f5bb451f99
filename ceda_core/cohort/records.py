"""What a cohort keeps of its table, so that its patients can be recognised in another."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.draft import response_columns
from ceda_core.columns.column import Column
from ceda_core.columns.rows import Exclusion
from ceda_core.recipe import Recipe

MOST_VALUES = 30
"""A column with up to this many values can have them matched one by one."""
_MOST_COLUMNS = 100
"""This many tell any two patients apart, and a table may have thousands."""


@dataclass(frozen=True, eq=False)
class Recorded:
    """One column, in every row of the table."""

    index: NDArray[np.signedinteger]
    """Each row's position in `values`; -1 where it is missing."""
    values: NDArray


@dataclass(frozen=True, eq=False)
class Records:
    """A table's values as they were read, whichever of its columns are features."""

    identifier: Recorded | None
    columns: dict[str, Recorded]
    """Without the identifiers."""
    exclusions: tuple[Exclusion, ...]
    """The rows that are not in the whole cohort."""
    names: tuple[str, ...]
    """The table's own columns."""
    recipe: Recipe
    """With the bins and levels of the response written out."""
    coded: dict[str, tuple[str, ...]]
    """The values of the response's and the filters' columns, where they are few."""


def records_of(assessed: Assessment) -> Records:
    """The records of an assessed table."""
    draft, verdicts = assessed.draft, assessed.verdicts
    columns = draft.read.columns
    naming = [name for name in columns if verdicts[name].role == "identifier"]
    unique = (name for name in naming if len(columns[name].values) == len(draft.read.rows))
    identifier = draft.patient_id or next(unique, None)
    others = islice((name for name in columns if name not in naming), _MOST_COLUMNS)
    return Records(
        None if identifier is None else _recorded(columns[identifier]),
        {name: _recorded(columns[name]) for name in others},
        draft.patients.exclusions,
        tuple(map(str, assessed.table.columns)),
        _with_response_levels(assessed),
        _coded(assessed),
    )


def _with_response_levels(assessed: Assessment) -> Recipe:
    recipe, frozen = assessed.recipe, {}
    for name in recipe.response.category_columns if recipe.response else ():
        choice, levels = recipe.column(name), assessed.levels(name)
        named = {} if levels.cuts else {part.text: part.level for part in levels.parts}
        own = {"cuts": levels.cuts, "level_labels": named | choice.level_labels}
        frozen[name] = choice.model_copy(update=own | {"label": levels.column.label})
    return recipe.model_copy(update={"columns": recipe.columns | frozen})


def _coded(assessed: Assessment) -> dict[str, tuple[str, ...]]:
    recipe, columns = assessed.recipe, assessed.draft.read.columns
    response = recipe.response
    # A time, a binned number and a range are compared by size, and not value by value.
    names = [name for name in response_columns(recipe) if name == getattr(response, "status", "")]
    names += (
        [n for n in response.category_columns if not assessed.levels(n).cuts] if response else []
    )
    names += [rule.column for rule in recipe.filters if rule.values]
    few = (columns[name] for name in names if name in columns)
    return {c.name: tuple(c.texts()) for c in few if len(c.values) <= MOST_VALUES}


def _recorded(column: Column) -> Recorded:
    return Recorded(column.index.astype(np.min_scalar_type(-len(column.values) - 1)), column.values)
