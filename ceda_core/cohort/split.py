"""Divide a cohort into the sub-collections of a perspective."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError, LimitError
from ceda_core.recipe import Recipe

MAX_SUBCOLLECTIONS = 2_000


@dataclass(frozen=True)
class Subcollection:
    """One combination of a perspective's levels."""

    levels: tuple[str, ...]
    conditions: tuple[str, ...]
    n: int
    events: int | None
    """None until the response's reference is known."""

    @property
    def title(self) -> str:
        """Who these patients are."""
        return "; ".join(self.conditions) or "All patients"


def _distinct(names: str | Sequence[str]) -> tuple[str, ...]:
    names = (names,) if isinstance(names, str) else tuple(names)
    if len(set(names)) < len(names):
        raise CedaError("The perspective names one feature twice. Choose different features.")
    return names


def _cells(cohort: Cohort, names: Sequence[str]) -> tuple[list[tuple[str, ...]], NDArray[np.intp]]:
    """Every combination of levels, and each patient's position among them."""
    features = [cohort.feature(name) for name in names]
    size = math.prod(len(feature.levels) for feature in features)
    if size > MAX_SUBCOLLECTIONS:
        raise LimitError(
            f"This perspective has {size:,} sub-collections; the most is {MAX_SUBCOLLECTIONS:,}. "
            "Use fewer features, or merge their levels."
        )
    cell = np.zeros(cohort.n, np.intp)
    for feature in features:
        cell = cell * len(feature.levels) + feature.codes
    return list(product(*(feature.levels for feature in features))), cell


def _part(cohort: Cohort, names: Sequence[str], levels: Sequence[str], rows: NDArray) -> Cohort:
    conditions = cohort.conditions + cohort.describe(names, levels)
    if any(cohort.feature(name).derived for name in names):
        cohort = replace(cohort, study=replace(cohort.study, selected_by_response=True))
    return replace(cohort.without(names).take(rows), conditions=conditions)


def split(cohort: Cohort, names: str | Sequence[str]) -> dict[tuple[str, ...], Cohort]:
    """Divide a cohort into the sub-collections of a perspective.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        names: The features that split it.

    Returns:
        By its levels, each occupied sub-collection, with the cohort's bins and without `names`.

    Example:
        >>> from ceda_core.examples import adults
        >>> list(split(adults(), ["Sex"]))
        [('Female',), ('Male',)]
    """
    names = _distinct(names)
    combinations, cell = _cells(cohort, names)
    ends = np.cumsum(np.bincount(cell, minlength=len(combinations)))
    members = np.split(np.argsort(cell.astype(np.uint16), kind="stable"), ends[:-1])
    return {
        levels: _part(cohort, names, levels, rows)
        for levels, rows in zip(combinations, members, strict=True)
        if len(rows)
    }


def subcollections(cohort: Cohort, names: str | Sequence[str]) -> tuple[Subcollection, ...]:
    """Every combination of levels, empty ones too, with its patients and events."""
    names = _distinct(names)
    combinations, cell = _cells(cohort, names)
    sizes = np.bincount(cell, minlength=len(combinations)).tolist()
    events: list = [None] * len(combinations)
    if cohort.response.adverse is not None:
        events = np.bincount(cell[cohort.response.events], minlength=len(combinations)).tolist()
    return tuple(
        Subcollection(levels, cohort.describe(names, levels), n, count)
        for levels, n, count in zip(combinations, sizes, events, strict=True)
    )


def select(cohort: Cohort, names: str | Sequence[str], levels: Sequence[str]) -> Cohort:
    """One sub-collection, which may have no patients."""
    names = _distinct(names)
    if len(levels) != len(names):
        raise CedaError(f"Give one level for each feature of the perspective: {', '.join(names)}.")
    return _part(cohort, names, levels, np.flatnonzero(cohort.members(names, levels)))


def chosen(whole: Cohort, recipe: Recipe) -> Cohort:
    """The recipe's sub-collection, or all patients if it has none."""
    return (
        select(whole, recipe.perspective, recipe.subcollection) if recipe.subcollection else whole
    )
