"""A draft with each column's role and levels: all that a cohort and its review have in common."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from ceda_core.cohort.draft import is_used, judge, make_draft
from ceda_core.cohort.setup.question import Question
from ceda_core.columns.column import Column, Note
from ceda_core.columns.levels import Levels, make_levels
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe


@dataclass(frozen=True)
class Groundwork:
    """What assessments of one table share, so that a new recipe redoes only what it changes."""

    columns: dict[str, Column] = field(default_factory=dict)
    levels: dict[str, Levels] = field(default_factory=dict)
    reviews: dict[str, Any] = field(default_factory=dict)
    """What each column's review was made from, and that review."""


class Assessment:
    """A table under a recipe. Whoever needs both the cohort and the review makes one for both."""

    def __init__(
        self,
        table: pd.DataFrame,
        recipe: Recipe,
        features: Collection[str] | None = None,
        groundwork: Groundwork | None = None,
    ) -> None:
        self.table, self.recipe = table, recipe
        self.features = features
        """The features that a script named. That answers any question on which columns to use."""
        self.groundwork = groundwork or Groundwork()
        self.draft = make_draft(table, recipe, self.groundwork.columns)
        self.verdicts = judge(self.draft, recipe)
        self.questions: tuple[Question, ...] | None = None
        """Kept by `setup.sources.questions`, which finds them."""
        self._levels: dict[str, Levels] = {}

    @property
    def used(self) -> list[str]:
        """The columns that the recipe and their roles make features."""
        verdicts = self.verdicts.items()
        return [name for name, each in verdicts if is_used(each, self.recipe.column(name).use)]

    def levels(self, name: str) -> Levels:
        """A column's levels, as the recipe has them."""
        if name not in self._levels:
            column = self.draft.patients.column(name)
            choice, levels = self.recipe.column(name), self.groundwork.levels.get(name)
            if levels is None or levels.column is not column or levels.choice is not choice:
                levels = self.groundwork.levels[name] = make_levels(column, choice)
            self._levels[name] = levels
        return self._levels[name]

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What was assumed of the file and of the columns that matter, and what they ask."""
        notes = [Note(text) for text in self.table.attrs.get("notes", ())]
        for name, column in self.draft.patients.columns.items():
            verdict, choice = self.verdicts[name], self.recipe.column(name)
            used = is_used(verdict, choice.use)
            if used or verdict.role in ("response", "date"):
                notes += column.notes
                with suppress(CedaError):  # Building the cohort raises it.
                    notes += self.levels(name).notes if used else ()
            elif verdict.role in ("text", "identifier") and choice.use is None:
                # It may be left out only because its numbers were not understood.
                notes += [note for note in column.notes if note.ask == "kind"]
        return tuple(notes)
