"""Results that all processes share, in flask-caching's Redis backend."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask
from redis.exceptions import LockError, ResponseError
from redis.lock import Lock

from ceda_core import work
from ceda_core.service.jobs.cluster import link as links
from ceda_core.service.jobs.cluster.link import OUTAGES, Link, opened, reaching_redis
from ceda_core.service.storage.cache import MemoryCache, Value, backend, owner_of

KEPT_SECONDS = 24 * 3600
"""Ends an entry even if no process is left to purge it."""


class SharedCache(MemoryCache):
    """A cache in Redis. What this process has fetched from it is also kept in memory.

    A ledger lists "size entry" by age, to bound the bytes and to find an owner's entries.
    """

    def __init__(
        self, server: Flask, megabytes: float, exists: Callable[[str], bool], link: Link
    ) -> None:
        super().__init__(server, megabytes, exists)
        self._redis, self._max_bytes = link.redis, megabytes * 1e6
        self._prefix, self._ledger = f"{link.prefix}result:", f"{link.prefix}ledger"
        config = {
            "CACHE_TYPE": "RedisCache",
            "CACHE_REDIS_HOST": link.redis,
            "CACHE_KEY_PREFIX": self._prefix,
            "CACHE_DEFAULT_TIMEOUT": KEPT_SECONDS,
            "CACHE_SERIALIZER": link.seal,
        }
        self._shared = backend(server, config)
        self._held: set[Lock] = set()

    def get(self, owner: str, key: str) -> Any:
        if (value := super().get(owner, key)) is None:
            with reaching_redis():
                value = self._fetch(f"{owner}/{key}")
            if value is not None:
                self._backend.set(f"{owner}/{key}", value)
        return value

    def once(
        self,
        owner: str,
        key: str,
        compute: Callable[[], Value],
        waiting: Callable[[], None] = lambda: None,
    ) -> Value:
        """As for one process, but under a lock in Redis, which a dead worker loses."""
        entry = f"{owner}/{key}"
        lock = self._redis.lock(
            f"{self._prefix}{entry}:lock", timeout=links.LEASE_MS / 1000, thread_local=False
        )
        try:
            while (value := self._fetch(entry)) is None and not lock.acquire(blocking=False):
                waiting()
                time.sleep(0.05)
            if value is not None:
                return value
            self._held.add(lock)
            try:
                # Whoever held the lock may have finished since the last look.
                if (value := self._fetch(entry)) is None:
                    self._store(entry, value := compute())
                return value
            finally:
                self._held.discard(lock)
                with suppress(*OUTAGES):
                    lock.release()
        except OUTAGES:
            # Not a `CedaError`, which an analysis might take for a fact about its patients.
            raise work.Cancelled from None

    def renew(self) -> None:
        """Keep the locks on what this process is computing."""
        for lock in list(self._held):
            with suppress(LockError):
                lock.reacquire()

    def purge(self) -> None:
        super().purge()
        # After an outage, the next sweep catches up.
        with suppress(*OUTAGES):
            self._purge_redis()

    def confirm_purged(self) -> None:
        with reaching_redis():
            self._purge_redis()

    def _purge_redis(self) -> None:
        lines = self._lines()
        owners = {owner_of(entry) for _, entry in lines}
        gone = {owner for owner in owners if not self._exists(owner)}
        self._delete([line for line in lines if owner_of(line[1]) in gone])

    def _fetch(self, entry: str) -> Any:
        # Redis answers with an error if the key was overwritten with another type.
        with suppress(ResponseError):
            return opened(self._shared.get(entry), entry)

    def _store(self, entry: str, value: object) -> None:
        self._shared.set(entry, (entry, value))
        size = self._redis.strlen(self._prefix + entry)
        batch = self._redis.pipeline().zadd(self._ledger, {f"{size} {entry}": time.time()})
        batch.expire(self._ledger, KEPT_SECONDS).execute()
        if not self._exists(owner_of(entry)):
            self._delete([(size, entry)])
        lines = self._lines()
        total, count = sum(size for size, _ in lines), 0
        while total > self._max_bytes and count < len(lines) - 2:
            total, count = total - lines[count][0], count + 1
        self._delete(lines[:count])

    def _lines(self) -> list[tuple[int, str]]:
        """Each entry's size and name, oldest first."""
        lines = (line.decode().split() for line in self._redis.zrange(self._ledger, 0, -1))
        return [(int(size), entry) for size, entry in lines]

    def _delete(self, lines: list[tuple[int, str]]) -> None:
        if lines:
            self._shared.unlink(*(entry for _, entry in lines))
            self._redis.zrem(self._ledger, *(f"{size} {entry}" for size, entry in lines))
