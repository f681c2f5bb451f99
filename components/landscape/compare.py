"""The landscapes of several sub-collections, side by side."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core.analysis.side_by_side import Panel, side_by_side
from ceda_core.cohort.split import subcollections
from ceda_core.plots.landscape import landscape_figure
from ceda_core.report.landscape import overview
from components.blocks import card, columns
from components.feedback import notice
from components.graph import graph
from components.landscape import settings as shared
from components.landscape.settings import Settings
from components.live import live, live_area
from components.view import View

MOST_PANELS = 4


def layout() -> Component:
    """The card."""
    return card(
        "Side by side",
        "Each sub-collection has its own groups. One that is missing from a picture may only have "
        "too few patients there; the Perspectives page tests for real differences.",
        live_area("landscape-compare-choice"),
        live_area("landscape-compare"),
    )


def register(app: Dash) -> None:
    """Add the callbacks."""

    @live(app, "landscape-compare-choice")
    def choice(view: View) -> Component:
        if not view.recipe.perspective:
            return notice("Choose a perspective in the bar above, to split the patients.")
        parts = [part for part in subcollections(view.whole, view.recipe.perspective) if part.n]
        first = sorted(
            parts, key=lambda p: (p.levels != view.recipe.subcollection, -(p.events or 0))
        )[:2]
        return dmc.MultiSelect(
            id="landscape-compared",
            label=f"Sub-collections, up to {MOST_PANELS}",
            data=[{"value": json.dumps(part.levels), "label": part.title} for part in parts],
            value=[json.dumps(part.levels) for part in parts if part in first],
            maxValues=MOST_PANELS,
            searchable=True,
            size="xs",
        )

    @live(
        app,
        "landscape-compare",
        Input("landscape-compared", "value", allow_optional=True),
        *shared.INPUTS,
    )
    def show(view: View, chosen: list[str] | None, *values: str) -> Any:
        names = view.recipe.perspective
        offered = {
            json.dumps(part.levels): part.levels for part in subcollections(view.whole, names)
        }
        wanted = [offered[key] for key in chosen or () if key in offered][:MOST_PANELS]
        if not wanted:
            return None
        options = Settings(view, values).all
        panels = view.result(
            side_by_side, scope="whole", perspective=names, subcollections=wanted, **options
        )
        return columns(*map(_panel, panels))


def _panel(panel: Panel) -> Component:
    if panel.bands is None:
        return html.Div([html.H3(panel.title), notice(panel.note)])
    figure = graph(landscape_figure(panel.bands, compact=True), f"Risk landscape, {panel.title}")
    return html.Div(
        [html.H3(panel.title), html.P(overview(panel.bands.landscape), className="muted"), figure]
    )
