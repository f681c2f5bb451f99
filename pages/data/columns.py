"""The list of columns, a page at a time, and the first rows of the columns on that page."""

import math
from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core.cohort import ColumnReview, Review
from ceda_core.text import count, number_text, percent
from components.kit.blocks import attributes, card
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.selects import segments
from pages.data.actions import is_open, open_panel, set_column
from pages.data.histogram import histogram

PAGE_SIZE = 25
PREVIEW_ROWS = 8
_LEVELS = 6
KINDS = {"number": "Number", "category": "Category", "date": "Date", "text": "Free text"}
_SHOWN = {"all": "All", "used": "Features", "out": "Left out"}
_HEADINGS = ("Column", "Type", "Role", "Missing", "Distribution", "Levels", "Change")


def layout() -> list[Component]:
    """The two cards. Their controls stay in place while the list is drawn again."""
    search = dmc.TextInput(
        id="data-search",
        placeholder="Find a column",
        debounce=200,
        size="xs",
        **attributes(aria_label="Find a column"),
    )
    shown = segments("data-shown", _SHOWN)
    return [
        card(
            "Columns",
            "Features are searched for what explains the response. Numbers are cut into bins.",
            live_area("data-columns"),
            actions=[search, shown],
        ),
        card("First rows", "The file as read, before any change.", live_area("data-preview")),
    ]


def _matching(review: Review, search: str | None, shown: str) -> list[ColumnReview]:
    wanted = (search or "").strip().casefold()

    def fits(column: ColumnReview) -> bool:
        if column.question and not column.used and not wanted and shown != "out":
            return False
        out = not column.used and column.role != "response"
        found = wanted in column.name.casefold() or wanted in column.label.casefold()
        return found and {"all": True, "used": column.used, "out": out}[shown]

    return [column for column in review.columns if fits(column)]


def _paged(columns: list[ColumnReview], page: int | None) -> tuple[list[ColumnReview], int]:
    page = max(min(page or 1, math.ceil(len(columns) / PAGE_SIZE)), 1)
    return columns[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], page


def role_badge(column: ColumnReview) -> Component:
    """Feature, response or left out."""
    role = "Response" if column.role == "response" else "Feature" if column.used else "Left out"
    return html.Span(role, className=f"badge {role.split()[0].lower()}")


def _missing(missing: int, patients: int) -> str:
    return f"{count(missing)}\u00a0({percent(missing / patients, 0)})" if missing else "0"


def use_button(column: ColumnReview, place: str = "") -> Component | None:
    """Leave a feature out, or put a column back."""
    if column.role == "response":
        return None
    label = "Leave out" if column.used else "Put back"
    # Going back to the default lets a later response still find a leak in this column.
    default = (column.role == "feature") != column.used
    return set_column(
        label,
        column.name,
        look="plain" if place else "quiet",
        hint=f"{label} {place or column.label}",
        use=None if default else not column.used,
    )


def _levels(column: ColumnReview) -> Any:
    names = column.reference_levels
    unlisted = column.kind == "date" or column.role in ("identifier", "text") or len(names) < 2
    if not column.used and column.distinct > 1 and unlisted:
        return column.span or f"{count(column.distinct)} different values"
    more = f"and {count(len(names) - _LEVELS)} more" if len(names) > _LEVELS else None
    return [*(html.Span(name, className="level", title=name) for name in names[:_LEVELS]), more]


def _row(column: ColumnReview, patients: int) -> Component:
    name = html.Div(column.name, className="muted") if column.label != column.name else None
    reason = column.reason if column.role != "response" else ""
    edit = open_panel("Edit", "column", column.name, look="quiet", hint=f"Edit {column.label}")
    return html.Tr(
        [
            html.Th([column.label, name], scope="row"),
            html.Td(KINDS[column.kind]),
            html.Td([role_badge(column), html.Div(reason, className="muted") if reason else None]),
            html.Td(_missing(column.missing, patients)),
            html.Td(histogram(column)),
            html.Td(_levels(column)),
            html.Td([use_button(column), edit]),
        ],
        className=None if column.used or column.role == "response" else "out",
    )


def _list(review: Review, columns: list[ColumnReview], page: int | None) -> list[Any]:
    if not columns:
        return [html.P("No column matches.", className="muted")]
    listed, page = _paged(columns, page)
    table = html.Table(
        [
            html.Thead(html.Tr([html.Th(heading, scope="col") for heading in _HEADINGS])),
            html.Tbody([_row(column, review.flow.analysed) for column in listed]),
        ],
        className="data-columns",
    )
    if len(columns) <= PAGE_SIZE:
        return [table]
    first = (page - 1) * PAGE_SIZE
    place = f"{count(first + 1)} to {count(first + len(listed))} of {count(len(columns))} columns"
    pages = dmc.Pagination(
        id="data-page",
        total=math.ceil(len(columns) / PAGE_SIZE),
        value=page,
        size="sm",
        withControls=False,
    )
    return [table, html.Div([html.Span(place, className="muted"), pages], className="data-pages")]


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    text = number_text(value) if isinstance(value, float) else str(value)
    text = text.removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else text
    return text if len(text) <= 40 else f"{text[:40]}…"


def _preview(view: View, columns: Sequence[ColumnReview]) -> Component:
    questions = {column.name for column in columns}
    wanted = questions | {c.name for c in view.review.columns if c.question in questions}
    head = view.table.head(PREVIEW_ROWS).rename(columns=str)
    names = [name for name in head.columns if name in wanted]
    if not names:
        return html.P("None of the file's columns is listed above.", className="muted")
    texts = pd.DataFrame({name: [_cell(value) for value in head[name].tolist()] for name in names})
    widths = {name: max(len(name) + 5, *map(len, texts[name])) * 8 + 24 for name in names}
    shown = [GridColumn(name, name, width=widths[name]) for name in names]
    return grid("data-rows", texts, shown, wraps=False)


def register(app: Dash) -> None:
    """Add the two live views."""
    controls = (
        Input("data-search", "value"),
        Input("data-shown", "value"),
        Input("data-page", "value", allow_optional=True),
    )

    @live(app, "data-columns", *controls)
    def show_columns(view: View, search: str | None, shown: str, page: int | None) -> Any:
        if not is_open(view):
            return None
        return _list(view.review, _matching(view.review, search, shown), page)

    @live(app, "data-preview", *controls)
    def show_rows(view: View, search: str | None, shown: str, page: int | None) -> Any:
        if not is_open(view):
            return None
        return _preview(view, _paged(_matching(view.review, search, shown), page)[0])
