"""Downloads, made on the server and sent in a callback's answer, so that no link leads to them."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
from dash import Dash, Input, Output, State, dcc
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.report.exports import csv_bytes
from components.blocks import button
from components.state import STATE
from components.view import View

DOWNLOAD = "download"
Make = TypeVar("Make", bound=Callable[..., tuple[str, pd.DataFrame | bytes]])


def download_button(id: str, label: str = "Download CSV") -> Component:
    """The button for `download(app, id)`."""
    return button(label, id, icon="download")


def download(app: Dash, id: str, *controls: State) -> Callable[[Make], Make]:
    """Save the (file name, content) that `make(view, *control values)` returns. A table is CSV."""

    def register(make: Make) -> Make:
        @app.callback(
            Output(DOWNLOAD, "data", allow_duplicate=True),
            Input(id, "n_clicks"),
            State(STATE, "data"),
            *controls,
            prevent_initial_call=True,
        )
        def send(clicks: int | None, state: Any, *values: Any) -> Any:
            if not clicks:
                raise PreventUpdate
            name, content = make(View(state), *values)
            data = csv_bytes(content) if isinstance(content, pd.DataFrame) else content
            return dcc.send_bytes(data, re.sub(r"[^\w.-]+", "-", name))

        return make

    return register
