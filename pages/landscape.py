"""The Risk landscape page."""

from dash import Dash
from dash.development.base_component import Component

from ceda_core.analysis.bands import bands
from ceda_core.analysis.landscape import landscape
from ceda_core.plots.landscape import landscape_figure
from components.blocks import card
from components.graph import graph
from components.live import live, live_area
from components.page import Page
from components.view import View


def layout() -> Component:
    """The picture."""
    return card(
        "Patients × groups", "Each row is patients, each column a group.", live_area("landscape")
    )


def register(app: Dash) -> None:
    """Add the page's callbacks."""

    @live(app, "landscape")
    def show(view: View) -> Component:
        land = view.result(landscape, **dict(view.recipe.search))
        return graph(
            landscape_figure(bands(view.cohort, land)), "Risk landscape", id="landscape-figure"
        )


PAGE = Page(
    path="/landscape",
    title="Risk landscape",
    question="How do the risks fall across patients?",
    icon="landscape",
    layout=layout,
    register=register,
)
