"""One-click demos, and the offer of a built-in recipe for a known file."""

from typing import Any

from dash import ALL, Dash, Input, ctx, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from ceda_core.demos import DEMOS, Demo, known_recipe
from ceda_core.recipe import Recipe
from ceda_core.service.web import address
from ceda_core.service.workspace import DEMO
from components.kit.blocks import button
from components.kit.feedback import notice
from components.kit.live.edits import acted, changed, edit
from components.kit.live.state import URL, opened, propose
from components.kit.live.view import View

_KNOWN = "built-in recipe"
LANDING = "/findings"
"""Where a demo's card leads."""


def demo_id(demo: Demo, place: str) -> dict[str, str]:
    """The id of something that opens a demo when clicked. Only a "card" changes the page."""
    return {"type": "demo", "demo": demo.key, "place": place}


def demo_gallery() -> Component:
    """A card for each demo. It needs no callback."""
    credits = [html.Li([html.Strong(f"{d.title}. "), d.credit]) for d in DEMOS.values()]
    return html.Div(
        [
            html.Div([_card(demo) for demo in DEMOS.values()], className="demos"),
            html.Details(
                [html.Summary("Sources and credits"), html.Ul(credits)], className="credits"
            ),
        ]
    )


def _card(demo: Demo) -> Component:
    return html.Button(
        [
            html.Span("Simulated" if demo.simulated else "Real data", className="badge"),
            html.Strong(demo.title),
            html.Span(demo.summary, className="muted"),
        ],
        id=demo_id(demo, "card"),
        type="button",
        className="demo simulated" if demo.simulated else "demo",
    )


def recipe_offer(view: View) -> Component | None:
    """Offer a known file's recipe until it is taken or declined. The header bar shows this."""
    recipe = view.recipe
    known = None if recipe.declined.get(_KNOWN) else known_recipe(view.table)
    if known is None or any(recipe.column(n) == own for n, own in known.recipe.columns.items()):
        return None
    parts = (
        "labels, bins and perspective"
        if recipe.response
        else "labels, bins, response and perspective"
    )
    return notice(
        f"This looks like {known.title}. CEDA has its {parts}.",
        button("Use the built-in recipe", "known-recipe", kind="primary"),
        button("No, thanks", "known-recipe-no"),
    )


def register(app: Dash) -> None:
    """Add the callbacks behind every demo card and offer."""

    @app.callback(
        Input({"type": "demo", "demo": ALL, "place": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def open_demo(_clicks: list[int | None]) -> None:
        if not acted() or len(ctx.triggered) != 1:
            raise PreventUpdate
        clicked: Any = ctx.triggered_id
        demo = DEMOS[clicked["demo"]]
        propose(**opened(DEMO + demo.key, demo.recipe))
        if clicked["place"] == "card":
            set_props(URL, {"pathname": address(LANDING)})

    @edit(app, Input("known-recipe", "n_clicks"))
    def use_known_recipe(view: View, _clicks: int) -> Recipe | None:
        if (known := known_recipe(view.table)) is None:
            return None
        # What the user has chosen already stays.
        own, plain = view.recipe, Recipe()
        chosen = {field: value for field, value in own if value != getattr(plain, field)}
        columns = dict(own.columns)
        for name, choice in known.recipe.columns.items():
            columns[name] = changed(choice, **own.column(name).model_dump(exclude_defaults=True))
        return changed(known.recipe, **chosen | {"columns": columns, "subcollection": None})

    @edit(app, Input("known-recipe-no", "n_clicks"))
    def decline_known_recipe(view: View, _clicks: int) -> Recipe:
        return changed(view.recipe, declined=view.recipe.declined | {_KNOWN: True})
