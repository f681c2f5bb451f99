"""What waits until the reader may come to it. `assets/kit/later.js` decides when that is."""

from typing import Any

from dash import MATCH, Dash, Input, Output, State, html
from dash.development.base_component import Component

from components.kit.blocks import attributes
from components.kit.live.markup import Own, packed


def drawn_later(content: Component, height: int, least: int | None = None) -> Component:
    """Keep `height` pixels free for something slow to draw. Callbacks can use it meanwhile.

    A table's rows wrap in a place narrower than `least`.
    """
    return html.Div(content, **attributes(data_room=height, data_least=least))


class Later(Own):
    """Sets `needed` when its `content` should become its children."""

    _type = "Later"
    _prop_names = ("id", "children", "content", "height", "needed")


def added_later(name: str, *cards: Any, height: int) -> Component:
    """Cards low on a page. Until they are needed they are not in the layout, and cost nothing."""
    return Later(id={"later": name}, content=packed(cards), height=height)


def register(app: Dash) -> None:
    """Add the cards without asking the server."""
    app.clientside_callback(
        "(_, content) => window.ceda.recalled(content)",
        Output({"later": MATCH}, "children"),
        Input({"later": MATCH}, "needed"),
        State({"later": MATCH}, "content"),
        prevent_initial_call=True,
    )
