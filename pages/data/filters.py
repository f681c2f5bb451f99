"""Row filters: the panel that adds one, and the buttons that remove them."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html, set_props
from dash.development.base_component import Component

from ceda_core.cohort import ColumnReview, Review, describe
from ceda_core.columns import MISSING
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, RowFilter
from components.kit.blocks import attributes, button, toolbar
from components.kit.icons import icon
from components.kit.live.edits import changed, edit
from components.kit.live.state import STATE
from components.kit.live.view import View
from pages.data.actions import PANEL, checked, column_options


def chips(review: Review, recipe: Recipe) -> list[Component]:
    """A button for each filter, which removes it."""
    labels = {column.name: column.label for column in review.columns}
    texts = [describe(rule, labels.get(rule.column, rule.column)) for rule in recipe.filters]
    return [
        html.Button(
            [text, icon("close")],
            id={"type": "data-unfilter", "at": at},
            className="button data-chip",
            **attributes(aria_label=f"Remove the filter: {text}"),
        )
        for at, text in enumerate(texts)
    ]


def value_options(column: ColumnReview) -> list[dict[str, str]]:
    """A column's own values under the names that the user gave them."""
    names = {part.text: part.level for part in column.parts if column.cuts is None}
    return [
        {
            "value": text,
            "label": text if names.get(text, text) == text else f"{names[text]} ({text})",
        }
        for text in column.values
    ]


def panel(view: View) -> list[Any]:
    """First the column, which decides how to say who stays."""
    columns = column_options(view.review.columns, lambda column: column.values or column.span)
    return [
        html.P("Only the patients who pass every filter are analysed.", className="muted"),
        dmc.Select(id="data-filter-column", label="Column", data=columns, searchable=True),
        html.Div(id="data-filter-rule", className="data-form"),
    ]


def _rule(column: ColumnReview) -> list[Any]:
    add = toolbar(button("Keep these patients", "data-filter-add", kind="primary"))
    if column.cuts is None and column.kind != "date":
        options = [o for o in value_options(column) if o["value"] != MISSING]
        options += [{"value": MISSING, "label": MISSING}] if column.missing else []
        values = dmc.MultiSelect(
            id="data-filter-values", label="Values to keep", data=options, searchable=True
        )
        return [values, add]
    ends = [
        dmc.TextInput(id=f"data-filter-{end}", label=label, inputProps={"type": "date"})
        if column.kind == "date"
        else dmc.NumberInput(id=f"data-filter-{end}", label=label, hideControls=True)
        for end, label in (("low", "From"), ("high", "Up to and including"))
    ]
    span = html.P(f"The values run from {column.span}.", className="muted")
    return [html.Div(ends, className="data-pair"), span, add]


def register(app: Dash) -> None:
    """Add the callbacks that add and remove filters."""

    @app.callback(
        Output("data-filter-rule", "children"),
        Input("data-filter-column", "value"),
        State(STATE, "data"),
    )
    def show_rule(name: str | None, state: Any) -> Any:
        return _rule(View(state).review.column(name)) if name else None

    @edit(
        app,
        Input("data-filter-add", "n_clicks"),
        State("data-filter-column", "value"),
        *(
            State(f"data-filter-{field}", "value", allow_optional=True)
            for field in ("values", "low", "high")
        ),
    )
    def add(view: View, _clicks: int, name: str, *given: Any) -> Recipe:
        values, low, high = (None if value in ("", []) else value for value in given)
        if (values, low, high) == (None, None, None):
            raise CedaError("Say which values to keep.")
        rule = RowFilter(column=name, values=values, low=low, high=high)
        recipe = checked(view, changed(view.recipe, filters=(*view.recipe.filters, rule)))
        set_props(PANEL, {"opened": False})
        return recipe

    @edit(app, Input({"type": "data-unfilter", "at": ALL}, "n_clicks"))
    def remove(view: View, _clicks: list[int | None]) -> Recipe:
        clicked: Any = ctx.triggered_id
        kept = [rule for at, rule in enumerate(view.recipe.filters) if at != clicked["at"]]
        return changed(view.recipe, filters=kept)
