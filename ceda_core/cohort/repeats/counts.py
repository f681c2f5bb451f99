"""Tables in which a row stands for several patients, and a column says how many."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from ceda_core.cohort.repeats.copies import row_codes
from ceda_core.columns.column import Column
from ceda_core.columns.names import Pattern
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.settings import settings

COUNT = Pattern(
    r"(cell |row )?(freq\w*|counts?|cnt)|n|fweight|(n|no|num|number) ?(of )?(patients|obs|people)",
    "anzahl|h ?(ä|ae)ufigkeit|effectifs?|fréquence|frecuencia|recuento|frequência|aantal|antal",
)
_MOST_COLUMNS = 40


@dataclass(frozen=True)
class Counted:
    """A column that seems to count the patients of each row."""

    name: str
    crossed: bool
    """Whether no two rows agree in all the other columns, as in a table of counts."""


def can_count(column: Column) -> bool:
    """Whether every row has a whole number, and none is negative."""
    full = column.kind == "number" and column.filled == len(column.index)
    return full and column.whole and column.values[0] >= 0


def patients_in(column: Column) -> int:
    """The sum of a column of counts."""
    return int(column.values @ column.counts)


def find_count(columns: dict[str, Column], response: Collection[str]) -> Counted | None:
    """The column without which the rows still all differ, though chance would repeat some."""
    varied = [c for c in columns.values() if len(c.values) > 1 and not _numbers_rows(c)]
    if not 2 <= len(varied) <= _MOST_COLUMNS:
        return None
    n = len(varied[0].index)
    fit = [c for c in varied if c.name not in response and can_count(c) and c.values[-1] > 1]
    fit.reverse()  # A count is mostly the last column.
    for column in sorted(fit, key=lambda c: c.name not in COUNT):
        others = [c for c in varied if c is not column and not _is_share(c, column)]
        sizes = [np.bincount(c.index + 1) for c in others]
        twins = n * (n - 1) / 2 * prod(float(s @ (s - 1)) / (n * (n - 1)) for s in sizes)
        complete = len(others) > 1 and prod(int(np.count_nonzero(s)) for s in sizes) == n
        # Measurements tell any rows apart, so beside them a name alone shows nothing.
        named = column.name in COUNT and twins > 0.02
        if others and (twins > 9 or complete or named):
            if _all_differ(others):
                return Counted(column.name, crossed=True)
            if named:
                return Counted(column.name, crossed=False)
    return None


def _all_differ(columns: list[Column]) -> bool:
    # The first rows settle it for nearly every table of patients.
    start = np.arange(min(len(columns[0].index), 5000))
    parts = ([column.take(start) for column in columns], columns)
    return all(row_codes(part)[-1] == len(part[0].index) - 1 for part in parts)


def _numbers_rows(column: Column) -> bool:
    if len(column.values) < len(column.index) or not column.whole or column.values[0] > 1:
        return False
    return bool((np.diff(column.numbers()) == 1).all())


def _is_share(column: Column, count: Column) -> bool:
    """Whether a column is the count again, as a percentage."""
    if column.kind != "number" or column.whole or column.filled < len(column.index):
        return False
    if min(len(column.values), len(count.values)) < 3:
        return False
    return bool(np.corrcoef(column.numbers(), count.numbers())[0, 1] > 0.999)


def expanded(read: Patients, name: str) -> Patients:
    """Each row as often as it is counted. They are numbered as in the table written out in full."""
    count = read.column(name)
    if not can_count(count):
        raise CedaError(
            f"{count.label} cannot count patients: every row needs a whole number, 0 or more."
        )
    # The longest file that could be read has a digit and a comma for each value.
    fitting = settings().max_bytes // (2 * len(read.columns))
    total, most = patients_in(count), min(settings().max_rows, fitting)
    if not 0 < total <= most:
        wide = (
            f" with {len(read.columns):,} columns. Keep fewer columns"
            if total > most == fitting
            else ""
        )
        raise CedaError(
            f"{count.label} counts {total:,} patients. CEDA takes from 1 to {most:,}{wide}."
        )
    rows = np.repeat(np.arange(len(read.rows)), count.numbers().astype(np.intp))
    columns = {}
    for own, column in read.columns.items():
        about_rows = column is count or _numbers_rows(column) or _is_share(column, count)
        aside = "Counts or numbers the file's rows." if about_rows else column.aside
        columns[own] = replace(column.take(rows), aside=aside)
    return Patients(columns, np.arange(total))
