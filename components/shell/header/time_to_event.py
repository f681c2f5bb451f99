"""The choice of a time-to-event response, in a dialog."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html, remount, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.workspace import workspace
from components.kit.blocks import button, toolbar
from components.kit.feedback import notice
from components.kit.live.edits import changed, edit
from components.kit.live.state import STATE
from components.kit.live.view import View
from components.shell.header import time_form
from components.shell.header.time_form import FIELD, MEANING, field
from components.shell.setup.accepting import with_evident

DIALOG, PROBLEM = "timed-dialog", "timed-problem"


def beside(picker: Component, *, usable: bool) -> Component:
    """The response picker with the button that opens the dialog."""
    opener = html.Button(
        "Time to event…",
        id="timed-open",
        className="picker-link",
        type="button",
        disabled=not usable,
    )
    return html.Div([picker, opener], className="timed-picker wide")


def dialog() -> Component:
    """The dialog, which is filled each time that it opens."""
    answers = toolbar(
        button("Cancel", "timed-cancel"), button("Apply", "timed-apply", kind="primary")
    )
    return dmc.Modal(
        [
            html.Div(id="timed-fields"),
            html.Div([html.Div(id=PROBLEM), answers], className="timed-end"),
        ],
        id=DIALOG,
        title="Time-to-event response",
        size=840,
        withCloseButton=False,
        closeOnClickOutside=False,
    )


def register(app: Dash) -> None:
    """Add the dialog's callbacks."""

    @app.callback(
        Output("timed-fields", "children"),
        Output(DIALOG, "opened"),
        Input("timed-open", "n_clicks"),
        State(STATE, "data"),
        prevent_initial_call=True,
    )
    def open_dialog(clicks: int | None, state: Any) -> tuple[Any, bool]:
        if not clicks:
            raise PreventUpdate
        set_props(PROBLEM, {"children": None})
        return remount(html.Div(time_form.form(View(state)))), True

    @app.callback(Input("timed-cancel", "n_clicks"), prevent_initial_call=True)
    def cancel(_clicks: int) -> None:
        set_props(DIALOG, {"opened": False})

    @app.callback(
        Output("timed-meanings", "children"),
        Input(field("status"), "value"),
        Input(field("time"), "value"),
        State(STATE, "data"),
    )
    def list_values(status: str | None, time: str | None, state: Any) -> Any:
        try:
            rows = time_form.meanings(View(state), status, time) if status else None
            # Another time keeps what the user has marked, unless it is a stay in hospital.
            only_time = [*ctx.triggered_prop_ids.values()] == [field("time")]
            if status and only_time and not time_form.is_stay(View(state), time, status):
                raise PreventUpdate
            return rows
        except CedaError as error:
            return notice(str(error), tone="warning")

    @app.callback(
        Output(field("cuts"), "placeholder"),
        Output(field("horizon"), "placeholder"),
        *(Input(field(name), "value") for name in ("time", "status", "start", "unit")),
        prevent_initial_call=True,
    )
    def forget_automatic_bins(*_values: Any) -> tuple[str, str]:
        return "Automatic", "Automatic"

    @edit(
        app,
        Input("timed-apply", "n_clicks"),
        State({"type": FIELD, "name": ALL}, "value"),
        State({"type": MEANING, "value": ALL}, "value"),
        State("timed-negative", "checked", allow_optional=True),
    )
    def apply(view: View, _clicks: int, *values: Any) -> Recipe | None:
        fields, meant = (
            {control["id"][key]: control.get("value") for control in controls}
            for key, controls in zip(("name", "value"), ctx.states_list, strict=False)
        )
        try:
            response = time_form.response_from(view, fields, meant, bool(values[-1]))
            recipe = with_evident(view, changed(view.recipe, response=response))
            problem = workspace().whole(view.source.id, recipe).problem()
        except CedaError as error:
            problem = str(error)
        if problem:
            # Said in the dialog, which stays open with everything that was typed.
            set_props(PROBLEM, {"children": notice(problem, tone="warning")})
            return None
        set_props(DIALOG, {"opened": False})
        return recipe
