"""The panel in which the user says which values are events, no event and unknown."""

from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from ceda_core.cohort import Question
from ceda_core.errors import CedaError
from ceda_core.recipe import BLANK, Meanings, Recipe
from ceda_core.responses import OutcomeColumn, with_meanings
from ceda_core.text import counted
from components.kit.blocks import attributes
from components.kit.live.edits import changed
from components.kit.live.view import View
from components.shell.setup.panel import QuestionPanel, field

MEANINGS = {"event": "Event", "no_event": "No event", "unknown": "Unknown"}


def _outcome(view: View, question: Question) -> OutcomeColumn:
    name = question.key.partition(":")[2]
    return next(outcome for outcome in view.review.outcomes if outcome.name == name)


def _layout(view: View, question: Question) -> Component:
    outcome = _outcome(view, question)
    hint = "Patients with an unknown outcome are left out and counted."
    rows: list[Component] = [html.P(hint, className="muted")]
    for value in outcome.values:
        choices = dmc.RadioGroup(
            dmc.Group([dmc.Radio(label=label, value=key) for key, label in MEANINGS.items()]),
            id=field(question, value.value),
            value=value.meaning or value.likely,
        )
        named = attributes(aria_label=f"Meaning of {value.label} in {outcome.label}")
        rows += [
            html.Span(f"{value.label} ({counted(value.count, 'patient')})"),
            html.Div(choices, role="group", **named),
        ]
    return html.Div(rows, className="timed-meanings")


def _accept(view: View, question: Question, recipe: Recipe, meant: dict[str, Any]) -> Recipe:
    outcome = _outcome(view, question)
    if all(value.meaning and meant.get(value.value) == value.meaning for value in outcome.values):
        return recipe
    if unsaid := [value for value, meaning in meant.items() if not meaning]:
        raise CedaError(f"Say what {'a blank' if unsaid[0] == BLANK else unsaid[0]} means.")
    said = Meanings(**{key: tuple(v for v in meant if meant[v] == key) for key in MEANINGS})
    return changed(recipe, response=with_meanings(recipe.response, outcome.name, said))


PANEL = QuestionPanel(_layout, _accept)
