"""A question's own controls, for one that radio buttons cannot answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import Dash

from ceda_core.cohort import Question
from ceda_core.recipe import Recipe
from components.kit.live.view import View

FIELD = "setup-field"


def field(question: Question, name: str) -> dict[str, str]:
    """The id of a control whose `value` goes to its panel's `accept` under `name`."""
    # A file's text may hold characters that Dash does not take in an id.
    return {"type": FIELD, "question": question.key.encode().hex(), "name": name.encode().hex()}


@dataclass(frozen=True)
class QuestionPanel:
    """Controls that stand below a question's answers, if it has any."""

    layout: Callable[[View, Question], Any]
    """Drawn in a live view. It may use `view.review`, but not the cohort, which may be waiting."""
    accept: Callable[[View, Question, Recipe, dict[str, Any]], Recipe]
    """Puts the values of its `field`s into a recipe that has the selected answer already.

    It is called when the user presses Accept. A `CedaError` is shown beside that button.
    """
    register: Callable[[Dash], None] | None = None
    """Adds any callbacks between its controls."""
