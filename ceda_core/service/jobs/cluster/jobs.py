"""The web process's side of a job that a Celery worker runs. Polls drive every step."""

import time
from collections.abc import Collection
from contextlib import suppress

from ceda_core.errors import CedaError
from ceda_core.service.faults import Fault
from ceda_core.service.jobs import job as jobs
from ceda_core.service.jobs.cluster import link as links
from ceda_core.service.jobs.cluster.board import Board, State
from ceda_core.service.jobs.cluster.link import OUTAGES, Link, reaching_redis
from ceda_core.service.jobs.job import HELD_BACK, Job, Status
from ceda_core.service.storage.cache import MemoryCache, owner_of
from ceda_core.service.storage.keys import digest

RUN = "ceda.run"
MOST_SENDS = 24
"""A job is sent again every half lease, in case a dying worker took it, and so many times."""
_LOOK_SECONDS = 0.02
_KEPT = "Your data and choices are kept."
_NO_WORKER = f"No worker is running this version of CEDA. Tell whoever runs the server. {_KEPT}"


class ClusterJobs:
    """`Jobs` on Celery workers, of which one visitor may occupy `share` threads at once."""

    def __init__(self, link: Link, results: MemoryCache, share: int) -> None:
        self.link, self._board = link, Board(link)
        self._results, self._share = results, share

    def ask(self, job: Job, key: str, client: str, wait: float) -> Status:
        self._results.keep(client, job.source, key, jobs.PATIENCE)
        if (cached := self._results.get(job.source, key)) is not None:
            return Status(key, done=True, value=cached)
        with reaching_redis():
            name = self._board.join(job, key, digest(client))
            # If the job has just vanished, the next poll finds that out and asks again.
            return self._await(name, client, wait, with_preview=True) or Status(key)

    def follow(self, key: str, client: str, wait: float) -> Status | None:
        self._results.keep_on(client, jobs.PATIENCE)
        # In an outage the client asks again, and is told.
        with suppress(Fault, *OUTAGES):
            if name := self._board.asked(digest(client)).get(key):
                return self._await(name, client, wait, with_preview=False)
        return None

    def leave(self, client: str, keep: Collection[str] = ()) -> None:
        self._results.keep_on(client, jobs.PATIENCE, only=keep)
        # In an outage the job ends for want of polls.
        with suppress(*OUTAGES):
            for key, name in self._board.asked(digest(client)).items():
                if key not in keep:
                    self._board.leave(key, name, digest(client))

    def sweep(self) -> None:
        """Redis does it: a job expires when nobody polls."""

    def drop(self, source: str) -> None:
        with suppress(*OUTAGES):
            self._board.drop(source)

    def health(self) -> dict[str, int]:
        with reaching_redis():
            if not (workers := self.link.workers()):
                raise Fault(_NO_WORKER)
        return {"workers": len(workers)}

    def close(self) -> None:
        """Jobs go on, for the clients of other web processes."""

    def _await(self, name: str, client: str, wait: float, with_preview: bool) -> Status | None:
        deadline, key = time.monotonic() + wait, name.partition("/")[2]
        while self._board.stay(name, digest(client)) and (state := self._board.state(name)):
            if state.done:
                return self._outcome(name)
            stage = self._advance(name, state, owner_of(client))
            if time.monotonic() >= deadline:
                value = self._board.read(name, "preview") if with_preview else None
                return Status(key, False, value, None, stage, state.fraction, state.version)
            time.sleep(_LOOK_SECONDS)
        return None

    def _advance(self, name: str, state: State, visitor: str) -> str:
        """Queue the job, or end it if no worker will finish it. Returns its stage."""
        if state.started:
            if not self._board.leased(state.attempt):
                died = Fault(f"The worker that ran this analysis has stopped. {_KEPT}")
                self._board.fail(name, state.attempt, died)
            return state.stage
        if not state.sent and not self._admit(name, visitor):
            return HELD_BACK
        turn = f"{self.link.prefix}sent:{state.attempt}"
        if self.link.redis.set(turn, 1, nx=True, px=links.LEASE_MS // 2):
            self._send(name, state)
        return "Waiting for a worker" if state.sent > 1 else ""

    def _send(self, name: str, state: State) -> None:
        # Not at the first sends, since workers take a moment to return after Redis restarts.
        if state.sent >= 2 and not self.link.workers():
            self._board.fail(name, state.attempt, Fault(_NO_WORKER))
        elif state.sent >= MOST_SENDS:
            self._board.fail(name, state.attempt, Fault(f"All workers are busy. {_KEPT}"))
        else:
            self._board.write(name, state.attempt, sent=state.sent + 1)
            self.link.celery.send_task(RUN, [name, state.attempt])

    def _admit(self, name: str, visitor: str) -> bool:
        """Count the job as one of the visitor's, if they have room."""
        redis, running = self.link.redis, f"{self.link.prefix}running:{digest(visitor)}"
        others = {other.decode() for other in redis.smembers(running)} - {name}
        for other in list(others):
            if (state := self._board.state(other)) is None or state.done:
                redis.srem(running, other)
                others.remove(other)
        if len(others) >= self._share:
            return False
        redis.pipeline().sadd(running, name).expire(running, 3600).execute()
        return True

    def _outcome(self, name: str) -> Status | None:
        source, _, key = name.partition("/")
        ending = self._board.ending(name)
        if isinstance(ending, CedaError):
            return Status(key, done=True, error=ending, version=-1)
        if ending is None and not ((state := self._board.state(name)) and state.done):
            return None  # It was started afresh a moment ago.
        value = self._results.get(source, key)
        if value is None and not ending:
            lost = Fault(f"The result was lost before it could be shown. {_KEPT}")
            return Status(key, done=True, error=lost, version=-1)
        return Status(key, done=True, value=value, version=-1)
