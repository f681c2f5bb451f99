"""Put other patients into a cohort's own levels, so that its groups mean the same for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.draft import column_names, read_all
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.shared import find_shared
from ceda_core.columns.column import Column
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.columns.rule import LevelRule
from ceda_core.columns.values import FEW
from ceda_core.columns.vocabulary import fold
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Recipe
from ceda_core.text import counted, listing, number_text

UNSEEN = "Not in the first data set"


@dataclass(frozen=True, eq=False)
class Aligned:
    """Other patients with a cohort's features and levels, and what did not fit."""

    cohort: Cohort
    notes: tuple[str, ...]


def levels_in(table: pd.DataFrame, rules: Mapping[str, LevelRule]) -> dict[str, NDArray[np.intp]]:
    """Each row's level of each feature, by the features' own rules; −1 where it has none."""
    place = {name: at for at, name in enumerate(column_names(table, allow_empty=True))}
    made: dict[str, Column] = {}
    if absent := [name for name in rules if name not in place]:
        # The halves of a blood pressure, and checkbox questions, are made from other columns.
        boxes = {box: ColumnChoice(label=text) for n in absent for box, text in rules[n].boxes}
        wanted = dict.fromkeys(absent, ColumnChoice()) | boxes
        made = read_all(table, Recipe(columns=wanted)).columns if len(table) else {}
        lacking = [name for name in absent if name not in made]
        if lacking := lacking or [box for box in boxes if box not in place]:
            raise CedaError(
                f"The table lacks what the groups need: {listing(lacking, 20)}. "
                "Give its columns exactly these names."
            )
    return {
        name: rule.of_cells(table.iloc[:, place[name]], table.attrs.get("decimal"))
        if name in place
        else rule.of_column(made[name])
        for name, rule in rules.items()
    }


def new_patients(cohort: Cohort, other: Cohort) -> Aligned:
    """`other` without the patients who are also in `cohort`, and notes that count them."""
    shared, notes = find_shared(cohort, other), []
    ways = {"the same ID": shared.by_id, "identical values": shared.by_values}
    how = " and ".join(f"{found.sum():,} by {way}" for way, found in ways.items() if found.any())
    out = shared.by_id | shared.by_values
    if other.n and out.all():
        who = "The one patient" if other.n == 1 else f"All {other.n:,} patients"
        raise CedaError(
            f"{who} of the second file {'is' if other.n == 1 else 'are'} also in the first "
            f"({how}), so no new patient is left. Use a file of other patients."
        )
    if out.any():
        notes.append(
            f"Left out {out.sum():,} of the second file's {counted(other.n, 'patient')} as also "
            f"being in the first: {how}."
        )
    if shared.only_numbered:
        notes.append(
            "Both files number their rows. Kept as new: "
            f"{counted(shared.only_numbered, 'patient')} with a number that the first file has "
            "too, but with other values."
        )
    for step in other.records.exclusions if other.records else ():
        notes.append(f"Left out {counted(step.rows, 'row')} of the second file: {step.reason}.")
    return Aligned(other.take(np.flatnonzero(~out)) if out.any() else other, tuple(notes))


def align(cohort: Cohort, other: Cohort) -> Aligned:
    """Give `other` the cohort's bins, levels and horizon. A level unknown to it is `UNSEEN`.

    Patients who are also in the cohort are left out.
    """
    wanted = [f for f in cohort.features if not f.derived]
    new = new_patients(cohort, other)
    other, features, notes = new.cohort, [], list(new.notes)
    if lacking := [f.label for f in wanted if f.name not in other.names]:
        if len(lacking) == len(wanted):
            raise CedaError(f"The second file has none of the features: {listing(lacking)}.")
        notes.append(
            f"The second file lacks {listing(lacking, 12)}. "
            "Groups that need a missing column cannot be checked."
        )
    for feature in (f for f in wanted if f.name in other.names):
        theirs = other.feature(feature.name)
        codes = _codes(feature, theirs)
        if (unseen := codes < 0).any():
            notes.append(
                f"{feature.label} has levels that the first file lacks: "
                f"{listing(_texts(theirs, unseen))}. Those {counted(int(unseen.sum()), 'patient')} "
                "are in none of its groups."
            )
        known = np.where(unseen, len(feature.levels), codes).astype(np.uint8)
        # A range reads the numbers themselves.
        values = theirs.values if feature.ordering and feature.ordering.edges else None
        features.append(
            replace(feature, levels=(*feature.levels, UNSEEN), codes=known, values=values)
        )
    response, scales = cohort.response.matched(other.response), list(scale_notes(cohort, other))
    if scales and (problem := response.problem()):
        raise CedaError(" ".join([problem, *scales]))
    notes += scales
    study = replace(other.study, covariates=_covariates(cohort, other))
    aligned = replace(other, features=tuple(features), response=response, study=study)
    return Aligned(aligned, tuple(notes))


def _covariates(cohort: Cohort, other: Cohort) -> tuple[Feature, ...]:
    """The other patients' own values of what the cohort adjusts for."""
    theirs = {each.name: each for each in (*other.features, *other.study.covariates)}
    if lacking := [each.label for each in cohort.study.covariates if each.name not in theirs]:
        raise CedaError(
            f"The second file lacks {listing(lacking)}, which the analysis adjusts for. Add "
            "that to it, or adjust for less."
        )
    return tuple(theirs[each.name] for each in cohort.study.covariates)


def scale_notes(cohort: Cohort, other: Cohort) -> Iterator[str]:
    """A sentence for each measurement or time that seems to have another unit in `other`."""
    theirs = {feature.name: feature.values for feature in other.features}
    # Studies differ in their length far more than patients do in a measurement.
    compared = [(f.label, f.values, theirs.get(f.name), 2) for f in cohort.features if f.cuts]
    compared += [(n, _recorded(cohort, n), _recorded(other, n), 5) for n in cohort.response.columns]
    for label, *both, least in compared:
        known = [values[~np.isnan(values)] for values in both if values is not None]
        if len(known) < 2 or min(len(np.unique(values)) for values in known) <= FEW:
            continue
        first, second = (np.quantile(values, [0.25, 0.5, 0.75]) for values in known)
        apart = first[2] < second[0] or second[2] < first[0]
        small, large = sorted((abs(first[1]), abs(second[1])))
        if apart and large >= 0.9 * least * small:
            ours, others = (number_text(float(f"{part[1]:.3g}")) for part in (first, second))
            yield (
                f"{label} may be on another scale: its median is {ours} in the first file and "
                f"{others} in the second. Check the unit, because the first file's bins are used."
            )


def _recorded(cohort: Cohort, name: str) -> NDArray[np.float64] | None:
    column = cohort.records.columns.get(name) if cohort.records else None
    if column is None or column.values.dtype.kind != "f":
        return None
    return np.append(column.values, np.nan)[column.index[cohort.rows]]


def _codes(feature: Feature, theirs: Feature) -> NDArray[np.intp]:
    if feature.rule and feature.rule.kind == "number" and theirs.values is not None:
        # A limit such as ">60" may have a level of its own, whatever number stands for it.
        numbers, known = theirs.values.copy(), dict(feature.rule.limits)
        for text, number in theirs.rule.limits if theirs.rule else ():
            numbers[theirs.values == number] = known.get(text, number)
        return feature.rule.of_numbers(numbers)
    position = {fold(level): at for at, level in enumerate(feature.levels)}
    return np.array([position.get(fold(level), -1) for level in theirs.levels])[theirs.codes]


def _texts(feature: Feature, chosen: NDArray[np.bool_]) -> list[str]:
    if feature.values is None:
        return [feature.levels[code] for code in np.unique(feature.codes[chosen])]
    return [MISSING if np.isnan(x) else number_text(x) for x in np.unique(feature.values[chosen])]
