"""The rows of a table on their way to being patients, and an account of those left out."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.column import Column
from ceda_core.errors import CedaError
from ceda_core.text import listing


@dataclass(frozen=True)
class Exclusion:
    """Rows that were left out for one reason."""

    reason: str
    rows: int


@dataclass(frozen=True, eq=False)
class Patients:
    """The rows that are still in, with every column."""

    columns: dict[str, Column]
    rows: NDArray[np.int64]
    """Each one's position in the table."""
    exclusions: tuple[Exclusion, ...] = ()

    def column(self, name: str) -> Column:
        """The column called `name`."""
        if name not in self.columns:
            raise no_such_column(name, list(self.columns))
        return self.columns[name]

    def take(self, kept: NDArray[np.integer], reason: str) -> Self:
        """Keep some rows, by position, and count the others under `reason`."""
        gone = len(self.rows) - len(kept)
        if not gone:
            return self
        if not len(kept):
            out = "The only one is" if gone == 1 else f"All {gone:,} are"
            raise CedaError(f"No patients are left to analyse. {out} out: {reason}.")
        return replace(
            self,
            columns={name: column.take(kept) for name, column in self.columns.items()},
            rows=self.rows[kept],
            exclusions=(*self.exclusions, Exclusion(reason, gone)),
        )

    def drop(self, out: NDArray[np.bool_], reason: str) -> Self:
        """Leave out the marked rows."""
        return self.take(np.flatnonzero(~out), reason)

    def adding(self, *columns: Column) -> Self:
        """The same rows with more columns, or with new versions of some."""
        return replace(self, columns=self.columns | {column.name: column for column in columns})

    def row_numbers(self, marked: NDArray[np.bool_]) -> str:
        """Some rows as a person counts them under the header: "rows 3, 17"."""
        numbers = self.rows[marked] + 1
        return f"row{'s' if len(numbers) > 1 else ''} {listing(numbers)}"


def no_such_column(name: str, names: list[str]) -> CedaError:
    """The error for a column that the table does not have."""
    folded = {other.casefold(): other for other in names}
    if close := get_close_matches(name.casefold(), folded, 1):
        return CedaError(f"The table has no column {name!r}. Did you mean {folded[close[0]]!r}?")
    return CedaError(f"The table has no column {name!r}. Its columns are: {listing(names, 12)}.")
