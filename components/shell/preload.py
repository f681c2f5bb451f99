"""A sample of what pages are made of, which `assets/shell/preload.js` draws out of sight."""

from string import ascii_letters, digits
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import dcc
from dash.development.base_component import Component

from ceda_core.plots import theme
from components.kit.grid import GridColumn, grid
from components.kit.live.markup import Own

_MARKS = "▲▼►◄◆■≤×…"
"""The browser takes a while to find a font for each."""


class Preload(Own):
    """Draws its children once the page is idle."""

    _type = "Preload"
    _prop_names = ("children",)


def layout() -> Component:
    """A table, a figure and some controls."""
    rows = pd.DataFrame({"n": range(12), "text": _MARKS})
    columns = [GridColumn("n", "n"), GridColumn("text", _MARKS, tone="text")]
    controls = [
        dmc.TabsList(dmc.TabsTab("a", value="a")),
        dmc.SegmentedControl(data=["a", "b"], value="a"),
        dmc.NumberInput(value=1),
        dmc.MultiSelect(data=["a"], searchable=True),
        dmc.Switch(),
    ]
    table = grid("preload-grid", rows, columns, key=["n"], selected=(0,))
    return Preload(children=[dcc.Graph(figure=_figure()), table, dmc.Tabs(controls, value="a")])


def _figure() -> dict[str, Any]:
    """Plain data, since a `go.Figure` would hold up the start."""
    steps = list(range(60))
    line = {"type": "scatter", "x": steps * 5, "y": steps * 5, "fill": "toself", "name": _MARKS}
    data = [
        *[{"type": "heatmap", "z": [steps] * 60, "xgap": 1, "showscale": False}] * 4,
        *[line | {"xaxis": "x2"}] * 8,
        {"type": "scatter", "x": steps[:9], "error_x": {"array": steps}},
        {"type": "scatter", "y": steps, "mode": "markers+text", "text": f"a<br>{_MARKS}"},
        {"type": "bar", "y": steps[:9], "text": steps, "textposition": "inside"},
    ]
    labels = [f"<b>{ascii_letters[step:]}</b> {digits}{_MARKS}" for step in range(9)]
    layout = {
        "font": theme.FONT,
        "legend": {"orientation": "h", "title": {"text": labels[0]}, "font": {"size": 11}},
        "xaxis": theme.named_axis([ascii_letters] * 60, tickangle=-90, tickfont={"size": 11}),
        "xaxis2": {"overlaying": "x"},
        "yaxis": theme.named_axis(labels, automargin=True, tickfont={"size": 12}),
        "shapes": [theme.rule(x=1)],
        "annotations": [
            {"text": f"{_MARKS}<br>{labels[0]}", "showarrow": False, "font": {"size": 11}}
        ],
    }
    return {"data": data, "layout": layout}
