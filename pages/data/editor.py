"""The panel that edits one column: its name, type, missing codes, bins and levels."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, html
from dash.development.base_component import Component

from ceda_core.cohort import ColumnReview
from ceda_core.columns import DEFAULT_BINS, FEW, parse_cuts
from ceda_core.recipe import ColumnChoice, Recipe
from ceda_core.text import count, number_text
from components.kit.blocks import attributes, button, toolbar
from components.kit.live.view import View
from components.kit.selects import entries
from pages.data.actions import set_column
from pages.data.columns import KINDS, role_badge, use_button
from pages.data.form import Form, on_change
from pages.data.histogram import histogram

_FORM = "data-column"
_LEVEL = "level "
_BINNINGS = {
    "values": "Each value is a level",
    "quantiles": "Equal numbers of patients",
    "widths": "Equal widths",
    "gaps": "Follow the data's clusters",
    "typed": "My own cut points",
}
_MOVABLE = 30
"""With more levels than this, moving one a step at a time is of no use."""


def _pair(*controls: Any) -> Component:
    return html.Div(list(controls), className="data-pair")


def panel(view: View, name: str) -> list[Any]:
    """Every control takes effect at once, and the levels below show the result."""
    column, choice, form = view.review.column(name), view.recipe.column(name), Form(_FORM, name)
    label = dmc.TextInput(label="Name", debounce=True, **form.field("label", column.label))
    in_file = name in map(str, view.table.columns)
    reset = set_column("Reset this column", name, look="quiet", **ColumnChoice().model_dump())
    return [
        html.Div(
            [
                role_badge(column),
                html.Span(column.reason, className="muted"),
                use_button(column, "this column"),
            ],
            className="data-role",
        ),
        *(_values(column, choice, form, label) if in_file else [label]),
        *(html.P(note, className="muted") for note in column.notes),
        *(_bins(column, choice, form) if column.kind == "number" and column.distinct > 1 else ()),
        *_levels(column, form),
        toolbar(button("Undo", icon="undo", action="undo"), reset),
        form.memory(),
    ]


def _values(column: ColumnReview, choice: ColumnChoice, form: Form, label: Any) -> list[Any]:
    kind = dmc.Select(
        label="Type", data=entries(KINDS), allowDeselect=False, **form.field("kind", column.kind)
    )
    codes = column.missing_codes if choice.missing is None else choice.missing
    missing = dmc.TagsInput(
        label="Values that mean missing",
        placeholder="Type one, then Enter",
        splitChars=[],
        **form.field("missing", [str(code) for code in codes]),
    )
    order = None
    if column.day_first is not None:
        order = dmc.Select(
            label="Order in dates",
            data=entries({"day": "Day first", "month": "Month first"}),
            allowDeselect=False,
            **form.field("day_first", "day" if column.day_first else "month"),
        )
    return [_pair(label, kind), missing, order]


def _bins(column: ColumnReview, choice: ColumnChoice, form: Form) -> list[Any]:
    method: str = "typed" if choice.cuts is not None else choice.binning or "quantiles"
    method = "values" if column.cuts is None else method
    offered = {k: v for k, v in _BINNINGS.items() if k != "values" or column.distinct <= FEW}
    return [
        html.H3(f"Bins, from {column.span}"),
        histogram(column, large=True),
        _pair(
            dmc.Select(
                label="Method",
                data=entries(offered),
                allowDeselect=False,
                **form.field("binning", method),
            ),
            dmc.NumberInput(
                label="Number of bins",
                min=2,
                max=20,
                allowDecimal=False,
                debounce=300,
                disabled=method in ("values", "typed"),
                **form.field("bins", choice.bins or DEFAULT_BINS),
            ),
        ),
        dmc.TextInput(
            label="Cut points",
            description="Each starts a bin: 25, 30 gives under 25, 25 to under 30, and 30 or more.",
            debounce=True,
            **form.field("cuts", ", ".join(map(number_text, column.cuts or ()))),
        ),
    ]


def _move(column: ColumnReview, at: int, step: int) -> Component | None:
    order = [part.text for part in column.parts]
    if column.cuts is not None or len(order) > _MOVABLE or not 0 <= at + step < len(order):
        return None
    hint = f"Move {order[at]} {'up' if step < 0 else 'down'}"
    order.insert(at + step, order.pop(at))
    return set_column("↑" if step < 0 else "↓", column.name, look="quiet", hint=hint, order=order)


def _levels(column: ColumnReview, form: Form) -> list[Any]:
    if not column.parts or (not column.used and column.role in ("identifier", "text", "date")):
        return []
    rows = [
        html.Tr(
            [
                html.Th(part.text, scope="row"),
                html.Td(count(part.count)),
                html.Td(
                    dmc.TextInput(
                        size="xs",
                        debounce=True,
                        **attributes(aria_label=f"Name of level {part.text}"),
                        **form.field(_LEVEL + part.text.encode().hex(), part.level),
                    )
                ),
                html.Td(_move(column, at, -1)),
                html.Td(_move(column, at, 1)),
            ]
        )
        for at, part in enumerate(column.parts)
    ]
    head = html.Tr([html.Th(text, scope="col") for text in ("Value", "Patients", "Shown as")])
    result = zip(column.levels, column.counts, strict=True)
    return [
        html.H3("Levels"),
        html.P("Give levels the same name to merge them.", className="muted"),
        html.Table([html.Thead(head), html.Tbody(rows)], className="data-levels"),
        html.P(" · ".join(f"{level} ({count(n)})" for level, n in result), id="data-result"),
    ]


def _fields(view: View, name: str, field: str, value: Any) -> dict[str, Any]:
    """The fields of a column's choice that one control changes."""
    unbinned = {"cuts": None, "binning": None, "bins": None}
    if field == "kind":
        return {"kind": value, **unbinned}
    if field == "binning" and value == "typed":
        column = view.review.column(name)
        return {"cuts": column.cuts or parse_cuts(" ".join(column.values[1:]), ".")}
    if field == "binning":
        return unbinned if value == "values" else {"binning": value, "cuts": None}
    if field == "cuts":
        return {"cuts": parse_cuts(value, view.table.attrs.get("decimal", "."))}
    if field == "day_first":
        return {field: value == "day"}
    return {field: None if value == "" else value}


def _change(view: View, name: str, touched: dict[str, Any]) -> Recipe:
    fields: dict[str, Any] = {}
    labels = dict(view.recipe.column(name).level_labels)
    for field, value in touched.items():
        if field.startswith(_LEVEL):
            text = bytes.fromhex(field.removeprefix(_LEVEL)).decode()
            labels[text] = value.strip() or text
        else:
            fields |= _fields(view, name, field, value)
    return view.recipe.with_column(name, level_labels=labels, **fields)


def register(app: Dash) -> None:
    """Add the form's callback."""
    on_change(app, _FORM, _change)
