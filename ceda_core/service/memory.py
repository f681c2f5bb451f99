"""One bound on the memory of all reads and jobs together, with a queue for those that wait."""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from math import comb, inf
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ceda_core.cohort.model import Cohort
from ceda_core.errors import LimitError
from ceda_core.settings import settings

WAITING = "Waiting for memory, which other work on this server is using"
USUAL_BOUND = 4e9
SMALL = 0.01
"""Work that needs less than this share of the bound never waits."""
_M_ARENA_MAX = -8
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


@cache
def machine_bytes() -> float:
    """The memory of the machine, or of the container if that is less. Infinite if unknown."""
    limits = [inf]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for name in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return min(limits)


def resident_bytes() -> int:
    """What this process holds, on Linux, which kills a process that holds too much; else 0."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0


def _ask_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)


def share_heaps(cores: int) -> None:
    """Let a server's many threads use what the others have freed.

    Arrow would give each thread a heap of its own, and the C library eight to each core.
    """
    pa.set_memory_pool(pa.system_memory_pool())
    _ask_glibc("mallopt", _M_ARENA_MAX, cores)


def trim() -> None:
    """Return freed memory to the system, which the C library would keep."""
    _ask_glibc("malloc_trim", 0)


def give_back() -> None:
    """The same after a search for garbage, which holds up every other thread for a moment."""
    gc.collect()
    trim()


def working_bytes(subject: object, counted_by: str | None = None) -> float:
    """Roughly the most that work on a cohort or a table holds, from its shape.

    A table whose rows are `counted_by` a column is written out in full.
    """
    if isinstance(subject, pd.DataFrame):
        rows, width = subject.shape
        if counted_by in subject.columns:
            counts = pd.to_numeric(subject[counted_by], errors="coerce")
            # Both the longer table and the cohort are yet to be made.
            rows = 2 * min(counts.abs().sum(), settings().max_rows)
        return rows * (8 * width + 100) + 20_000 * width
    assert isinstance(subject, Cohort)
    width = len(subject.features)
    sets = max(s for k in (0, 1, 2, 3) if (s := comb(width, k)) <= settings().max_sets)
    return subject.n * (8 * width + 300) + 200 * sets


@dataclass(eq=False)
class Claim:
    """One piece of work's share of the memory."""

    source: str
    size: float = 0
    wanted: float = 0
    """What it is waiting for, or 0."""


class Memory:
    """Lets work start in turn, as its estimate fits. What is larger than the bound runs alone.

    `make_room(bytes, sources)` is asked to shrink the caches to so many bytes, sparing the
    sources that are in use.
    """

    def __init__(self, megabytes: int | None, make_room: Callable[[float, set[str]], bool]) -> None:
        self.bound = megabytes * 1e6 if megabytes else min(USUAL_BOUND, machine_bytes() / 2)
        self._make_room = make_room
        self._claims: list[Claim] = []
        self._changed = threading.Condition()

    @contextmanager
    def claim(self, source: str) -> Iterator[Claim]:
        """A place in the queue, and whatever `grow` adds to it, until the block ends."""
        claim = Claim(source)
        with self._changed:
            self._claims.append(claim)
        try:
            yield claim
        finally:
            try:
                if claim.size > 10 * SMALL * self.bound:
                    give_back()
            finally:
                with self._changed:
                    self._claims.remove(claim)
                    self._changed.notify_all()

    def grow(self, claim: Claim, size: float, waiting: Callable[[], None]) -> None:
        """Wait until the claim can be this large. `waiting` is called meanwhile, and may raise."""
        if size <= claim.size:
            return
        if size < SMALL * self.bound:
            claim.size = size
            return
        with self._changed:
            # It holds no share while it waits, so two that grow cannot wait for each other.
            claim.size, claim.wanted = 0, size
        while not self._granted(claim):
            waiting()
        with self._changed:
            room = self.bound - sum(each.size for each in self._claims)
            in_use = {each.source for each in self._claims if each.size}
        if self._make_room(room, in_use):
            give_back()

    def _granted(self, claim: Claim) -> bool:
        def fits() -> bool:
            first = next(each for each in self._claims if each.wanted)
            sizes = [each.size for each in self._claims]
            alone = max(sizes) < SMALL * self.bound
            return first is claim and (alone or sum(sizes) + claim.wanted <= self.bound)

        with self._changed:
            if granted := self._changed.wait_for(fits, 0.1):
                claim.size, claim.wanted = claim.wanted, 0
                self._changed.notify_all()
            return granted

    def queued(self) -> list[str]:
        """The source of each piece of work that waits, in turn."""
        with self._changed:
            return [claim.source for claim in self._claims if claim.wanted]

    def check(self, claim: Claim) -> None:
        """Stop the largest work before the system kills the process, should estimates fail."""
        with self._changed:
            largest = max(self._claims, key=lambda each: each.size, default=None)
        if claim is largest and resident_bytes() > 0.9 * machine_bytes():
            raise MemoryError


def require_possible(size: float) -> None:
    """Refuse a read that the machine could not hold even if it did nothing else."""
    if size > machine_bytes():
        raise LimitError(
            f"it would need about {size / 1e9:.1f} GB of memory, and the server has "
            f"{machine_bytes() / 1e9:.1f} GB. Keep fewer rows or columns."
        )
