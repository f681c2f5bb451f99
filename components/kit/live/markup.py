"""Plain HTML sent as data, for `assets/kit/markup.js` to draw.

Each change in Dash's store visits every component on screen, and a page makes hundreds of changes.
An `html` component without an id can never be changed, so a run of them travels as one `Markup`.
"""

from copy import copy
from typing import Any

from dash.development.base_component import Component


class Own(Component):
    """A component that a script in `assets` defines."""

    _namespace = "ceda_core"
    _valid_wildcard_attributes: Any = ()
    _prop_names: Any


class Markup(Own):
    """A `tree` of [tag, attributes, *content], in which {"child": n} stands for a child."""

    _type = "Markup"
    _prop_names = ("tree", "children")


def packed(content: Any) -> Any:
    """What looks the same on screen as `content`, in far fewer components."""
    if isinstance(content, list | tuple):
        return [packed(part) for part in content]
    if _is_plain(content):
        children: list[Component] = []
        return Markup(tree=tree(content, children), children=children)
    if isinstance(content, Component) and hasattr(content, "children"):
        content = copy(content)
        content.children = packed(content.children)
    return content


def tree(content: Any, children: list[Component]) -> Any:
    """Plain HTML as lists. Any other component in it is added to `children`."""
    if _is_plain(content):
        props = content.to_plotly_json()["props"]
        inner = props.pop("children", None)
        parts = inner if isinstance(inner, list | tuple) else [] if inner is None else [inner]
        return [type(content).__name__.lower(), props, *(tree(part, children) for part in parts)]
    if isinstance(content, Component):
        children.append(packed(content))
        return {"child": len(children) - 1}
    if isinstance(content, list | tuple | dict):
        raise TypeError("The children of an element must be components, text or numbers.")
    return content


def _is_plain(content: Any) -> bool:
    is_html = getattr(content, "_namespace", None) == "dash_html_components"
    return is_html and not hasattr(content, "id")
