"""A response of one categorical or binned column, or of several fused into one."""

import math
from dataclasses import dataclass

import numpy as np

from ceda_core.columns import vocabulary
from ceda_core.columns.feature import MAX_LEVELS
from ceda_core.columns.levels import Levels, make_levels
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import BLANK, Categories, ColumnChoice, Level, Meanings, Recipe
from ceda_core.responses.base import OutcomeColumn
from ceda_core.responses.categories.meanings import NO_ANSWER, Settled, known_outcomes, settle
from ceda_core.responses.categories.response import CategoryResponse
from ceda_core.responses.directions import absence_of
from ceda_core.responses.numbers import NumberResponse
from ceda_core.text import in_sentence, listing


@dataclass(frozen=True)
class _Member:
    """One column of the response."""

    levels: Levels
    reference: int | None
    adverse: list[bool] | None
    read_as: OutcomeColumn

    @property
    def label(self) -> str:
        return self.levels.column.label

    @property
    def yes_no(self) -> bool:
        """Whether the column's own name says what its adverse level is."""
        gists = [vocabulary.gist(name) for name in self.levels.names]
        return (
            len(gists) == 2
            and self.reference is not None
            and gists[1 - self.reference] in vocabulary.YES
        )

    @property
    def outcome(self) -> str:
        label, names = in_sentence(self.label), self.levels.names
        if self.yes_no:
            return label
        adverse = [name for name, bad in zip(names, self.adverse or (), strict=True) if bad]
        if len(adverse) == 1 and vocabulary.gist(adverse[0]) in vocabulary.DEAD:
            return "death"
        column = self.levels.column
        good = len(names) == 2 and vocabulary.gist(adverse[0]) in vocabulary.NO
        if good and (absence := absence_of(column.name, column.label)):
            return absence
        if 2 < len(adverse) == len(names) - 1 and self.reference is not None:
            return f"{label} other than {names[self.reference]}"
        return f"{label} being {' or '.join(adverse)}"


def _member(levels: Levels, settled: Settled) -> _Member:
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
    outcome, events = settled.outcome, settled.events
    adverse = None if events is None else [name in events for name in names]
    if adverse is not None and len(set(adverse)) < 2:
        raise CedaError(
            f"{'Every' if adverse[0] else 'No'} value of {label} counts as an event, so there is "
            f"nothing to explain. It holds: {listing(names, 12)}."
        )
    reference = names.index(outcome.reference) if outcome.reference in names else None
    return _Member(levels, reference, adverse, outcome)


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
        raise CedaError(f"Give one reference level for each response column: {listing(columns)}.")
    if others := [name for name in wanted.meanings if name not in columns]:
        raise CedaError(f"Values of {others[0]} are given meanings, but it is not in the response.")
    settled: dict[str, Settled] = {}
    given, asked = dict(zip(columns, references, strict=True)), recipe.column(columns[0])
    # Bins are made from the patients who stay, so the binned numbers come last.
    binned = [n for n in columns if make_levels(patients.column(n), recipe.column(n)).cuts]
    for name in columns:
        if name not in binned:
            patients, settled[name] = _known(patients, name, given[name], wanted, recipe)
    for name in binned:
        if BLANK not in recipe.outcome_values(name):
            column = patients.column(name)
            patients = patients.drop(column.index < 0, f"{column.label} is missing")
    cuts = {n: make_levels(patients.column(n), recipe.column(n)).cuts for n in binned}
    for name in binned:
        if recipe.outcome_values(name) and cuts[name]:
            # Meanings are given to bins by name, so leaving one out must not move the others.
            choice = recipe.column(name).model_copy(update={"cuts": cuts[name]})
            recipe = recipe.model_copy(update={"columns": recipe.columns | {name: choice}})
        patients, settled[name] = _known(patients, name, given[name], wanted, recipe)
    members = [
        _member(make_levels(patients.column(name), recipe.column(name)), settled[name])
        for name in columns
    ]
    response = _fuse(members)
    if len(columns) == 1 and members[0].levels.cuts and _by_mean(wanted, columns[0], asked):
        values = patients.column(columns[0]).numbers()
        return patients, NumberResponse(**vars(response), values=values, spread=values.std())
    return patients, response


def _by_mean(wanted: Categories, name: str, choice: ColumnChoice) -> bool:
    """Whether a binned number is left without a threshold: a bad end, an event or a single cut."""
    said = wanted.meanings.get(name, Meanings())
    if wanted.reference_of(name) != "" or said.event or said.no_event:
        return False
    return wanted.worse.get(name, "high" if len(choice.cuts or ()) == 1 else "neither") == "neither"


def _known(
    patients: Patients, name: str, reference: Level | None, wanted: Categories, recipe: Recipe
) -> tuple[Patients, Settled]:
    """The patients whose outcome in one column is known."""
    choice, said = recipe.column(name), wanted.meanings.get(name, Meanings())
    column = known_outcomes(patients.column(name), recipe.outcome_values(name))
    low = wanted.worse.get(name) == "low"
    settled = settle(column, choice, said, None if reference == "" else reference, low=low)
    before, after = (make_levels(version, choice) for version in (column, settled.column))
    missing, gone = (levels.codes() == len(levels.names) for levels in (before, after))
    missing &= gone
    patients = patients.adding(settled.column).drop(missing, f"{column.label} is missing")
    return patients.drop(gone[~missing], NO_ANSWER.format(column.label)), settled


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
    read_as = tuple(member.read_as for member in members)

    adverse = [flags for member in members if (flags := member.adverse) is not None]
    if len(adverse) < len(members):
        return CategoryResponse(label, columns, names, codes, None, read_as=read_as)
    at_risk = tuple(
        any(flags[at] for flags, at in zip(adverse, levels, strict=True)) for levels in cells
    )
    outcome = " or ".join(member.outcome for member in members)
    return CategoryResponse(label, columns, names, codes, at_risk, outcome, read_as)
