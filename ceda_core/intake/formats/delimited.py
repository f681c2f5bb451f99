"""From the bytes of a CSV, TSV or similar text file to its table."""

import csv
import logging
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from ceda_core.errors import CedaError
from ceda_core.intake.formats.detection import EMPTY, SAVE_AS_TABLE
from ceda_core.intake.formats.encodings import ASSUMED, decoded
from ceda_core.intake.layout.grid import Grid
from ceda_core.intake.layout.tabulate import tabulate
from ceda_core.intake.size import check_bytes, check_shape
from ceda_core.recipe import Reading
from ceda_core.settings import settings

_SAMPLE_LINES = 40
_SAMPLE_BYTES = 100_000
_LINE_BYTES = 4_000_000
_BATCH_ROWS = 2_000
# Lines and fields that may turn out not to count: titles and notes, and the empty columns that a
# spreadsheet can write out to its right edge.
_SPARE_LINES = 1_000
_SPARE_FIELDS = 16_384
# The sniffer changes a setting of its parser that all threads share.
_SNIFFING = threading.Lock()

# The decoder logs a warning for empty and binary files, which get a message of their own.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    escape: str | None
    spaced: bool
    """Whether a space follows each delimiter."""

    def parse(self, lines: list[bytes], strict: bool = False) -> Any:
        return csv.reader(
            map(bytes.decode, lines),
            delimiter=self.delimiter,
            escapechar=self.escape,
            skipinitialspace=self.spaced,
            strict=strict,
        )


def read_delimited(data: bytes, reading: Reading) -> pd.DataFrame:
    """Read delimited text in any usual encoding and dialect."""
    lines = data.count(b"\n") or data.count(b"\r")
    check_shape(rows=lines - _SPARE_LINES)
    text, encoding = _as_utf8(data, reading.encoding)
    dialect = _sniff(text, reading.delimiter)
    try:
        table = tabulate(
            _regular_grid(text, dialect) or _any_grid(text, dialect), reading, dialect.delimiter
        )
    except MemoryError:
        check_shape(rows=lines - 1)
        raise
    table.attrs |= {"encoding": encoding, "delimiter": dialect.delimiter}
    if reading.encoding is None and not encoding.startswith("utf"):
        table.attrs["notes"].append(ASSUMED.format(encoding))
    return table


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, which the parsers take, and the encoding that it came in."""
    if encoding:
        text = decoded(data, encoding)
    else:
        guess = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text, encoding = guess.unicode_markup or "", guess.original_encoding or "utf-8"
    if not data or not text or text.isspace():
        raise CedaError(EMPTY)
    start = text[:4096]
    # Databases pad a value with NULs up to its field's width.
    start = re.sub(r"(?<=[^\x00-\x1f]{2})\x00+(?=[,;|\t\r\n\"])", "", start)
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", start)) > 1 + len(start) / 50:
        raise CedaError(f"it is not a table, or is text in an unusual encoding. {SAVE_AS_TABLE}")
    # Old Windows programs end a file with Ctrl-Z.
    clean = text.removesuffix("\x1a").replace("\0", "").encode(errors="replace")
    return data if clean == data else clean, encoding  # Most files then take their memory once.


def _sniff(text: bytes, delimiter: str | None) -> _Dialect:
    lines = [line for line in text[:_SAMPLE_BYTES].splitlines() if line.strip()][:_SAMPLE_LINES]
    sample = b"\n".join(lines).decode(errors="ignore").replace("\0", "")
    if delimiter is not None:
        delimiter = "\t" if delimiter == r"\t" else delimiter
        if not re.fullmatch(r"[\t -!#-~]", delimiter):
            raise CedaError(f"“{delimiter}” cannot separate columns. Name one character, such as ;")
    elif stated := re.match(r'"?sep=([\t!#-~])"?\s', sample):
        delimiter = stated[1]
    candidates = [delimiter] if delimiter else _candidates(sample)
    found = None
    if len(candidates) > 1 or '\\"' in sample:
        from clevercsv import Detector  # Slow to load and to run, and most files need none.

        with _SNIFFING:
            found = Detector().detect(sample, delimiters=candidates)
    delimiter = delimiter or (found and found.delimiter) or max(candidates, key=sample.count)
    escaped = found is not None and found.escapechar == "\\" and '\\"' in sample
    gaps = sample.count(delimiter + " ")
    spaced = delimiter == " " or gaps >= sample.count(delimiter) / 2 or f'{delimiter} "' in sample
    return _Dialect(delimiter, "\\" if escaped else None, spaced)


def _candidates(sample: str) -> list[str]:
    """The delimiters for the sniffer to choose from."""
    bare = re.sub(r'"[^"]*"', "x", sample)
    lines = bare.split("\n")
    # With decimal commas, and names such as "Weight, kg", commas can line up as well as the
    # true delimiter does. A tab or semicolon on every line is no such accident.
    for delimiter in "\t;":
        if all(delimiter in line for line in lines):
            return [delimiter]
    if present := [delimiter for delimiter in ",;\t|" if delimiter in bare]:
        return present
    # Spaces separate columns only if they give every row the same number of cells.
    first, *rest = (len(line.split()) for line in lines)
    return [" "] if first > 1 and len(set(rest)) == 1 else [","]


def _regular_grid(text: bytes, dialect: _Dialect) -> Grid | None:
    """Parse, ten times faster, a file that has one line a row and equally many fields in each."""
    first = re.match(rb"[^\r\n]*", text[:_LINE_BYTES])
    width = len(next(dialect.parse([first[0]]), [])) if first else 0
    last = text[-max(_SAMPLE_BYTES, 4 * len(first[0]) if first else 0) :].splitlines()[-1]
    if dialect.spaced or dialect.escape or last.count(b'"') % 2:
        return None
    if not 0 < width <= settings().max_columns:
        return None
    names = [str(position) for position in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=max(1 << 22, 2000 * width)
            ),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    line_ends = text.count(b"\n") + (b"\r" in text and text.count(b"\r") - text.count(b"\r\n"))
    if cells.num_rows != line_ends + (not text.endswith((b"\n", b"\r"))):
        return None
    return Grid(cells.columns, np.arange(1, cells.num_rows + 1))


def _any_grid(text: bytes, dialect: _Dialect) -> Grid:
    """Parse a file whose rows may differ in length or span lines."""
    lines = text.splitlines(keepends=True)
    check_shape(columns=max(lines, key=len).count(dialect.delimiter.encode()) - _SPARE_FIELDS)
    rows = _rows(lines, dialect)
    numbers: list[int] = []
    fields: list[int] = []
    batches: list[list[pa.Array]] = []
    width = 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        for number, row in batch:
            numbers.append(number)
            fields.append(len(row))
            while len(row) > 1 and not row[-1]:
                row.pop()
        width = max(width, *(len(row) for _, row in batch))
        check_shape(columns=width)
        check_bytes(width * len(lines))
        by_column = zip_longest(*(row for _, row in batch), fillvalue="")
        batches.append([pa.array(cells, pa.string()) for cells in by_column])
    blank = pa.array([""] * _BATCH_ROWS)
    columns = [
        pa.chunked_array([b[j] if j < len(b) else blank[: len(b[0])] for b in batches])
        for j in range(width)
    ]
    return Grid(columns, np.array(numbers), np.array(fields))


def _rows(lines: list[bytes], dialect: _Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    reader = dialect.parse(lines)
    start = 0
    try:
        for row in reader:
            end = reader.line_num
            # A stray quote swallows the lines that follow, and must not pass for a long cell.
            if end > start + 1 or (end == len(lines) and lines[-1].count(b'"') % 2):
                list(dialect.parse(lines[start:end], strict=True))
            yield start + 1, row or [""]
            start = end
    except csv.Error:
        raise CedaError(
            f'line {start + 1:,} opens a quote (") that is not closed, or the file is cut short. '
            "Close or remove the quote."
        ) from None
