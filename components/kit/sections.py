"""Tabs within a page. Only the open one is in the layout, so the others compute nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from components.kit.live.markup import packed


def tab(title: str) -> str:
    """The value that opens a section. It becomes part of an id, which cannot hold a space."""
    return title.replace(" ", "-")


@dataclass(frozen=True)
class Sections:
    """Put `layout()` in the page and call `register(app)` with its other callbacks."""

    id: str
    layouts: Mapping[str, Callable[[], Any]]
    """Each section's title and what draws it. The first is open at the start."""

    def layout(self) -> Component:
        """The tabs and the open section."""
        panels = {
            tab(title): dmc.TabsPanel(packed(draw()), value=tab(title), className="section")
            for title, draw in self.layouts.items()
        }
        return dmc.Tabs(
            [
                dmc.TabsList([dmc.TabsTab(title, value=tab(title)) for title in self.layouts]),
                html.Div(id=f"{self.id}-open"),
                dcc.Store(id=f"{self.id}-all", data=panels),
            ],
            id=self.id,
            value=tab(next(iter(self.layouts))),
            className="sections",
        )

    def register(self, app: Dash) -> None:
        """Draw a section when its tab is chosen, without asking the server."""
        app.clientside_callback(
            "(title, panels) => window.ceda.recalled(panels[title] ?? Object.values(panels)[0])",
            Output(f"{self.id}-open", "children"),
            Input(self.id, "value"),
            State(f"{self.id}-all", "data"),
        )
