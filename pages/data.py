"""The Data page: upload a table or open a demo."""

from dash.development.base_component import Component

from components.blocks import card
from components.demos import demo_gallery
from components.page import Page
from components.upload import upload_control


def layout() -> list[Component]:
    """The upload control and the demos."""
    return [upload_control(), card("Or open a demo", "One click, no set-up.", demo_gallery())]


PAGE = Page(
    path="/",
    title="Data",
    question="Which patients do you want to explore?",
    icon="data",
    layout=layout,
    register=lambda _app: None,
    needs="nothing",
)
