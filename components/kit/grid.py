"""The one wrapper around AG Grid."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash import Input, html
from dash.development.base_component import Component
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ceda_core import text
from ceda_core.plots.theme import escape, room
from ceda_core.report import readable
from components.kit.live.later import drawn_later

MAX_ROWS = 5_000
"""Rows sent to the browser. A download holds them all."""
WRAP_WIDTH = 150
"""Short of room, a column of long texts narrows to this. Any other narrows to its longest word."""
_ROW_HEIGHT = 36


@dataclass(frozen=True)
class GridColumn:
    """How one column of a table is shown. Numbers sort and filter by value, not by their text."""

    name: str
    title: str
    format: Callable[[Any], str] | None = None
    """Turns a value into its text, as the functions in `ceda_core.text` do."""
    shown: str | None = None
    """Instead of `format`: another column of the table that holds the text."""
    help: str = ""
    """Shown when the pointer rests on the title."""
    tone: str | None = None
    """A column whose "+" or "-" colours this one as higher or lower risk."""
    bar: tuple[str, str] | None = None
    """Two columns of 0 to 1: where a bar behind the text ends, and where its grey tail does."""
    width: int | None = None
    """The width in pixels. Spare room is shared in proportion."""


def grid(
    id: str,
    table: pd.DataFrame,
    columns: Sequence[GridColumn],
    *,
    key: Sequence[str] = (),
    selected: tuple[Any, ...] | None = None,
    page_size: int = 10,
    empty: str = "No rows to show.",
    wraps: bool = True,
) -> Component:
    """A sortable, filterable table.

    With `key`, the columns that tell rows apart, a click, Space or Enter selects a row; see
    `selection`. The row whose key is `selected` starts selected. Short of room, rows wrap; without
    `wraps` the table scrolls.
    """
    sent = table.head(MAX_ROWS)
    fields: dict[str, list[Any]] = {}
    definitions = [_add_column(fields, f"c{i}", sent, column) for i, column in enumerate(columns)]
    if not wraps:
        for each in definitions:
            each["minWidth"] = max(each["minWidth"], min(each["flex"], WRAP_WIDTH))
    options: dict[str, Any] = {
        "domLayout": "autoHeight",
        "pagination": len(sent) > page_size,
        "paginationPageSize": page_size,
        "paginationPageSizeSelector": False,
        "animateRows": False,
        "enableCellTextSelection": True,
        "ensureDomOrder": True,
        "suppressColumnVirtualisation": True,
        "tooltipShowDelay": 300,
        "localeText": {"noRowsToShow": empty, "noMatchingRows": "No rows match the filter."},
    }
    if key:
        fields["key"] = [
            json.dumps(row) for row in zip(*(sent[k].tolist() for k in key), strict=True)
        ]
        options["rowSelection"] = {
            "mode": "singleRow",
            "checkboxes": False,
            "enableClickSelection": True,
        }
    rows = [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
    component = dag.AgGrid(
        id=id,
        rowData=rows,
        columnDefs=definitions,
        defaultColDef={"wrapHeaderText": True, "suppressMovable": True},
        dashGridOptions=options,
        getRowId="params.data.key" if key else None,
        selectedRows=[row for row in rows if key and row["key"] == json.dumps(selected)],
        className="grid selectable" if key else "grid",
        style={"height": None},
    )
    rest = f"The first {MAX_ROWS:,} of {len(table):,} rows are listed."
    note = html.P(rest, className="muted") if len(table) > MAX_ROWS else None
    height = _ROW_HEIGHT * (min(len(sent), page_size) + 1 + options["pagination"])
    least = sum(each["minWidth"] for each in definitions) + 2 if wraps else 0
    return html.Div([drawn_later(component, height, least), note], className="table")


def _add_column(
    fields: dict[str, list[Any]], field: str, table: pd.DataFrame, column: GridColumn
) -> dict[str, Any]:
    """Add a column's values to `fields` and return its definition.

    Fields get names of our own, because AG Grid reads a dot in one as a path.
    """
    values = table[column.name]
    numeric = is_numeric_dtype(values) and not is_bool_dtype(values)
    if column.shown:
        texts = [_text(value) for value in table[column.shown]]
    else:
        texts = list(map(column.format or (_number if numeric else _text), values.tolist()))
    width = column.width or (110 if numeric else 180)
    definition: dict[str, Any] = {
        "field": field,
        "headerName": column.title,
        "headerTooltip": column.help or None,
        "cellDataType": False,
        "minWidth": _least_width(column.title, texts, width),
        "cellStyle": {"--title": json.dumps(column.title, ensure_ascii=False)},
        "wrapText": True,
        "flex": width,
    }
    if numeric:
        numbers = values.astype(float).tolist()
        fields[field] = [value if text.defined(value) else None for value in numbers]
        fields[f"{field}text"] = texts
        definition |= {
            "type": "rightAligned",
            "filter": "agNumberColumnFilter",
            "valueFormatter": {"function": f"params.data.{field}text"},
        }
    else:
        fields[field] = texts
        # When numbers take this column's place, their rows are drawn before its definition changes.
        shown = {"function": f"params.data.{field}text || params.value"}
        definition |= {"filter": "agTextColumnFilter", "valueFormatter": shown}
    if column.bar:
        ends = table[list(column.bar)].to_numpy()
        fields[f"{field}bar"] = [
            definition["cellStyle"] | {"--bar": f"{a:.1%}", "--tail": f"{b:.1%}"} for a, b in ends
        ]
        definition["cellStyle"] = {"function": f"params.data.{field}bar"}
        definition["cellClass"] = ["ag-right-aligned-cell", "barred"]
    if column.tone:
        fields[f"{field}tone"] = [_text(value) for value in table[column.tone]]
        definition["cellClassRules"] = {
            "higher": f"params.data.{field}tone == '+'",
            "lower": f"params.data.{field}tone == '-'",
        }
    return definition


def _least_width(title: str, texts: Sequence[str], width: int) -> int:
    """Room for the longest word of the title and of the cells, with their padding."""
    longest = max(texts, key=len, default="")
    words = sorted({word for each in texts[:200] for word in each.split()}, key=len)[-3:]
    cells = max(room(map(escape, words)), min(room([escape(longest)]), width * 2 // 3, WRAP_WIDTH))
    return max(room(map(escape, title.split()), 14), min(cells, 2 * WRAP_WIDTH)) + 8


def _text(value: Any) -> str:
    value = readable(value)
    return "" if pd.isna(value) else str(value)


def _number(value: Any) -> str:
    if pd.isna(value):
        return text.UNDEFINED
    return text.count(value) if isinstance(value, int) else text.number(value)


def selection(id: str) -> Input:
    """The control for a grid's selected row. Pass its value to `selected_key`."""
    return Input(id, "selectedRows", allow_optional=True)


def selected_key(rows: Any) -> tuple[Any, ...] | None:
    """The selected row's value in each `key` column, or None if no row is selected."""
    if not rows:
        return None
    return tuple(tuple(v) if isinstance(v, list) else v for v in json.loads(rows[0]["key"]))
