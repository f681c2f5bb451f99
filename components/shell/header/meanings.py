"""The dialog in which the user says which values are events, no event and unknown."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html, set_props
from dash.development.base_component import Component

from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, Meanings, Recipe
from ceda_core.responses import OutcomeColumn
from ceda_core.text import counted
from components.kit.blocks import attributes, button, toolbar
from components.kit.feedback import notice
from components.kit.live.edits import acted, changed, edit, workable
from components.kit.live.view import View

DIALOG, PROBLEM, OPENER, CHOICE = "meanings", "meanings-problem", "meanings-open", "meaning"
MEANINGS = {"event": "Event", "no_event": "No event", "unknown": "Unknown"}


def opener(label: str) -> Component:
    """A button that opens the dialog, for a notice."""
    return button(label, {"type": OPENER, "place": "notice"})


def beside(picker: Component, outcomes: tuple[OutcomeColumn, ...]) -> Component:
    """The reference picker with the dialog and its button. Both follow the recipe."""
    link = html.Button(
        "Values…", id={"type": OPENER, "place": "picker"}, type="button", className="picker-link"
    )
    hint = "Say what each value means. Patients with an unknown outcome are left out and counted."
    answers = toolbar(
        button("Cancel", "meanings-cancel"), button("Apply", "meanings-apply", kind="primary")
    )
    dialog = dmc.Modal(
        [
            dmc.Text(hint, className="muted", size="sm", mb="sm"),
            html.Div([_values(*each) for each in enumerate(outcomes)], className="timed-form"),
            html.Div([html.Div(id=PROBLEM), answers], className="timed-end"),
        ],
        id=DIALOG,
        title="Which values are events",
        size=640,
        opened=False,
        withCloseButton=False,
    )
    return html.Div([picker, link, dialog], className="timed-picker")


def _values(position: int, outcome: OutcomeColumn) -> Component:
    rows: list[Component] = [html.Strong(outcome.label)]
    for value in outcome.values:
        choices = dmc.RadioGroup(
            dmc.Group([dmc.Radio(label=label, value=key) for key, label in MEANINGS.items()]),
            id={"type": CHOICE, "column": position, "value": value.value.encode().hex()},
            value=value.meaning,
        )
        named = attributes(aria_label=f"Meaning of {value.label} in {outcome.label}")
        rows += [
            html.Span(f"{value.label} ({counted(value.count, 'patient')})"),
            html.Div(choices, role="group", **named),
        ]
    return html.Div(rows, className="timed-meanings")


def _with_meanings(recipe: Recipe, controls: list[dict[str, Any]]) -> Recipe:
    columns = recipe.response.category_columns if recipe.response else ()
    said: dict[str, dict[str, list[str]]] = {name: {} for name in columns}
    for control in controls:
        value = bytes.fromhex(control["id"]["value"]).decode()
        if not control.get("value"):
            raise CedaError(f"Say what {value or 'a blank'} means.")
        said[columns[control["id"]["column"]]].setdefault(control["value"], []).append(value)
    meanings = {name: Meanings.model_validate(own) for name, own in said.items()}
    return changed(recipe, response=Categories(columns=columns, meanings=meanings))


def register(app: Dash) -> None:
    """Add the dialog's callbacks."""

    @app.callback(Input({"type": OPENER, "place": ALL}, "n_clicks"), prevent_initial_call=True)
    def open_dialog(_clicks: list[int | None]) -> None:
        if acted():
            set_props(DIALOG, {"opened": True})

    @app.callback(Input("meanings-cancel", "n_clicks"), prevent_initial_call=True)
    def cancel(clicks: int | None) -> None:
        if clicks:
            set_props(DIALOG, {"opened": False})

    @edit(
        app,
        Input("meanings-apply", "n_clicks"),
        State({"type": CHOICE, "column": ALL, "value": ALL}, "value"),
    )
    def apply(view: View, _clicks: int, _chosen: list[str | None]) -> Recipe | None:
        try:
            recipe = workable(view, _with_meanings(view.recipe, ctx.states_list[0]))
        except CedaError as error:
            # Said in the dialog, which stays open with everything that was chosen.
            set_props(PROBLEM, {"children": notice(str(error), tone="warning")})
            return None
        set_props(DIALOG, {"opened": False})
        return recipe
