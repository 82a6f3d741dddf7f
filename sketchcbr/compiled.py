"""Compile the loops that numpy cannot express."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, to run without the GIL. Indices go unchecked, so callers must be sure of them."""
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # With nowhere to write, as under a read-only home, it compiles at each start.
        compiled.enable_caching()
    return compiled
