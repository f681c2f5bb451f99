"""Rows below the header that are not patients: totals, notes and further headers."""

import re

import numpy as np

from ceda_core.cells import MISSING_MARKS
from ceda_core.errors import CedaError
from ceda_core.intake.layout.grid import Grid, equals
from ceda_core.intake.layout.header import COMMENT, filled, is_value, numeric_columns
from ceda_core.intake.layout.names import row_list

_TAIL_ROWS = 60
_MOST_GAPS = 20
_REMARK = re.compile(r"[*†‡]|(notes?|source|abbreviations|legend)\s*:|\(\d+ rows", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|count|mean|average|median|sd|std?\.? ?dev|(min|max)(imum)?"
    r"|summe|gesamt|totale|totaal",
    re.IGNORECASE,
)


def without_other_rows(
    grid: Grid, header_at: int, body: np.ndarray, *, named: bool
) -> tuple[np.ndarray, list[str]]:
    """Leave out repeats of the header, as in joined exports, and totals and notes at the end."""
    notes = []
    names = grid.rows(np.array([header_at]))[0]
    if named and filled(names) > 1 and (repeats := grid.matching(names, header_at)[body]).any():
        notes.append(
            f"Left out as a repeat of the header: {row_list(grid.numbers[body[repeats]])}."
        )
        body = body[~repeats]
    _refuse_second_table(grid, body)
    tail = body[-grid.few(body[::-1], _TAIL_ROWS) :]
    if count := _footer_length(grid, tail, filled(names)):
        notes.append(f"Left out as totals or notes: {row_list(grid.numbers[body[-count:]])}.")
        body = body[:-count]
    return body, notes


def _footer_length(grid: Grid, tail: np.ndarray, width: int) -> int:
    """How many of these last rows are not patients."""
    rows = grid.rows(tail)
    sparse = [filled(row) <= max(1, min(2, width // 3)) for row in rows]
    if not rows or not (sparse[-1] or _SUMMARY.fullmatch(_first(rows[-1])[1].rstrip(": "))):
        return 0
    numeric = numeric_columns([row for row, thin in zip(rows, sparse, strict=True) if not thin])
    length = 0
    for index in range(len(rows) - 1, 0, -1):
        row = rows[index]
        place, cell = _first(row)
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


def _first(row: list[str]) -> tuple[int, str]:
    return next((j, cell) for j, cell in enumerate(row) if cell)


def _is_summary(grid: Grid, row: list[str], place: int, numeric: set[int]) -> bool:
    """Whether "Total" heads a row of sums, and is not an answer such as a kind of surgery."""
    alone = equals(grid.columns[place], row[place]).sum() == 1
    others = [cell for j, cell in enumerate(row) if j != place and j not in numeric]
    return bool(alone) and not any(others)


def _refuse_second_table(grid: Grid, body: np.ndarray) -> None:
    """Refuse a row of names, after an empty row, with values under it."""
    gaps = np.flatnonzero(np.diff(grid.numbers[body[:-1]]) > 1) + 1
    if not len(gaps):
        return
    numeric = numeric_columns(grid.rows(body[: min(gaps[0], _TAIL_ROWS)]))
    for gap in gaps[-_MOST_GAPS:]:
        row, below = grid.rows(body[gap : gap + 2])
        words = {j for j, cell in enumerate(row) if cell.lower() not in MISSING_MARKS}
        named = len({row[j] for j in words}) > 1 and not any(map(is_value, row))
        if named and words & numeric and any(is_value(below[j]) for j in words):
            raise CedaError(
                f"row {grid.numbers[body[gap]]:,} seems to start a second table. "
                "Delete that table, or move it to a sheet of its own."
            )
