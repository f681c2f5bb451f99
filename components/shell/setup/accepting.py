"""From the answers on the set-up's card to a recipe."""

from typing import Any, NamedTuple

from dash import set_props

from ceda_core.cohort import Question, take_evident
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.storage import digest
from ceda_core.service.workspace import workspace
from components.kit.live.view import View
from components.shell.setup import design
from components.shell.setup.panels import PANELS

TAKEN = "setup-taken"
"""The store of the sentences on the evident answers that were last taken."""


class Given(NamedTuple):
    """What the card holds, by the key of each question that it shows."""

    answers: dict[str, int | None]
    fields: dict[str, dict[str, Any]]


def accepted(view: View, given: Given) -> Recipe:
    """The recipe with the card's answers, and with any that they make evident."""
    recipe = view.recipe
    for question in (*view.review.setup, design.QUESTION):
        at = given.answers.get(question.key)
        if at is not None and at != question.chosen and at < len(question.answers):
            recipe = _answered(view, recipe, question, at)
        if question.panel and question.key in given.fields:
            panel = PANELS[question.panel]
            recipe = panel.accept(view, question, recipe, given.fields[question.key])
    if recipe == view.recipe:
        for question in view.review.setup:
            if question.open and question.need in ("ask", "prompt"):
                raise CedaError(f"Choose an answer. {question.text}")
        return recipe
    return with_evident(view, recipe)


def _answered(view: View, recipe: Recipe, question: Question, at: int) -> Recipe:
    answer = question.answers[at]
    if "response" in answer.changes and recipe.response != view.recipe.response:
        # It was worked out for the response as it was before the answers above it.
        now = [each for each in _questions(view, recipe) if each.key == question.key]
        if not now or len(now[0].answers) != len(question.answers):
            return recipe
        answer = now[0].answers[at]
    return answer.applied(recipe)


def with_evident(view: View, recipe: Recipe) -> Recipe:
    """A recipe that has a response, with the answers that the values settle. The user is told."""
    if recipe.response is None:
        return recipe
    recipe, taken = take_evident(recipe, lambda tried: _questions(view, tried))
    if said := " ".join(question.taken for question in taken if question.taken):
        set_props(TAKEN, {"data": {"text": said, "for": _mark(view, recipe)}})
    return recipe


def last_taken(view: View, stored: dict[str, str] | None) -> str:
    """What the store says, for as long as the data and the response stay as they were then."""
    return stored["text"] if stored and stored["for"] == _mark(view, view.recipe) else ""


def _mark(view: View, recipe: Recipe) -> str:
    return digest(view.key, recipe.model_dump(mode="json", include={"response"}))


def _questions(view: View, recipe: Recipe) -> tuple[Question, ...]:
    return workspace().review(view.source.id, recipe).setup
