"""The sub-collections that a view of a perspective covers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import Subcollection, subcollections
from ceda_core.errors import CedaError

Within = Mapping[str, str] | None
"""A level for some features of a perspective. `{"GenHlth": "5"}` is one row of its grid."""


@dataclass(frozen=True, eq=False)
class Parts:
    """Some patients, divided by the features of a perspective that `within` leaves free."""

    cohort: Cohort
    """The patients, without the perspective's features."""
    parts: tuple[Subcollection, ...]
    """Empty ones too. Their levels and conditions are those of the free features."""
    part: NDArray[np.intp]
    """Each patient's position in `parts`."""
    fixed: str
    """What the patients share, in words; empty if nothing is fixed."""


def divide(cohort: Cohort, perspective: Sequence[str], within: Within = None) -> Parts:
    """Keep the patients that `within` names, and divide them by the rest of the perspective."""
    names, within = [perspective] if isinstance(perspective, str) else perspective, within or {}
    if stray := [name for name in within if name not in names]:
        raise CedaError(f"{stray[0]!r} is not a feature of the perspective: {', '.join(names)}.")
    fixed = list(within), list(within.values())
    if within:
        cohort = cohort.take(np.flatnonzero(cohort.members(*fixed)))
    shared = "; ".join(cohort.describe(*fixed))
    if cohort.n == 0:
        raise CedaError(f"There are no patients with {shared or cohort.title}.")
    free = [name for name in names if name not in within]
    parts, part = subcollections(cohort, free), np.zeros(cohort.n, np.intp)
    for feature in map(cohort.feature, free):
        part = part * len(feature.levels) + feature.codes
    return Parts(cohort.without(names), parts, part, shared)


def require_testable(cohort: Cohort, names: Sequence[str]) -> None:
    """Refuse features that were made from the response, for which no test is valid."""
    for feature in map(cohort.feature, [names] if isinstance(names, str) else names):
        if feature.derived:
            raise CedaError(
                f"{feature.label} was made from the response, so it cannot be tested against it. "
                "Choose another feature."
            )
