"""The server's state: uploads, and the tables, cohorts and results made from them."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd
from flask import Flask, current_app

from ceda_core import work
from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.build import build, cohort_of
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Review, review_of
from ceda_core.cohort.split import select
from ceda_core.demos import DEMOS
from ceda_core.errors import CedaError, LimitError
from ceda_core.intake import read_table
from ceda_core.recipe import Reading, Recipe
from ceda_core.service.faults import DataGone, Fault, explain, log
from ceda_core.service.jobs.cluster import join_cluster
from ceda_core.service.jobs.job import Job, Jobs, Scope, Status
from ceda_core.service.jobs.threads import ThreadJobs
from ceda_core.service.memory import (
    SMALL,
    Memory,
    give_back,
    require_possible,
    share_heaps,
    trim,
    working_bytes,
)
from ceda_core.service.storage.cache import MemoryCache
from ceda_core.service.storage.folders import OwnFolder, SharedFolder
from ceda_core.service.storage.keys import analysis_name, digest, result_key
from ceda_core.service.storage.uploads import Upload, Uploads
from ceda_core.service.turns import turn
from ceda_core.settings import Settings

DEMO = "demo:"
"""Starts the data key of a demo."""
SWEEP_SECONDS = 5.0
WIDE = 300
"""With more columns, those that were understood are kept for the next change of the recipe."""
LONGEST_QUEUE = 24
"""Files that may wait for memory. Each takes up one of the threads that answer requests."""


@dataclass(frozen=True)
class Source:
    """A data set that the visitor may use."""

    id: str
    title: str

    @property
    def is_demo(self) -> bool:
        """Whether it ships with CEDA, and so is shared by all visitors."""
        return self.id.startswith(DEMO)


class _Loader(work.Watcher):
    def __init__(self, grow: Callable[[float], None]) -> None:
        self._grow = grow

    def needs(self, size: float) -> None:
        require_possible(size)
        self._grow(size)


def _cohort_choices(recipe: Recipe) -> dict[str, Any]:
    later = {"perspective", "subcollection", "search", "sharing"}
    return recipe.model_dump(mode="json", exclude=later)


class Workspace:
    """Everything that one server holds. `source` is the only way from a data key to data."""

    def __init__(self, server: Flask, chosen: Settings) -> None:
        server.extensions["ceda"], self.settings = self, chosen
        share_heaps(chosen.threads)
        # Apart, so that a run of results never evicts the table that takes seconds to read.
        share = 0.3 * chosen.cache_megabytes
        self._tables = MemoryCache(server, share, self._exists)
        self._cohorts = MemoryCache(server, share, self._exists)
        self.views = MemoryCache(server, 0.1 * chosen.cache_megabytes, self._exists)
        """Finished views, as they are sent."""
        self.memory = Memory(chosen.memory_megabytes, self._make_room)
        self.results: MemoryCache
        self.jobs: Jobs
        if chosen.redis_url:
            folder = SharedFolder(chosen.shared_folder)
            self.uploads = Uploads(folder, chosen)
            self.results, self.jobs = join_cluster(server, chosen, folder, share, self._exists)
        else:
            self.uploads = Uploads(OwnFolder(), chosen)
            self.results = MemoryCache(server, share, self._exists)
            self.jobs = ThreadJobs(self.results, self.subject, self.memory, chosen.visitor_jobs)
        self._closed = threading.Event()
        threading.Thread(target=self._keep_sweeping, name="ceda-sweep", daemon=True).start()

    def source(self, visitor: str, key: str) -> Source:
        """The demo, or the visitor's own upload, that a data key names."""
        if key.startswith(DEMO) and (demo := DEMOS.get(key.removeprefix(DEMO))):
            return Source(key, demo.title)
        upload = self.uploads.find(visitor, key)
        return Source(upload.id, upload.name)

    def _exists(self, source: str) -> bool:
        return source.startswith(DEMO) or self.uploads.exists(source)

    def _make_room(self, room: float, spared: set[str]) -> bool:
        """Drop large cached values until the rest fit. Returns whether any went."""
        caches, dropped = (self._tables, self.results, self._cohorts), False
        while sum(c.bytes for c in caches) > room and any(c.drop_large(spared) for c in caches):
            dropped = True
        return dropped

    @contextmanager
    def _loading(self, source: str, size: float = 0) -> Iterator[None]:
        """Hold memory for work that requests share, and that no one job's Cancel may stop."""

        def waiting() -> None:
            if self.closed or not self._exists(source):
                raise DataGone

        with self.memory.claim(source) as claim:
            self.memory.grow(claim, size, waiting)
            with work.watched(_Loader(lambda more: self.memory.grow(claim, more, waiting))):
                yield

    def waits(self, visitor: str) -> bool:
        """Whether one of the visitor's files is in the queue for memory."""
        return not {upload.id for upload in self.uploads.of(visitor)}.isdisjoint(
            self.memory.queued()
        )

    def add(
        self,
        visitor: str,
        name: str,
        stream: IO[bytes],
        reading: Reading | None = None,
        browser: str = "",
    ) -> Upload:
        """Store a file, and keep it only if it can be read as a table, or was stored already."""
        if len(set(self.memory.queued())) >= LONGEST_QUEUE:
            raise LimitError("The server is busy with other large files. Try again in a minute.")
        stored = {upload.id for upload in self.uploads.of(visitor)}
        upload = self.uploads.add(visitor, name, stream, browser)
        try:
            self.table(upload.id, reading or Reading())
        except BaseException:
            if upload.id not in stored:
                self._remove([upload])
            raise
        log.info("Stored an upload")
        return upload

    def table(self, source: str, reading: Reading) -> pd.DataFrame:
        """The source's table, as a copy-on-write view that a caller cannot spoil for others."""

        def read() -> pd.DataFrame:
            if source.startswith(DEMO):
                return DEMOS[source.removeprefix(DEMO)].table()
            if (upload := self.uploads.get(source)) is None:
                raise DataGone
            with turn(source):
                return read_table(upload.path, reading, name=upload.name)

        # Stored while the memory is still held, so that the next in the queue can make room.
        with self._loading(source):
            return self._tables.once(source, digest(reading), read).copy(deep=False)

    def review(self, source: str, recipe: Recipe) -> Review:
        """What each column is taken to be. Asked for first, it leaves `whole` ready too."""
        choices = _cohort_choices(recipe)

        @work.collecting_later()
        def review() -> Review:
            table, cohort = self.table(source, recipe.reading), None
            shared = digest("groundwork", recipe.reading)
            groundwork = self._tables.get(source, shared)
            with self._loading(source, working_bytes(table, recipe.counted_by)), turn(source):
                # The assessment is about twice the cohort's size, so it is used now and not kept.
                assessed = Assessment(table, recipe, groundwork=groundwork)
                # A recipe without a cohort still has a review; `whole` raises for whoever asks.
                with suppress(CedaError):
                    cohort = cohort_of(assessed)
                reviewed = review_of(assessed)
            if len(table.columns) > WIDE:
                self._tables.put(source, shared, assessed.groundwork)
            if (made := cohort) is not None:
                self._cohorts.once(source, digest("whole", choices), lambda: made)
            return reviewed

        return self._cohorts.once(source, digest("review", choices), review)

    def whole(self, source: str, recipe: Recipe) -> Cohort:
        """The whole cohort."""

        def whole() -> Cohort:
            table = self.table(source, recipe.reading)
            with self._loading(source, working_bytes(table, recipe.counted_by)), turn(source):
                return build(table, recipe)

        return self._cohorts.once(source, digest("whole", _cohort_choices(recipe)), whole)

    def chosen(self, source: str, recipe: Recipe) -> Cohort:
        """The chosen sub-collection, or the whole cohort if none is chosen."""
        whole, names, levels = self.whole(source, recipe), recipe.perspective, recipe.subcollection
        if not names or levels is None:
            return whole
        key = digest("sub", whole.fingerprint, names, levels)
        return self._cohorts.once(source, key, lambda: select(whole, names, levels))

    def ask(
        self,
        source: str,
        recipe: Recipe,
        analysis: Callable[..., object],
        scope: Scope,
        options: Mapping[str, Any],
        *,
        client: str,
        wait: float,
    ) -> Status:
        """The analysis's cached result, or the state of its job after `wait` seconds at most."""
        job = Job(analysis_name(analysis), source, recipe, scope, options)
        content = digest(recipe.reading) if scope == "table" else self._cohort(job)
        return self.jobs.ask(job, result_key(analysis, content, options), client, wait)

    def _cohort(self, job: Job) -> Cohort:
        return (self.whole if job.scope == "whole" else self.chosen)(job.source, job.recipe)

    def subject(self, job: Job) -> Any:
        """What the job's analysis is given."""
        # What is loaded here is shared with other requests, so this job's Cancel must not stop it.
        with work.watched(work.Watcher()):
            if job.scope == "table":
                return self.table(job.source, job.recipe.reading)
            return self._cohort(job)

    def forget(self, visitor: str, browser: str = "") -> int:
        """Delete the visitor's and the browser's uploads, and everything made from them.

        Returns the number of files, or raises a `Fault` if anything may be left.
        """
        try:
            uploads = list({*self.uploads.of(visitor), *self.uploads.sent_from(browser)})
            self._remove(uploads)
        except OSError as error:
            log.warning("An upload could not be removed: %s", error.strerror)
            raise Fault(f"The server could not delete a file: {error.strerror}.") from None
        try:
            self.results.confirm_purged()
        except Fault:
            raise Fault(
                "The server has none of your files now, but cannot reach Redis to delete their "
                "results. It deletes them once Redis is back."
            ) from None
        return len(uploads)

    def _remove(self, uploads: list[Upload]) -> None:
        try:
            for upload in uploads:
                self.uploads.remove(upload)
                self.jobs.drop(upload.id)
                log.info("Removed an upload")
        finally:
            caches = self._tables, self._cohorts, self.results, self.views
            before = sum(cache.bytes for cache in caches)
            for cache in caches:
                cache.purge()
            if before - sum(cache.bytes for cache in caches) > SMALL * self.memory.bound:
                give_back()

    def sweep(self) -> None:
        """Delete idle uploads, abandoned jobs, and what is left of another process's removals."""
        self.jobs.sweep()
        self._remove(self.uploads.idle())
        self.uploads.clear_unfinished()
        trim()

    def _keep_sweeping(self) -> None:
        while not self._closed.is_set():
            try:
                self.sweep()
            except Exception as error:
                explain(error)
            self._closed.wait(SWEEP_SECONDS)

    @property
    def closed(self) -> bool:
        """Whether the server is stopping."""
        return self._closed.is_set()

    def close(self) -> None:
        """Stop this process's jobs, and delete the uploads unless other processes share them."""
        self._closed.set()
        self.jobs.close()
        self.uploads.close()
        self._remove([])


def workspace() -> Workspace:
    """The workspace of the server that is handling this request."""
    return current_app.extensions["ceda"]
