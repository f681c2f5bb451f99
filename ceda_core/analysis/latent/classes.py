"""The two classes that a cohort's response gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort
from ceda_core.cohort.response import CategoryResponse
from ceda_core.cohort.timed import TimeResponse
from ceda_core.cohort.words import counted
from ceda_core.errors import CedaError
from ceda_core.stats.survival import COMPETING, EVENT


@dataclass(frozen=True, eq=False)
class Classes:
    """The patients whose class is known."""

    names: tuple[str, str]
    """The event class, then the other."""
    members: NDArray[np.intp]
    """Their positions in the cohort."""
    event: NDArray[np.bool_]
    """For each member, whether they are in the event class."""
    adverse: bool = True
    """False if nobody has said which class is the bad one. The smaller then comes first."""
    left_out: tuple[tuple[int, str], ...] = ()
    """How many patients have no class, for each reason."""

    @property
    def sizes(self) -> tuple[int, int]:
        """The patients in each class."""
        return int(self.event.sum()), int((~self.event).sum())

    def shortage(self, least: int) -> str | None:
        """Which class has fewer than `least` patients, in words, if one has."""
        size, name = min(zip(self.sizes, self.names, strict=True))
        return f"“{name}” has {counted(size, 'patient')}" if size < least else None


def two_classes(cohort: Cohort, expected: str | None = None) -> Classes:
    """Events against the rest or, given `expected` survival, those who fell short of it."""
    if problem := cohort.problem():
        raise CedaError(problem)
    response = cohort.response
    if isinstance(response, TimeResponse):
        classes = _by_horizon(response) if expected is None else _short(cohort, response, expected)
    elif expected is not None:
        raise CedaError("Expected survival needs a time-to-event response to be compared with.")
    else:
        assert isinstance(response, CategoryResponse)
        classes = _by_category(response)
    if shortage := classes.shortage(2):
        raise CedaError(
            f"A formula needs two classes of at least 2 patients, but {shortage}. "
            "Choose more patients or another response."
        )
    return classes


def _by_category(response: CategoryResponse) -> Classes:
    counts = np.bincount(response.codes, minlength=len(response.names))
    present = np.flatnonzero(counts)
    if response.adverse is None and len(present) == 2:
        first = np.arange(len(counts)) == present[counts[present].argmin()]
    else:
        first = response.require_risk()

    def name(side: NDArray[np.bool_]) -> str:
        levels = [level for level, inside in zip(response.names, side, strict=True) if inside]
        return f"{response.label}: {' or '.join(levels)}"

    rest = ~first if response.adverse is not None else ~first & (counts > 0)
    names = name(first), name(rest)
    if response.adverse is not None and len(response.columns) > 1:
        names = _capital(response.risk_label), name(rest).removeprefix(f"{response.label}: ")
    members = np.arange(len(response.codes))
    return Classes(names, members, first[response.codes], response.adverse is not None)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _by_horizon(response: TimeResponse) -> Classes:
    # After a competing event the event can no longer happen, so that patient's class is known.
    known = response.events | (response.time >= response.horizon) | (response.status == COMPETING)
    when = response.when(response.horizon)
    return Classes(
        (_capital(response.risk_label), f"No {response.risk_label.removeprefix('the ')}"),
        np.flatnonzero(known),
        response.events[known],
        left_out=((int((~known).sum()), f"follow-up ended before {when} without the event"),),
    )


def _short(cohort: Cohort, response: TimeResponse, expected: str) -> Classes:
    feature = cohort.feature(expected)
    if feature.values is None:
        raise CedaError(f"{feature.label} must hold numbers, in the unit of the follow-up time.")
    blank, reached = np.isnan(feature.values), response.time >= feature.values
    short = (response.time < feature.values) & (response.status == EVENT)
    known = reached | short
    return Classes(
        ("Shorter survival than expected", "Survival at least as expected"),
        np.flatnonzero(known),
        short[known],
        left_out=(
            (int(blank.sum()), f"{feature.label} is missing"),
            (int((~known & ~blank).sum()), f"follow-up ended before {feature.label} was reached"),
        ),
    )
