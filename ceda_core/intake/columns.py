"""From columns of text to columns of numbers, dates and text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ceda_core.cells import MISSING_MARKS
from ceda_core.intake.numbers import Spellings, assume_decimal, file_decimal, parse

_LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class TextColumn:
    """A column as its distinct cells, so that each is examined once."""

    codes: np.ndarray
    typed: pa.Array
    """The distinct cells as typed, which `codes` index."""
    present: np.ndarray
    """Which of them are neither blank nor a missing mark."""
    spellings: Spellings
    dated: bool

    @classmethod
    def of(cls, cells: pa.ChunkedArray, dated: bool) -> "TextColumn":
        """Encode a column. `dated` says that a spreadsheet stored dates in it."""
        encoded = cells.combine_chunks().dictionary_encode()
        trimmed = pc.utf8_trim_whitespace(encoded.dictionary)
        missing = pc.is_in(pc.ascii_lower(trimmed), pa.array(sorted(MISSING_MARKS)))
        present = ~missing.to_numpy(zero_copy_only=False)
        codes = encoded.indices.to_numpy().astype(np.min_scalar_type(len(trimmed)))
        return cls(codes, encoded.dictionary, present, Spellings(trimmed.filter(present)), dated)

    def head(self, rows: int) -> "TextColumn":
        """The column's first rows, with only the cells that they have."""
        return TextColumn.of(pa.chunked_array([self.typed.take(self.codes[:rows])]), self.dated)


def typed_table(
    columns: dict[str, TextColumn], decimal: str | None, delimiter: str | None
) -> pd.DataFrame:
    """Give each column its type. The table's attrs hold the decimal mark, and notes on it."""
    spellings = {name: column.spellings for name, column in columns.items()}
    stated, notes = decimal is not None, list[str]()
    decimal = decimal or file_decimal(spellings.values(), delimiter)
    if decimal is None:
        decimal, notes = assume_decimal(spellings, delimiter)
    if decimal == "," and not stated and not notes:
        notes = ["Numbers were read with a decimal comma."]
    table = pd.DataFrame(
        {name: _typed(column, decimal, stated) for name, column in columns.items()}, copy=False
    )
    table.attrs = {"decimal": decimal, "notes": notes}
    return table


def _typed(column: TextColumn, decimal: str, stated: bool) -> np.ndarray | pd.Series:
    blank = pc.equal(pc.utf8_trim_whitespace(column.typed), "")
    if pc.all(blank).as_py():
        return np.full(len(column.codes), np.nan)
    if column.present.any():
        values = _dates(column) if column.dated else parse(column.spellings, decimal, stated)
        if values is not None and column.present.all():
            return values[column.codes]
        if values is not None and (gapped := _with_gaps(values, column.present)) is not None:
            return gapped[column.codes]
    text = pc.if_else(blank, None, column.typed).cast(pa.large_string())
    return pd.Series(text.take(column.codes), dtype="str")


def _dates(column: TextColumn) -> np.ndarray | None:
    try:
        return pc.cast(column.spellings.values, pa.timestamp("us")).to_numpy()
    except pa.ArrowInvalid:
        return None


def _with_gaps(values: np.ndarray, present: np.ndarray) -> np.ndarray | None:
    """Spread values over the places where they are present, unless that would round them."""
    if values.dtype.kind == "i" and np.abs(values).max() > _LARGEST_EXACT:
        return None
    gap = np.datetime64("NaT", "us") if values.dtype.kind == "M" else np.nan
    gapped = np.full(len(present), gap)
    gapped[present] = values
    return gapped
