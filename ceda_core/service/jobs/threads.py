"""Jobs in the web process's own threads."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor

from ceda_core.errors import CedaError
from ceda_core.service.jobs import job as jobs
from ceda_core.service.jobs.job import HELD_BACK, THREADS, Job, Run, Status
from ceda_core.service.memory import Memory
from ceda_core.service.storage.cache import MemoryCache, owner_of


class _ThreadRun(Run):
    """One job under way, and the clients who wait for it."""

    def __init__(self, job: Job, key: str, results: MemoryCache) -> None:
        super().__init__(job, key, results)
        self.clients: dict[str, float] = {}
        self.admitted = self.stopped = False
        self.finished = threading.Event()
        self.progress = HELD_BACK, 0.0
        self.latest: tuple[int, object] = 0, None
        self.error: CedaError | None = None

    def wanted(self) -> bool:
        recent = time.monotonic() - jobs.PATIENCE
        if all(polled < recent for polled in list(self.clients.values())):
            self.stopped = True
        return not self.stopped

    def report(self, stage: str, fraction: float) -> None:
        self.progress = stage, fraction

    def preview(self, result: object) -> None:
        self.latest = self.latest[0] + 1, result

    def status(self, wait: float) -> Status:
        done = self.finished.wait(wait)
        if self.stopped:
            # A view's outdated request can leave the job that its newer one is waiting for. That
            # is no fault: the next poll finds the job gone, and asks again.
            return Status(self.key)
        version, value = self.latest
        error = self.error if done else None
        return Status(self.key, done, value, error, *self.progress, -1 if done else version)


class ThreadJobs:
    """`Jobs` in a thread pool, of which one visitor may use `share` threads at once."""

    def __init__(
        self, results: MemoryCache, subject: Callable[[Job], object], memory: Memory, share: int
    ) -> None:
        self._results, self._subject, self._memory, self._share = results, subject, memory, share
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="ceda-job")
        self._runs: dict[tuple[str, str], _ThreadRun] = {}
        self._running: Counter[str] = Counter()
        self._lock = threading.Lock()

    def ask(self, job: Job, key: str, client: str, wait: float) -> Status:
        self._results.keep(client, job.source, key, jobs.PATIENCE)
        if (cached := self._results.get(job.source, key)) is not None:
            return Status(key, done=True, value=cached)
        with self._lock:
            run = self._runs.get((job.source, key))
            if run is None or run.stopped:
                run = self._runs[job.source, key] = _ThreadRun(job, key, self._results)
            run.clients[client] = time.monotonic()
            self._admit(run)
        return run.status(wait)

    def follow(self, key: str, client: str, wait: float) -> Status | None:
        self._results.keep_on(client, jobs.PATIENCE)
        with self._lock:
            mine = (r for r in self._runs.values() if r.key == key and client in r.clients)
            run = next(mine, None)
            if run is None or run.stopped:
                return None
            run.clients[client] = time.monotonic()
        return run.status(wait)

    def leave(self, client: str, keep: Collection[str] = ()) -> None:
        self._results.keep_on(client, jobs.PATIENCE, only=keep)
        with self._lock:
            for run in self._runs.values():
                if run.key not in keep:
                    run.clients.pop(client, None)
        self.sweep()

    def sweep(self) -> None:
        with self._lock:
            self._runs = {key: run for key, run in self._runs.items() if run.wanted()}

    def drop(self, source: str) -> None:
        with self._lock:
            for run in self._runs.values():
                run.stopped |= run.job.source == source
        self.sweep()

    def health(self) -> dict[str, int]:
        with self._lock:
            return {"running": self._running.total()}

    def close(self) -> None:
        for source, _ in list(self._runs):
            self.drop(source)
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _admit(self, run: _ThreadRun) -> None:
        """Start the job if one of those who wait for it has room. The lock is held."""
        free = (v for v in map(owner_of, run.clients) if self._running[v] < self._share)
        if not run.admitted and not run.stopped and (visitor := next(free, None)) is not None:
            run.admitted, run.progress = True, ("", 0.0)
            self._running[visitor] += 1
            self._pool.submit(self._work, run, visitor)

    def _work(self, run: _ThreadRun, visitor: str) -> None:
        try:
            value, run.error = run.perform(self._subject, self._memory)
            run.preview(value)
        finally:
            with self._lock:
                self._running -= Counter([visitor])
                run.finished.set()
                for waiting in self._runs.values():
                    self._admit(waiting)
