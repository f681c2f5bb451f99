"""The frame around every page: navigation, header bar and routing."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update, remount
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.faults import DataGone, explain
from ceda_core.service.proxy import address, path_of
from components import demos, glossary, later, preload, tour
from components.blocks import attributes
from components.download import DOWNLOAD
from components.feedback import empty_state, link, message_bar
from components.header import bar
from components.icons import icon
from components.markup import packed
from components.page import Page
from components.state import SHOWN, STATE, TAB, URL, stores
from components.tools import tools
from components.view import NoData, NoResponse, View

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
{%metas%}<title>{%title%}</title>
<link rel="icon" href="{%prefix%}/assets/logo.svg" type="image/svg+xml">{%css%}
</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""

# The accent of assets/base.css in Mantine's ten shades.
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
    # A closed list would otherwise be drawn with all its entries.
    "components": {"Combobox": {"defaultProps": {"keepMounted": False}}},
}


def install(app: Dash, pages: Sequence[Page]) -> None:
    """Give the app its layout, and the callbacks of the shell and of every page."""
    app.layout = packed(_layout())
    app.clientside_callback(
        ClientsideFunction("ceda", "restore"),
        Output(STATE, "data"),
        Output(TAB, "data"),
        Input(STATE, "id"),
    )
    app.clientside_callback(
        ClientsideFunction("ceda", "arrive"), Input(SHOWN, "data"), prevent_initial_call=True
    )
    _register_router(app, pages)
    bar.register(app)
    demos.register(app)
    later.register(app)
    tour.register(app)
    for page in pages:
        page.register(app)


def _layout() -> Component:
    brand = dcc.Link(
        [html.Img(src=address("/assets/logo.svg"), alt=""), "CEDA"],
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
    content = html.Div([bar.layout(), html.Main(id="page", tabIndex=-1)], className="content")
    skip = html.Button(
        "Skip to the page", className="button skip", **attributes(data_action="skip")
    )
    return dmc.MantineProvider(
        [
            *stores(),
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


def _register_router(app: Dash, pages: Sequence[Page]) -> None:
    by_path = {page.path: page for page in pages}

    @app.callback(
        Output("page", "children"),
        Output("navigation", "children"),
        Output(SHOWN, "data"),
        Input(URL, "pathname"),
        Input(STATE, "data"),
        State(SHOWN, "data"),
    )
    def route(path: str | None, state: Any, before: Any) -> tuple[Any, Any, Any]:
        if path is None or state is None:
            raise PreventUpdate
        view, page = View(state), by_path.get(path_of(path))
        try:
            recipe = view.recipe
        except CedaError:
            recipe = Recipe()
        offered = [p for p in pages if p is page or p.visible(recipe)]
        obstacle = _obstacle(page, view) if page else None
        shown = {
            "key": view.key,
            "path": path,
            "title": page.title if page else "No such page",
            "offered": [p.path for p in offered],
            "obstacle": obstacle and str(obstacle),
        }
        # The page stays, with its controls, and its live views follow the state by themselves.
        if shown == before:
            return no_update, no_update, no_update
        navigation = [_entry(p, p is page) for p in offered]
        return remount(packed(_page(page, obstacle))), packed(navigation), shown


def _obstacle(page: Page, view: View) -> CedaError | None:
    try:
        if page.needs != "nothing":
            getattr(view, page.needs)
    except Exception as error:
        return explain(error)
    return None


def _page(page: Page | None, obstacle: CedaError | None) -> Component:
    if page is None:
        return empty_state("No such page", "The address may be mistyped.", link("Go to Data", "/"))
    head = html.Div([html.H1(page.title), html.P(page.question)], className="page-head")
    body = page.layout() if obstacle is None else _explained(obstacle)
    return html.Div([head, *(body if isinstance(body, list) else [body])], className="page")


def _explained(obstacle: CedaError) -> Component:
    if isinstance(obstacle, NoData | DataGone):
        title = "No data yet" if isinstance(obstacle, NoData) else "Nothing is open"
        return empty_state(title, str(obstacle), link("Go to Data", "/"), icon="data")
    title = "No response yet" if isinstance(obstacle, NoResponse) else "Nothing to analyse here"
    return empty_state(title, str(obstacle))


def _entry(page: Page, current: bool) -> Component:
    return html.Li(
        dcc.Link([icon(page.icon), page.title], href=address(page.path), title=page.question),
        **attributes(aria_current="page" if current else None),
    )
