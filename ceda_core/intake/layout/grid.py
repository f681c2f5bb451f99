"""The cells of a text file or sheet, before anything is known of their layout."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Grid:
    """Cells as text, by column. A blank cell is an empty string."""

    columns: list[pa.ChunkedArray]
    numbers: np.ndarray
    """The line or sheet row, from 1, on which each row starts."""
    fields: np.ndarray | None = None
    """How many cells each row was written with, if that differs between rows."""
    dated: frozenset[int] = frozenset()
    """The columns in which a spreadsheet stored dates, here as ISO text."""
    hidden: tuple[int, ...] = ()
    """The numbers of the rows that a spreadsheet does not show."""

    def rows(self, positions: np.ndarray) -> list[list[str]]:
        """The cells of a few neighbouring rows, trimmed."""
        if not len(positions):
            return []
        first, count = int(positions[0]), int(positions[-1] - positions[0]) + 1
        cells = [column.slice(first, count).take(positions - first) for column in self.columns]
        trimmed = [pc.utf8_trim_whitespace(column).to_pylist() for column in cells]
        return [list(row) for row in zip(*trimmed, strict=True)]

    def matching(self, cells: list[str]) -> np.ndarray:
        """Which rows consist of just these cells, spaces aside."""
        matches = np.ones(len(self.numbers), dtype=bool)
        for column, cell in zip(self.columns, cells, strict=True):
            matches &= equals(column, cell)
            if not matches.any():
                break
        return matches


def equals(column: pa.ChunkedArray, cell: str) -> np.ndarray:
    """Which cells of a column are `cell`, spaces aside."""
    return pc.equal(pc.utf8_trim_whitespace(column), cell).to_numpy()


def select(cells: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    """The cells at some ascending positions, without a copy if they are adjacent."""
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return cells.slice(int(rows[0]), len(rows))
    return cells.take(rows)
