"""Controls that change the recipe as soon as they are changed.

A form keeps the values that it was drawn with. Only a control that differs from those was touched
by the user, so a form that is still on screen after an Undo cannot redo the change.
"""

from collections.abc import Callable
from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc
from dash.development.base_component import Component

from ceda_core.recipe import Recipe
from components.kit.live.edits import edit
from components.kit.live.view import View


class Form:
    """The controls of one form, as they are drawn."""

    def __init__(self, name: str, subject: str = "") -> None:
        self._name, self._subject = name, subject
        self._drawn: dict[str, Any] = {}

    def field(self, field: str, value: Any) -> dict[str, Any]:
        """The `id` and `value` to unpack into a control."""
        self._drawn[field] = value
        return {"id": {"type": self._name, "field": field}, "value": value}

    def memory(self) -> Component:
        """Place this in the layout, after the last call of `field`."""
        data = {"subject": self._subject, "drawn": self._drawn}
        return dcc.Store(id=f"{self._name}-drawn", data=data)


Change = Callable[..., Recipe | None]


def on_change(app: Dash, name: str, change: Change, *more: State) -> None:
    """Adopt `change(view, subject, {field: new value}, *more)` when the user touches the form."""

    @edit(
        app,
        Input({"type": name, "field": ALL}, "value"),
        State(f"{name}-drawn", "data", allow_optional=True),
        *more,
    )
    def apply(
        view: View, values: list[Any], memory: dict[str, Any] | None, *rest: Any
    ) -> Recipe | None:
        if not memory:
            return None
        fields = [control["id"]["field"] for control in ctx.inputs_list[0]]
        drawn = memory["drawn"]
        touched = {f: v for f, v in zip(fields, values, strict=True) if v != drawn.get(f, v)}
        return change(view, memory["subject"], touched, *rest) if touched else None
