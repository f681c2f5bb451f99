"""Groups: which combinations mark high or low risk?"""

from dash import Dash

from components.kit.analyses import interactions, search
from components.kit.page import Page
from components.kit.sections import Sections
from pages.groups import codes, confirmed

SECTIONS = Sections(
    "groups-sections",
    {
        "Confirmed groups": confirmed.layout,
        "Interaction panels": interactions.layout,
        "Code-IDs": codes.layout,
    },
)


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    SECTIONS.register(app)
    search.register(app, "groups-search", rules=True)
    for part in (confirmed, interactions, codes):
        part.register(app)


PAGE = Page(
    path="/groups",
    title="Groups",
    question="Which combinations mark patients who fare differently?",
    icon="groups",
    layout=SECTIONS.layout,
    register=register,
)
