"""Going from page to page, which `assets/shell/router.js` does without asking the server.

The browser has every page's layout. The server only says, for each new state, which pages are on
offer and what stands in the way of any.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html, remount
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.faults import DataGone, explain
from ceda_core.service.web import address
from components.kit.blocks import attributes
from components.kit.feedback import empty_state, link
from components.kit.icons import icon
from components.kit.live.markup import packed
from components.kit.live.state import DOUBT, SHOWN, STATE, URL
from components.kit.live.view import NoData, NoResponse, Unanswered, View
from components.kit.page import Page

_PAGES, _STANDING = "pages", "standing"


def stores(pages: Sequence[Page]) -> list[Component]:
    """Each page by its address, and last the one for any other address."""
    known = [
        _described(page) | {"withoutRisks": page.without_risks and _described(_reworded(page))}
        for page in pages
    ]
    lost = empty_state("No such page", "The address may be mistyped.", link("Go to Data", "/"))
    other = {"path": None, "title": "No such page", "layout": remount(packed(lost))}
    return [dcc.Store(id=_PAGES, data=[*known, other]), dcc.Store(id=_STANDING)]


def _described(page: Page) -> dict[str, Any]:
    return {
        "path": address(page.path),
        "title": page.title,
        "layout": _framed(page, page.layout()),
        "entries": packed([_entry(page, current=False), _entry(page, current=True)]),
    }


def _reworded(page: Page) -> Page:
    words: dict[str, Any] = dict(page.without_risks)
    return replace(page, **words)


def _has_risks(view: View) -> bool:
    """False for a study, such as one of cases and controls, that cannot tell risks."""
    return _obstacle(view, "measure") is not None or view.measure.is_absolute


def register(app: Dash, pages: Sequence[Page]) -> None:
    """Add the router's callbacks."""

    @app.callback(Output(_STANDING, "data"), Input(STATE, "data"), Input(DOUBT, "data"))
    def stand(state: Any, _doubt: Any) -> dict[str, Any]:
        if state is None:
            raise PreventUpdate
        view = View(state)
        try:
            recipe = view.recipe
        except CedaError:
            recipe = Recipe()
        lacking = cache(lambda need: _obstacle(view, need))
        risks = _has_risks(view)
        return {
            "key": view.key,
            "risks": risks,
            "offered": [address(page.path) for page in pages if page.visible(recipe)],
            "obstacles": {
                address(page.path): {"text": str(error), "layout": _framed(page, _explained(error))}
                for page in (pages if risks else map(_reworded, pages))
                if (error := lacking(page.needs))
            },
        }

    app.clientside_callback(
        ClientsideFunction("ceda", "route"),
        Output("page", "children"),
        Output("navigation", "children"),
        Output(SHOWN, "data"),
        Input(URL, "pathname"),
        Input(_STANDING, "data"),
        State(_PAGES, "data"),
        State(SHOWN, "data"),
    )
    app.clientside_callback(
        ClientsideFunction("ceda", "arrive"), Input(SHOWN, "data"), prevent_initial_call=True
    )


def _obstacle(view: View, need: str) -> CedaError | None:
    try:
        if need != "nothing":
            getattr(view, need)
        if need == "whole":
            view.require_answers()
    except Exception as error:
        return explain(error)
    return None


def _framed(page: Page, body: Any) -> Component:
    head = html.Div([html.H1(page.title), html.P(page.question)], className="page-head")
    parts = body if isinstance(body, list) else [body]
    return remount(packed(html.Div([head, *parts], className="page")))


def _explained(obstacle: CedaError) -> Component:
    if isinstance(obstacle, NoData | DataGone):
        title = "No data yet" if isinstance(obstacle, NoData) else "Nothing is open"
        return empty_state(title, str(obstacle), link("Go to Data", "/"), icon="data")
    if isinstance(obstacle, Unanswered):
        return empty_state("No findings yet", str(obstacle))
    title = "No response yet" if isinstance(obstacle, NoResponse) else "Nothing to analyse here"
    return empty_state(title, str(obstacle))


def _entry(page: Page, *, current: bool) -> Component:
    return html.Li(
        dcc.Link([icon(page.icon), page.title], href=address(page.path), title=page.question),
        **attributes(aria_current="page" if current else None),
    )
