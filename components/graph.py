"""The one wrapper around Plotly figures."""

from typing import Any

import plotly.graph_objects as go
from dash import dcc, html
from dash.development.base_component import Component

from components.blocks import attributes, button

DEFAULT_HEIGHT = 420


def graph(figure: go.Figure, name: str, *, id: str | dict[str, Any] | None = None) -> Component:
    """A figure at its own height, with SVG and PNG downloads.

    `name` says what it shows: screen readers read it, and downloads are called after it.
    """
    config: Any = {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    }
    plot = dcc.Graph(
        figure=figure,
        config=config,
        responsive=True,
        style={"height": figure.layout.height or DEFAULT_HEIGHT},
        **attributes(id=id),
    )
    downloads = [
        button(kind.upper(), icon="download", kind="quiet", action=kind) for kind in ("svg", "png")
    ]
    return html.Figure(
        [plot, html.Div(downloads, className="figure-downloads")],
        className="figure",
        **attributes(aria_label=name),
    )
