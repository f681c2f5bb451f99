"""The one wrapper around Plotly figures."""

from typing import Any

import plotly.graph_objects as go
from dash import dcc, html
from dash.development.base_component import Component

from components.kit.blocks import attributes, button
from components.kit.live.later import drawn_later

DEFAULT_HEIGHT = 420


def graph(
    figure: go.Figure,
    name: str,
    *,
    id: str | dict[str, Any] | None = None,
    pin: Component | None = None,
    caption: str | None = None,
) -> Component:
    """A figure at its own height, with SVG and PNG downloads.

    `name` says what it shows: screen readers read it, and downloads are called after it. They
    carry the `caption` or, without one, the card's line on how to read it. `pin` is a `pin_button`.
    """
    config: Any = {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    }
    height = figure.layout.height or DEFAULT_HEIGHT
    plot = dcc.Graph(figure=figure, config=config, style={"height": height}, **attributes(id=id))
    downloads = [
        button(kind.upper(), icon="download", kind="quiet", action=kind) for kind in ("svg", "png")
    ]
    return html.Figure(
        [
            drawn_later(plot, height),
            html.Div([pin, *downloads], className="figure-downloads"),
            html.Figcaption(caption, className="muted") if caption else None,
        ],
        className="figure",
        **attributes(aria_label=name),
    )
