"""The derived features of the recipe, each with a button that removes it."""

from dash import ALL, Dash, Input, ctx, html
from dash.development.base_component import Component

from ceda_core.recipe import Recipe
from components.kit.blocks import button, card, toolbar
from components.kit.live.area import live, live_area
from components.kit.live.edits import changed, edit
from components.kit.live.view import View


def layout() -> Component:
    """A card, once there is any."""
    return live_area("landscape-derived")


def register(app: Dash) -> None:
    """Add the callbacks."""

    @live(app, "landscape-derived")
    def show(view: View) -> Component | None:
        rows = [
            toolbar(
                html.Span(spec.name, className="landscape-name"),
                html.Span("derived", className="badge"),
                button("Remove", {"landscape-remove": at}, icon="remove", kind="quiet"),
            )
            for at, spec in enumerate(view.recipe.derived)
        ]
        reading = (
            "Made from the response, so searches skip them, and their sub-collections get no "
            "p-values. Use them as a perspective, or as a strip beside the picture."
        )
        return card("Derived features", reading, *rows) if rows else None

    @edit(app, Input({"landscape-remove": ALL}, "n_clicks"))
    def remove(view: View, _clicks: object) -> Recipe:
        gone = ctx.triggered_id["landscape-remove"]
        kept = tuple(spec for at, spec in enumerate(view.recipe.derived) if at != gone)
        return changed(view.recipe, derived=kept)
