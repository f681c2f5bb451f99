"""`ceda worker`: a Celery worker that runs jobs."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from celery import signals
from flask import Flask

from ceda_core.analysis.warm import warm_up
from ceda_core.errors import CedaError
from ceda_core.service.faults import Fault, explain, log, start_logging
from ceda_core.service.jobs.cluster import link as links
from ceda_core.service.jobs.cluster.board import Board
from ceda_core.service.jobs.cluster.jobs import RUN, ClusterJobs
from ceda_core.service.jobs.cluster.link import OUTAGES, reaching_redis
from ceda_core.service.jobs.cluster.results import SharedCache
from ceda_core.service.jobs.job import THREADS, Job, Run
from ceda_core.service.workspace import Workspace
from ceda_core.settings import server_settings

_CONTACT_SECONDS = 0.1
"""Analyses check and report far more often than Redis needs to hear."""


class _Attempt(Run):
    """One try at a job. Clients see its progress and previews, and it stops when it is gone."""

    def __init__(self, worker: "Worker", name: str, attempt: str, job: Job) -> None:
        super().__init__(job, name.partition("/")[2], worker.results)
        self.worker, self.board, self.name, self.attempt = worker, worker.board, name, attempt
        self._next_contact, self._wanted = 0.0, True
        self._progress, self._previews = ("", 0.0), 0

    def wanted(self) -> bool:
        if self._wanted and time.monotonic() >= self._next_contact:
            self._next_contact = time.monotonic() + _CONTACT_SECONDS
            try:
                self._wanted = self.contact() and self._wanted
            except OUTAGES:
                self._wanted = False
        return self._wanted and not self.worker.stopping.is_set()

    def contact(self) -> bool:
        """Whether the attempt is still wanted."""
        stage, fraction = self._progress
        return self.board.write(self.name, self.attempt, stage=stage, fraction=fraction)

    def report(self, stage: str, fraction: float) -> None:
        changed, self._progress = stage != self._progress[0], (stage, float(fraction))
        if changed:
            self.contact()

    def preview(self, result: object) -> None:
        self._previews += 1
        sealed = self.board.sealed(self.name, "preview", result)
        self.board.write(self.name, self.attempt, preview=sealed, version=self._previews)


class Worker:
    """Threads, not processes: the kernels release the GIL, and jobs share cached cohorts."""

    def __init__(self, space: Workspace) -> None:
        assert isinstance(space.jobs, ClusterJobs) and isinstance(space.results, SharedCache)
        self._space, self.link, self.results = space, space.jobs.link, space.results
        self.board = Board(self.link)
        self._name = secrets.token_hex(4)
        self.stopping = threading.Event()
        self._attempts: list[str] = []

    def serve(self, ready: Callable[[], None]) -> None:
        """Take jobs until the process is told to stop."""
        celery = self.link.celery
        celery.task(name=RUN, shared=False)(_guarded(self._run))

        def begin(**_: object) -> None:
            self._renew()
            threading.Thread(target=self._keep_renewing, name="ceda-lease", daemon=True).start()
            ready()

        signals.worker_ready.connect(begin, weak=False)
        signals.worker_shutting_down.connect(lambda **_: self.stopping.set(), weak=False)
        # Celery's own set-up would print a failed task's exception, which may quote a value.
        signals.setup_logging.connect(lambda **_: None, weak=False)
        # Celery tries again for ever, and only this would log why.
        with suppress(Fault), reaching_redis():
            self.link.redis.ping()
        celery.Worker(
            pool="threads",
            concurrency=THREADS,
            queues=[self.link.queue],
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def _renew(self) -> None:
        with suppress(*OUTAGES):
            self.link.announce(self._name)
            self.results.renew()
            for attempt in list(self._attempts):
                self.board.lease(attempt)

    def _keep_renewing(self) -> None:
        while not self.stopping.wait(links.LEASE_MS / 10_000):
            self._renew()

    def _run(self, name: str, attempt: str) -> None:
        self.board.lease(attempt)
        # A job may be sent more than once. The first worker to get it takes it.
        if not self.board.write(name, attempt, unless="started", started=1):
            return
        self._attempts.append(attempt)
        try:
            if (job := self.board.read(name, "job")) is None:
                self.board.fail(name, attempt, Fault("The analysis was damaged on its way."))
                return
            run = _Attempt(self, name, attempt, job)
            value, error = run.perform(self._space.subject, self._space.memory)
            if error is None:
                self.board.finish(name, attempt, value)
            else:
                self.board.fail(name, attempt, error)
        finally:
            self._attempts.remove(attempt)


def run_worker(ready: Callable[[], None]) -> None:
    """Be a worker of the cluster that the environment names."""
    # A worker answers no request, so the web's guards are no concern of its.
    chosen = server_settings(demos_only=True)
    if not chosen.redis_url:
        raise CedaError("A worker needs CEDA_REDIS_URL, the same as the dashboard's.")
    start_logging()
    space = Workspace(Flask(__name__), chosen)
    try:
        warm_up()
        Worker(space).serve(ready)
    finally:
        space.close()


def _guarded(action: Callable[[str, str], None]) -> Callable[[str, str], None]:
    def task(name: str, attempt: str) -> None:
        try:
            action(name, attempt)
        except OUTAGES as error:
            log.warning("Redis failed with %s", type(error).__name__)
        except Exception as error:
            explain(error)

    return task
