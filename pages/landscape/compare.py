"""The landscapes of several sub-collections, side by side."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core.analysis.landscape import Panel, side_by_side
from ceda_core.cohort import subcollections
from ceda_core.plots.landscape import landscape_figure
from ceda_core.recipe import Pin
from ceda_core.report import overview
from components.kit.analyses.pins import toggle
from components.kit.blocks import card, columns
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.landscape import settings as shared
from pages.landscape.settings import Controls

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
        options = Controls(view, values).all
        panels = view.result(
            side_by_side, scope="whole", perspective=names, subcollections=wanted, **options
        )
        shape = {name: options[name] for name in ("order", "clusters", "branches")}
        within = (dict(zip(names, levels, strict=True)) for levels in wanted)
        pins = (toggle(view, Pin(figure="landscape", within=each, **shape)) for each in within)
        return columns(*map(_panel, panels, pins))


def _panel(panel: Panel, pin: Component) -> Component:
    if panel.bands is None:
        return html.Div([html.H3(panel.title), notice(panel.note)])
    figure = graph(
        landscape_figure(panel.bands, compact=True), f"Risk landscape, {panel.title}", pin=pin
    )
    return html.Div(
        [html.H3(panel.title), html.P(overview(panel.bands.landscape), className="muted"), figure]
    )
