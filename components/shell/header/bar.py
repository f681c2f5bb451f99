"""The header bar on every page."""

from collections.abc import Callable
from typing import TypeVar

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.faults import DataGone, explain
from components.kit.blocks import button
from components.kit.feedback import notice
from components.kit.live.area import live, live_area
from components.kit.live.view import NoData, NoResponse, View
from components.shell.demos import recipe_offer
from components.shell.header import (
    adjust,
    dataset,
    perspective,
    reference,
    response,
    subcollection,
    summary,
    time_to_event,
)
from components.shell.setup.card import header_button

Value = TypeVar("Value")


def layout() -> Component:
    """The bar, which a live view fills."""
    undo = button("Undo", "undo", icon="undo", kind="quiet", action="undo")
    return html.Header(
        [live_area("header"), undo, dataset.remove_dialog(), time_to_event.dialog()],
        className="header",
    )


def register(app: Dash) -> None:
    """Add the bar's callbacks."""
    live(app, "header", in_page=False)(_render)
    for choice in (response, time_to_event, reference, adjust, perspective, subcollection):
        choice.register(app)


def _render(view: View) -> list[Component | None]:
    """Every control that can be drawn is, because the controls are how a fault gets mended."""
    faults: list[CedaError] = []

    def attempt(get: Callable[[], Value]) -> Value | None:
        try:
            return get()
        except Exception as error:
            faults.append(explain(error))
            return None

    review = attempt(lambda: view.review)
    whole = attempt(lambda: view.whole) if review else None
    chosen = attempt(lambda: view.chosen) if whole else None
    parts = attempt(lambda: subcollection.picker(view, whole))
    pickers = [
        dataset.picker(view),
        time_to_event.beside(
            response.picker(view.recipe if review else Recipe(), review, whole),
            usable=review is not None,
        ),
        reference.picker(view, whole),
        adjust.picker(view.recipe if review else Recipe(), whole),
        perspective.picker(view, whole),
        subcollection.picker(view, None) if parts is None else parts,
    ]

    line: list[Component] = []
    prompt = reference.left_out(view, whole) if whole else None
    if prompt is None and review:
        prompt = recipe_offer(view)
    if chosen and review:
        line = summary.who(chosen, view.recipe, review)
        line += summary.figures(chosen, with_risk=not review.unanswered)
    elif review:
        line = [
            summary.figure(review.flow.read, "row"),
            summary.figure(len(review.columns), "column"),
        ]
    if faults and isinstance(faults[0], NoData | NoResponse | DataGone):
        line.append(html.Span(_next_step(faults[0])))
    elif faults:
        prompt = notice(str(faults[0]), tone="warning")
    setup = header_button(view) if review else None
    return [
        html.Div(pickers, className="pickers"),
        html.Div(prompt, id="prompt"),
        html.Div([html.Div(line, id="summary", className="summary"), setup], className="last-line"),
    ]


def _next_step(missing: CedaError) -> str:
    return "Next, choose the response." if isinstance(missing, NoResponse) else str(missing)
