"""Computed values, bounded in bytes and filed under the upload that owns them."""

import pickle
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np
from flask import Flask
from flask_caching import Cache
from flask_caching.backends.base import BaseCache

Value = TypeVar("Value")


_SAMPLE = 200


class _Tally:
    """Stands in for a file. A pickler that was its own would keep the value until Python's next
    search for garbage, long after its eviction or removal."""

    total = 0

    def write(self, data: Any) -> None:
        self.total += memoryview(data).nbytes


class _Scales(pickle.Pickler):
    """Counts the bytes of a pickle. Arrays are not copied, and long collections are sampled."""

    def __init__(self) -> None:
        self.tally = _Tally()
        super().__init__(self.tally, protocol=5, buffer_callback=self.tally.write)

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, np.ndarray) and value.dtype == object and value.size > _SAMPLE:
            sample = value.flat[:: value.size // _SAMPLE]
            texts = value.size * sum(map(sys.getsizeof, sample)) // len(sample)
            self.tally.total += value.nbytes + texts
            return 0
        if type(value) in (tuple, list, dict) and len(value) >= 2 * _SAMPLE:
            # A copy, since another thread may add to a dict.
            items = list(value.values() if isinstance(value, dict) else value)
            some = items[:: len(items) // _SAMPLE + 1]
            self.tally.total += weigh(some) * len(items) // len(some)
            return 0
        return None


def weigh(value: object) -> int:
    """Roughly the bytes that a value holds."""
    scales = _Scales()
    scales.dump(value)
    return scales.tally.total


class BoundedMemory(BaseCache):
    """A flask-caching backend that holds objects as they are and drops the least recently used.

    An entry of over half the bound is large. The two newest of those stay beside the others, or
    a large cohort and its sub-collection would evict each other, and all else, on every click.
    What a holder keeps is never dropped to make room.
    """

    def __init__(self, max_bytes: int) -> None:
        super().__init__()
        self._max_bytes = max_bytes
        self._entries: OrderedDict[str, tuple[object, int]] = OrderedDict()
        self.bytes = 0
        self._kept: dict[str, tuple[float, Collection[str]]] = {}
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
            self.bytes += size
            self.trim()
        return True

    def trim(self) -> None:
        """Come back within the bound."""
        with self._lock:
            now = time.monotonic()
            self._kept = {name: held for name, held in self._kept.items() if held[0] > now}
            if self.bytes <= self._max_bytes:
                return
            kept = {key for _, keys in self._kept.values() for key in keys}
            small = large = 0
            for key, (_, size) in reversed(list(self._entries.items())):
                if is_large := size > self._max_bytes / 2:
                    large += 1
                else:
                    small += size
                if key not in kept and (large > 2 if is_large else small > self._max_bytes):
                    self.delete(key)

    def keep(self, holder: str, seconds: float, choose: Callable[[Any], Collection[str]]) -> None:
        """Replace the keys that a holder keeps by `choose(those keys)`, for so many seconds."""
        with self._lock:
            if keys := choose(self._kept.pop(holder, (0, ()))[1]):
                self._kept[holder] = time.monotonic() + seconds, keys

    def drop_large(self, spared: Collection[str]) -> bool:
        """Drop the oldest large entry that is not kept or of a spared owner, if there is one."""
        with self._lock:
            kept = {key for _, keys in self._kept.values() for key in keys}
            for key, (_, size) in self._entries.items():
                if size > self._max_bytes / 2 and key not in kept and owner_of(key) not in spared:
                    return self.delete(key)
            return False

    def delete(self, key: str) -> bool:
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is not None:
                self.bytes -= entry[1]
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

    def put(self, owner: str, key: str, value: object) -> None:
        """Store a value in this process, unless its owner has gone."""
        self._backend.set(f"{owner}/{key}", value)
        # Checked after storing: an owner is removed before its entries are purged, so either
        # that purge or this check catches the entry.
        if not self._exists(owner):
            self._backend.delete(f"{owner}/{key}")

    def keep(self, holder: str, owner: str, key: str, seconds: float) -> None:
        """Let no lack of room evict this value, present or to come, while the holder needs it."""
        self._backend.keep(holder, seconds, lambda kept: {*kept, f"{owner}/{key}"})

    def keep_on(self, holder: str, seconds: float, only: Collection[str] | None = None) -> None:
        """Go on keeping all of a holder's values, or `only` those with these keys."""

        def chosen(kept: Collection[str]) -> Collection[str]:
            return kept if only is None else {e for e in kept if e.partition("/")[2] in only}

        self._backend.keep(holder, seconds, chosen)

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
            self.put(owner, key, value := compute())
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
        self._backend.trim()

    @property
    def bytes(self) -> int:
        """What it holds in this process."""
        return self._backend.bytes

    def drop_large(self, spared: Collection[str]) -> bool:
        """Drop one large value whose owner is not spared. False if there is none."""
        return self._backend.drop_large(spared)

    def confirm_purged(self) -> None:
        """Raise a `Fault` if `purge` may have left something behind, which in memory it cannot."""
