"""Cutting the table out of a grid of cells: what is header, what is data and what is neither."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ceda_core.errors import CedaError
from ceda_core.intake.columns import TextColumn, typed_table
from ceda_core.intake.formats.detection import EMPTY
from ceda_core.intake.layout.footer import without_other_rows
from ceda_core.intake.layout.grid import Grid, select
from ceda_core.intake.layout.header import Header, find_header, first_values
from ceda_core.intake.layout.names import distinct_names, row_list, tidy
from ceda_core.intake.layout.ragged import align
from ceda_core.intake.layout.summaries import summary_rows
from ceda_core.intake.plain import PlainColumn, plain_columns
from ceda_core.intake.size import check_shape
from ceda_core.recipe import Reading
from ceda_core.text import counted

_HEAD_ROWS = 100


def tabulate(grid: Grid, reading: Reading, delimiter: str | None = None) -> pd.DataFrame:
    """The typed table in a grid, with notes, labels, decimal mark and header row in its attrs."""
    used = np.flatnonzero(~grid.matching([""] * len(grid.columns)))
    if not len(used):
        raise CedaError(EMPTY)
    named = reading.header_row != 0
    header, header_at, body, notes = (
        _split(grid, used, reading.header_row) if named else _without_names(grid, used)
    )
    body, left_out = without_other_rows(grid, header_at, body, named=named)
    check_shape(rows=len(body))
    notes += left_out
    width, row_names = len(header.names), None
    if grid.fields is not None and len(body):
        header, uneven = align(
            grid, grid.fields, header, header_at, body, delimiter, reading.row_names
        )
        notes += uneven
        if (grid.fields[body] == grid.fields[header_at] + 1).all():
            row_names = len(header.names) > width

    kept: dict[int, TextColumn | PlainColumn] = {}
    # An empty last column is not among the cells, and after row names it has a name.
    blank = (
        [pa.chunked_array([pa.repeat("", len(grid.numbers))])]
        if any(header.names[len(grid.columns) :])
        else []
    )
    plain = plain_columns(grid.columns, body) if reading.decimal != "," else {}
    for position, cells in enumerate(grid.columns + blank):
        if position in plain and position not in grid.dated:
            kept[position] = plain[position]
            continue
        column = TextColumn.of(select(cells, body), position in grid.dated)
        if header.names[position] or column.present.any():
            kept[position] = column
    header_row = int(grid.numbers[header_at]) if named else 0
    numbers, hidden = grid.numbers[body], grid.hidden
    # The cells take as much memory as the table will, and Arrow keeps what it frees.
    del grid, cells
    pa.default_memory_pool().release_unused()

    names, renamed = distinct_names([header.names[position] for position in kept])
    columns = dict(zip(names, kept.values(), strict=True))
    table = _typed(columns, reading.decimal, delimiter)
    _refuse_unsplit(table)
    if count := summary_rows(table):
        heads = {name: each.head(len(table) - count) for name, each in _texts(columns).items()}
        table = typed_table(heads, reading.decimal, delimiter)
        notes.append(f"Left out as the sums or means of the columns: {row_list(numbers[-count:])}.")
    if unseen := int(np.isin(numbers[: len(table)], hidden).sum()):
        notes.append(
            f"The sheet hides {counted(unseen, 'row')}, and hidden rows are read like the others. "
            "To leave them out, add a filter or copy the visible rows to a new sheet."
        )
    labels = (tidy(header.labels[position]) for position in kept)
    table.attrs |= {
        "notes": notes + renamed + table.attrs["notes"],
        "labels": {name: label for name, label in zip(names, labels, strict=True) if label},
        "header_row": header_row,
        "row_names": row_names,
        "hidden_rows": unseen,
    }
    return table


def _texts(columns: Mapping[str, TextColumn | PlainColumn]) -> dict[str, TextColumn]:
    return {n: c.as_text() if isinstance(c, PlainColumn) else c for n, c in columns.items()}


def _typed(
    columns: Mapping[str, TextColumn | PlainColumn], decimal: str | None, delimiter: str | None
) -> pd.DataFrame:
    """Plain columns keep their numbers if the others leave no doubt of the decimal point."""
    others = {name: column for name, column in columns.items() if isinstance(column, TextColumn)}
    if len(others) < len(columns):
        with suppress(CedaError):
            typed = typed_table(others, decimal, delimiter)
            if (attrs := typed.attrs) == {"decimal": ".", "notes": []}:
                typed.attrs = {}
                values = {
                    name: column.values if isinstance(column, PlainColumn) else typed[name]
                    for name, column in columns.items()
                }
                table = pd.DataFrame(values)
                table.attrs = attrs
                return table
    return typed_table(_texts(columns), decimal, delimiter)


def _without_names(grid: Grid, used: np.ndarray) -> tuple[Header, int, np.ndarray, list[str]]:
    """What `_split` gives, for a table that has no row of names."""
    rows = grid.rows(used[:_HEAD_ROWS])
    first = first_values(rows)
    width = max(j + 1 for row in rows[first:] for j, cell in enumerate(row) if cell)
    names = [f"Column {j + 1}" if j < width else "" for j in range(len(grid.columns))]
    notes = ["The table has no row of names, so its columns are numbered."]
    if first:
        notes.append(f"Skipped as titles: {row_list(grid.numbers[used[:first]])}.")
    return Header(0, 0, 0, names, [""] * len(names)), int(used[first]), used[first:], notes


def _split(
    grid: Grid, used: np.ndarray, stated: int | None
) -> tuple[Header, int, np.ndarray, list[str]]:
    """The header, the position of its names, the positions of the rows below it, and notes."""
    if stated is not None and stated not in grid.numbers[used]:
        raise CedaError(f"row {stated:,} is empty, so it cannot hold the column names.")
    start = 0 if stated is None else int(np.searchsorted(grid.numbers[used], stated))
    head = used[: start + grid.few(used[start:], _HEAD_ROWS)][max(0, start - _HEAD_ROWS) :]
    numbers = grid.numbers[head].tolist()
    header = find_header(
        grid.rows(head), numbers, None if stated is None else numbers.index(stated)
    )
    notes = []
    if header.first:
        notes.append(f"The column names are in row {numbers[header.row]}; rows above were skipped.")
    if header.first < header.row:
        tiers = row_list(numbers[header.first : header.row + 1])
        notes.append(f"Column names were put together from {tiers}.")
    if header.end > header.row + 1:
        extra = row_list(numbers[header.row + 1 : header.end])
        notes.append(f"Units or descriptions were taken from {extra}, which is not a patient.")
    return header, int(head[header.row]), used[used > head[header.end - 1]], notes


def _refuse_unsplit(table: pd.DataFrame) -> None:
    """Refuse what a spreadsheet saves after it opened a CSV file with the wrong separator."""
    if table.shape[1] != 1 or table.empty:
        return
    for mark in ",;|":
        if table.columns[0].count(mark) == str(table.iloc[0, 0]).count(mark) > 0:
            raise CedaError(
                f"each row is a single cell, with “{mark}” between its values. "
                "Use the original file, or split the cells into columns."
            )
