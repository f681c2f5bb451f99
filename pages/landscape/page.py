"""Risk landscape: how do the risks fall across patients, and who is like this one?"""

from dash import Dash
from dash.development.base_component import Component

from components.kit.live.later import added_later
from components.kit.page import Page
from components.kit.sections import Sections
from pages.landscape import (
    atypical,
    checks,
    compare,
    derived,
    focus,
    lists,
    odds,
    patient,
    picture,
    settings,
)

SECTIONS = Sections(
    focus.SECTIONS,
    {
        "Clusters": lists.clusters_layout,
        "Groups": lists.groups_layout,
        "Odds table": odds.layout,
        "Atypical patients": atypical.layout,
        focus.PATIENT_SECTION: patient.layout,
        "Does it hold?": checks.held_layout,
        "Stability": checks.stability_layout,
        "Side by side": compare.layout,
    },
)


def layout() -> list[Component]:
    """The picture, then the sections that go deeper."""
    deeper = added_later("landscape", SECTIONS.layout(), derived.layout(), height=600)
    return [picture.layout(), deeper, *focus.stores()]


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    SECTIONS.register(app)
    for part in (
        settings,
        focus,
        picture,
        lists,
        odds,
        derived,
        atypical,
        patient,
        checks,
        compare,
    ):
        part.register(app)


PAGE = Page(
    path="/landscape",
    title="Risk landscape",
    question="How do the groups fall across patients? Who is like this one?",
    without_risks={"title": "Landscape"},
    icon="landscape",
    layout=layout,
    register=register,
)
