"""How numeric loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "forceinline": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that a thread pool can run it in chunks.

    numba's own `parallel=True` can abort the process when two threads call it. The machine code
    is cached beside the source or, for a read-only install, in the user's cache folder. The cache
    notices changes to the kernel's own file only, so kernels call no kernel from another file.

    A first run waits for the compiler. Sorting, searching and sums along an axis each add a second
    or more to that wait, so they are done outside a kernel, or as plain loops.
    """
    return _cached(function, _OPTIONS)


def filler(function: Function) -> Function:
    """A kernel that makes and returns no array, but fills those that it is given.

    It needs no counts of references, so it compiles sooner and its slices cost nothing. It must
    not take a random generator, which would then never be freed.
    """
    return _cached(function, _OPTIONS | {"_nrt": False})


def _cached(function: Function, options: dict[str, Any]) -> Function:
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # Neither folder is writable.
        return cast(Function, njit(**options)(function))


def inner(function: Function) -> Function:
    """A part of kernels, which makes no array. Python can never call it."""
    return cast(Function, njit(**_INNER)(function))


def rough(function: Function) -> Function:
    """An `inner` part that may multiply and add in one step. Its last digit varies by processor."""
    return cast(Function, njit(fastmath={"contract"}, **_INNER)(function))
