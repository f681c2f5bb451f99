"""How numeric loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that a thread pool can run it in chunks.

    numba's own `parallel=True` can abort the process when two threads call it. The machine code
    is cached beside the source or, for a read-only install, in the user's cache folder. The cache
    notices changes to the kernel's own file only, so kernels call no kernel from another file.
    """
    options: dict[str, Any] = {"nogil": True, "forceinline": True, "error_model": "numpy"}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # Neither folder is writable.
        return cast(Function, njit(**options)(function))
