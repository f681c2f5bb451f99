"""Takes the user from the Data page to the findings once a table has its response and set-up."""

from typing import Any

from dash import Dash, Input, Output, State, set_props
from dash.exceptions import PreventUpdate

from ceda_core.errors import CedaError
from ceda_core.service.web import address, path_of
from components.kit.live.state import LANDED, STATE, URL
from components.kit.live.view import View
from components.shell.demos import LANDING


def register(app: Dash) -> None:
    """Add the callback. A table that opens with its response, as after a reload, stays put."""

    @app.callback(
        Output(LANDED, "data"), Input(STATE, "data"), State(LANDED, "data"), State(URL, "pathname")
    )
    def land(state: Any, before: dict[str, Any] | None, path: str) -> dict[str, Any]:
        if not state:
            raise PreventUpdate
        now = {"key": state["key"], "answered": _answered(View(state))}
        if not before or before["key"] != now["key"]:
            return now
        if before["answered"] or not now["answered"]:
            raise PreventUpdate
        if path_of(path) == "/" and _ready(View(state)):
            set_props(URL, {"pathname": address(LANDING)})
        return now


def _answered(view: View) -> bool:
    """Whether there is a response, and no question that findings wait for."""
    try:
        return view.recipe.response is not None and not view.review.unanswered
    except CedaError:
        return False


def _ready(view: View) -> bool:
    """Whether the Data page has no question. The set-up asks for the reference on any page."""
    try:
        return all(note.ask == "reference" for note in view.review.questions)
    except CedaError:
        return False
