"""The server's state: uploads, and the tables, cohorts and results made from them."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd
from flask import Flask, current_app

from ceda_core import work
from ceda_core.cohort.build import build
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Review, review
from ceda_core.cohort.split import select
from ceda_core.demos import DEMOS
from ceda_core.errors import CedaError
from ceda_core.intake import read_table
from ceda_core.recipe import Reading, Recipe
from ceda_core.service.cache import Shelf
from ceda_core.service.faults import DataGone, explain
from ceda_core.service.jobs import Job, Jobs, Scope, Status
from ceda_core.service.keys import analysis_name, digest, result_key
from ceda_core.service.uploads import Upload, Uploads

DEMO = "demo:"
"""Starts the data key of a demo."""
SWEEP_SECONDS = 5.0


@dataclass(frozen=True)
class Source:
    """A data set that the visitor may use."""

    id: str
    title: str

    @property
    def is_demo(self) -> bool:
        """Whether it ships with CEDA, and so is shared by all visitors."""
        return self.id.startswith(DEMO)


def _setting(variable: str, default: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) == 0:
        raise CedaError(f"{variable} must be a whole number above 0, not {text!r}.")
    return int(text)


def _cohort_choices(recipe: Recipe) -> dict[str, Any]:
    later = {"perspective", "subcollection", "search", "sharing"}
    return recipe.model_dump(mode="json", exclude=later)


class Workspace:
    """Everything that one server holds. `source` is the only way from a data key to data."""

    def __init__(self, server: Flask) -> None:
        server.extensions["ceda"] = self
        self._idle_seconds = 60 * _setting("CEDA_IDLE_MINUTES", 60)
        self.uploads = Uploads()
        # Apart, so that a run of results never evicts the table that takes seconds to read.
        share = _setting("CEDA_CACHE_MEGABYTES", 600) / 3
        self._tables = Shelf(server, share, self._exists)
        self._cohorts = Shelf(server, share, self._exists)
        self._results = Shelf(server, share, self._exists)
        self.jobs = Jobs(self._results, self._subject)
        self._closed = threading.Event()
        threading.Thread(target=self._keep_sweeping, name="ceda-sweep", daemon=True).start()

    def source(self, visitor: str, key: str) -> Source:
        """The demo, or the visitor's own upload, that a data key names."""
        if key.startswith(DEMO) and (demo := DEMOS.get(key.removeprefix(DEMO))):
            return Source(key, demo.title)
        upload = self.uploads.find(visitor, key)
        return Source(upload.id, upload.name)

    def _exists(self, source: str) -> bool:
        return source.startswith(DEMO) or self.uploads.get(source) is not None

    def add(
        self, visitor: str, name: str, stream: IO[bytes], reading: Reading | None = None
    ) -> Upload:
        """Store a file, and keep it only if it can be read as a table, or was stored already."""
        stored = {upload.id for upload in self.uploads.of(visitor)}
        upload = self.uploads.add(visitor, name, stream)
        try:
            self.table(upload.id, reading or Reading())
        except BaseException:
            if upload.id not in stored:
                self._remove(upload)
            raise
        return upload

    def table(self, source: str, reading: Reading) -> pd.DataFrame:
        """The source's table, as a copy-on-write view that a caller cannot spoil for others."""

        def read() -> pd.DataFrame:
            if source.startswith(DEMO):
                return DEMOS[source.removeprefix(DEMO)].table()
            if (upload := self.uploads.get(source)) is None:
                raise DataGone
            return read_table(upload.path, reading, name=upload.name)

        return self._tables.once(source, digest(reading), read).copy(deep=False)

    def review(self, source: str, recipe: Recipe) -> Review:
        """What each column is taken to be."""
        key = digest("review", _cohort_choices(recipe))
        return self._cohorts.once(
            source, key, lambda: review(self.table(source, recipe.reading), recipe)
        )

    def whole(self, source: str, recipe: Recipe) -> Cohort:
        """The whole cohort."""
        key = digest("whole", _cohort_choices(recipe))
        return self._cohorts.once(
            source, key, lambda: build(self.table(source, recipe.reading), recipe)
        )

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
        content = digest(recipe.reading) if scope == "table" else self._cohort(job).fingerprint
        return self.jobs.ask(job, result_key(analysis, content, options), client, wait)

    def _cohort(self, job: Job) -> Cohort:
        return (self.whole if job.scope == "whole" else self.chosen)(job.source, job.recipe)

    def _subject(self, job: Job) -> object:
        # What is loaded here is shared with other requests, so this job's Cancel must not stop it.
        with work.watched(work.Watcher()):
            if job.scope == "table":
                return self.table(job.source, job.recipe.reading)
            return self._cohort(job)

    def forget(self, visitor: str) -> None:
        """Delete the visitor's uploads and everything made from them."""
        for upload in self.uploads.of(visitor):
            self._remove(upload)

    def _remove(self, upload: Upload) -> None:
        try:
            self.uploads.remove(upload)
        finally:
            self.jobs.drop(upload.id)
            for shelf in (self._tables, self._cohorts, self._results):
                shelf.drop(upload.id)

    def sweep(self) -> None:
        """Delete idle uploads and forget abandoned jobs."""
        self.jobs.sweep()
        for upload in self.uploads.all():
            if time.time() - upload.used > self._idle_seconds:
                self._remove(upload)

    def _keep_sweeping(self) -> None:
        while not self._closed.wait(SWEEP_SECONDS):
            try:
                self.sweep()
            except OSError as error:
                explain(error)

    def close(self) -> None:
        """Stop all jobs and delete all uploads."""
        self._closed.set()
        self.jobs.close()
        self.uploads.close()
        for upload in self.uploads.all():
            self._remove(upload)


def workspace() -> Workspace:
    """The workspace of the server that is handling this request."""
    return current_app.extensions["ceda"]
