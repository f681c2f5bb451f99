"""The plain numbers of a wide table, read many columns at a time.

Typing a column costs a dozen calls to Arrow, which for 20,000 genes would take half a minute.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ceda_core import work
from ceda_core.intake.columns import TextColumn
from ceda_core.intake.layout.grid import select

FIRST_COLUMNS = 200
"""So many are always typed one by one, and show what the file's decimal mark is."""
_BATCH_CELLS = 500_000
_PLAIN = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d\d?)?$"
_BLANKS = ["", "NA", "NaN", "nan", "null"]


@dataclass(frozen=True)
class PlainColumn:
    """A column of numbers with at most a point and an exponent, and of blanks."""

    cells: pa.ChunkedArray
    values: np.ndarray
    """What they are if the file's decimal mark is the point."""

    def as_text(self) -> TextColumn:
        """The column, to be typed as any other."""
        return TextColumn.of(self.cells, dated=False)


def plain_columns(columns: list[pa.ChunkedArray], body: np.ndarray) -> dict[int, PlainColumn]:
    """By position, the later columns that are plain in these rows. A long table gains nothing."""
    rows = len(body)
    step = _BATCH_CELLS // rows if 0 < rows <= _BATCH_CELLS // 100 else 0

    def among(start: int) -> dict[int, PlainColumn]:
        batch = [select(column, body) for column in columns[start : start + step]]
        cells = pa.concat_arrays([chunk for column in batch for chunk in column.chunks])
        number = pc.match_substring_regex(cells, _PLAIN)
        values = pc.cast(pc.if_else(number, cells, None), pa.float64())
        marks = (
            number,
            pc.is_in(cells, pa.array(_BLANKS)),
            pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-")),
        )
        numbers, known, blank, digits = (
            each.to_numpy(zero_copy_only=False, writable=True).reshape(-1, rows)
            for each in (values, *marks)
        )
        plain, whole = (known | blank).all(axis=1) & known.any(axis=1), digits.all(axis=1)
        return {
            start + at: PlainColumn(
                batch[at], numbers[at].astype(np.int64) if whole[at] else numbers[at]
            )
            for at in np.flatnonzero(plain).tolist()
        }

    found = work.in_threads(among, range(FIRST_COLUMNS, len(columns), step) if step else ())
    return {at: column for part in found for at, column in part.items()}
