"""What a cohort keeps of its table, so that its patients can be recognised in another."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.draft import Draft
from ceda_core.columns.column import Column
from ceda_core.columns.roles import Verdict
from ceda_core.columns.rows import Exclusion

_MOST_COLUMNS = 100
"""This many tell any two patients apart, and a table may have thousands."""


@dataclass(frozen=True, eq=False)
class Recorded:
    """One column, in every row of the table."""

    index: NDArray[np.signedinteger]
    """Each row's position in `values`; -1 where it is missing."""
    values: NDArray


@dataclass(frozen=True, eq=False)
class Records:
    """A table's values as they were read, whichever of its columns are features."""

    identifier: Recorded | None
    columns: dict[str, Recorded]
    """Without the identifiers."""
    exclusions: tuple[Exclusion, ...]
    """The rows that are not in the whole cohort."""


def records_of(draft: Draft, verdicts: dict[str, Verdict]) -> Records:
    """The records of a draft's table."""
    columns = draft.read.columns
    naming = [name for name in columns if verdicts[name].role == "identifier"]
    unique = (name for name in naming if len(columns[name].values) == len(draft.read.rows))
    identifier = draft.patient_id or next(unique, None)
    others = islice((name for name in columns if name not in naming), _MOST_COLUMNS)
    return Records(
        None if identifier is None else _recorded(columns[identifier]),
        {name: _recorded(columns[name]) for name in others},
        draft.patients.exclusions,
    )


def _recorded(column: Column) -> Recorded:
    return Recorded(column.index.astype(np.min_scalar_type(-len(column.values) - 1)), column.values)
