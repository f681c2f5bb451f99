"""Where the baseline ends, in a table whose columns stand in the order of their recording."""

from collections.abc import Collection

import numpy as np

from ceda_core.columns import names
from ceda_core.columns.column import Column
from ceda_core.columns.leaks.named import called
from ceda_core.columns.leaks.signs import LOG_CHANCE, log_chance
from ceda_core.columns.levels import RARE

_FEWEST, _DENSITY = 5, 0.25
"""The later part holds at least so many columns with a sign, and they are this share of it."""
_GAP = 3
"""So many columns in a row may show no tie to a form, and still be part of it."""


def likely_boundary(columns: list[Column], signed: Collection[str]) -> str | None:
    """The last column that was known at the start, if the order of the columns suggests one.

    `columns` could be features, and `signed` names those that seem to have come later.
    """
    places = [at for at, column in enumerate(columns) if column.name in signed]
    for passed, first in enumerate(places):
        inside = len(places) - passed
        # A stray sign among the baseline columns, such as a follow-up time, starts nothing.
        clustered = inside >= _FEWEST and places[passed + 2] - first <= 3 / _DENSITY
        if first > passed and clustered and inside >= _DENSITY * (len(columns) - first):
            break
    else:
        return None
    start = _start_of_form(columns, first, [columns[at] for at in places[passed:][:_FEWEST]])
    before, after = (
        [column for column in part if column.name not in signed]
        for part in (columns[:start], columns[start:])
    )
    # Age or sex in the later part shows that the order is another.
    if not before or not after or any(called(column, names.DEMOGRAPHIC) for column in after):
        return None
    return before[-1].name


def _start_of_form(columns: list[Column], first: int, later: list[Column]) -> int:
    """Go back over the columns that were filled in together with the first later ones."""
    start, misses = first, 0
    for at in range(first - 1, 0, -1):
        column = columns[at]
        if _same_prefix(column, columns[first], columns[0]) or any(
            _same_blanks(column, other) for other in later
        ):
            start, misses = at, 0
        # A column that is mostly blank says nothing about a missing form.
        elif column.filled > len(column.index) / 2 and (misses := misses + 1) > _GAP:
            break
    return start


def _same_prefix(column: Column, later: Column, earliest: Column) -> bool:
    own, theirs, early = (names.spaced(c.name).split(" ") for c in (column, later, earliest))
    return len(own) > 1 and own[0] == theirs[0] != early[0]


def _same_blanks(column: Column, later: Column) -> bool:
    """Whether both are blank for the same few patients, as when a form was never returned."""
    n = len(column.index)
    own, theirs = n - column.filled, n - later.filled
    if min(own, theirs) < RARE or max(own, theirs) > n / 2:
        return False
    both = int(np.count_nonzero((column.index < 0) & (later.index < 0)))
    return both >= 0.4 * theirs and log_chance(both, theirs, own, n) < 2 * LOG_CHANCE
