"""Compile the loops that numpy cannot express."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    def save_overload(self, *compiled: Any) -> None:
        with suppress(OSError):  # numba's own would let a full disk stop the sketch.
            super().save_overload(*compiled)


def kernel(function: Function) -> Function:
    """Compile on first use, to run without the GIL. Indices go unchecked, so callers must be sure of them."""
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # With nowhere to write, as under a read-only home, it compiles at each start.
        compiled._cache = _Cache(function)
    return compiled
