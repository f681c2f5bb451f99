"""Groups: which combinations mark high or low risk?"""

from dash import Dash, Output

from components.kit.analyses import interactions, search
from components.kit.choices import kept_store
from components.kit.grid import selection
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
    app.clientside_callback(
        "(rows) => rows?.length ? JSON.parse(rows[0].key)[0] : window.dash_clientside.no_update",
        Output(interactions.GROUP, "data"),
        selection(confirmed.GRID),
    )


PAGE = Page(
    path="/groups",
    title="Groups",
    question="Which combinations mark patients who fare differently?",
    icon="groups",
    layout=lambda: [SECTIONS.layout(), kept_store(interactions.GROUP)],
    register=register,
)
