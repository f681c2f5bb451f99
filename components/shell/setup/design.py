"""The panel in which the user names a design that the table has no signs of."""

from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from ceda_core.cohort import Question
from ceda_core.recipe import Design, Recipe
from components.kit.live.edits import changed
from components.kit.live.view import View
from components.kit.selects import entries
from components.shell.setup.panel import QuestionPanel, field

QUESTION = Question("design", "How were the patients sampled?", settled=True, panel="design")
"""It ends the card whenever the user opens that."""
_PARTS = {"weights": "Sampling weights", "strata": "Strata", "cluster": "Clusters, or sites"}
_YES = "case-control"


def _held(recipe: Recipe) -> dict[str, Any]:
    design = recipe.design or Design()
    named = {part: getattr(design, part) or None for part in _PARTS}
    return named | {"case_control": design.case_control}


def _layout(view: View, question: Question) -> Component:
    held, columns = _held(view.recipe), view.review.columns
    options = entries({c.name: c.label for c in columns if c.role != "response"})
    controls = [
        dmc.Select(
            id=field(question, part),
            label=label,
            data=options,
            value=held[part],
            placeholder="None",
            searchable=True,
            clearable=True,
            clearButtonProps={"aria-label": f"No {label.lower()}"},
            limit=100,
        )
        for part, label in _PARTS.items()
    ]
    chosen = dmc.CheckboxGroup(
        dmc.Checkbox(label="By their outcome, as cases and controls", value=_YES, mt=30),
        id=field(question, "case_control"),
        value=[_YES] * held["case_control"],
    )
    return html.Div([*controls, chosen], className="setup-answers")


def _accept(view: View, _question: Question, recipe: Recipe, given: dict[str, Any]) -> Recipe:
    """Only what was changed here counts, so that an answer above it stands."""
    said = {part: given.get(part) or None for part in _PARTS}
    said["case_control"] = bool(given.get("case_control"))
    new = {part: value for part, value in said.items() if value != _held(view.recipe)[part]}
    return changed(recipe, design=changed(recipe.design or Design(), **new)) if new else recipe


PANEL = QuestionPanel(_layout, _accept)
