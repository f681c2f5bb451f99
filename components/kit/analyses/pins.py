"""Pinning a figure. A pin names an analysis; the server draws it again for the report."""

from collections.abc import Mapping
from typing import Any

from dash import ALL, Dash, Input, ctx
from dash.development.base_component import Component

from ceda_core.recipe import Pin, Recipe
from ceda_core.report import within
from components.kit.blocks import button
from components.kit.live.edits import changed, edit
from components.kit.live.view import View


def pin_button(view: View, figure: Any, *, whole: bool = False, **options: Any) -> Component:
    """For `graph`: pins a figure of the chosen patients, or of the `whole` cohort."""
    return toggle(view, Pin(figure=figure, within={} if whole else within(view.recipe), **options))


def pin_across(view: View, figure: Any, row: Mapping[str, str], **options: Any) -> Component:
    """The same for the sub-collections of one `row` of the perspective, side by side."""
    free = tuple(name for name in view.recipe.perspective if name not in row)
    return toggle(view, Pin(figure=figure, within=dict(row), across=free, **options))


def toggle(view: View, pin: Pin) -> Component:
    """Pins a figure, or unpins it."""
    pinned = pin in view.recipe.sharing.pins
    label, icon = ("Unpin", "check") if pinned else ("Pin to the report", "pin")
    # Dash cannot take apart an id with some of the characters that a level may hold.
    return button(label, {"pin": pin.model_dump_json().encode().hex()}, icon=icon, kind="quiet")


def register(app: Dash) -> None:
    """Answer every Pin button."""

    @edit(app, Input({"pin": ALL}, "n_clicks"))
    def press(view: View, _clicks: Any) -> Recipe | None:
        if len(ctx.triggered) != 1:
            return None
        pin = Pin.model_validate_json(bytes.fromhex(ctx.triggered_id["pin"]))
        pins = view.recipe.sharing.pins
        pins = tuple(other for other in pins if other != pin) if pin in pins else (*pins, pin)
        return changed(view.recipe, sharing=changed(view.recipe.sharing, pins=pins))
