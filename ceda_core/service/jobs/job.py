"""Jobs: analyses that run while a page polls, with progress, previews and Cancel."""

import pkgutil
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, Protocol, TypeVar

from ceda_core import work
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.faults import Fault, explain, log
from ceda_core.service.memory import WAITING, Memory, working_bytes
from ceda_core.service.storage.cache import MemoryCache
from ceda_core.service.storage.keys import result_key
from ceda_core.service.turns import turn

Result = TypeVar("Result")
Scope = Literal["sub", "whole", "table"]

THREADS = 64
"""Far more than there are cores, so that a quick job runs beside long ones, not after them."""
HELD_BACK = "Waiting for your other analyses to finish"
"""The stage of a job whose visitor already runs as many as one may."""
PATIENCE = 10.0
"""Seconds without a poll after which a client no longer counts as waiting."""


@dataclass(frozen=True)
class Job:
    """A computation as plain data."""

    analysis: str
    """An importable function, as "module:name"."""
    source: str
    """The demo's data key, or the upload's id."""
    recipe: Recipe
    scope: Scope
    """What the analysis is given: the chosen sub-collection, the whole cohort, or the table."""
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Status:
    """How far a job has come."""

    key: str
    done: bool = False
    value: Any = None
    """The result if done, else the latest preview or None."""
    error: CedaError | None = None
    stage: str = ""
    fraction: float = 0.0
    version: int = 0
    """Changes whenever `value` or `done` does."""


class Jobs(Protocol):
    """Runs each job once, however many clients ask, and for as long as one of them waits.

    A client is one view in one visitor's tab, named "visitor/…". It can follow or leave only jobs
    that it asked for.
    """

    def ask(self, job: Job, key: str, client: str, wait: float) -> Status:
        """Start the job unless it is cached or running, and give it `wait` seconds to finish."""

    def follow(self, key: str, client: str, wait: float) -> Status | None:
        """The state of a job that `client` asked for, or None if it must ask again."""

    def leave(self, client: str, keep: Collection[str] = ()) -> None:
        """Stop waiting for all jobs but `keep`. Those that nobody else waits for stop."""

    def sweep(self) -> None:
        """Forget the jobs that nobody waits for."""

    def drop(self, source: str) -> None:
        """Stop and forget the jobs on one source."""

    def health(self) -> dict[str, int]:
        """Figures for a monitor. Raises `Fault` if no job could run."""

    def close(self) -> None:
        """Stop the jobs that this process runs."""


class Run(work.Watcher):
    """One job being computed. A subclass carries progress out and Cancel in."""

    def __init__(self, job: Job, key: str, results: MemoryCache) -> None:
        self.job, self.key, self.results = job, key, results
        self._holder = f"run/{id(self)}"
        self._check_memory: Callable[[], None] = lambda: None
        self._next_look = 0.0

    def wanted(self) -> bool:
        """Whether anyone still waits for the result."""
        raise NotImplementedError

    def check(self) -> None:
        if not self.wanted():
            raise work.Cancelled
        if (now := time.monotonic()) > self._next_look:
            self._next_look = now + 0.1
            self._check_memory()

    def _compute(self, subject: object, memory: Memory) -> object:
        job = self.job

        def queued() -> None:
            self.check()
            self.report(WAITING, 0.0)

        def compute() -> object:
            with turn(job.source):
                self.check()
                return pkgutil.resolve_name(job.analysis)(subject, **job.options)

        # Claimed before the key is, so that no job waits for the result of one that is queued.
        with memory.claim(job.source) as claim:
            memory.grow(claim, working_bytes(subject, job.recipe.counted_by), queued)
            self.report("", 0.0)
            self._check_memory = lambda: memory.check(claim)
            try:
                return self.results.once(job.source, self.key, compute, self.check)
            finally:
                self.results.keep_on(self._holder, 0, only=())

    def perform(
        self, subject: Callable[[Job], object], memory: Memory
    ) -> tuple[object, CedaError | None]:
        """Compute and cache the result. Returns it, or the error to show."""
        job, start = self.job, time.monotonic()
        value: object = None
        error: CedaError | None = None
        try:
            with work.watched(self):
                self.check()
                value, end = self._compute(subject(job), memory), "Ran"
        except work.Cancelled:
            error, end = Fault("The analysis was stopped before it finished."), "Stopped"
        except Exception as raised:
            # A copy, since the traceback's frames would keep the patients' data in memory.
            shown = explain(raised)
            error, end = rebuilt(type(shown), str(shown)), "Could not finish"
        log.info("%s %s after %.2f s", end, job.analysis, time.monotonic() - start)
        return value, error

    def reuse(self, analysis: Callable[..., Result], cohort: Any, **options: Any) -> Result:
        with work.watched(_Nested(self)):
            if not isinstance(cohort, Cohort):
                return analysis(cohort, **options)
            key = result_key(analysis, cohort, options)
            self.results.keep(self._holder, self.job.source, key, inf)
            return self.results.once(
                self.job.source, key, lambda: analysis(cohort, **options), self.check
            )


def rebuilt(kind: type[CedaError], message: str) -> CedaError:
    """An error from its type and message, whatever arguments the type takes."""
    return kind.__new__(kind, message)


class _Nested(work.Watcher):
    """Watches an analysis that a job builds on. Its previews are not of the job's type."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def check(self) -> None:
        self._run.check()

    def report(self, stage: str, fraction: float) -> None:
        self._run.report(stage, fraction)

    def reuse(self, analysis: Callable[..., Result], cohort: Any, **options: Any) -> Result:
        return self._run.reuse(analysis, cohort, **options)
