"""Every source of questions, and what becomes of the questions that are open."""

from collections.abc import Callable, Iterable

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.column_notes import column_questions
from ceda_core.cohort.setup.question import Question
from ceda_core.errors import CedaError

SOURCES: tuple[Callable[[Assessment], Iterable[Question]], ...] = (
    # In the order of asking: rows, outcome, follow-up, timing, columns, design.
    column_questions,
)


def questions(assessed: Assessment) -> tuple[Question, ...]:
    """The open questions of a table under a recipe, and the answered ones."""
    if assessed.questions is None:
        assessed.questions = tuple(each for source in SOURCES for each in source(assessed))
    return assessed.questions


def with_evident(assessed: Assessment) -> tuple[Assessment, tuple[Question, ...]]:
    """The table with every evident answer in its recipe, and the questions that those settled."""
    taken: dict[str, Question] = {}
    while evident := [q for q in questions(assessed) if _is_evident(q) and q.key not in taken]:
        # One at a time, because an answer may change the next question.
        first = taken[evident[0].key] = evident[0]
        if first.preselected is not None:
            recipe = first.answers[first.preselected].applied(assessed.recipe)
            if recipe != assessed.recipe:
                assessed = Assessment(assessed.table, recipe, assessed.features)
    return assessed, tuple(taken.values())


def require_answers(assessed: Assessment) -> None:
    """Raise the first question that findings wait for, with the argument that answers it."""
    for question in questions(assessed):
        if question.blocks:
            raise CedaError(question.for_scripts)


def remarks(assessed: Assessment, taken: Iterable[Question] = ()) -> tuple[str, ...]:
    """What a script is told: the evident answers that were `taken`, and what is still on offer."""
    told = {q.key: q for q in (*(q for q in questions(assessed) if q.open), *taken)}
    return tuple(question.for_scripts for question in told.values())


def _is_evident(question: Question) -> bool:
    return question.open and question.need == "evident"
