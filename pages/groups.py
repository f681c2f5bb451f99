"""Groups: which combinations mark high or low risk?"""

from dash import Dash

from components import interactions, search
from components.groups import codes, confirmed
from components.page import Page
from components.sections import Sections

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
    question="Which combinations mark high or low risk?",
    icon="groups",
    layout=SECTIONS.layout,
    register=register,
)
