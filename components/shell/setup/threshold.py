"""The panel in which the user gives a number's threshold."""

from typing import Any

import dash_mantine_components as dmc
from dash.development.base_component import Component

from ceda_core.cohort import Question
from ceda_core.columns import parse_cuts
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.text import number_text
from components.kit.live.view import View
from components.shell.setup.panel import QuestionPanel, field


def _typed(recipe: Recipe, name: str) -> str:
    cuts = recipe.column(name).cuts or ()
    return number_text(cuts[0]) if len(cuts) == 1 else ""


def _layout(view: View, question: Question) -> Component:
    return dmc.TextInput(
        id=field(question, "cut"),
        label="Threshold, if an end is bad",
        description="High values start at it, and low values lie under it.",
        value=_typed(view.recipe, question.key.partition(":")[2]),
        maw=360,
    )


def _accept(view: View, question: Question, recipe: Recipe, given: dict[str, Any]) -> Recipe:
    name, typed = question.key.partition(":")[2], (given.get("cut") or "").strip()
    if typed == _typed(recipe, name):
        return recipe
    cuts = parse_cuts(typed, view.table.attrs.get("decimal", ".")) if typed else None
    if cuts and len(cuts) > 1:
        raise CedaError(f"Give one number as the threshold, not “{typed}”.")
    return recipe.with_column(name, cuts=cuts)


PANEL = QuestionPanel(_layout, _accept)
