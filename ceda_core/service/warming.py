"""Work done at start, so that a demo's first click does not wait for it."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from flask import Flask, request

from ceda_core.analysis.warm import warm_up
from ceda_core.demos import DEMOS, Demo
from ceda_core.service.faults import explain
from ceda_core.service.jobs.job import Scope
from ceda_core.service.workspace import DEMO, Workspace

QUIET_SECONDS = 1.0
"""How long nobody must have asked for anything. A view that waits polls far more often."""
GRACE_SECONDS = 0.4
"""How long a step runs on beside a visitor, who may be about to ask for its very result."""
_TICK = 0.05
_CLIENT = "warming"


class Step(NamedTuple):
    """A result that a page will ask for."""

    analysis: Callable[..., object]
    options: Mapping[str, Any]
    scope: Scope = "sub"


Draw = Callable[[], object]
"""Quick work on the results before it, such as rendering a view."""
Plan = Callable[[Demo], Iterable[Step | Draw]]


class Warmer:
    """Computes results as ordinary jobs, one at a time, and only while visitors are idle."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._asked = -math.inf

    def give_way(self) -> None:
        """Note that a visitor is using the server now."""
        self._asked = time.monotonic()

    def _quiet(self) -> bool:
        return time.monotonic() - self._asked >= QUIET_SECONDS

    def _wait_for_quiet(self) -> None:
        while not self._quiet():
            time.sleep(_TICK)

    def warm(self, demo: Demo, steps: Iterable[Step | Draw]) -> None:
        """Cache the demo's cohort and the result of each step."""
        self._wait_for_quiet()
        self._space.review(DEMO + demo.key, demo.recipe)
        self._space.chosen(DEMO + demo.key, demo.recipe)
        for step in steps:
            self._wait_for_quiet()
            if isinstance(step, Step):
                while not self._finishes(demo, step):
                    self._wait_for_quiet()
            else:
                step()

    def _finishes(self, demo: Demo, step: Step) -> bool:
        """False if it was given up for a visitor. Its job goes on if they wait for it too."""
        job = DEMO + demo.key, demo.recipe, step.analysis, step.scope, step.options
        calm = time.monotonic()
        try:
            while not self._space.ask(*job, client=_CLIENT, wait=_TICK).done:
                if self._quiet():
                    calm = time.monotonic()
                elif time.monotonic() - calm > GRACE_SECONDS:
                    return False
            return True
        finally:
            self._space.jobs.leave(_CLIENT)


def warm(server: Flask, plan: Plan) -> None:
    """In the background, compile the kernels and follow `plan` for each demo in turn.

    With CEDA_WARM=0 the demos are only read.
    """
    space = server.extensions["ceda"]
    warmer = Warmer(space)

    @server.before_request
    def note_visitor() -> None:
        # Callbacks and uploads are posted. A health check or a style sheet is no work.
        if request.method == "POST":
            warmer.give_way()

    def warm_demos() -> None:
        for demo in DEMOS.values():
            warmer.warm(demo, plan(demo) if space.settings.warm else ())

    for task in (warm_up, warm_demos):
        threading.Thread(target=_logged, args=[task, space], name="ceda-warm", daemon=True).start()


def _logged(task: Callable[[], None], space: Workspace) -> None:
    try:
        task()
    except Exception as error:
        # A server that stops in the middle refuses the next job, which is no fault.
        if threading.main_thread().is_alive() and not space.closed:
            explain(error)
