"""Tabs within a page. Only the open one is in the layout, so the others compute nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, html
from dash.development.base_component import Component


@dataclass(frozen=True)
class Sections:
    """Put `layout()` in the page and call `register(app)` with its other callbacks."""

    id: str
    layouts: Mapping[str, Callable[[], Any]]
    """Each section's title and what draws it. The first is open at the start."""

    def layout(self) -> Component:
        """The tabs, which remember their choice in this browser tab, and the open section."""
        return dmc.Tabs(
            [
                dmc.TabsList([dmc.TabsTab(title, value=title) for title in self.layouts]),
                html.Div(id=f"{self.id}-open"),
            ],
            id=self.id,
            value=next(iter(self.layouts)),
            persistence=True,
            persistence_type="session",
            className="sections",
        )

    def register(self, app: Dash) -> None:
        """Draw a section when its tab is chosen."""

        @app.callback(Output(f"{self.id}-open", "children"), Input(self.id, "value"))
        def show(title: str) -> Component:
            draw = self.layouts.get(title) or next(iter(self.layouts.values()))
            return dmc.TabsPanel(draw(), value=title, className="section")
