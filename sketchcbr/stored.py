"""Declare the type, shape and range of a stored array, so that the loader can check it."""

from typing import Any

import numpy as np
from pydantic import PlainValidator, ValidationInfo


def array(dtype: str, *shape: int | None, within: tuple[float, float] = (-1e6, 1e6)) -> PlainValidator:
    """Return the annotation of an array field. `None` in `shape` allows any length.

    In a card the field holds the array's name; the arrays themselves are the validation context.
    """

    def look_up(name: Any, info: ValidationInfo) -> np.ndarray:
        found = (info.context or {}).get(name) if isinstance(name, str) else None
        require(found is not None, "an array is missing")
        found = np.asarray(found)
        require(found.dtype == dtype, f"an array should be {dtype}")
        fits = found.ndim == len(shape) and all(want in (None, n) for want, n in zip(shape, found.shape, strict=True))
        require(fits, "an array has the wrong shape")
        with np.errstate(over="ignore"):  # The bounds may not fit a short float.
            inside = np.isfinite(found) & (within[0] <= found) & (found <= within[1])
        require(inside.all(), "an array holds a value out of range")
        return np.ascontiguousarray(found)

    return PlainValidator(look_up)


def require(condition: Any, problem: str) -> None:
    """Raise `ValueError`, which the loader reports as a damaged artist, unless `condition` holds."""
    if not condition:
        raise ValueError(problem)
