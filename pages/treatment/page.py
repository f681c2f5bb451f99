"""Treatment: does it work, and for whom?"""

from typing import Any

from dash import Dash

from components.kit.analyses import arms
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.page import Page
from components.kit.sections import Sections
from pages.treatment import overall, search, subgroups

SECTIONS = Sections(
    "treatment-sections",
    {
        "Overall": overall.layout,
        "Forest plot": subgroups.forest_layout,
        "By prognosis": subgroups.bands_layout,
        "For whom": search.layout,
    },
)


def layout() -> list[Any]:
    """The choices stand above every section."""
    return [live_area("treatment-arms"), SECTIONS.layout()]


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    SECTIONS.register(app)
    arms.register(app, "treatment")
    for part in (overall, subgroups, search):
        part.register(app)

    @live(app, "treatment-arms")
    def show_controls(view: View) -> Any:
        return arms.controls(view, "treatment")


PAGE = Page(
    path="/treatment",
    title="Treatment",
    question="Does it work, and for whom?",
    icon="treatment",
    layout=layout,
    register=register,
    visible=lambda recipe: recipe.treatment is not None,
)
