"""Where does the cohort differ, and how?"""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from components.kit.analyses import interactions, perspective_controls, suggestions
from components.kit.live.area import live_area
from components.kit.live.markup import packed
from components.kit.live.state import STATE
from components.kit.live.view import View
from components.kit.page import Page
from components.kit.sections import Sections
from pages.perspectives import effect, factors, overview, rivals

NAME = "perspectives"
SECTIONS = Sections(
    "perspectives-sections",
    {
        "Side by side": overview.layout,
        "Factors in each": factors.layout,
        "One feature's effect": effect.layout,
        "Two features together": lambda: interactions.panels_layout(NAME),
        "Compare perspectives": rivals.layout,
        "Suggestions": suggestions.layout,
    },
)


def layout() -> list[Component]:
    """A frame for the sections or, until a perspective is chosen, the suggestions."""
    return [html.Div(id="perspectives-body", className="page"), dcc.Store("perspectives-split")]


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    SECTIONS.register(app)
    perspective_controls.register_row_picker(app, NAME)
    interactions.register_panels(app, NAME)
    for section in (overview, factors, effect, rivals, suggestions):
        section.register(app)

    @app.callback(
        Output("perspectives-body", "children"),
        Output("perspectives-split", "data"),
        Input(STATE, "data"),
        State("perspectives-split", "data"),
    )
    def frame(state: Any, was_split: bool | None) -> tuple[list[Component], bool]:
        split = bool(View(state).recipe.perspective)
        if split == was_split:
            raise PreventUpdate  # Drawing the sections again would reset their controls.
        sections = [live_area(f"{NAME}-rows"), SECTIONS.layout()]
        return packed(sections if split else suggestions.layout()), split


PAGE = Page(
    path="/perspectives",
    title="Perspectives",
    question="Where does the cohort differ, and how?",
    icon="perspectives",
    layout=layout,
    register=register,
    needs="whole",
)
