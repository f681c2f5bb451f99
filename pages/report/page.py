"""Report: take it all away."""

from dash import Dash, html
from dash.development.base_component import Component

from components.kit.analyses import pins
from components.kit.blocks import columns
from components.kit.page import Page
from pages.report import choices, contents, preview, recipe


def layout() -> Component:
    """The files first, then what is in them."""
    top = columns(contents.files_card(), recipe.layout())
    settings = html.Div([choices.style_card(), contents.limit_card()], className="report")
    return html.Div(
        [top, columns(settings, choices.parts_card()), preview.layout()], className="report"
    )


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    for part in (contents, choices, preview, pins, recipe):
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
