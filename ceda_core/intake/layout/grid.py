"""The cells of a text file or sheet, before anything is known of their layout."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_WIDE = 2_000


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
        near = (column.slice(first, count) for column in self.columns)
        taken = near if count == len(positions) else (each.take(positions - first) for each in near)
        chunks = [chunk for column in taken for chunk in column.chunks]
        cells = pc.utf8_trim_whitespace(pa.concat_arrays(chunks)).to_numpy(zero_copy_only=False)
        return cells.reshape(-1, len(positions)).T.tolist()

    def few(self, positions: np.ndarray, most: int) -> int:
        """How many of these rows to look at. In a very wide table a dozen full ones say enough."""
        if len(self.columns) <= _WIDE:
            return most
        full = ~equals(self.columns[len(self.columns) // 2], "")[positions[:most]]
        return min(most, int(np.searchsorted(np.cumsum(full), 12)) + 1)

    def matching(self, cells: list[str], but: int = -1) -> np.ndarray:
        """Which rows, `but` one, consist of just these cells, spaces aside."""
        matches = np.arange(len(self.numbers)) != but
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
