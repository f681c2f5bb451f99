"""Takes the user from the Data page to the findings when a table first gets a response."""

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
        now = {"key": state["key"], "answered": bool(state["recipe"].get("response"))}
        if not before or before["key"] != now["key"]:
            return now
        if before["answered"] or not now["answered"]:
            raise PreventUpdate
        if path_of(path) == "/" and _ready(View(state)):
            set_props(URL, {"pathname": address(LANDING)})
        return now


def _ready(view: View) -> bool:
    """Whether the Data page has no question. The header bar asks for the reference on any page."""
    try:
        return all(note.ask == "reference" for note in view.review.questions)
    except CedaError:
        return False
