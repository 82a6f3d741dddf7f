"""Compile the loops that numpy cannot express."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

_ARITHMETIC = {"fastmath": True, "error_model": "numpy"}


class _Cache(FunctionCache):
    def save_overload(self, *compiled: Any) -> None:
        with suppress(OSError):  # numba's own would let a full disk stop the sketch.
            super().save_overload(*compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, to run without the GIL. Indices go unchecked, so callers must be sure of them."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_ARITHMETIC)(function)
    with suppress(RuntimeError):  # With nowhere to write, as under a read-only home, it compiles at each start.
        compiled._cache = _Cache(function)
    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into the kernels that call it, which is sooner than as a kernel. Called from Python, it stays slow."""
    return register_jitable(forceinline=True, **_ARITHMETIC)(function)
