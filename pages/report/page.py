"""Report: take it all away."""

from dash import Dash, html
from dash.development.base_component import Component

from components.kit.analyses import pins
from components.kit.blocks import columns
from components.kit.page import Page
from pages.report import contents, recipe


def layout() -> Component:
    """The files first, then what is in them."""
    top = columns(contents.files_card(), recipe.layout())
    return html.Div([top, contents.limit_card(), contents.figures_card()], className="report")


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    for part in (contents, pins, recipe):
        part.register(app)


PAGE = Page(
    path="/report",
    title="Report",
    question="How do I take it all away?",
    icon="report",
    layout=layout,
    register=register,
    # A recipe can be loaded before anything else is chosen.
    needs="nothing",
)
