"""Build the recipe's derived features, and freeze what a new one is made from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.draft import make_draft
from ceda_core.cohort.formulas import latent_feature
from ceda_core.columns.column import Column
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.columns.levels import make_levels
from ceda_core.columns.rows import Patients
from ceda_core.columns.rule import bin_of
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.recipe.derivations import Condition, GroupCount


def derived_features(patients: Patients, recipe: Recipe) -> list[Feature]:
    """The recipe's derived features, each marked as one."""
    features: dict[str, Feature] = {}
    for spec in recipe.derived:
        if spec.name in features or spec.name in patients.columns:
            raise CedaError(f"There is already a feature called {spec.name}. Choose another name.")
        features[spec.name] = marked(_BUILDERS[spec.kind](spec, patients))
    return list(features.values())


def marked(feature: Feature) -> Feature:
    """The feature as one that searches skip, with a label that says so wherever it is shown."""
    return replace(feature, label=f"{feature.label} (derived)", derived=True)


def count_feature(name: str, counts: NDArray[np.integer], cuts: Sequence[int]) -> Feature:
    """Numbers of groups in bins named like "0", "1 to 3" and "4 or more"."""
    edges = [0, *sorted(set(cuts))]
    if min(cuts, default=1) < 1:
        raise CedaError(f"The cut points of {name} must be whole numbers from 1 up.")
    names = [str(a) if b == a + 1 else f"{a} to {b - 1}" for a, b in pairwise(edges)]
    codes = bin_of(counts, edges[1:]).astype(np.uint8)
    return Feature(name, name, (*names, f"{edges[-1]} or more"), codes)


def _group_count(spec: GroupCount, patients: Patients) -> Feature:
    @cache
    def meets(condition: Condition) -> NDArray[np.bool_]:
        return _meets(patients.column(condition.column), condition)

    counts = np.zeros(len(patients.rows), np.intp)
    for group in spec.groups:
        counts += np.all([meets(condition) for condition in group], axis=0)
    return count_feature(spec.name, counts, spec.cuts)


_BUILDERS: dict[str, Callable[[Any, Patients], Feature]] = {
    "group-count": _group_count,
    "formula": latent_feature,
}
"""How each kind becomes a plain feature."""


def _meets(column: Column, condition: Condition) -> NDArray[np.bool_]:
    if condition.cuts is None:
        wanted = set(condition.values)
        inside = np.array([text in wanted for text in column.texts()], bool)
    elif column.numeric:
        inside = np.isin(bin_of(column.values, sorted(set(condition.cuts))), condition.bins)
        for number, text in column.spelled.items():
            if text in condition.apart:
                inside[column.values == number] = text in condition.values
    else:
        raise CedaError(
            f"A derived feature needs {column.label} as a number. Remove that feature first."
        )
    return np.append(inside, condition.missing)[column.index]


def freeze_groups(
    table: pd.DataFrame, recipe: Recipe, groups: Iterable[tuple[Sequence[str], Sequence[str]]]
) -> tuple[tuple[Condition, ...], ...]:
    """Groups, given as (features, levels) of the recipe's cohort, as frozen conditions."""
    patients = make_draft(table, recipe).patients

    @cache
    def freeze(name: str, level: str) -> Condition:
        column = patients.column(name)
        levels = make_levels(column, recipe.column(name))
        wanted = levels.feature().range(level)
        if wanted.by_value:
            cuts = tuple(cut for cut in (wanted.low, wanted.high) if np.isfinite(cut))
            return Condition(column=name, cuts=cuts, bins=(int(np.isfinite(wanted.low)),))
        inside = wanted.holds(np.array(levels.rule().levels))
        if levels.cuts is None:
            values = tuple(np.array(column.texts(), object)[inside])
            return Condition(column=name, values=values, missing=level == MISSING)
        binned, own = np.split(inside, [len(levels.cuts) + 1])
        apart = tuple(map(column.text, levels.apart))
        return Condition(
            column=name,
            cuts=levels.cuts,
            bins=tuple(np.flatnonzero(binned).tolist()),
            values=tuple(text for text, meets in zip(apart, own, strict=True) if meets),
            apart=apart,
            missing=level == MISSING,
        )

    return tuple(tuple(map(freeze, features, levels)) for features, levels in groups)
