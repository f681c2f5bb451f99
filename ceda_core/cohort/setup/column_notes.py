"""The columns' own open notes, as questions of the set-up."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.question import Answer, Need, Question
from ceda_core.columns import names
from ceda_core.columns.column import Column, Note
from ceda_core.columns.evidence.answers import FIELDS, answers_to
from ceda_core.columns.values import FEW, read_column
from ceda_core.recipe import ColumnChoice, Recipe

_CHANGE_FINDINGS = ("day_first", "swap_dates", "unit", "implausible")
"""Findings wait for these kinds of question. The others are only offered."""


def column_questions(assessed: Assessment) -> Iterator[Question]:
    """A question for each note that asks something of a column that the analysis uses."""
    recipe, columns = assessed.recipe, assessed.draft.patients.columns
    features = assessed.used if assessed.features is None else assessed.features
    own = recipe.response.sources if recipe.response else ()
    clock = recipe.visits.time if recipe.visits else None
    in_use = {*features, *own, *recipe.adjust, *(rule.column for rule in recipe.filters), clock}
    if assessed.features is None:
        in_use |= {note.column for note in assessed.notes if note.ask == "kind"}
    for name, column in columns.items():
        if name not in in_use:
            continue
        unanswered = _before_answers(assessed, column)
        for note in unanswered.notes:
            if answers := answers_to(note, unanswered.kind, unanswered.missing_codes):
                need = _need(note, unanswered, in_response=name in own)
                yield _question(note, column, answers, recipe.column(name), need)


def _need(note: Note, column: Column, *, in_response: bool) -> Need:
    if note.ask == "implausible" and in_response:
        # What the values of an outcome mean is asked with the outcome.
        return "offer"
    if note.ask == "implausible" and len(column.values) <= FEW:
        # On a short scale a code is a level of its own, so it spoils no other level meanwhile.
        return "prompt"
    return "ask" if note.ask in _CHANGE_FINDINGS else "offer"


def _before_answers(assessed: Assessment, column: Column) -> Column:
    """The column as it is read without the user's answers, with the questions that they settle."""
    name, table = column.name, assessed.table
    choice = assessed.recipe.column(name)
    if all(getattr(choice, field) is None for field in FIELDS.values()) or name not in table:
        return column
    recipe = Recipe(columns={name: choice.model_copy(update=dict.fromkeys(FIELDS.values()))})
    return read_column(table[name], name, column.label, recipe, table.attrs.get("decimal", "."))


def _question(
    note: Note,
    column: Column,
    answers: dict[str, dict[str, Any]],
    choice: ColumnChoice,
    need: Need,
) -> Question:
    def held(field: str, value: Any) -> bool:
        given = getattr(choice, field)
        return set(map(str, given)) == set(value) if isinstance(given, tuple) else given == value

    chosen = [at for at, f in enumerate(answers.values()) if all(map(held, f, f.values()))]
    return Question(
        key=f"{note.ask}:{column.name}",
        text=f"{column.label}: {note.text}",
        answers=tuple(Answer(text, {"columns": {column.name: f}}) for text, f in answers.items()),
        need=need,
        likely=_likely(note, column),
        chosen=chosen[0] if chosen else None,
        settled=not any(each.ask == note.ask for each in column.notes),
        argument=_argument(column.name, answers) if need != "offer" else "",
        taken="" if note not in column.notes else f"{column.name}: {note.text}",
    )


def _likely(note: Note, column: Column) -> int | None:
    if note.ask == "implausible":
        # Ages that are shifted far up stand for the oldest patients, and the top bin suits them.
        return int(len(note.values) > 3)
    in_years = note.ask == "unit" and column.label in names.AGE and "years" not in note.values
    return 0 if in_years or note.ask == "swap_dates" else None


def _argument(name: str, answers: dict[str, dict[str, Any]]) -> str:
    """How a script gives the first answer, and the values that give the others."""
    (field, first), *others = (next(iter(fields.items())) for fields in answers.values())

    def python(value: Any) -> str:
        return repr(list(value) if isinstance(value, tuple) else value)

    typed = first if isinstance(first, str) else json.dumps(first, separators=(",", ":"))
    return (
        f"Answer with `columns={{{name!r}: {{{field!r}: {python(first)}}}}}` "
        f"({shlex.join(['--column', name, f'{field}={typed}'])}), "
        f"or give {' or '.join(python(value) for _, value in others)} instead."
    )
