"""How a cohort's features enter a regression."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MISSING, Feature

MIN_EVENTS = 5
"""The fewest events for each coefficient, and in a level that others are compared with."""


@dataclass(frozen=True, eq=False)
class Term:
    """One coefficient: a level against a baseline level, or a number as a straight line."""

    feature: Feature
    words: str
    level: int | None = None
    step: float = 1
    """The difference in a number that its ratio is given for."""

    @property
    def is_missing(self) -> bool:
        """Whether it only marks the patients who have no value."""
        return self.level is not None and self.feature.levels[self.level] == MISSING

    def column(self, rows: NDArray[np.intp]) -> NDArray:
        """Its values for some patients. A missing number stands at the mean."""
        if self.level is not None:
            return self.feature.codes[rows] == self.level
        assert self.feature.values is not None
        return np.where(
            _known(self.feature)[rows],
            self.feature.values[rows],
            self.feature.values[_known(self.feature)].mean(),
        )


def _known(feature: Feature) -> NDArray[np.bool_]:
    return (np.array(feature.levels) != MISSING)[feature.codes]


def _is_scale(feature: Feature) -> bool:
    """Whether a few numbers are a measure (50, 60, … 100) and not codes (1, 2, … 6)."""
    try:
        numbers = np.array([level for level in feature.levels if level != MISSING], float)
    except ValueError:
        return False
    return len(numbers) >= 5 and bool(numbers.min() >= 10 or (numbers % 1).any())


def terms_of(cohort: Cohort, events: NDArray[np.bool_]) -> list[Term]:
    """Every feature's terms. Marks of missing values come last, so that they give way first."""
    terms = [term for feature in cohort.features for term in _terms(feature, events)]
    return sorted(terms, key=lambda term: term.is_missing)


def _terms(feature: Feature, events: NDArray[np.bool_]) -> list[Term]:
    size, known = len(feature.levels), _known(feature)
    counts = np.bincount(feature.codes[known], minlength=size)
    if not known.any():
        return []
    missing = [] if known.all() else [Term(feature, "missing vs known", size - 1)]
    if feature.values is not None and (feature.cuts is not None or _is_scale(feature)):
        values = feature.values[known]
        if np.ptp(values) == 0:
            return missing
        step = 10.0 ** round(math.log10(values.std()))
        step = max(step, 1) if (values % 1 == 0).all() else step
        return [Term(feature, f"per {step:,.10g} more", step=step), *missing]

    # A baseline with hardly any events, or nothing else, would make every ratio unstable.
    hits = np.bincount(feature.codes[known & events], minlength=size)
    steady = (hits >= MIN_EVENTS) & (counts >= hits + MIN_EVENTS)
    baseline = int(steady.argmax() if steady.any() else counts.argmax())
    against = feature.levels[baseline]
    return [
        Term(feature, f"{feature.levels[level]} vs {against}", int(level))
        for level in np.flatnonzero(counts)
        if level != baseline
    ] + [Term(feature, f"missing vs {against}", term.level) for term in missing]
