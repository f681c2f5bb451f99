"""A response of one categorical or binned column, or of several fused into one."""

import math
from dataclasses import dataclass

import numpy as np

from ceda_core.cohort import words
from ceda_core.cohort.column import Column
from ceda_core.cohort.levels import Levels, make_levels
from ceda_core.cohort.model import MAX_LEVELS
from ceda_core.cohort.patients import Patients
from ceda_core.cohort.response import CategoryResponse
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, ColumnChoice, Level, Recipe


@dataclass(frozen=True)
class _Member:
    """One column of the response."""

    levels: Levels
    reference: int | None

    @property
    def label(self) -> str:
        return self.levels.column.label

    @property
    def adverse(self) -> list[bool] | None:
        positions = range(len(self.levels.names))
        if self.reference is not None:
            return [at != self.reference for at in positions]
        return None if self.levels.cuts is None else [at == positions[-1] for at in positions]

    @property
    def yes_no(self) -> bool:
        """Whether the column's own name says what its adverse level is."""
        gists = [words.gist(name) for name in self.levels.names]
        return (
            len(gists) == 2
            and self.reference is not None
            and gists[1 - self.reference] in words.YES
        )

    @property
    def outcome(self) -> str:
        label, names = words.in_sentence(self.label), self.levels.names
        if self.yes_no:
            return label
        adverse = [name for name, bad in zip(names, self.adverse or (), strict=True) if bad]
        if len(adverse) == 1 and words.gist(adverse[0]) in words.DEAD:
            return "death"
        if len(adverse) > 2 and self.reference is not None:
            return f"{label} other than {names[self.reference]}"
        return f"{label} being {' or '.join(adverse)}"


def evident_reference(levels: Levels) -> int | None:
    """The level that plainly means "no event". A binned number has none: its top bin is risk."""
    if levels.cuts is not None:
        return None
    if (named := words.no_event(levels.names)) is not None:
        signed = levels.column.kind == "number" and levels.column.values[0] < 0
        return None if signed and levels.names[named] == "0" else named
    own = words.no_event([part.text for part in levels.parts])
    level = "" if own is None else levels.parts[own].level
    # A code of 0 that the user named "Dead" is no reference.
    fits = level in levels.names and words.gist(level) not in words.EVENT
    return levels.names.index(level) if fits else None


def known_outcomes(column: Column, choice: ColumnChoice, meant: tuple[Level, ...] = ()) -> Column:
    """An outcome of "Unknown" is missing. As a category it would count as an event."""
    if column.numeric or choice.missing is not None:
        return column
    unknown = np.array([words.gist(text) in words.UNKNOWN for text in column.values], bool)
    unknown &= ~column.matches(meant)
    if unknown.any():
        shown = words.listing(column.values[unknown])
        column = column.noting(f"{shown} says nothing about the outcome, so it is read as missing.")
    return column.without(unknown)


def _member(levels: Levels, reference: Level | None) -> _Member:
    label, names = levels.column.label, levels.names
    if levels.pooled:
        raise CedaError(
            f"{label} has {len(levels.column.values):,} different values, many of them rare, so it "
            "cannot be the response. Merge its levels or choose another column."
        )
    if np.count_nonzero(levels.counts) < 2:
        only = names[levels.counts.argmax()]
        raise CedaError(
            f"Every patient has the same {label} ({only}), so there is nothing to explain. "
            "Choose a response with at least two values."
        )
    if reference is None or reference == "":
        return _Member(levels, evident_reference(levels))
    if (found := levels.find(reference)) is None:
        raise CedaError(
            f"{label} has no level {reference!r} to be the reference. "
            f"Its levels are: {words.listing(names, 12)}."
        )
    return _Member(levels, found)


def _fused_name(members: list[_Member], levels: tuple[int, ...]) -> str:
    pairs = list(zip(members, levels, strict=True))
    if len(members) == 1:
        return members[0].levels.names[levels[0]]
    if not all(m.yes_no for m in members) or len({m.label for m in members}) < len(members):
        return ", ".join(f"{m.label}: {m.levels.names[at]}" for m, at in pairs)
    present = [m.label for m, at in pairs if at != m.reference]
    if not present:
        return "Neither" if len(members) == 2 else "None"
    if len(present) == len(members):
        return "Both" if len(members) == 2 else "All"
    return f"{' and '.join(present)} only"


def category_response(
    patients: Patients, wanted: Categories, recipe: Recipe
) -> tuple[Patients, CategoryResponse]:
    """The patients whose response is known, and that response."""
    columns = wanted.columns
    if len(set(columns)) < len(columns):
        raise CedaError("The response names one column twice. Choose different columns.")
    references = wanted.reference or (None,) * len(columns)
    if len(references) != len(columns):
        raise CedaError(
            f"Give one reference level for each response column: {words.listing(columns)}."
        )
    for name in columns:
        column = known_outcomes(patients.column(name), recipe.column(name))
        levels = make_levels(column, recipe.column(name))
        missing = levels.codes() == len(levels.names)
        patients = patients.adding(column).drop(missing, f"{column.label} is missing")
    members = [
        _member(make_levels(patients.column(name), recipe.column(name)), reference)
        for name, reference in zip(columns, references, strict=True)
    ]
    return patients, _fuse(members)


def _fuse(members: list[_Member]) -> CategoryResponse:
    label = " × ".join(member.label for member in members)
    shape = [len(member.levels.names) for member in members]
    if math.prod(shape) > MAX_LEVELS:
        raise CedaError(
            f"{label} has {math.prod(shape):,} combinations; a response can have {MAX_LEVELS}. "
            "Use fewer columns or merge levels."
        )
    cell = np.ravel_multi_index([member.levels.codes() for member in members], shape, order="F")
    occupied = np.bincount(cell) > 0
    codes = (np.cumsum(occupied) - 1).astype(np.uint8)[cell]
    cells = list(zip(*np.unravel_index(np.flatnonzero(occupied), shape, order="F"), strict=True))
    names = tuple(_fused_name(members, levels) for levels in cells)
    columns = tuple(member.levels.column.name for member in members)

    adverse = [flags for member in members if (flags := member.adverse) is not None]
    if len(adverse) < len(members):
        return CategoryResponse(label, columns, names, codes, None)
    at_risk = tuple(
        any(flags[at] for flags, at in zip(adverse, levels, strict=True)) for levels in cells
    )
    outcome = " or ".join(member.outcome for member in members)
    return CategoryResponse(label, columns, names, codes, at_risk, outcome)
