"""From the bytes of an Excel or OpenDocument workbook to the table on one of its sheets."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ceda_core.errors import CedaError, LimitError
from ceda_core.intake.formats.detection import EMPTY, LOCKED, SAVE_AS_TABLE, open_to
from ceda_core.intake.formats.hidden_rows import hidden_rows
from ceda_core.intake.layout.grid import Grid
from ceda_core.intake.layout.tabulate import tabulate
from ceda_core.intake.size import check_bytes, check_shape
from ceda_core.recipe import Reading
from ceda_core.settings import settings

# Given bytes, the library reports a locked workbook as one of unknown format. The signs are the
# stream that wraps a locked xlsx, and the password record that follows the first one of an xls.
_ENCRYPTED = re.compile(
    "EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\x00.{16}(\x86\0\0\0)?\x2f\0",
    re.DOTALL,
)


def read_workbook(data: bytes, reading: Reading) -> pd.DataFrame:
    """Read the chosen sheet, or else the one that looks most like a table of patients."""
    first, *lines = _run_reader(data, reading.sheet)
    found = json.loads(first)
    sheets = found["sheets"]
    if "sheet" not in found:
        raise CedaError(f"it has no sheet “{reading.sheet}”. Choose from {', '.join(sheets)}.")
    if not lines:
        raise CedaError(f"the sheet “{reading.sheet}” is empty." if reading.sheet else EMPTY)
    check_shape(columns=len(lines))

    columns, dated = [], set()
    for position, column in enumerate(map(json.loads, lines)):
        columns.append(pa.chunked_array([column["cells"]], pa.string()))
        if column["dated"]:
            dated.add(position)
    check_bytes(sum(column.nbytes for column in columns))
    hidden = hidden_rows(data, found["sheet"])
    grid = Grid(columns, np.array(found["numbers"]), dated=frozenset(dated), hidden=hidden)
    with open_to(sheets=sheets):
        table = tabulate(grid, reading)
    table.attrs |= {"sheets": sheets, "sheet": found["sheet"]}
    if len(sheets) > 1 and reading.sheet is None:
        table.attrs["notes"].insert(
            0, f"The workbook has {len(sheets)} sheets; “{found['sheet']}” was read."
        )
    return table


def _run_reader(data: bytes, sheet: str | None) -> list[bytes]:
    request = {"sheet": sheet, "memory": 3 * settings().max_bytes + 200_000_000}
    done = subprocess.run(
        [sys.executable, "-P", str(Path(__file__).with_name("sheet_reader.py"))],
        input=json.dumps(request).encode() + b"\n" + data,
        capture_output=True,
        check=False,
    )
    if done.returncode == 0:
        return done.stdout.splitlines()
    if re.search(rb"MemoryError|memory allocation", done.stderr):
        raise LimitError(
            f"unpacked, its sheets are larger than the limit of {settings().max_megabytes:,} MB. "
            "Delete stray cells far from the table, or save the sheet as CSV."
        )
    if _ENCRYPTED.search(data):
        raise CedaError(LOCKED)
    raise CedaError(f"it is damaged, cut short or not a spreadsheet. {SAVE_AS_TABLE}")
