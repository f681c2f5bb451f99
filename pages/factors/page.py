"""Factors: which features and sets explain the response?"""

from typing import Any

from dash import Dash

from components.kit.analyses import regression, search
from components.kit.live.later import added_later
from components.kit.page import Page
from components.kit.sections import Sections
from pages.factors import associations, beyond, detail, ranked, shapes, summary


def _ranking() -> list[Any]:
    return [
        summary.layout(),
        ranked.layout(),
        added_later("factors", *shapes.layout(), *detail.layout(), height=1400),
    ]


SECTIONS = Sections(
    "factors-sections",
    {
        "Ranking": _ranking,
        "Beyond known factors": beyond.layout,
        "Beside regression": regression.layout,
        "Among the features": associations.layout,
    },
)


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    SECTIONS.register(app)
    search.register(app, "factors-search", rules=False)
    for part in (summary, ranked, shapes, detail, beyond, regression, associations):
        part.register(app)


PAGE = Page(
    path="/factors",
    title="Factors",
    question="Which features and sets explain the response?",
    icon="factors",
    layout=SECTIONS.layout,
    register=register,
)
