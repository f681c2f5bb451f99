"""What was made of a table: each column's type, role and levels, and who was left out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.draft import Draft, is_used, response_columns
from ceda_core.cohort.setup.question import Question
from ceda_core.cohort.setup.sources import questions
from ceda_core.cohort.visits import count_patients, find_visit_time
from ceda_core.columns import vocabulary
from ceda_core.columns.column import Column, Note
from ceda_core.columns.levels import Levels, Part, make_levels
from ceda_core.columns.roles import Role, Verdict
from ceda_core.columns.rows import Exclusion
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Kind, Recipe
from ceda_core.responses.answers import evident_reference
from ceda_core.responses.base import OutcomeColumn
from ceda_core.text import listing

_BARS = 24


@dataclass(frozen=True)
class Histogram:
    """The counts in equal steps from `low` to `high`, or in each level if those are None."""

    counts: tuple[int, ...]
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class ColumnReview:
    """One column, among the patients who are analysed."""

    name: str
    label: str
    kind: Kind
    role: Role
    """What the column is taken for. The user may still put it back or leave it out."""
    used: bool
    """Whether it is a feature of the cohort."""
    reason: str
    """Why it is not a feature by default, or is left out."""
    missing: int
    distinct: int
    levels: tuple[str, ...]
    """As a feature has them, so with Missing last if any value is."""
    counts: tuple[int, ...]
    parts: tuple[Part, ...]
    """The values or bins that the levels are made of."""
    values: tuple[str, ...]
    """The distinct values, if they are few enough to choose from."""
    cuts: tuple[float, ...] | None
    histogram: Histogram
    span: str
    """The lowest and highest number or date, in words."""
    missing_codes: tuple[str, ...]
    day_first: bool | None
    notes: tuple[str, ...]
    """What was assumed about its values."""
    can_respond: bool
    """Whether to offer it as a categorical or binned response."""
    reference: str | None
    """The level that means "no event": the chosen one, else the evident one."""
    question: str | None
    """The checkbox question that it is one box of."""

    @property
    def reference_levels(self) -> tuple[str, ...]:
        """The levels that can be the reference."""
        return self.levels[:-1] if self.missing else self.levels


@dataclass(frozen=True)
class Flow:
    """From the rows of the file to the patients analysed."""

    read: int
    exclusions: tuple[Exclusion, ...]
    analysed: int
    hidden: int = 0
    """How many of the rows read are hidden in the spreadsheet."""


@dataclass(frozen=True)
class Review:
    """Everything that a user checks before trusting a result."""

    columns: tuple[ColumnReview, ...]
    assumptions: tuple[Note, ...]
    questions: tuple[Note, ...]
    flow: Flow
    patient_id: str | None
    people: int
    """The number of different patients in the file."""
    visit_time: str | None
    """A column that looks as if it orders a patient's visits."""
    problem: str | None
    """Why the recipe gives no cohort. Having no response yet is not a problem."""
    unanswered: str | None
    """The first question that findings wait for, and how a script answers it."""
    outcomes: tuple[OutcomeColumn, ...] = ()
    """What the values of the response's category columns are taken to mean."""
    setup: tuple[Question, ...] = ()
    """The set-up's questions, open and answered."""

    left_out: tuple[Note, ...] = ()
    """The columns that are no features although the user did not say so, with the reasons."""

    def column(self, name: str) -> ColumnReview:
        """The column called `name`."""
        for column in self.columns:
            if column.name == name:
                return column
        raise CedaError(f"The table has no column {name!r}.")


def review(table: pd.DataFrame, recipe: Recipe) -> Review:
    """Review a table under a recipe, which may lack a response or have a faulty one."""
    return review_of(Assessment(table, recipe))


def review_of(assessed: Assessment) -> Review:
    """What `review` gives, for a table that is assessed already."""
    recipe, draft = assessed.recipe, assessed.draft
    problem = None if draft.problem is None else str(draft.problem)
    notes = assessed.notes
    columns: list[ColumnReview] = []
    own = response_columns(recipe)
    read_as = draft.response.read_as if draft.response else ()
    outcomes = {outcome.name: outcome for outcome in read_as}
    for name, column in draft.patients.columns.items():
        verdict, choice = assessed.verdicts[name], recipe.column(name)
        used = is_used(verdict, choice.use)
        try:
            levels = assessed.levels(name)
        except CedaError as error:
            levels = make_levels(column, ColumnChoice())
            problem = problem or (str(error) if used else None)
        # `levels` are the same object for as long as the column and the choices about it are.
        made_from, reviewed = assessed.groundwork.reviews.get(name, (None, None))
        if name in own or made_from != (levels, verdict):
            reviewed = _column_review(levels, verdict, recipe, outcomes.get(name))
            assessed.groundwork.reviews[name] = None if name in own else (levels, verdict), reviewed
        columns.append(reviewed)

    identifier = draft.read.columns.get(draft.patient_id or "")
    return Review(
        columns=tuple(columns),
        assumptions=tuple(note for note in notes if note.ask is None),
        questions=(*_open_questions(draft, problem), *(note for note in notes if note.ask)),
        flow=Flow(
            len(draft.read.rows),
            draft.patients.exclusions,
            len(draft.patients.rows),
            assessed.table.attrs.get("hidden_rows", 0),
        ),
        patient_id=draft.patient_id,
        people=len(draft.read.rows) if identifier is None else count_patients(identifier),
        visit_time=find_visit_time(draft.read.columns, identifier) if identifier else None,
        problem=problem,
        unanswered=next((each.for_scripts for each in questions(assessed) if each.blocks), None),
        outcomes=read_as,
        setup=questions(assessed),
        left_out=tuple(_left_out(columns, assessed.recipe)),
    )


def _left_out(columns: list[ColumnReview], recipe: Recipe) -> Iterator[Note]:
    """A note for each such column, or one for all that share a reason if they are many."""
    by_reason: dict[str, list[ColumnReview]] = {}
    for column in columns:
        if not column.used and column.role != "response" and recipe.column(column.name).use is None:
            by_reason.setdefault(column.reason, []).append(column)
    for reason, group in by_reason.items():
        if len(group) > 3:
            shown = listing(column.label for column in group)
            yield Note(f"{len(group):,} columns are left out ({shown}). {reason}")
        else:
            yield from (Note(f"Left out. {reason}", column.name) for column in group)


def _open_questions(draft: Draft, problem: str | None) -> list[Note]:
    questions = [Note(problem, ask="response")] if problem else []
    if (repeated := draft.study.repeated) and not repeated.clustered:
        questions.append(Note(str(repeated), ask="visits"))
    if draft.response is not None and draft.response.adverse is None:
        text = f"Which value of {draft.response.label} means no event? Risks wait for the answer."
        questions.append(Note(draft.response.question or text, ask="reference"))
    return questions


def _histogram(levels: Levels) -> Histogram:
    column = levels.column
    if levels.cuts is None or len(column.values) < 2:
        return Histogram(tuple(levels.counts[:-1][:_BARS].tolist()))
    low, high = float(column.values[0]), float(column.values[-1])
    bars = _BARS
    if column.whole:
        # Each bar covers equally many whole numbers, or the picture would be a comb.
        step = -(-(high - low + 1) // _BARS)
        bars = int(-(-(high - low + 1) // step))
        high = low + bars * step
    slot = np.minimum(((column.values - low) / (high - low) * bars + 1e-9).astype(int), bars - 1)
    return Histogram(tuple(np.bincount(slot, column.counts, bars).astype(int).tolist()), low, high)


def _reference(levels: Levels, recipe: Recipe) -> str | None:
    chosen = recipe.response.reference_of(levels.column.name) if recipe.response else ""
    found = evident_reference(levels) if chosen == "" else levels.find(chosen)
    return None if found is None else levels.names[found]


def _is_tick(levels: Levels) -> bool:
    """Whether a column of one value and blanks is a box that is ticked for an event."""
    return vocabulary.is_event(vocabulary.gist(levels.names[0]))


def _can_list(column: Column) -> bool:
    return len(column.values) <= (40 if column.numeric else 500)


def _span(column: Column) -> str:
    if not column.numeric or not len(column.values):
        return ""
    ends = column.values[[0, -1]].tolist()
    if column.kind == "number" and not column.whole:
        ends = [end if end in column.spelled else float(f"{end:.4g}") for end in ends]
    return " to ".join(column.text(end) for end in ends)


def _column_review(
    levels: Levels, verdict: Verdict, recipe: Recipe, outcome: OutcomeColumn | None
) -> ColumnReview:
    column, counts, shown = levels.column, levels.counts, levels.shown
    use = recipe.column(column.name).use
    unfit = verdict.role in ("identifier", "text", "constant", "design") or column.kind == "date"
    return ColumnReview(
        name=column.name,
        label=column.label,
        kind=column.kind,
        role=verdict.role,
        used=is_used(verdict, use),
        reason=verdict.reason or ("Left out by choice." if use is False else ""),
        missing=int(counts[-1]),
        distinct=len(column.values),
        levels=shown,
        counts=tuple(counts[: len(shown)].tolist()),
        parts=levels.parts,
        values=tuple(column.texts()) if _can_list(column) else (),
        cuts=levels.cuts,
        histogram=_histogram(levels),
        span=_span(column),
        missing_codes=column.missing_codes,
        day_first=column.day_first,
        notes=tuple(note.text for note in column.notes if note.ask is None),
        can_respond=not unfit
        and not levels.pooled
        and len(shown) > 1
        and (len(levels.names) > 1 or _is_tick(levels)),
        reference=outcome.reference if outcome else _reference(levels, recipe),
        question=column.question,
    )
