"""Do the parts of a long job in parallel, and tell how far it is."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from joblib import Parallel, delayed

from sketchcbr.cores import serial_blas

# It is told the stage, and how many of how many parts are done. Raising an exception in it cancels.
Progress = Callable[[str, int, int], None]

warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")  # Its remark on work that was cancelled


def quiet(stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


def each(stage: str, work: Callable[..., Any], items: Sequence[Any], progress: Progress) -> list[Any]:
    """Do `work` on each item in parallel, on whichever joblib backend is active, and stop when `progress` raises.

    By default that is threads: worker processes would outlive a killed parent with its faces, and hold up its exit.
    """
    with serial_blas():
        results = Parallel(-1, prefer="threads", return_as="generator")(map(delayed(work), items))
        with closing(results):
            done: list[Any] = []
            progress(stage, 0, len(items))
            for result in results:
                done.append(result)
                progress(stage, len(done), len(items))
            return done
