"""A program that reads a workbook from standard input and prints one sheet as lines of JSON.

It runs as a process of its own because a sheet is laid out in memory as a full rectangle. One
cell in a far corner, or one row marked as repeated, makes a tiny file ask for gigabytes, and the
library then aborts the process. To start quickly, it imports nothing from this package.
"""

import json
import re
import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from io import BytesIO
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_ABOUT_THE_DATA = re.compile(
    r"notes?\b|read ?me|code ?book|dictionary|legend|instructions|\b(cover|about|info|key)\b",
    re.IGNORECASE,
)


def _say(message: object) -> None:
    print(json.dumps(message))


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    with suppress(MergedCellsNotSupported):
        return book.get_sheet_by_name(name, load_merged_cells=True)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _likeliest(book: CalamineWorkbook, sheets: list[CalamineSheet]) -> CalamineSheet:
    """The first of the sheets that look most like a table of patients."""
    visible = {s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
    largest = max(sheet.height * sheet.width for sheet in sheets)

    def merits(sheet: CalamineSheet) -> tuple[bool, ...]:
        rows = list(islice(sheet.iter_rows(), 100)) if sheet.height else []
        return (
            sheet.height > 1,
            sheet.width > 1,
            sheet.name in visible,
            not _ABOUT_THE_DATA.search(sheet.name),
            sheet.height * sheet.width >= largest / 10,
            any(isinstance(cell, int | float) for row in rows for cell in row),
        )

    return max(sheets, key=merits)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # Typed as text, 1.125 could have a thousands mark. A stored number cannot.
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(cell, datetime):
        return cell.isoformat(" ", "seconds")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)


def _with_durations(cells: tuple[Any, ...]) -> tuple[Any, ...]:
    """Under the format h:mm, a duration of over 24 hours comes as a date early in 1900."""
    dates = [cell for cell in cells if isinstance(cell, date)]
    if not dates or any((cell.year, cell.month) > (1900, 2) for cell in dates):
        return cells
    if not any(isinstance(cell, datetime | time | timedelta) for cell in cells):
        return cells
    zero = datetime(1899, 12, 31)
    return tuple(
        datetime.fromisoformat(cell.isoformat()) - zero if isinstance(cell, date) else cell
        for cell in cells
    )


def _filled_rows(sheet: CalamineSheet) -> dict[int, list[Any]]:
    """The rows that hold anything, by index. A cell merged downwards counts for each row."""
    if sheet.start is None or sheet.end is None:
        return {}
    rows = {index: row for index, row in enumerate(sheet.iter_rows()) if row.count("") < len(row)}
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            if top in rows and sheet.start[1] <= left <= sheet.end[1]:
                # Counted from the right edge, as the rows may or may not begin at column A.
                column = left - sheet.end[1] - 1
                for index in range(top + 1, min(bottom, sheet.end[0]) + 1):
                    if index in rows:
                        rows[index][column] = rows[top][column]
    return rows


def _print_sheet(data: bytes, wanted: str | None) -> None:
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None and wanted not in names:
        _say({"sheets": names})
        return
    sheet = _likeliest(book, [_load(book, name) for name in ([wanted] if wanted else names)])
    rows = _filled_rows(sheet)
    _say({"sheets": names, "sheet": sheet.name, "numbers": [index + 1 for index in rows]})
    for cells in map(_with_durations, zip(*rows.values(), strict=True)):
        if cells.count("") < len(cells):
            dated = any(issubclass(kind, date) for kind in set(map(type, cells)))
            _say({"cells": [_text(cell) for cell in cells], "dated": dated})


def _cap_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
        size = size if allowed == resource.RLIM_INFINITY else min(size, allowed)
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
        # A core dump would leave patient data on the disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    """Read a line of JSON with the sheet wanted and the memory allowed, then the workbook."""
    request = json.loads(sys.stdin.buffer.readline())
    _cap_memory(request["memory"])
    data = sys.stdin.buffer.read()
    try:
        _print_sheet(data, request["sheet"])
    except CalamineError as error:
        # The library has a limit on cells. It does not say so when an OpenDocument file is past
        # it, but little else can be wrong with one whose checksums hold.
        if "limit" in str(error) or (data.startswith(b"PK") and b"META-INF/manifest.xml" in data):
            raise MemoryError from error
        raise


if __name__ == "__main__":
    main()
