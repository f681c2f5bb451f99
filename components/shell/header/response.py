"""The choice of the response."""

from typing import Any

from dash import Dash, Input
from dash.development.base_component import Component

from ceda_core.cohort import Cohort, ColumnReview, Review
from ceda_core.recipe import Categories, Recipe
from ceda_core.text import counted
from components.kit.live.edits import changed, edit
from components.kit.live.view import View
from components.kit.selects import LISTED, compact
from components.shell.header.pickers import option, pick_several
from components.shell.setup.accepting import with_evident

TIMED = "\0time to event"
"""Stands for a time-to-event response among the columns' names."""


def picker(recipe: Recipe, review: Review | None, whole: Cohort | None) -> Component:
    """Every column, the likely responses first. An unfit one gets its reason when chosen."""
    columns, response = review.columns if review else (), recipe.response
    if len(columns) > LISTED:
        columns = tuple(sorted(columns, key=lambda column: column.cuts is not None))
    options: list[dict[str, Any]] = [_option(column) for column in columns if column.can_respond]
    if unlikely := [_option(column) for column in columns if not column.can_respond]:
        options.append({"group": "Unlikely as a response", "items": compact(unlikely)})
    chosen = response.category_columns if review and response else ()
    if review and response and not chosen:
        options.insert(0, option(TIMED, whole.response.label if whole else "Time to event"))
        chosen = (TIMED,)
    return pick_several("response", "Response", options, chosen, "Choose the outcome")


def _option(column: ColumnReview) -> dict[str, str]:
    levels = column.reference_levels
    if len(levels) <= 3 and sum(map(len, levels)) < 30:
        return option(column.name, column.label, " / ".join(levels))
    return option(column.name, column.label, column.span or counted(column.distinct, "value"))


def register(app: Dash) -> None:
    """Add the picker's callback."""

    @edit(app, Input("response", "value"))
    def choose(view: View, names: list[str]) -> Recipe | None:
        if names == [TIMED]:
            return None
        columns, old = tuple(name for name in names if name != TIMED), view.recipe.response
        if not columns:
            return changed(view.recipe, response=None)
        response = old.with_columns(columns) if old else Categories(columns=columns)
        if response == old:
            return None
        return with_evident(view, changed(view.recipe, response=response))
