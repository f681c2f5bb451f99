"""Cards, tiles and buttons: the plain building blocks of a page."""

from collections.abc import Sequence
from typing import Any, Literal

from dash import html
from dash.development.base_component import Component

from components.kit.icons import icon as draw_icon


def attributes(**values: object) -> dict[str, Any]:
    """HTML attributes to unpack, with dashes and without None: `**attributes(aria_label="Up")`."""
    return {name.replace("_", "-"): value for name, value in values.items() if value is not None}


def card(title: str, reading: str, *children: Any, actions: Sequence[Any] = ()) -> Component:
    """A section: its title, one line on how to read it, and controls at the top right."""
    heading = html.Div([html.H2(title), html.P(reading, className="muted") if reading else None])
    return html.Section(
        [
            html.Div([heading, toolbar(*actions) if actions else None], className="card-head"),
            *children,
        ],
        className="card",
    )


def columns(*children: Any) -> Component:
    """Equal columns, which stack on a narrow screen."""
    return html.Div(list(children), className="columns")


def toolbar(*controls: Any) -> Component:
    """Controls in a row that wraps."""
    return html.Div(list(controls), className="toolbar")


def tile(
    label: str, value: str, detail: str = "", tone: Literal["higher", "lower"] | None = None
) -> Component:
    """One headline figure. A `tone` colours it as a risk, so give the value a sign or a word."""
    return html.Div(
        [
            html.Div(label, className="tile-label"),
            html.Div(value, className=f"tile-value {tone or ''}"),
            html.Div(detail, className="muted"),
        ],
        className="tile",
    )


def tiles(*children: Component) -> Component:
    """A row of tiles."""
    return html.Div(list(children), className="tiles")


def button(
    label: str,
    id: str | dict[str, Any] | None = None,
    *,
    icon: str | None = None,
    kind: Literal["plain", "primary", "quiet"] = "plain",
    action: str | None = None,
) -> Component:
    """A button for a callback on its `id`, or for an `action` in `assets/kit/actions.js`."""
    return html.Button(
        [draw_icon(icon) if icon else None, label],
        type="button",
        className=f"button {kind}",
        **attributes(id=id, data_action=action),
    )


def as_button(look: str, **props: object) -> dict[str, Any]:
    """The `boxWrapperProps` of a menu's target, which Mantine marks as opening something."""
    button = {"component": "button", "type": "button", "className": f"button {look}"}
    return button | attributes(**props)
