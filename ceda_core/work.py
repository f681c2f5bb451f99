"""How a long computation uses threads, reports progress, stops and shares results.

Analyses call the functions here and know nothing of who runs them. In a script nobody is
watching, and the calls do the plain thing. The dashboard runs each job under a `Watcher`.
"""

import gc
import inspect
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from threadpoolctl import ThreadpoolController

from ceda_core import text
from ceda_core.settings import settings

Item = TypeVar("Item")
Result = TypeVar("Result")
Analysis = TypeVar("Analysis", bound=Callable[..., Any])

_RESOLVERS: dict[object, dict[str, Callable[[Any], object]]] = {}
_RESOLVED: WeakKeyDictionary[Any, dict[object, object]] = WeakKeyDictionary()


class Cancelled(Exception):
    """Raised inside a computation that nobody wants any more."""


class Watcher:
    """The runner's side of a computation. This base class watches nothing."""

    def check(self) -> None:
        """Raise `Cancelled` if the computation should stop. Called from any thread."""

    def report(self, stage: str, fraction: float) -> None:
        """Note how much of the current stage is done."""

    def needs(self, size: float) -> None:
        """Return once this many bytes of memory are free for the computation."""

    def preview(self, result: object) -> None:
        """Take an unfinished result, to be shown until the final one replaces it."""

    def reuse(self, analysis: Callable[..., Result], cohort: Any, **options: Any) -> Result:
        """Return `analysis(cohort, **options)`, from a cache if there is one."""
        return analysis(cohort, **options)


class _OneBlasThread(ContextDecorator):
    """Keeps linear algebra to one thread while any computation runs, and then restores it.

    CEDA fills the cores itself. The library's own threads wait for each other by spinning, which
    makes many small products ten times as slow wherever the cores are busy.
    """

    def __init__(self) -> None:
        self._lock, self._running, self._undo = Lock(), 0, ExitStack()

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._running:
                self._undo.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._running += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._running -= 1
            if not self._running:
                self._undo.close()


one_blas_thread = _OneBlasThread()
_NOBODY = Watcher()
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=_NOBODY)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Run the enclosed computation under `watcher`."""
    token = _watcher.set(watcher)
    try:
        with one_blas_thread:
            yield
    finally:
        _watcher.reset(token)


def resolving(**defaults: Callable[[Any], object]) -> Callable[[Analysis], Analysis]:
    """Name the functions of the cohort that an analysis calls for options that are None.

    A call with None then shares its result with one that gives the value.
    """

    def mark(analysis: Analysis) -> Analysis:
        _RESOLVERS[analysis] = defaults
        return analysis

    return mark


def spelled_out(
    analysis: Callable[..., object], cohort: Any, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Every option of a call, with the defaults filled in."""
    call = inspect.signature(analysis).bind(cohort, **options)
    call.apply_defaults()
    _, *given = call.arguments.items()
    resolvers = _RESOLVERS.get(analysis, {})
    return {
        name: _resolved(resolvers[name], cohort) if value is None and name in resolvers else value
        for name, value in given
    }


def _resolved(resolver: Callable[[Any], object], cohort: Any) -> object:
    known = _RESOLVED.setdefault(cohort, {})
    if resolver not in known:
        known[resolver] = resolver(cohort)
    return known[resolver]


class Remembering(Watcher):
    """Keeps every result that is reused."""

    def __init__(self) -> None:
        self._results: dict[object, Any] = {}

    def reuse(self, analysis: Callable[..., Result], cohort: Any, **options: Any) -> Result:
        key = analysis, cohort.fingerprint, repr(spelled_out(analysis, cohort, options))
        if key not in self._results:
            self._results[key] = analysis(cohort, **options)
        return self._results[key]


@contextmanager
def remembering() -> Iterator[None]:
    """Let `reuse` share results within the enclosed computation, even if nobody runs a cache."""
    with watched(Remembering() if _watcher.get() is _NOBODY else _watcher.get()):
        yield


@contextmanager
def collecting_later() -> Iterator[None]:
    """Put off the search for garbage, which would visit a wide table's objects again and again."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def check() -> None:
    """Stop here if the computation was cancelled."""
    _watcher.get().check()


def report(stage: str, fraction: float) -> None:
    """Report progress, and stop here if the computation was cancelled."""
    check()
    _watcher.get().report(stage, fraction)


def needs(size: float) -> None:
    """Say how many bytes a read is about to hold, and wait if others are using them."""
    _watcher.get().needs(size)


def preview(result: object) -> None:
    """Offer an unfinished result of the same type as the final one."""
    _watcher.get().preview(result)


def reuse(analysis: Callable[..., Result], cohort: Any, **options: Any) -> Result:
    """Run an analysis that this one builds on, sharing its cached result with other views."""
    # A shared result must not take on a report's style.
    with text.styled(text.HOUSE), one_blas_thread:
        return _watcher.get().reuse(analysis, cohort, **options)


def in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str | None = None
) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, with progress and a cancel check between.

    `function` should release the GIL. Only a few items run ahead of the consumer, which bounds
    memory and the delay before a cancel takes effect.
    """
    threads = min(settings().threads, len(items))
    results = _ahead(function, items, threads) if threads > 1 else map(function, items)
    with one_blas_thread:
        for done, result in enumerate(results, start=1):
            if stage is None:
                check()
            else:
                report(stage, done / len(items))
            yield result


def _ahead(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(threads, thread_name_prefix="ceda-chunk")
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(copy_context().run, function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
