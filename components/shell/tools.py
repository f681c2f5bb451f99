"""The controls beside the navigation, which need no server."""

from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from components.kit.blocks import attributes
from components.kit.icons import icon
from components.shell.tour import start_id


def _face(label: str, picture: str) -> list[Component]:
    return [icon(picture), html.Span(label, className="tool-label")]


def _tool(label: str, picture: str, hint: str, **props: Any) -> Component:
    face = _face(label, picture)
    return html.Button(face, type="button", className="tool", title=hint, **attributes(**props))


def tools() -> Component:
    """Copy link, the tour, the glossary, projector mode and the theme."""
    theme = dmc.ColorSchemeToggle(
        id="theme",
        className="tool",
        unstyled=True,
        lightIcon=html.Span(_face("Dark theme", "moon"), title="Dark theme"),
        darkIcon=html.Span(_face("Light theme", "sun"), title="Light theme"),
        # Without its built-in name, it goes by the words that it shows.
        **attributes(aria_label=""),
    )
    return html.Div(
        [
            _tool("Copy link", "link", "Copy a link to this view", data_action="copy-link"),
            _tool("Tour", "tour", "Take the tour", id=start_id("tools")),
            _tool("Glossary", "glossary", "Glossary", data_action="glossary"),
            _tool(
                "Projector",
                "projector",
                "Large type, for a projector",
                id="projector",
                data_action="projector",
                aria_pressed="false",
            ),
            theme,
        ],
        className="tools",
    )
