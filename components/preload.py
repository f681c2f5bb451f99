"""A sample of what pages are made of, which `assets/preload.js` draws where nobody sees it."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import dcc
from dash.development.base_component import Component

from ceda_core.plots import theme
from components.grid import Column, grid
from components.markup import Own

_MARKS = "▲▼►◄◆≤×…"
"""The browser takes a while to find a font for each."""


class Preload(Own):
    """Draws its children once the page is idle."""

    _type = "Preload"
    _prop_names = ("children",)


def layout() -> Component:
    """A table, a figure and some controls."""
    rows = pd.DataFrame({"n": range(12), "text": _MARKS})
    columns = [Column("n", "n"), Column("text", _MARKS, tone="text")]
    controls = [
        dmc.TabsList(dmc.TabsTab("a", value="a")),
        dmc.SegmentedControl(data=["a", "b"], value="a"),
        dmc.NumberInput(value=1),
        dmc.Switch(),
    ]
    table = grid("preload-grid", rows, columns, key=["n"], selected=(0,))
    return Preload(children=[dcc.Graph(figure=_figure()), table, dmc.Tabs(controls, value="a")])


def _figure() -> dict[str, Any]:
    points = {"x": list(range(30)), "y": list(range(30))}
    data = [
        {"type": "heatmap", "z": [points["x"]] * 100, "xgap": 1, "showscale": False},
        {"type": "scatter", **points, "fill": "toself", "error_x": {"array": points["x"]}},
        {"type": "bar", **points, "text": points["x"]},
    ]
    axis = theme.named_axis([f"<b>{_MARKS}</b> {_MARKS}"] * 30, tickangle=-90, automargin=True)
    notes = [{"text": _MARKS, "showarrow": False}]
    layout = {"xaxis": axis, "shapes": [theme.rule(x=1)], "annotations": notes}
    return {"data": data, "layout": layout}
