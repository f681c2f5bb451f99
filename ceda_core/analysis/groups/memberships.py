"""Which of the confirmed groups is each patient in?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups.categories import confirmed_groups
from ceda_core.analysis.groups.patients import definitions, each_members, likeness, patient_sets
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.stats.counting.bitsets import Words

__all__ = ["definitions", "patient_sets"]

MAX_GROUPS = 60
"""More columns cannot be labelled. It also lets one 64-bit word hold a patient's memberships."""
_CANDIDATES = 1_500
_OVERLAP_SAMPLE = 30_000


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The groups that a landscape is made of, higher-risk ones first."""

    table: pd.DataFrame
    """Rows of `major_categories`."""
    left_out: int
    """Groups with a direction for which there was no room."""
    note: str | None
    """If there are no groups, why."""
    tried: int


def shortlist(
    cohort: Cohort, order: int | None = None, search: SearchOptions = DEFAULT_SEARCH
) -> Shortlist:
    """The groups with a direction, of one `order` or all: the strongest that overlap least."""
    if order not in (None, 1, 2, 3):
        raise CedaError(f"order must be 1, 2, 3 or None for all, not {order!r}.")
    found = work.reuse(confirmed_groups, cohort, search=search)
    signed, wanted = _with_direction(found.table, None), _with_direction(found.table, order)
    table = least_overlapping(cohort, wanted)
    note = found.note
    if table.empty and len(signed):
        note = f"No confirmed group has exactly {order} condition{'s' * (order != 1)}. Show all."
    elif table.empty and note is None:
        note = "The confirmed groups differ only in their mix of outcomes."
    return Shortlist(table, len(wanted) - len(table), note, found.tried)


def _with_direction(groups: pd.DataFrame, order: int | None) -> pd.DataFrame:
    signed = groups[groups["direction"] != "mix"]
    return signed if order is None else signed[signed["order"] == order]


def least_overlapping(
    cohort: Cohort, groups: pd.DataFrame, order: int | None = None
) -> pd.DataFrame:
    """The rows of a table of groups that a `shortlist` has."""
    wanted = _with_direction(groups, order)
    higher, lower = (wanted[wanted["direction"] == sign] for sign in "+-")
    sample = cohort.take(np.arange(0, cohort.n, cohort.n // _OVERLAP_SAMPLE + 1))
    parts = [
        _varied(sample, side, max(MAX_GROUPS // 2, MAX_GROUPS - len(other)))
        for side, other in ((higher, lower), (lower, higher))
    ]
    return pd.concat(parts, ignore_index=True)


def _varied(cohort: Cohort, groups: pd.DataFrame, room: int) -> pd.DataFrame:
    """Pick greedily by evidence, discounted by the Jaccard overlap with those already picked."""
    if len(groups) <= room:
        return groups
    groups = groups.head(_CANDIDATES)
    sets = patient_sets(cohort, groups)
    strength = groups["g"].to_numpy(copy=True)
    overlap, picked = np.zeros(len(groups)), []
    for _ in range(room):
        best = int(np.where(strength < 0, -1, strength * (1 - overlap) ** 4).argmax())
        picked.append(best)
        strength[best] = -1
        overlap = np.maximum(overlap, likeness(sets, sets[best]))
    return groups.iloc[sorted(picked)]


def patterns(cohort: Cohort, groups: pd.DataFrame) -> Words:
    """A word for each patient, whose bit j says whether they are in group j."""
    words = np.zeros(cohort.n, np.uint64)
    for bit, inside in enumerate(each_members(cohort, groups)):
        words |= inside.astype(np.uint64) << np.uint64(bit)
    return words


def unpacked(words: Words, groups: int) -> NDArray[np.uint8]:
    """Patterns as rows of 0 and 1."""
    octets = words.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=groups, bitorder="little")


def count_in(words: Words, columns: Iterable[int]) -> NDArray[np.uint8]:
    """How many of some groups each patient is in."""
    return np.bitwise_count(words & np.uint64(sum(1 << int(column) for column in columns)))


def side(groups: pd.DataFrame, direction: str) -> NDArray[np.intp]:
    """The positions of the groups with one direction."""
    return np.flatnonzero(groups["direction"] == direction)
