"""The Data page: open a table, and check that it was read rightly."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from ceda_core.errors import CedaError
from components.kit.analyses import arms
from components.kit.blocks import button, card
from components.kit.live.area import live, live_area
from components.kit.live.state import STATE
from components.kit.live.view import View
from components.kit.page import Page
from components.kit.upload import upload_control
from components.shell.demos import demo_gallery
from components.shell.tour import start_id
from pages.data import actions, columns, editor, filters, reading, visits
from pages.data.overview import overview


def layout() -> Component:
    """The style sheet shows the demos until a table is open, and its review from then on."""
    panel = dmc.Drawer(
        [live_area("data-editor"), html.Div(id="data-dialog", className="data-form")],
        id=actions.PANEL,
        position="right",
        size="32rem",
        keepMounted=True,
        overlayProps={"backgroundOpacity": 0.2},
        closeButtonProps={"aria-label": "Close"},
    )
    guide = button("Take the tour", start_id("gallery"), icon="tour", kind="primary")
    demos = card("Or open a demo", "One click, no set-up.", demo_gallery(), actions=[guide])
    parts = [
        upload_control(reading.CHOICES),
        live_area("data-overview"),
        live_area("data-arms"),
        html.Div(demos, id="data-demos"),
        html.Div([*columns.layout(), panel, dcc.Store(id=actions.SUBJECT)], id="data-review"),
    ]
    return html.Div(parts, id="data-page", className="page")


def register(app: Dash) -> None:
    """Add the callbacks of the page and its parts."""
    for part in (actions, columns, editor, filters, reading, visits):
        part.register(app)

    @live(app, "data-overview")
    def show_overview(view: View) -> Any:
        return None if view.key is None else overview(view)

    arms.register(app, "data-arm")

    @live(app, "data-arms")
    def show_arms(view: View) -> Any:
        try:
            controls = view.key and view.recipe.response and arms.controls(view, "data-arm")
        except CedaError:  # The header and the set-up say what is missing.
            return None
        offer = html.Summary("Ask whether a treatment or an exposure works")
        named = view.recipe.treatment is not None
        return controls and html.Details([offer, controls], open=named, className="credits")

    panel = Input(actions.SUBJECT, "data"), Input(actions.PANEL, "opened")

    @live(app, "data-editor", *panel)
    def show_editor(view: View, subject: dict[str, Any] | None, opened: bool | None) -> Any:
        wanted = opened and subject and subject["panel"] == "column" and actions.is_open(view)
        return editor.panel(view, subject["column"]) if subject and wanted else None

    # These are not live: a refused choice must leave what the user filled in.
    @app.callback(Output("data-dialog", "children"), *panel, State(STATE, "data"))
    def show_dialog(subject: dict[str, Any] | None, opened: bool | None, state: Any) -> Any:
        if not opened or not subject or subject["panel"] == "column":
            return None
        return (filters if subject["panel"] == "filter" else visits).panel(View(state))


PAGE = Page(
    path="/",
    title="Data",
    question="Which patients do you want to explore, and were they read rightly?",
    icon="data",
    layout=layout,
    register=register,
    needs="nothing",
)
