"""A callback's window on the open data, the recipe and cached results."""

import secrets
import time
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
from pydantic import ValidationError

# That of Python 3.11 has one lock for all views, so one visitor's review would hold up everyone's.
from werkzeug.utils import cached_property

from ceda_core.cohort import Cohort, Review
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.recipe import Recipe
from ceda_core.service.faults import Fault
from ceda_core.service.jobs import Scope, Status
from ceda_core.service.web import visitor
from ceda_core.service.workspace import Source, workspace

Result = TypeVar("Result")

INLINE_SECONDS = 0.15
"""How long a render waits for a job before it shows progress instead."""


class NoData(CedaError):
    """No data set is open."""

    def __init__(self) -> None:
        super().__init__("Upload a table or open a demo to begin.")


class NoResponse(CedaError):
    """No response is chosen."""

    def __init__(self) -> None:
        super().__init__("Choose the outcome to explain under Response, in the bar above.")


class Unanswered(CedaError):
    """A question of the set-up is open, whose answer would change the findings."""

    def __init__(self) -> None:
        super().__init__("Findings wait for the questions under Set-up, above.")


class Pending(Exception):
    """Ends a render whose result is not ready. The live view renders again when it is."""


class View:
    """What the header bar has chosen. Whatever is missing raises a `CedaError` that says so.

    Only a live view can come back for a slow result, and gives its name. Anywhere else, as in a
    download, `result` waits.
    """

    def __init__(self, state: dict[str, Any] | None, live: str | None = None) -> None:
        self._state = state or {}
        self._live = live is not None
        self._deadline: float | None = None
        self._visitor = visitor()
        self.client = f"{self._visitor}/{live or secrets.token_hex(8)}"
        self.asked: dict[str, Status] = {}
        self.failed = False
        """Whether a job met a `Fault`, even if the render went on without it."""

    @property
    def key(self) -> str | None:
        """The data key, or None if nothing is open."""
        return self._state.get("key")

    @cached_property
    def source(self) -> Source:
        """The open data set: its `title`, and whether it `is_demo`."""
        if self.key is None:
            raise NoData
        return workspace().source(self._visitor, self.key)

    @cached_property
    def recipe(self) -> Recipe:
        """Every choice made so far."""
        try:
            return Recipe.model_validate(self._state.get("recipe") or {})
        except ValidationError:
            raise CedaError(
                "The choices saved in this browser cannot be read. Use Remove my data, under "
                "Data set, and open the file again."
            ) from None

    @property
    def table(self) -> pd.DataFrame:
        """The file as read."""
        return workspace().table(self.source.id, self.recipe.reading)

    @cached_property
    def review(self) -> Review:
        """What each column is taken to be. It needs no response."""
        return workspace().review(self.source.id, self.recipe)

    @cached_property
    def whole(self) -> Cohort:
        """The whole cohort."""
        source = self.source
        if self.recipe.response is None:
            raise NoResponse
        return workspace().whole(source.id, self.recipe)

    @cached_property
    def chosen(self) -> Cohort:
        """The chosen sub-collection, even if it is empty or has no events."""
        _ = self.whole
        return workspace().chosen(self.source.id, self.recipe)

    @property
    def cohort(self) -> Cohort:
        """The chosen sub-collection (all patients if none is chosen), fit to be analysed."""
        if problem := self.chosen.problem():
            raise CedaError(problem)
        self.require_answers()
        return self.chosen

    @property
    def measure(self) -> Measure:
        """What the response's estimates are."""
        return self.whole.response.measure

    def require_answers(self) -> None:
        """Raise while the set-up has a question that findings wait for."""
        if self.review.unanswered:
            raise Unanswered

    @property
    def pending(self) -> list[Status]:
        """The jobs that were asked for and are not done."""
        return [status for status in self.asked.values() if not status.done]

    def result(
        self, analysis: Callable[..., Result], /, *, scope: Scope = "sub", **options: Any
    ) -> Result:
        """`analysis(cohort, **options)`, cached. Until it is ready, a live view shows progress."""
        while not (status := self._ask(analysis, scope, options, INLINE_SECONDS)).done:
            if self._live:
                raise Pending
        return status.value

    def partial(
        self, analysis: Callable[..., Result], /, *, scope: Scope = "sub", **options: Any
    ) -> Result | None:
        """Like `result`, but until it is ready gives its latest `work.preview`, or None."""
        if not self._live:
            return self.result(analysis, scope=scope, **options)
        # All partial results of a render share one wait, since there may be dozens.
        self._deadline = self._deadline or time.monotonic() + INLINE_SECONDS
        return self._ask(analysis, scope, options, max(self._deadline - time.monotonic(), 0)).value

    def _ask(
        self, analysis: Callable[..., object], scope: Scope, options: dict[str, Any], wait: float
    ) -> Status:
        if scope != "table":
            _ = self.cohort if scope == "sub" else self.whole
            self.require_answers()
        job = self.source.id, self.recipe, analysis, scope, options
        try:
            status = workspace().ask(*job, client=self.client, wait=wait)
            self.asked[status.key] = status
            if status.error is not None:
                raise status.error
        except Fault:
            self.failed = True
            raise
        return status
