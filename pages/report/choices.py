"""What goes into the report, in which order, and in which style."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, ctx, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.recipe import Recipe
from ceda_core.report import column_choices
from components.kit.blocks import attributes, card, toolbar
from components.kit.live.area import live, live_area
from components.kit.live.edits import edit
from components.kit.live.view import View
from components.kit.selects import entries, select
from pages.report.contents import report_of, shared

_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "style": ("House style", {key: style.name for key, style in text.STYLES.items()}),
    "decimals": ("Percentages", {0: "23%", 1: "22.7%", 2: "22.73%"}),
    "figure_width": ("Figures for a journal", {85: "85 mm wide", 176: "176 mm wide"}),
    "numbers": ("Numbers in Table 1", {"median": "Median (quartiles)", "mean": "Mean (SD)"}),
    "by": (
        "Columns of Table 1",
        {
            "arm": "By arm",
            "perspective": "By perspective",
            "outcome": "By outcome",
            "none": "All patients only",
        },
    ),
}


def style_card() -> Component:
    """The house style, and Tables 1 and 2."""
    return card(
        "Style and tables",
        "The house style sets p-values, decimals and intervals in the text, tables and figures.",
        live_area("report-choices"),
    )


def parts_card() -> Component:
    """The list of parts."""
    return card(
        "What goes in",
        "To add a figure, choose Pin to the report under it on another page.",
        live_area("report-parts"),
    )


def register(app: Dash) -> None:
    """Add the cards' callbacks."""

    @live(app, "report-choices")
    def show_choices(view: View) -> Component:
        features = dmc.MultiSelect(
            id="report-features",
            label="Features of Tables 1 and 2",
            placeholder=None
            if view.recipe.sharing.features
            else "All, or the leading ones of many",
            data=entries(view.cohort.labels),
            value=_features(view),
            searchable=True,
            limit=100,
            size="xs",
            miw=260,
        )
        return toolbar(*(_select(view, field) for field in _CHOICES), features)

    for field, (_, options) in _CHOICES.items():

        @edit(app, Input(f"report-{field}", "value"))
        def choose(view: View, value: str, field: str = field, options: Any = options) -> Any:
            chosen = {str(key): key for key in options}[value]
            return None if chosen == _value(view, field) else shared(view, **{field: chosen})

    @edit(app, Input("report-features", "value"))
    def choose_features(view: View, names: list[str]) -> Recipe | None:
        return None if names == _features(view) else shared(view, features=names)

    @live(app, "report-parts")
    def show_parts(view: View) -> Component:
        report = report_of(view)
        labels = {part.key: getattr(part, "label", "") for part in report.parts}
        items = [_item(part.key, part.title, labels.get(part.key)) for part in report.offered]
        return html.Ol(items, className="report-parts")

    @edit(app, Input({"report-part": ALL, "action": ALL}, "n_clicks"))
    def arrange(view: View, _clicks: Any) -> Recipe | None:
        key, action = ctx.triggered_id["report-part"], ctx.triggered_id["action"]
        order = [part.key for part in report_of(view).offered]
        if len(ctx.triggered) != 1 or key not in order:
            return None
        if action == "toggle":
            return shared(view, left_out=sorted({*view.recipe.sharing.left_out} ^ {key}))
        at = order.index(key)
        order.insert(max(at + (1 if action == "down" else -1), 0), order.pop(at))
        return shared(view, order=order)


def _features(view: View) -> list[str]:
    return [name for name in view.recipe.sharing.features if name in view.cohort.names]


def _offered(view: View, field: str) -> list[Any]:
    return column_choices(view.cohort, view.recipe) if field == "by" else list(_CHOICES[field][1])


def _value(view: View, field: str) -> Any:
    chosen, offered = getattr(view.recipe.sharing, field), _offered(view, field)
    return chosen if chosen in offered else offered[0]


def _select(view: View, field: str) -> Component:
    label, names = _CHOICES[field]
    offered = {key: names[key] for key in _offered(view, field)}
    return select(f"report-{field}", label, offered, str(_value(view, field)), w=150)


def _item(key: str, title: str, label: str | None) -> Component:
    """A part has a `label`, if only an empty one, unless it is left out."""

    def control(action: str, sign: str, **aria: str) -> Component:
        id = {"report-part": key, "action": action}
        look = f"button quiet report-{action}"
        return html.Button(sign, id=id, type="button", className=look, **attributes(**aria))

    inside = label is not None
    return html.Li(
        [
            control(
                "toggle",
                "✓" * inside,
                role="checkbox",
                aria_checked=str(inside).lower(),
                aria_label=f"Include {title}",
            ),
            html.Span([html.Strong(f"{label}. ") if label else None, title]),
            control("up", "↑", aria_label=f"Move {title} up"),
            control("down", "↓", aria_label=f"Move {title} down"),
        ],
        className="" if inside else "muted",
    )
