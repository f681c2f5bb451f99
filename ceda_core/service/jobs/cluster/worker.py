"""`ceda worker`: a Celery worker that runs jobs, and helps others with their sub-collections."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from celery import signals
from flask import Flask

from ceda_core import work
from ceda_core.analysis.warm import warm_up
from ceda_core.cohort.split import select
from ceda_core.errors import CedaError
from ceda_core.service.faults import Fault, explain, log, start_logging
from ceda_core.service.jobs.cluster import link as links
from ceda_core.service.jobs.cluster.board import Board
from ceda_core.service.jobs.cluster.jobs import RUN, ClusterJobs
from ceda_core.service.jobs.cluster.link import OUTAGES, reaching_redis
from ceda_core.service.jobs.cluster.results import SharedShelf
from ceda_core.service.jobs.job import THREADS, Job, Run
from ceda_core.service.settings import read_settings
from ceda_core.service.storage.keys import result_key
from ceda_core.service.workspace import Workspace

HELP = "ceda.help"
_CONTACT_SECONDS = 0.1
"""Analyses check and report far more often than Redis needs to hear."""


class _Helping(Run):
    """Work towards an attempt, which stops when the attempt is gone."""

    def __init__(self, worker: "Worker", name: str, attempt: str, job: Job) -> None:
        super().__init__(job, name.partition("/")[2], worker.results)
        self.worker, self.board, self.name, self.attempt = worker, worker.board, name, attempt
        self._next_contact, self._wanted = 0.0, True

    def check(self) -> None:
        if self._wanted and time.monotonic() >= self._next_contact:
            self._next_contact = time.monotonic() + _CONTACT_SECONDS
            try:
                self._wanted = self.contact() and self._wanted
            except OUTAGES:
                self._wanted = False
        if not self._wanted or self.worker.stopping.is_set():
            raise work.Cancelled

    def contact(self) -> bool:
        """Whether the attempt is still wanted."""
        state = self.board.state(self.name)
        return state is not None and state.attempt == self.attempt and not state.done


class _Leading(_Helping):
    """The attempt itself, whose progress and previews the clients see."""

    _progress = "", 0.0
    _previews = 0

    def contact(self) -> bool:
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

    def spread(self, parts: work.Parts) -> None:
        link = self.worker.link
        others = [queue for queue in link.workers() if queue != self.worker.queue]
        self.board.write(
            self.name, self.attempt, parts=self.board.sealed(self.name, "parts", parts)
        )
        for queue in others[: max(len(parts.subcollections) - 1, 0)]:
            link.celery.send_task(HELP, [self.name, self.attempt], queue=queue)


class Worker:
    """Threads, not processes: the kernels release the GIL, and jobs share cached cohorts."""

    def __init__(self, space: Workspace) -> None:
        assert isinstance(space.jobs, ClusterJobs) and isinstance(space.results, SharedShelf)
        self._space, self.link, self.results = space, space.jobs.link, space.results
        self.board = Board(self.link)
        self.queue = f"{self.link.queue}:{secrets.token_hex(4)}"
        """Its own, beside the common one, so that a call for help reaches each worker."""
        self.stopping = threading.Event()
        self._attempts: list[str] = []

    def serve(self, ready: Callable[[], None]) -> None:
        """Take jobs until the process is told to stop."""
        celery = self.link.celery
        for name, action in (RUN, self._run), (HELP, self._help):
            celery.task(name=name, shared=False)(_guarded(action))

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
            queues=[self.link.queue, self.queue],
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def _renew(self) -> None:
        with suppress(*OUTAGES):
            self.link.announce(self.queue)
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
            value, error = _Leading(self, name, attempt, job).perform(self._space.subject)
            if error is None:
                self.board.finish(name, attempt, value)
            else:
                self.board.fail(name, attempt, error)
        finally:
            self._attempts.remove(attempt)

    def _help(self, name: str, attempt: str) -> None:
        """Fill the cache from the last part backwards, until the leader is met."""
        job, parts = self.board.read(name, "job"), self.board.read(name, "parts")
        if job is None or parts is None:
            return
        run, cohort, helped = _Helping(self, name, attempt, job), self._space.subject(job), 0
        for levels in reversed(parts.subcollections):
            run.check()
            # The leader meets the same error, and knows what to do about it.
            with suppress(CedaError):
                part = select(cohort, parts.perspective, levels)
                key = result_key(parts.analysis, part.fingerprint, parts.options)
                if not self.results.taken(job.source, key):
                    run.reuse(parts.analysis, part, **parts.options)
                    helped += 1
        log.info("Helped %s with %d sub-collections", job.analysis, helped)


def run_worker(ready: Callable[[], None]) -> None:
    """Be a worker of the cluster that the environment names."""
    # A worker answers no request, so the web's guards are no concern of its.
    chosen = read_settings(demos_only=True)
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
        except work.Cancelled:
            pass
        except OUTAGES as error:
            log.warning("Redis failed with %s", type(error).__name__)
        except Exception as error:
            explain(error)

    return task
