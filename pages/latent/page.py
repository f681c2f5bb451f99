"""The Latent features page: a short formula that separates two classes."""

from dash import Dash
from dash.development.base_component import Component

from components.kit.choices import kept_store
from components.kit.page import Page
from components.kit.sections import Sections
from pages.latent import calculator, formulas, options, patients, verdict

SECTIONS = Sections(
    "latent-sections",
    {
        "Formulas": formulas.section,
        "Validation": verdict.section,
        "Patients": patients.section,
        "Calculator": calculator.section,
    },
)


def layout() -> list[Component]:
    """The verdict, above everything that is only a training figure."""
    return [
        options.layout(),
        verdict.layout(),
        SECTIONS.layout(),
        kept_store(calculator.LOADED, private=True),
    ]


def register(app: Dash) -> None:
    """Add every part's callbacks."""
    SECTIONS.register(app)
    for part in (options, verdict, formulas, patients, calculator):
        part.register(app)


PAGE = Page(
    path="/latent",
    title="Latent features",
    question="Is there a short formula that separates two classes?",
    icon="latent",
    layout=layout,
    register=register,
    # A saved formula can be used on patients who have no outcome yet.
    needs="table",
)
