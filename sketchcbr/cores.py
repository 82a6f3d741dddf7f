"""Use two cores for one sketch, without getting in the way of other sketches."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import scipy.linalg  # noqa: F401 - numba multiplies with scipy's BLAS, which must be loaded to be found.
from threadpoolctl import ThreadpoolController

_helper, _libraries = ThreadPoolExecutor(1), ThreadpoolController()
# Once so large a block has been freed, glibc keeps freed memory at hand (see mallopt(3)), where it would
# hand each picture back to the system and fault it in again. No page of the block is touched.
np.empty(32_000_000, np.uint8)
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


def both[First, Second](first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """Return both results. A helper thread takes the second if it is free; nobody queues for it."""
    offered = _helper.submit(second)
    return first(), second() if offered.cancel() else offered.result()


def halves(work: Callable[[int, int], object], length: int, step: int = 1) -> None:
    """Do `work(start, stop)` on `both` halves of a range, cut at a multiple of `step`."""
    middle = length // (2 * step) * step
    both(lambda: work(middle, length), lambda: work(0, middle))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread while anyone is in here: its idle threads spin, and starve all others."""
    global _users
    with _lock:
        if (_users := _users + 1) == 1:
            _limit.enter_context(_libraries.limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if (_users := _users - 1) == 0:
                _limit.close()
