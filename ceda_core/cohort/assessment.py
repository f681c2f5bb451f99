"""A draft with each column's role and levels: all that a cohort and its review have in common."""

import pandas as pd

from ceda_core.cohort.draft import judge, make_draft
from ceda_core.columns.levels import Levels, make_levels
from ceda_core.recipe import Recipe


class Assessment:
    """A table under a recipe. Whoever needs both the cohort and the review makes one for both."""

    def __init__(self, table: pd.DataFrame, recipe: Recipe) -> None:
        self.table, self.recipe = table, recipe
        self.draft = make_draft(table, recipe)
        self.verdicts = judge(self.draft, recipe)
        self._levels: dict[str, Levels] = {}

    def levels(self, name: str) -> Levels:
        """A column's levels, as the recipe has them."""
        if name not in self._levels:
            column = self.draft.patients.column(name)
            self._levels[name] = make_levels(column, self.recipe.column(name))
        return self._levels[name]
