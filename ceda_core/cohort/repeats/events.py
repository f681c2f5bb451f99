"""Exports with a row for each event of a study, in which each event fills its own columns."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.columns import names
from ceda_core.columns.column import Column

_MOST_EVENTS, _MOST_COLUMNS = 60, 200
_ARM = re.compile(r"_arm_\d+\w?$| \(arm \d+.*\)$", re.IGNORECASE)
_START = names.Pattern(
    r"(.* )?(base\w*|basal|bl|enrol\w*|screen\w*|randomi\w*|inclusi\w*|einschluss|day 0)( .*)?"
)


def find_event(columns: dict[str, Column], identifier: Column) -> str | None:
    """The column that names each row's event: its values foretell which others are blank."""
    n, person = len(identifier.index), identifier.index.astype(np.int64)
    gappy = [c for c in columns.values() if 0 < c.filled < n][:_MOST_COLUMNS]
    full = [c for c in columns.values() if c.filled == n and 1 < len(c.values) <= _MOST_EVENTS]
    for column in full[:_MOST_COLUMNS] if gappy else ():
        if names.spaced(column.name) in ("redcap event name", "event name"):
            return column.name
        if column.counts.max() < len(identifier.values) / 2:
            continue
        if len(pd.unique(person * _MOST_EVENTS + column.index)) < 0.98 * n:
            continue
        for other in gappy:
            filled = np.bincount(column.index[other.index >= 0], minlength=len(column.values))
            if other.filled / n * column.counts[filled == 0].max(initial=0) >= 5:
                return column.name
    return None


def stages(event: Column, person: NDArray[np.integer]) -> NDArray[np.intp]:
    """Each row's place in the study: 0 at its start, and then upwards. Arms share their places."""
    if event.numeric:
        return np.where(event.index < 0, len(event.values), event.index).astype(np.intp)
    texts = np.array([*(_ARM.sub("", text) for text in event.texts()), ""], object)
    kinds, distinct = pd.factorize(texts)
    kind = kinds[event.index]
    nth = pd.Series(person).groupby(person).cumcount()
    usual = nth.groupby(kind).mean().reindex(range(len(distinct))).fillna(np.inf).to_numpy()
    opens = np.array([text in _START for text in distinct])
    # Screening and baseline are both the start, wherever the file has them.
    place = np.where(opens, -1, usual)
    return np.unique(place, return_inverse=True)[1][kind]
