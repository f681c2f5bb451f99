"""Cutting the table out of a grid of cells: what is header, what is data and what is neither."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ceda_core.errors import CedaError
from ceda_core.intake.columns import TextColumn, typed_table
from ceda_core.intake.formats import EMPTY
from ceda_core.intake.grid import Grid, equals
from ceda_core.intake.header import COMMENT, Header, filled, find_header, is_value, numeric_columns
from ceda_core.intake.names import distinct_names, listed, tidy
from ceda_core.intake.size import check_shape
from ceda_core.recipe import Reading

_HEAD_ROWS = 100
_TAIL_ROWS = 60
# So many rows of another length are the habit of the program that wrote them, and no slip.
_HABIT = 3
_REMARK = re.compile(r"[*†‡]|(notes?|source|abbreviations|legend)\s*:|\(\d+ rows", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|mean|average|median|sd|summe|gesamt|totale|totaal", re.IGNORECASE
)


def tabulate(grid: Grid, reading: Reading, delimiter: str | None = None) -> pd.DataFrame:
    """The typed table in a grid, with notes, labels, decimal mark and header row in its attrs."""
    used = np.flatnonzero(~grid.matching([""] * len(grid.columns)))
    if not len(used):
        raise CedaError(EMPTY)
    header, header_at, body, notes = _split(grid, used, reading.header_row)
    body, left_out = _without_other_rows(grid, header_at, body)
    check_shape(rows=len(body))
    notes += left_out
    if grid.fields is not None and len(body):
        header, uneven = _align(grid, grid.fields, header, header_at, body, delimiter)
        notes += uneven

    kept = {}
    for position, cells in enumerate(grid.columns):
        column = TextColumn.of(_select(cells, body), position in grid.dated)
        if header.names[position] or column.present.any():
            kept[position] = column
    header_row = int(grid.numbers[header_at])
    # The cells take as much memory as the table will, and Arrow keeps what it frees.
    del grid, cells
    pa.default_memory_pool().release_unused()

    names, renamed = distinct_names([header.names[position] for position in kept])
    table = typed_table(dict(zip(names, kept.values(), strict=True)), reading.decimal, delimiter)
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
        notes.append(
            f"Column names were put together from {_rows(numbers[header.first : header.row + 1])}."
        )
    if header.end > header.row + 1:
        extra = _rows(numbers[header.row + 1 : header.end])
        notes.append(f"Units or descriptions were taken from {extra}, which is not a patient.")
    return header, int(head[header.row]), used[used > head[header.end - 1]], notes


def _rows(numbers: Iterable[int]) -> str:
    shown = [f"{number}" for number in numbers]
    return f"row{'s' if len(shown) > 1 else ''} {listed(shown)}"


def _without_other_rows(
    grid: Grid, header_at: int, body: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Leave out repeats of the header, as in joined exports, and totals and notes at the end."""
    notes = []
    names = grid.rows(np.array([header_at]))[0]
    if filled(names) > 1 and (repeats := grid.matching(names)[body]).any():
        notes.append(f"Left out as a repeat of the header: {_rows(grid.numbers[body[repeats]])}.")
        body = body[~repeats]
    if count := _footer_length(grid, body[-_TAIL_ROWS:], filled(names)):
        notes.append(f"Left out as totals or notes: {_rows(grid.numbers[body[-count:]])}.")
        body = body[:-count]
    return body, notes


def _footer_length(grid: Grid, tail: np.ndarray, width: int) -> int:
    """How many of these last rows are not patients."""
    rows = grid.rows(tail)
    sparse = [filled(row) <= max(1, min(2, width // 3)) for row in rows]
    numeric = numeric_columns([row for row, thin in zip(rows, sparse, strict=True) if not thin])
    length = 0
    for index in range(len(rows) - 1, 0, -1):
        row = rows[index]
        place, cell = next((j, cell) for j, cell in enumerate(row) if cell)
        if _SUMMARY.fullmatch(cell.rstrip(": ")) and _is_summary(grid, row, place, numeric):
            length = len(rows) - index
            continue
        if not sparse[index] or is_value(cell):
            break
        short = grid.fields is not None and grid.fields[tail[index]] < width
        set_apart = grid.numbers[tail[index]] > grid.numbers[tail[index - 1]] + 1
        marked = COMMENT.match(cell) or _REMARK.match(cell)
        sentence = width > 1 and " " in cell and (short or set_apart or place in numeric)
        # A single word counts if it heads a block of its own, as "Key" does.
        heading = width > 2 and set_apart and index < len(rows) - 1 and not sparse[index - 1]
        if marked or sentence or heading:
            length = len(rows) - index
    return length


def _is_summary(grid: Grid, row: list[str], place: int, numeric: set[int]) -> bool:
    """Whether "Total" heads a row of sums, and is not an answer such as a kind of surgery."""
    alone = equals(grid.columns[place], row[place]).sum() == 1
    others = [cell for j, cell in enumerate(row) if j != place and j not in numeric]
    return bool(alone) and not any(others)


def _align(
    grid: Grid,
    fields: np.ndarray,
    header: Header,
    header_at: int,
    body: np.ndarray,
    delimiter: str | None,
) -> tuple[Header, list[str]]:
    """Refuse rows whose cells may have slipped into the wrong columns."""
    width, counts = int(fields[header_at]), fields[body]
    width = max(width, *(j + 1 for j, name in enumerate(header.names) if name))
    spills = np.zeros(len(body), dtype=bool)
    for column in grid.columns[width:]:
        spills |= ~equals(column, "")[body]
    if spills.any() and delimiter != "," and _has_row_names(grid, body, counts - width):
        shifted = replace(header, names=["", *header.names[:-1]], labels=["", *header.labels[:-1]])
        return shifted, []

    named = max(j + 1 for j, name in enumerate(header.names) if name)
    longer, shorter = counts > max(width, np.median(counts)), counts < named
    # If the last column may be empty, a stray delimiter can push nothing but a blank off the end.
    if longer.sum() < _HABIT and equals(grid.columns[named - 1], "")[body].any():
        spills |= longer
    if spills.any():
        at = spills.argmax()
        raise CedaError(
            f"line {grid.numbers[body[at]]:,} has {counts[at]} values but there are {width} column "
            "names. Put quotes around text that contains the separator, or name every column."
        )
    if not shorter.any():
        return header, []
    if shorter.sum() < _HABIT:
        at = shorter.argmax()
        cause = "The file seems cut short: copy it again, or" if at == len(body) - 1 else "Please"
        raise CedaError(
            f"line {grid.numbers[body[at]]:,} has only {counts[at]} of {named} values. "
            f"{cause} complete that line, with a separator for each empty value."
        )
    short = _rows(grid.numbers[body[shorter]])
    return header, [f"The last values of {short} are absent, and count as missing."]


def _has_row_names(grid: Grid, body: np.ndarray, surplus: np.ndarray) -> bool:
    """Whether each row starts with a name of its own that has no header, as R writes them."""
    names = _select(grid.columns[0], body)
    return bool((surplus == 1).all()) and pc.count_distinct(names).as_py() == len(body)


def _select(cells: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return cells.slice(int(rows[0]), len(rows))
    return cells.take(rows)
