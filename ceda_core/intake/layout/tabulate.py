"""Cutting the table out of a grid of cells: what is header, what is data and what is neither."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ceda_core.errors import CedaError
from ceda_core.intake.columns import TextColumn, typed_table
from ceda_core.intake.formats.detection import EMPTY
from ceda_core.intake.layout.footer import ends_with_sums, without_other_rows
from ceda_core.intake.layout.grid import Grid, select
from ceda_core.intake.layout.header import Header, find_header
from ceda_core.intake.layout.names import distinct_names, row_list, tidy
from ceda_core.intake.layout.ragged import align
from ceda_core.intake.size import check_shape
from ceda_core.recipe import Reading

_HEAD_ROWS = 100


def tabulate(grid: Grid, reading: Reading, delimiter: str | None = None) -> pd.DataFrame:
    """The typed table in a grid, with notes, labels, decimal mark and header row in its attrs."""
    used = np.flatnonzero(~grid.matching([""] * len(grid.columns)))
    if not len(used):
        raise CedaError(EMPTY)
    header, header_at, body, notes = _split(grid, used, reading.header_row)
    body, left_out = without_other_rows(grid, header_at, body)
    check_shape(rows=len(body))
    notes += left_out
    if grid.fields is not None and len(body):
        header, uneven = align(grid, grid.fields, header, header_at, body, delimiter)
        notes += uneven

    kept = {}
    for position, cells in enumerate(grid.columns):
        column = TextColumn.of(select(cells, body), position in grid.dated)
        if header.names[position] or column.present.any():
            kept[position] = column
    header_row = int(grid.numbers[header_at])
    # The cells take as much memory as the table will, and Arrow keeps what it frees.
    del grid, cells
    pa.default_memory_pool().release_unused()

    names, renamed = distinct_names([header.names[position] for position in kept])
    table = typed_table(dict(zip(names, kept.values(), strict=True)), reading.decimal, delimiter)
    _refuse_unsplit(table)
    if ends_with_sums(table):
        table = table.iloc[:-1]
        notes.append("The last row was left out: it holds the sums of its columns.")
    labels = (tidy(header.labels[position]) for position in kept)
    table.attrs |= {
        "notes": notes + renamed + table.attrs["notes"],
        "labels": {name: label for name, label in zip(names, labels, strict=True) if label},
        "header_row": header_row,
    }
    return table


def _split(
    grid: Grid, used: np.ndarray, stated: int | None
) -> tuple[Header, int, np.ndarray, list[str]]:
    """The header, the position of its names, the positions of the rows below it, and notes."""
    if stated is not None and stated not in grid.numbers[used]:
        raise CedaError(f"row {stated:,} is empty, so it cannot hold the column names.")
    start = 0 if stated is None else int(np.searchsorted(grid.numbers[used], stated))
    head = used[: start + _HEAD_ROWS][max(0, start - _HEAD_ROWS) :]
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
