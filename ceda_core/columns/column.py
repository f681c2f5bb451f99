"""A column as its distinct values, so that the work on values does not grow with the rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cells import as_number
from ceda_core.columns.vocabulary import fold
from ceda_core.errors import CedaError
from ceda_core.recipe import Kind, Level
from ceda_core.text import number_text

Floats = NDArray[np.float64]
_SAS_ZERO = 16.0**-65
"""What some programs make of a zero in a SAS transport file: 5.4e-79."""
_NONE, _NAN = np.array([-1]), np.array([np.nan])
Ask = Literal[
    "day_first",
    "swap_dates",
    "unit",
    "implausible",
    "kind",
    "missing",
    "visits",
    "response",
    "reference",
]


@dataclass(frozen=True)
class Note:
    """Something that was assumed, or that the user should answer."""

    text: str
    column: str | None = None
    ask: Ask | None = None
    """What kind of answer is wanted; None for an assumption."""
    values: tuple[str, ...] = ()
    """The values that a question is about."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column whose values have been understood."""

    name: str
    label: str
    kind: Kind
    index: NDArray[np.int32]
    """Each row's position among the distinct values; -1 where it is missing."""
    values: NDArray
    """Ascending numbers (days since 1970 for dates), or texts in their natural order."""
    spelled: dict[float, str] = field(default_factory=dict)
    """The text of numbers that stand for a detection limit."""
    edges: dict[float, float] = field(default_factory=dict)
    """For each of those numbers, the value nearest to the others that its limit allows."""
    above: frozenset[float] = frozenset()
    """Those of them that stand for a value over their limit."""
    zeros: tuple[str, ...] = ()
    """The words that were read as 0."""
    missing_codes: tuple[str, ...] = ()
    """Values in the file that were read as missing."""
    strays: tuple[str, ...] = ()
    """Words among numbers or dates that are not a known way to write "missing"."""
    day_first: bool | None = None
    """How dates such as 03/09/2018 were read, if there are any."""
    notes: tuple[Note, ...] = ()
    aside: str | None = None
    """Why a column that was made from others is no feature by default."""
    question: str | None = None
    """The checkbox question that it is one box of."""
    voided: NDArray[np.bool_] | None = None
    """The rows that are missing although the file has a value in them, if there are any."""
    boxes: tuple[tuple[str, str], ...] = ()
    """For a checkbox question: the column of each box, and the name of its option."""
    decimal: str = "."
    """The decimal mark by which numbers that were typed as text are read."""
    unit: str | None = None
    """The unit that was typed after its numbers, or that the user gave."""
    swapped: bool | None = None
    """Whether day and month were exchanged in the dates that a spreadsheet had converted."""
    unfiltered: "Column | None" = None
    """The column with every row of the table, if this is a part of it."""

    @property
    def numeric(self) -> bool:
        """Whether `values` are numbers."""
        return self.kind in ("number", "date")

    @property
    def blank(self) -> NDArray[np.bool_]:
        """The rows in which the file has nothing."""
        return self.index < 0 if self.voided is None else (self.index < 0) & ~self.voided

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The rows with each distinct value."""
        return np.bincount(self.index + 1, minlength=len(self.values) + 1)[1:]

    @property
    def commonest(self) -> int:
        """The rows with the commonest value."""
        return self.counts.item(self.counts.argmax())

    @cached_property
    def filled(self) -> int:
        """The number of rows that are not missing."""
        return int(np.count_nonzero(self.index >= 0))

    @cached_property
    def whole(self) -> bool:
        """Whether every value is a whole number."""
        if not self.numeric or (len(self.values) and self.values[0] % 1):
            return False
        return bool((self.values == np.floor(self.values)).all())

    def numbers(self) -> Floats:
        """Each row's number, NaN where it is missing."""
        return np.concatenate((self.values, _NAN)).take(self.index)

    def text(self, value: float | str) -> str:
        """One value as people read it."""
        if isinstance(value, str):
            return value
        if self.kind == "date":
            return str(np.datetime64(int(np.floor(value)), "D"))
        return self.spelled.get(value) or number_text(value)

    def texts(self) -> list[str]:
        """The distinct values as people read them."""
        if self.kind == "number" and self.whole and not self.spelled:  # noqa: SIM102
            if np.abs(self.values).max(initial=0) < 1e18:
                return self.values.astype(np.int64).astype(str).tolist()
        return [self.text(value) for value in self.values]

    def matches(self, wanted: Iterable[Level]) -> NDArray[np.bool_]:
        """Which distinct values are among `wanted`, however those are typed: 1, 1.0 or "1"."""
        if not (keys := {key for value in wanted for key in spellings(value)}):
            return np.zeros(len(self.values), bool)
        if self.kind != "number":
            return np.array([fold(text) in keys for text in self.texts()], bool)
        numbers = [number for number, text in self.spelled.items() if fold(text) in keys]
        numbers += [number for key in keys if (number := as_number(key)) is not None]
        found = np.zeros(len(self.values), bool)
        for number in numbers:
            found |= np.abs(self.values - number) <= (0 if number % 1 == 0 else abs(number) * 1e-11)
        return found

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Some of the rows, with only the values that they have."""
        voided = None if self.voided is None else self.voided[rows]
        part = replace(
            self, index=self.index[rows], voided=voided, unfiltered=self.unfiltered or self
        )
        return part.keeping(part.counts > 0)

    def keeping(self, kept: NDArray[np.bool_]) -> Self:
        """The column with some of its distinct values; the others become missing."""
        if kept.all():
            return self
        position = np.where(kept, np.cumsum(kept) - 1, -1)
        return replace(self, index=recode(self.index, position), values=self.values[kept])

    def without(self, codes: NDArray[np.bool_]) -> Self:
        """The column with some values read as missing, and remembered as such."""
        texts = tuple(self.text(value) for value in self.values[codes])
        if not texts:
            return self
        rest = self.keeping(~codes)
        voided = (rest.index < 0) & ~self.blank
        return replace(rest, missing_codes=self.missing_codes + texts, voided=voided)

    def noting(self, text: str) -> Self:
        """The column with one more assumption."""
        return replace(self, notes=(*self.notes, Note(text, self.name)))


def recode(index: NDArray[np.integer], position: NDArray[np.integer]) -> NDArray[np.int32]:
    """Send each row to its value's new position. Missing rows stay at -1."""
    return np.concatenate([position, _NONE], dtype=np.int32, casting="unsafe")[index]


def ranked(numbers: Floats) -> Iterator[tuple[NDArray[np.int32], Floats]]:
    """The index and values of each of some columns, which are the rows of `numbers`."""
    numbers = np.where(np.isfinite(numbers), numbers + 0.0, np.inf)
    numbers[np.abs(numbers - _SAS_ZERO) < _SAS_ZERO / 100] = 0
    order = numbers.argsort(axis=1)
    ordered = np.take_along_axis(numbers, order, 1)
    known = ordered < np.inf
    new = known.copy()
    new[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    index = np.empty(numbers.shape, np.int32)
    np.put_along_axis(index, order, new.cumsum(axis=1, dtype=np.int32) * known - 1, 1)
    values, ends = ordered[new], [0, *new.sum(axis=1).cumsum().tolist()]
    return zip(index, (values[start:end] for start, end in pairwise(ends)), strict=True)


def sorted_numbers(index: NDArray[np.integer], numbers: Floats) -> tuple[NDArray[np.int32], Floats]:
    """Index and values of a column, from one number (or NaN) for each of its old values."""
    position, values = next(ranked(numbers[None]))
    return recode(index, position), values


def from_numbers(name: str, label: str, numbers: Floats, aside: str | None = None) -> Column:
    """A column of one number for each row."""
    return Column(name, label, "number", *sorted_numbers(*pd.factorize(numbers)), aside=aside)


def spellings(value: Level) -> tuple[str, ...]:
    """The folded texts that a value in a recipe may have in a column."""
    if isinstance(value, str):
        return (fold(value),)
    truth = {0: ("false",), 1: ("true",)}.get(value, ())  # type: ignore[arg-type]
    return number_text(float(value)), *truth


def require_settled_dates(column: Column) -> None:
    """Refuse to compute with dates whose day and month might be the other way round."""
    for note in column.notes:
        if note.ask in ("day_first", "swap_dates"):
            raise CedaError(f"{column.label}: {note.text} Say which on the Data page.")
