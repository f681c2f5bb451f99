"""What a script says of single columns."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pydantic import ValidationError

from ceda_core.cohort.draft import read_all
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Recipe
from ceda_core.text import listing


def with_cells(
    table: pd.DataFrame, recipe: Recipe, columns: Mapping[str, ColumnChoice | Mapping[str, Any]]
) -> Recipe:
    """The recipe with these fields of its columns' choices."""
    choices = dict(recipe.columns)
    for name, given in columns.items():
        if name not in table:
            read_all(table, recipe).column(str(name))
        fields = given.model_dump(exclude_unset=True) if isinstance(given, ColumnChoice) else given
        if not isinstance(fields, Mapping) or set(fields) - set(ColumnChoice.model_fields):
            known = listing(ColumnChoice.model_fields, 20)
            raise CedaError(f"The choices for {name} cannot be {given!r}. Name some of: {known}.")
        try:
            choices[str(name)] = ColumnChoice(**dict(recipe.column(str(name))) | dict(fields))
        except ValidationError as error:
            fault = error.errors()[0]
            raise CedaError(
                f"`{fault['loc'][0]}` of {name} cannot be {fault['input']!r}. {fault['msg']}."
            ) from None
    return recipe.model_copy(update={"columns": choices})
