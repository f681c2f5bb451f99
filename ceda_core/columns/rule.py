"""Apply bins and levels that were chosen already, to the same cells or to any others."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cells import MISSING_WORDS
from ceda_core.columns.column import Column, require_settled_dates
from ceda_core.columns.values import read_column
from ceda_core.columns.vocabulary import fold
from ceda_core.recipe import ColumnChoice, Kind, Level, Recipe


def nudged(values: NDArray) -> NDArray:
    """Values lifted by a rounding error, so that 0.7 - 0.4 is not under a cut at 0.3."""
    return values + np.abs(values) * 1e-14


def bin_of(values: NDArray, cuts: Sequence[float]) -> NDArray[np.intp]:
    """Each value's bin, counted from 0. The cuts ascend, and a bin includes its lower edge."""
    return np.asarray(cuts).searchsorted(nudged(values), "right")


class LevelRule(NamedTuple):
    """How a column's cells became a feature's levels. A level is a position, and −1 is none."""

    kind: Kind
    cuts: tuple[float, ...] | None
    values: tuple[float | str, ...]
    """Without `cuts`: the distinct values that were seen."""
    levels: tuple[int, ...]
    """The level of each bin, or of each of `values`. Merged and pooled ones share theirs."""
    blank: int
    """The level of a missing value."""
    missing: tuple[Level, ...]
    """The values that are read as missing."""
    strays: tuple[str, ...]
    """The cells that were not taken for a number or date."""
    limits: tuple[tuple[str, float], ...]
    """The number that stands for each detection limit."""
    boxes: tuple[tuple[str, str], ...]
    """For a checkbox question: the column of each box, and the name of its option."""
    decimal: str
    day_first: bool | None
    swap_dates: bool | None = None
    unit: str | None = None
    apart: tuple[float, ...] = ()
    """The numbers of the limits that have a level of their own, which follow those of the bins."""

    def of_numbers(self, numbers: NDArray[np.float64]) -> NDArray[np.intp]:
        """The level of each number, or of each date in days."""
        if self.cuts is None:
            part = pd.Index(self.values).get_indexer(pd.Index(numbers))
        else:
            part = bin_of(numbers, self.cuts)
            for at, number in enumerate(self.apart, len(self.cuts) + 1):
                part = np.where(numbers == number, at, part)
        return np.where(np.isnan(numbers), self.blank, np.array([*self.levels, -1])[part])

    def of_column(self, column: Column) -> NDArray[np.intp]:
        """The level of each row of a column of this kind."""
        if column.numeric:
            numbers, known = column.values.copy(), dict(self.limits)
            for number, text in column.spelled.items():
                numbers[column.values == number] = known.get(text, number)
            return np.append(self.of_numbers(numbers), self.blank)[column.index]
        exact = dict(zip(map(str, self.values), self.levels, strict=True))
        # Where case tells the levels apart, as in the genotypes AA and Aa, it must be the same.
        uses = Counter(map(fold, exact))
        loose = dict.fromkeys(MISSING_WORDS, self.blank)
        loose |= {fold(text): level for text, level in exact.items() if uses[fold(text)] == 1}
        levels = [exact.get(text, loose.get(fold(text), -1)) for text in column.values]
        return np.array([*levels, self.blank])[column.index]

    def of_cells(self, cells: pd.Series, decimal: str | None = None) -> NDArray[np.intp]:
        """The level of each cell. `decimal` is the mark of the cells' own file, if it is known."""
        name = str(cells.name)
        choice = ColumnChoice(
            kind=self.kind,
            missing=self.missing,
            day_first=self.day_first,
            swap_dates=self.swap_dates,
            unit=self.unit,
        )
        cells = cells.mask(cells.isin(self.strays)) if self.strays else cells
        recipe = Recipe(columns={name: choice})
        column = read_column(cells, name, name, recipe, decimal or self.decimal)
        if self.kind == "date":
            require_settled_dates(column)
        levels = self.of_column(column)
        if self.limits:
            # A few cells may not show what a word among numbers means, as the whole column did.
            known = np.array(cells.astype(object).map(dict(self.limits)), np.float64)
            levels = np.where(np.isnan(known), levels, self.of_numbers(known))
        return levels
