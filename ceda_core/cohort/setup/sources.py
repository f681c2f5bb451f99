"""Every source of questions, and what becomes of the questions that are open."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.column_notes import column_questions
from ceda_core.cohort.setup.design import design_questions
from ceda_core.cohort.setup.follow_up import follow_up_questions
from ceda_core.cohort.setup.known_at_start import timing_questions
from ceda_core.cohort.setup.outcome import outcome_questions
from ceda_core.cohort.setup.question import Question
from ceda_core.cohort.setup.rows import row_questions
from ceda_core.cohort.setup.time_scale import time_scale_questions
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe

SOURCES: tuple[Callable[[Assessment], Iterable[Question]], ...] = (
    # In the order of asking: rows, outcome, follow-up, timing, columns, design.
    row_questions,
    outcome_questions,
    follow_up_questions,
    time_scale_questions,
    timing_questions,
    column_questions,
    design_questions,
)


def questions(assessed: Assessment) -> tuple[Question, ...]:
    """The open questions of a table under a recipe, and the answered ones."""
    if assessed.questions is None:
        found = {each.key: each for source in SOURCES for each in source(assessed)}
        assessed.questions = tuple(found.values())
    return assessed.questions


def take_evident(
    recipe: Recipe, find: Callable[[Recipe], Iterable[Question]]
) -> tuple[Recipe, tuple[Question, ...]]:
    """The recipe with every evident answer, and the questions that those settled."""
    taken: dict[str, Question] = {}
    while evident := [q for q in find(recipe) if _is_evident(q) and q.key not in taken]:
        # One at a time, because an answer may change the next question.
        first = taken[evident[0].key] = evident[0]
        if first.preselected is not None:
            recipe = first.answers[first.preselected].applied(recipe)
    return recipe, tuple(taken.values())


def with_evident(assessed: Assessment) -> tuple[Assessment, tuple[Question, ...]]:
    """What `take_evident` gives, with the table assessed under that recipe."""

    def find(recipe: Recipe) -> tuple[Question, ...]:
        nonlocal assessed
        if recipe != assessed.recipe:
            assessed = Assessment(assessed.table, recipe, assessed.features, assessed.groundwork)
        return questions(assessed)

    _, taken = take_evident(assessed.recipe, find)
    return assessed, taken


def require_answers(assessed: Assessment) -> None:
    """Raise the first question that findings wait for, with the argument that answers it."""
    for question in questions(assessed):
        if question.blocks:
            raise CedaError(question.for_scripts)


def remarks(assessed: Assessment, taken: tuple[Question, ...] = ()) -> tuple[str, ...]:
    """What a script is told: the evident answers that were `taken`, and what is still on offer."""
    left = [replace(q, taken="") if _is_evident(q) else q for q in questions(assessed) if q.open]
    left += [q for q in questions(assessed) if q.settled and q.need == "offer" and q.taken]
    told = {question.key: question for question in (*taken, *left, *taken)}
    return tuple(question.for_scripts for question in told.values())


def _is_evident(question: Question) -> bool:
    return question.open and question.need == "evident"
