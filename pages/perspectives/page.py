"""Where does the cohort differ, and how?"""

from dataclasses import replace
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
from pages.perspectives import effect, factors, overview, rivals, sites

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
        sites.TITLE: sites.layout,
    },
)


def layout() -> list[Component]:
    """A frame for the sections or, where they are the only one, the suggestions."""
    return [html.Div(id="perspectives-body", className="page"), dcc.Store("perspectives-split")]


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    SECTIONS.register(app)
    perspective_controls.register_row_picker(app, NAME)
    interactions.register_panels(app, NAME)
    for section in (overview, factors, effect, rivals, suggestions, sites):
        section.register(app)

    @app.callback(
        Output("perspectives-body", "children"),
        Output("perspectives-split", "data"),
        Input(STATE, "data"),
        State("perspectives-split", "data"),
    )
    def frame(state: Any, before: list[str] | None) -> tuple[list[Component], list[str]]:
        view = View(state)
        titles = [*SECTIONS.layouts][:-1] if view.recipe.perspective else ["Suggestions"]
        titles += [sites.TITLE] * sites.applies(view)
        if titles == before:
            raise PreventUpdate  # Drawing the sections again would reset their controls.
        if len(titles) == 1:
            return packed(suggestions.layout()), titles
        shown = replace(SECTIONS, layouts={title: SECTIONS.layouts[title] for title in titles})
        return packed([live_area(f"{NAME}-rows"), shown.layout()]), titles


PAGE = Page(
    path="/perspectives",
    title="Perspectives",
    question="Where does the cohort differ, and how?",
    icon="perspectives",
    layout=layout,
    register=register,
    needs="whole",
)
