"""Buttons that change a column or open the side panel, and helpers for recipe changes."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from dash import ALL, Dash, Input, Output, ctx, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.cohort import ColumnReview, Review
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.workspace import workspace
from components.kit.blocks import attributes
from components.kit.live.edits import acted, edit
from components.kit.live.view import View
from components.kit.selects import entries

PANEL = "data-panel"
SUBJECT = "data-subject"
"""Store of what the side panel shows: {"panel": its kind, "column": a name or None}."""


def _button(label: str, look: str, hint: str | None, type: str, payload: object) -> Component:
    # A column's name may hold any character, and an id may not.
    id = {"type": type, "payload": json.dumps(payload).encode().hex()}
    classes = f"button {look}"
    return html.Button(label, id, type="button", className=classes, **attributes(aria_label=hint))


def _pressed() -> Any:
    if not acted() or len(ctx.triggered) != 1:
        raise PreventUpdate
    clicked: Any = ctx.triggered_id
    return json.loads(bytes.fromhex(clicked["payload"]))


def set_column(
    label: str, column: str, /, *, look: str = "plain", hint: str | None = None, **fields: Any
) -> Component:
    """A button that sets fields of a column's choice. `hint` is its name for screen readers."""
    return _button(label, look, hint, "data-set", [column, fields, hint or label])


def open_panel(
    label: str,
    panel: str,
    column: str | None = None,
    *,
    look: str = "plain",
    hint: str | None = None,
) -> Component:
    """A button that opens the side panel."""
    return _button(label, look, hint, "data-open", [panel, column, hint or label])


def reviewed(view: View, recipe: Recipe) -> Review:
    """The open data under another recipe."""
    return workspace().review(view.source.id, recipe)


def checked(view: View, recipe: Recipe) -> Recipe:
    """Refuse a recipe that has a fault, even while it has no response."""
    if problem := reviewed(view, recipe).problem:
        raise CedaError(problem)
    return recipe


def is_open(view: View) -> bool:
    """Whether there is a table to show. The top of the page says why if there is none."""
    try:
        _ = view.review
    except CedaError:
        return False
    return True


def column_options(
    columns: Iterable[ColumnReview], fits: Callable[[ColumnReview], object] = bool
) -> list[Any]:
    """The columns that fit, for a drop-down list."""
    return entries({column.name: column.label for column in columns if fits(column)})


def register(app: Dash) -> None:
    """Add the callbacks behind the buttons."""

    @edit(app, Input({"type": "data-set", "payload": ALL}, "n_clicks"))
    def set_fields(view: View, _clicks: list[int | None]) -> Recipe:
        name, fields, _ = _pressed()
        return view.recipe.with_column(name, **fields)

    @app.callback(
        Output(SUBJECT, "data"),
        Output(PANEL, "opened"),
        Output(PANEL, "title"),
        Input({"type": "data-open", "payload": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def show_panel(_clicks: list[int | None]) -> tuple[dict[str, Any], bool, str]:
        panel, column, _ = _pressed()
        titles = {"filter": "Add a filter", "visits": "From visits to patients"}
        return {"panel": panel, "column": column}, True, titles.get(panel, column)
