"""The column that identifies a patient: one of many values, within which others never change."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.repeats.copies import first_of_each, row_codes
from ceda_core.columns import names, roles
from ceda_core.columns.column import Column
from ceda_core.columns.values import FEW

_MOST_CANDIDATES, _MOST_COLUMNS = 30, 200
_SLIPS = 0.05
"""A steady column changes within a patient at most this often, as a share of chance."""


def find_patient(columns: dict[str, Column]) -> str | None:
    """The patient's ID, by its name or by the values. An "id" may only number the rows."""
    named = roles.find_patient_id(columns)
    if named and (named in names.PATIENT_ID or _repeats(columns[named])):
        return named
    return _by_values(columns) or named


def identifies(column: Column, rows: NDArray[np.integer]) -> bool:
    """Whether a column is an identifier among these rows, which are of different patients."""
    verdict = roles.plain_role(column.take(rows), redcap=False)
    return verdict is not None and verdict.role == "identifier"


def _repeats(column: Column) -> bool:
    return len(column.values) < column.filled


def _may_identify(column: Column) -> bool:
    return (
        len(column.values) > (4 if roles.is_named_as_id(column.name) else FEW)
        and (not column.numeric or (column.whole and column.values[0] >= 0))
        and column.kind != "date"
        and column.aside is None
        and column.filled > 0.9 * len(column.index)
        and _repeats(column)
        and column.counts.max() <= 0.25 * column.filled
    )


def _by_values(columns: dict[str, Column]) -> str | None:
    candidates = [column for column in columns.values() if _may_identify(column)]
    candidates.sort(key=lambda c: (not roles.is_named_as_id(c.name), c.numeric))
    varied = [column for column in columns.values() if len(column.values) > 1][:_MOST_COLUMNS]
    if not candidates or len(varied) < 3:
        return None
    del candidates[_MOST_CANDIDATES:]
    # Within a copied row nothing changes, whichever column is tried.
    compared = [column for column in varied if not roles.is_row_number(column)]
    rows = np.flatnonzero(first_of_each(row_codes(compared or varied)))
    needed = np.log(len(candidates)) + 9
    unlike = {column.name: _unlike(column) for column in varied}
    found = [column for column in candidates if _holds_others(column, varied, unlike, rows, needed)]
    if found:
        return _outermost(found)
    copied = (c for c in candidates if len(c.values) == len(rows) and identifies(c, rows))
    return next((column.name for column in copied), None)


def _outermost(found: list[Column]) -> str:
    """A diagnosis lies within a patient, so the ID with the fewest values is taken.

    A date of birth, which a few patients share, and a hospital have fewer still, but are no ID.
    """
    most = max(len(column.values) for column in found)
    near = [column for column in found if len(column.values) >= most / 10]
    named = [column for column in near if roles.is_named_as_id(column.name)]
    near = named or [column for column in near if not column.numeric] or near
    fewest = min(len(column.values) for column in near)
    outer = [column for column in near if len(column.values) < 1.25 * fewest]
    return max(outer, key=lambda column: len(column.values)).name


def _holds_others(
    key: Column,
    columns: list[Column],
    unlike: dict[str, float],
    rows: NDArray[np.intp],
    needed: float,
) -> bool:
    """Compare rows that share a value of `key`, and see which columns agree beyond chance."""
    if len(rows) < 3 * len(key.values):
        rows = rows[np.append(key.counts > 1, False)[key.index[rows]]]
    # A sample with some hundred pairs, in random order: neighbours in a sorted file are alike.
    size = min(len(rows), max(1000, int(40 * np.sqrt(len(key.values)))))
    rows = np.random.default_rng(0).choice(rows, size, replace=False)
    rows = rows[key.index[rows] >= 0]
    rows = rows[np.argsort(key.index[rows], kind="stable")]
    paired = np.flatnonzero(np.diff(key.index[rows]) == 0)
    if not len(paired):
        return False
    others = [column for column in columns if column is not key]
    cells = np.stack([column.index[rows] for column in others])
    one, other = cells[:, paired], cells[:, paired + 1]
    changes = ((one != other) & (one >= 0) & (other >= 0)).sum(axis=1)
    # What these rows would do by chance, given how many of them are filled.
    chance = (cells >= 0).mean(axis=1) ** 2 * [unlike[column.name] for column in others]
    surprise = -(len(paired) - changes) * np.log1p(-chance) - np.log(len(others))
    steady = np.flatnonzero((changes <= _SLIPS * chance * len(paired)) & (surprise > 0))
    if not len(steady) or surprise[steady].sum() < needed:
        return False
    by_key = pd.DataFrame(cells[steady].T).groupby(key.index[rows]).max().to_numpy().T
    facts = _facts(key, [others[at] for at in steady], by_key)
    return surprise[steady[facts]].sum() >= needed and _is_person(key, len(facts), len(others))


def _unlike(column: Column) -> float:
    """The chance that two filled rows differ."""
    return 1 - float(((column.counts / column.filled) ** 2).sum())


def _facts(key: Column, steady: list[Column], by_key: NDArray[np.integer]) -> list[int]:
    """The positions of the steady columns that are not just another form of the key or each other.

    An age group is steady within an age, a description within a code, and a country within a town.
    """
    facts: list[int] = []
    coarse: list[NDArray[np.integer]] = []
    for at in sorted(range(len(steady)), key=lambda at: -len(steady[at].values)):
        column, values = steady[at], by_key[at]
        known = values[values >= 0]
        distinct = len(np.unique(known))
        steps = np.diff(known)
        banded = np.count_nonzero(steps) < distinct < len(known) / 2
        scaled = len(known) > 2 and ((steps >= 0).all() or (steps <= 0).all())
        alias = len(column.values) == len(key.values) and column.kind != "date"
        nested = any(
            len(np.unique(finer.astype(np.int64) * (len(column.values) + 1) + values))
            == len(np.unique(finer))
            for finer in coarse
        )
        derived = key.numeric and (banded or scaled) and not roles.is_named_as_id(key.name)
        if not (derived or alias or nested):
            facts.append(at)
            coarse += [values] if distinct < len(values) / 2 else []
    return facts


def _is_person(key: Column, facts: int, columns: int) -> bool:
    """A hospital or a drug has facts of its own too, but they are few, and its rows are many."""
    small = key.filled <= 10 * len(key.values)
    if key.name in names.CODE and not (small and facts >= 3):
        return facts >= max(2, columns / 2)
    if roles.is_named_as_id(key.name) and small:
        return facts >= 1
    return facts >= 2 and (small or facts >= min(4, columns / 3))
