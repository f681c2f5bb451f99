"""The perspective picker's suggestions. The search starts only when they are opened."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, html
from dash.development.base_component import Component

from components.kit.analyses.suggestions import offers, register_offers
from components.kit.blocks import as_button
from components.kit.live.area import live, live_area
from components.kit.live.view import View


def beside(picker: Component) -> Component:
    """The picker, with a button in its label's line that opens the suggestions."""
    menu = dmc.Popover(
        [
            dmc.PopoverTarget(html.Span("Suggest"), boxWrapperProps=as_button("quiet suggest")),
            dmc.PopoverDropdown(live_area("header-suggestions"), className="suggestion-menu"),
        ],
        id="suggest-menu",
        opened=False,
        position="bottom",
        offset=42,
        shadow="md",
        trapFocus=True,
        returnFocus=True,
    )
    return html.Div([picker, menu], className="suggesting")


def register(app: Dash) -> None:
    """Add the menu's callbacks."""
    register_offers(app, "header")

    @live(app, "header-suggestions", Input("suggest-menu", "opened"), in_page=False)
    def show(view: View, opened: bool) -> Any:
        return offers(view, "header") if opened else None
