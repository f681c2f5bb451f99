"""One fit: everything that is learnt from a set of training patients, and its replay."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.analysis.latent.selection import Selection
from ceda_core.columns.feature import Feature
from ceda_core.columns.levels import OTHER
from ceda_core.recipe.formula import CategoryScore, Formula, Input, Measurement, Nominal, Ranks
from ceda_core.stats.latent.chain import Floats
from ceda_core.stats.latent.grouping import Group, contributions, group_columns

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Preparation:
    """How numbers are filled in and ranked. It does not depend on the classes."""

    selection: Selection
    medians: list[float]
    ranks: list[tuple[Floats, Floats]] | None
    """Each column's training values and their ranks, as shares of 1."""

    def numbers(self, patients: Positions) -> Floats:
        """A row for each numeric feature."""
        columns = _raw(self.selection, patients)
        columns = np.where(np.isnan(columns), np.array(self.medians)[:, None], columns)
        for column, table in zip(columns, self.ranks or (), strict=False):
            column[:] = np.interp(column, *table)
        return columns


def _raw(selection: Selection, patients: Positions) -> Floats:
    return np.array([f.values[patients] for f in selection.numeric if f.values is not None])


def prepare_numbers(selection: Selection, patients: Positions) -> Preparation:
    """Learn medians, and ranks if they are wanted, from these patients."""
    known = (column[~np.isnan(column)] for column in _raw(selection, patients))
    filling = Preparation(selection, [float(np.median(k)) if len(k) else 0.0 for k in known], None)
    if not selection.ranks:
        return filling
    ranks = []
    for column in filling.numbers(patients):
        values, counts = np.unique(column, return_counts=True)
        ranks.append((values, (np.cumsum(counts) - counts / 2) / len(column)))
    return Preparation(selection, filling.medians, ranks)


@dataclass(frozen=True, eq=False)
class FormulaFit:
    """The latent features of one set of patients. There are none if no input varies in it."""

    preparation: Preparation
    points: list[Floats]
    """What each level of each nominal feature contributes."""
    groups: list[Group]

    def contributed(self, patients: Positions) -> list[Floats]:
        """Each nominal feature's contribution to each patient."""
        nominal = self.preparation.selection.nominal
        return [p[f.codes[patients]] for p, f in zip(self.points, nominal, strict=True)]

    def inputs(self, patients: Positions, numbers: Floats | None = None) -> Floats:
        """A row for each numeric feature, then one for all the nominal ones, if there are any."""
        numbers = self.preparation.numbers(patients) if numbers is None else numbers
        parts = self.contributed(patients)
        return np.vstack([numbers, np.sum(parts, axis=0)]) if parts else numbers


def fit(
    preparation: Preparation, patients: Positions, events: int, numbers: Floats | None = None
) -> FormulaFit:
    """Fit with the first `events` patients as the event class. Pass their `numbers` if at hand."""
    selection = preparation.selection
    points = [contributions(f.codes[patients], len(f.levels), events) for f in selection.nominal]
    inputs = FormulaFit(preparation, points, []).inputs(patients, numbers)
    return FormulaFit(
        preparation, points, group_columns(inputs, events, selection.guarded, selection.most_inputs)
    )


def formulas(fitted: FormulaFit, fitted_to: str) -> tuple[Formula, ...]:
    """The fit of the selection's whole sample as formulas that stand alone, called y1, y2, …"""
    return tuple(
        Formula(
            name=f"y{place}",
            inputs=tuple(_input(fitted, member) for member in group.members),
            chain=group.chain,
            classes=fitted.preparation.selection.classes.names,
            fitted_to=fitted_to,
        )
        for place, group in enumerate(fitted.groups, start=1)
    )


def _input(fitted: FormulaFit, at: int) -> Input:
    preparation, selection = fitted.preparation, fitted.preparation.selection
    if at == len(selection.numeric):
        pairs = zip(selection.nominal, fitted.points, strict=True)
        return CategoryScore(parts=tuple(_nominal(*pair, selection.sample) for pair in pairs))
    feature = selection.numeric[at]
    assert feature.values is not None
    values, ranks = feature.values[selection.sample], None
    if preparation.ranks:
        ranks = Ranks(
            values=tuple(preparation.ranks[at][0]), shares=tuple(preparation.ranks[at][1])
        )
    return Measurement(
        column=feature.name,
        label=feature.label,
        median=preparation.medians[at],
        low=np.nanmin(values),
        high=np.nanmax(values),
        ranks=ranks,
    )


def _nominal(feature: Feature, points: Floats, sample: Positions) -> Nominal:
    every = dict(zip(feature.levels, points, strict=True))
    # Rare values were pooled as Other, so a value that is not listed belongs there.
    otherwise = every.get(f"{OTHER} (rare)", every.get(OTHER, 0.0))
    seen = {feature.levels[code] for code in np.unique(feature.codes[sample])}
    listed = {level: value for level, value in every.items() if otherwise or level in seen}
    return Nominal(column=feature.name, label=feature.label, points=listed, otherwise=otherwise)
