"""The frame around every page: navigation and header bar."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, dcc, html
from dash.development.base_component import Component

from ceda_core.service.web import address
from components.kit import choices
from components.kit.blocks import attributes
from components.kit.download import DOWNLOAD
from components.kit.feedback import message_bar
from components.kit.live import kept_views, later
from components.kit.live.markup import packed
from components.kit.live.state import STATE, TAB, stores
from components.kit.page import Page
from components.kit.selects import LISTED
from components.shell import demos, earlier, glossary, preload, router, tour
from components.shell.header import bar
from components.shell.setup import card as setup
from components.shell.tools import tools

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
{%metas%}<title>{%title%}</title>
<link rel="icon" href="{%prefix%}/assets/shell/logo.svg" type="image/svg+xml">{%css%}
</head>
<body>{%app_entry%}{%config%}
<script src="{%prefix%}/assets/shell/natives.js"></script>{%scripts%}{%renderer%}</body>
</html>"""

# The accent of assets/kit/base.css in Mantine's ten shades.
_TEAL = "#eaf6f5 #d3ecea #a9d9d5 #79c2bc #4ba9a2 #259089 #0f6f6a #0c5f5b #0a4f4c #073d3b"
# Its dark theme's greys, from the text to the page behind the cards.
_SLATE = "#e4ebee #c5d0d6 #a3b2bb #75858f #33424b #26343c #1b272e #162127 #0f171b #0a1013"
_THEME = {
    "primaryColor": "accent",
    "primaryShade": {"light": 6, "dark": 3},
    "colors": {"accent": _TEAL.split(), "dark": _SLATE.split()},
    "fontFamily": "var(--font)",
    "defaultRadius": 6,
    "respectReducedMotion": True,
    "components": {
        # A closed list would otherwise be drawn with all its entries.
        "Combobox": {"defaultProps": {"keepMounted": False}},
        # An open one draws so many, and typing finds the rest of a wide table's columns.
        "Select": {"defaultProps": {"limit": LISTED}},
        "MultiSelect": {"defaultProps": {"limit": LISTED}},
        # A number out of range is refused. Mantine would put another in its place without a word.
        "NumberInput": {"defaultProps": {"clampBehavior": "none"}},
    },
}


def install(app: Dash, pages: Sequence[Page]) -> None:
    """Give the app its layout, and the callbacks of the shell and of every page."""
    app.renderer = "var renderer = new DashRenderer(window.ceda.hooks);"
    app.clientside_callback(
        ClientsideFunction("ceda", "restore"),
        Output(STATE, "data"),
        Output(TAB, "data"),
        Input(STATE, "id"),
    )
    router.register(app, pages)
    bar.register(app)
    setup.register(app)
    demos.register(app)
    earlier.register(app)
    later.register(app)
    kept_views.register(app)
    for page in pages:
        page.register(app)
    app.layout = packed(_layout(pages, choices.roles(app)))


def _layout(pages: Sequence[Page], roles: Component) -> Component:
    brand = dcc.Link(
        [html.Img(src=address("/assets/shell/logo.svg"), alt=""), "CEDA"],
        href=address("/"),
        className="brand",
    )
    sidebar = html.Nav(
        [
            brand,
            html.Ul(id="navigation"),
            tools(),
            html.P("Findings are associations, not causes."),
        ],
        className="sidebar",
        **attributes(aria_label="Pages"),
    )
    main = html.Main(id="page", tabIndex=-1)
    content = html.Div([bar.layout(), earlier.layout(), setup.layout(), main], className="content")
    skip = html.Button(
        "Skip to the page", className="button skip", **attributes(data_action="skip")
    )
    return dmc.MantineProvider(
        [
            *stores(),
            roles,
            *router.stores(pages),
            dcc.Download(id=DOWNLOAD),
            skip,
            html.Div(html.Div([sidebar, content], className="frame"), className="screen"),
            tour.layout(),
            glossary.layout(),
            message_bar(),
            preload.layout(),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )
