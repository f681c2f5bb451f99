"""The job pool: analyses that run while a page polls, with progress, previews and Cancel."""

import pkgutil
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from ceda_core import work
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe
from ceda_core.service.cache import Shelf
from ceda_core.service.faults import Fault, explain
from ceda_core.service.keys import result_key

Result = TypeVar("Result")
Scope = Literal["sub", "whole", "table"]

THREADS = 32
"""Far more than there are cores, so that a quick job runs beside long ones, not after them."""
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


class _Run(work.Watcher):
    """One job under way, and the clients who wait for it."""

    def __init__(self, source: str, key: str, results: Shelf) -> None:
        self.source, self.key, self.results = source, key, results
        self.clients: dict[str, float] = {}
        self.stopped = False
        self.finished = threading.Event()
        self.progress = "", 0.0
        self.latest: tuple[int, object] = 0, None
        self.error: CedaError | None = None

    def wanted(self) -> bool:
        recent = time.monotonic() - PATIENCE
        if all(polled < recent for polled in list(self.clients.values())):
            self.stopped = True
        return not self.stopped

    def check(self) -> None:
        if not self.wanted():
            raise work.Cancelled

    def report(self, stage: str, fraction: float) -> None:
        self.progress = stage, fraction

    def preview(self, result: object) -> None:
        self.latest = self.latest[0] + 1, result

    def reuse(self, analysis: Callable[..., Result], cohort: Any, **options: Any) -> Result:
        with work.watched(_Step(self)):
            if not isinstance(cohort, Cohort):
                return analysis(cohort, **options)
            key = result_key(analysis, cohort.fingerprint, options)
            return self.results.once(
                self.source, key, lambda: analysis(cohort, **options), self.check
            )

    def status(self, wait: float) -> Status:
        done = self.finished.wait(wait)
        version, value = self.latest
        error = self.error if done else None
        return Status(self.key, done, value, error, *self.progress, -1 if done else version)


class _Step(work.Watcher):
    """Watches an analysis that a job builds on. Its previews are not of the job's type."""

    def __init__(self, run: _Run) -> None:
        self._run = run

    def check(self) -> None:
        self._run.check()

    def report(self, stage: str, fraction: float) -> None:
        self._run.report(stage, fraction)

    def reuse(self, analysis: Callable[..., Result], cohort: Any, **options: Any) -> Result:
        return self._run.reuse(analysis, cohort, **options)


class Jobs:
    """Runs each job once, however many clients ask, and for as long as one of them waits.

    A client is one view in one visitor's tab. It can follow or leave only jobs that it asked for.
    """

    def __init__(self, results: Shelf, subject: Callable[[Job], object]) -> None:
        self._results, self._subject = results, subject
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="ceda-job")
        self._runs: dict[tuple[str, str], _Run] = {}
        self._lock = threading.Lock()

    def ask(self, job: Job, key: str, client: str, wait: float) -> Status:
        """Start the job unless it is cached or running, and give it `wait` seconds to finish."""
        if (cached := self._results.get(job.source, key)) is not None:
            return Status(key, done=True, value=cached)
        with self._lock:
            run = self._runs.get((job.source, key))
            if run is None or run.stopped:
                run = self._runs[job.source, key] = _Run(job.source, key, self._results)
                run.clients[client] = time.monotonic()
                self._pool.submit(self._work, job, run)
            run.clients[client] = time.monotonic()
        return run.status(wait)

    def follow(self, key: str, client: str, wait: float) -> Status | None:
        """The state of a job that `client` asked for, or None if it must ask again."""
        with self._lock:
            mine = (r for r in self._runs.values() if r.key == key and client in r.clients)
            run = next(mine, None)
            if run is None or run.stopped:
                return None
            run.clients[client] = time.monotonic()
        return run.status(wait)

    def leave(self, client: str, keep: Collection[str] = ()) -> None:
        """Stop waiting for all jobs but `keep`. Those that nobody else waits for stop."""
        with self._lock:
            for run in self._runs.values():
                if run.key not in keep:
                    run.clients.pop(client, None)
        self.sweep()

    def sweep(self) -> None:
        """Forget the jobs that nobody waits for."""
        with self._lock:
            self._runs = {key: run for key, run in self._runs.items() if run.wanted()}

    def drop(self, source: str) -> None:
        """Stop and forget the jobs on one source."""
        with self._lock:
            for run in self._runs.values():
                run.stopped |= run.source == source
        self.sweep()

    def close(self) -> None:
        """Stop every job."""
        for source, _ in list(self._runs):
            self.drop(source)
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _work(self, job: Job, run: _Run) -> None:
        def compute() -> object:
            run.check()
            return pkgutil.resolve_name(job.analysis)(self._subject(job), **job.options)

        try:
            with work.watched(run):
                run.preview(self._results.once(job.source, run.key, compute, run.check))
        except work.Cancelled:
            run.error = Fault("The analysis was stopped before it finished.")
        except Exception as error:
            # The traceback's frames would keep the patients' data in memory.
            run.error = explain(error).with_traceback(None)
        finally:
            run.finished.set()
