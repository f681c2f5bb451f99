"""Survival: curves, the Cox model and censoring, for a time-to-event response."""

from functools import partial

from dash import Dash

from ceda_core.recipe import TimeToEvent
from components.kit.analyses import regression
from components.kit.page import Page
from components.kit.sections import Sections
from pages.survival import censoring, curves, follow_up

COX = "survival-cox"
SECTIONS = Sections(
    "survival-sections",
    {
        "Curves": curves.layout,
        "Follow-up": follow_up.layout,
        "Cox model": partial(regression.layout, COX),
        "Who is lost": censoring.ranking_layout,
        "If censoring matters": censoring.robustness_layout,
        "Censoring table": censoring.table_layout,
    },
)


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    SECTIONS.register(app)
    regression.register(app, COX)
    for part in (curves, follow_up, censoring):
        part.register(app)


PAGE = Page(
    path="/survival",
    title="Survival",
    question="When do events happen, and could censoring mislead?",
    icon="survival",
    layout=SECTIONS.layout,
    register=register,
    visible=lambda recipe: isinstance(recipe.response, TimeToEvent),
)
