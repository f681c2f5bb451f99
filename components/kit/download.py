"""Downloads, made on the server and sent in a callback's answer, so that no link leads to them."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from dash import Dash, Input, State, dcc, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.report import csv_bytes
from ceda_core.report.disclosure import PatientLevel, Summaries, Summary
from components.kit.blocks import button
from components.kit.feedback import announce
from components.kit.live.state import STATE
from components.kit.live.view import View

DOWNLOAD = "download"
Content = Summary | PatientLevel | bytes
Make = TypeVar("Make", bound=Callable[..., tuple[str, Content]])


def download_button(id: str, label: str = "Download CSV") -> Component:
    """The button for `download(app, id)`."""
    return button(label, id, icon="download")


def patients_button(id: str, what: str = "list") -> Component:
    """The button for a download with a row for each patient, which says so."""
    return button(f"Download patient-level {what}", id, icon="patient")


def summary(view: View, *, whole: bool = False) -> Summaries:
    """Makes summaries of the chosen patients' results, or the `whole` cohort's."""
    return Summaries(view.whole if whole else view.cohort, view.recipe.sharing.hide_up_to)


def download(app: Dash, id: str, *controls: State) -> Callable[[Make], Make]:
    """Save the (file name, content) that `make(view, *control values)` returns.

    A table becomes CSV. It must be a `summary` or `PatientLevel`, so none leaves unexamined.
    """

    def register(make: Make) -> Make:
        # With an output, Dash would also call this whenever the button is rendered.
        # By the last State, assets/kit/presses.js knows a download, which no button need wait for.
        @app.callback(
            Input(id, "n_clicks"),
            State(STATE, "data"),
            *controls,
            State(DOWNLOAD, "id"),
            prevent_initial_call=True,
        )
        def send(clicks: int | None, state: Any, *values: Any) -> None:
            if not clicks:
                raise PreventUpdate
            view = View(state)
            name, data = _file(view, *make(view, *values[:-1]))
            set_props(DOWNLOAD, {"data": dcc.send_bytes(data, re.sub(r"[^\w.-]+", "-", name))})

        return make

    return register


def _file(view: View, name: str, content: Content) -> tuple[str, bytes]:
    if isinstance(content, bytes):
        return name, content
    if isinstance(content, PatientLevel):
        return f"patient-level-{name}", csv_bytes(content.table)
    if not isinstance(content, Summary):
        raise TypeError("A table to download must be made by `summary`, or be `PatientLevel`.")
    if content.altered:
        announce(
            f"The file hides counts up to {view.recipe.sharing.hide_up_to}, and whatever would "
            "give them away. The Report page has the setting."
        )
    unweighted = view.whole.study.ignores_weights
    return name.replace(".csv", "-unweighted" * unweighted + ".csv"), csv_bytes(content.table)
