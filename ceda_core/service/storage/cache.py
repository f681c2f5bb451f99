"""Computed values, bounded in bytes and filed under the upload that owns them."""

import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from flask import Flask
from flask_caching import Cache
from flask_caching.backends.base import BaseCache

Value = TypeVar("Value")


def weigh(value: object) -> int:
    """Roughly the bytes that a value holds, found without copying its arrays."""
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return len(rest) + sum(memoryview(buffer).nbytes for buffer in buffers)


class BoundedMemory(BaseCache):
    """A flask-caching backend that holds objects as they are and drops the least recently used.

    The two newest stay whatever their size, or a large cohort and its sub-collection would
    evict each other on every click.
    """

    def __init__(self, max_bytes: int) -> None:
        super().__init__()
        self._max_bytes = max_bytes
        self._entries: OrderedDict[str, tuple[object, int]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.RLock()

    @classmethod
    def factory(
        cls, app: Flask, config: dict[str, Any], args: list[Any], kwargs: dict[str, Any]
    ) -> BaseCache:
        return cls(kwargs["max_bytes"])

    def get(self, key: str) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def set(self, key: str, value: Any, timeout: object = None) -> bool:
        size = weigh(value)
        with self._lock:
            self.delete(key)
            self._entries[key] = value, size
            self._bytes += size
            while self._bytes > self._max_bytes and len(self._entries) > 2:
                self.delete(next(iter(self._entries)))
        return True

    def delete(self, key: str) -> bool:
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is not None:
                self._bytes -= entry[1]
            return entry is not None

    def entries(self) -> list[str]:
        """Every key."""
        with self._lock:
            return list(self._entries)


def backend(server: Flask, config: dict[str, Any]) -> Any:
    """The backend of a new flask-caching cache, which jobs can use outside any request."""
    with server.app_context():
        return Cache(server, with_jinja2_ext=False, config=config).cache


def owner_of(entry: str) -> str:
    """What an entry's name, or a client's, starts with."""
    return entry.partition("/")[0]


class MemoryCache:
    """A cache that computes each key once, and keeps nothing for an owner who has gone."""

    def __init__(self, server: Flask, megabytes: float, exists: Callable[[str], bool]) -> None:
        config = {
            "CACHE_TYPE": f"{__name__}.{BoundedMemory.__name__}",
            "CACHE_OPTIONS": {"max_bytes": int(megabytes * 1e6)},
        }
        self._backend: BoundedMemory = backend(server, config)
        self._exists = exists
        self._computing: dict[str, threading.Event] = {}
        self._lock = threading.Lock()

    def get(self, owner: str, key: str) -> Any:
        """The stored value, or None."""
        return self._backend.get(f"{owner}/{key}")

    def once(
        self,
        owner: str,
        key: str,
        compute: Callable[[], Value],
        waiting: Callable[[], None] = lambda: None,
    ) -> Value:
        """The stored value, computed in this thread unless another is already at it.

        A thread only ever waits for one that is running, so a full pool cannot deadlock. It calls
        `waiting` meanwhile, which may raise to give up, and takes over if the other fails.
        """
        entry, mine = f"{owner}/{key}", threading.Event()
        while True:
            with self._lock:
                if (value := self._backend.get(entry)) is not None:
                    return value
                first = self._computing.setdefault(entry, mine)
            if first is mine:
                break
            while not first.wait(0.05):
                waiting()
        try:
            value = compute()
            self._backend.set(entry, value)
            # Checked after storing: an owner is removed before its entries are purged, so either
            # that purge or this check catches the entry.
            if not self._exists(owner):
                self._backend.delete(entry)
            return value
        finally:
            with self._lock:
                del self._computing[entry]
            mine.set()

    def purge(self) -> None:
        """Delete everything whose owner has gone."""
        entries = self._backend.entries()
        gone = {owner for owner in set(map(owner_of, entries)) if not self._exists(owner)}
        for entry in entries:
            if owner_of(entry) in gone:
                self._backend.delete(entry)

    def confirm_purged(self) -> None:
        """Raise a `Fault` if `purge` may have left something behind, which in memory it cannot."""
