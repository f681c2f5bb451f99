"""Tables as files that a spreadsheet opens without running anything in them."""

import re

import pandas as pd
from pandas.api.types import is_numeric_dtype

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-](\d+\.?\d*([eE][+-]?\d+)?|\.\d+)?")


def readable(value: object) -> object:
    """A tuple of features or levels as one text; anything else as it is."""
    return " × ".join(map(str, value)) if isinstance(value, tuple | list) else value


def inert(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run. A sign or a number is safe."""
    value = readable(value)
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return value


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV with numbers in full. An index of labels becomes the first columns."""
    if any(table.index.names) or not is_numeric_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    safe = table.set_axis(range(table.shape[1]), axis="columns")
    for position, column in safe.items():
        if not is_numeric_dtype(column):
            safe[position] = column.astype(object).map(inert)
    # With this line ending, a carriage return inside a cell is quoted too and cannot start a row.
    header = [str(inert(name)) for name in table.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A CSV file, with the byte-order mark that makes Excel read it as UTF-8."""
    return csv_text(table).encode("utf-8-sig")
