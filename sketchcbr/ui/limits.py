"""How much is asked of the server at once: queues for its cores, and a rate for each address."""

import hmac
import secrets
import threading
import time
from collections.abc import Callable

from anyio import CapacityLimiter, to_thread

from sketchcbr.errors import SketchError
from sketchcbr.memory import WORK
from sketchcbr.ui import needs


class TooFastError(SketchError):
    """A queue is full, or a rate limit was reached."""


class Queue:
    """Work that takes turns on some cores. What waits holds no thread, so it keeps no vote waiting."""

    def __init__(self, cores: int, length: int) -> None:
        self._cores, self._length = CapacityLimiter(cores), length

    async def run[Done](self, work: Callable[[], Done], need: int = needs.SKETCH) -> Done:
        """Wait for a core and for `need` bytes of memory."""

        def with_memory() -> Done:
            with WORK.taking(need):
                return work()

        if self._cores.statistics().tasks_waiting >= self._length:
            raise TooFastError("The queue is full; try again in a moment.")
        return await to_thread.run_sync(with_memory if need else work, limiter=self._cores)


class RateLimit:
    """Points a minute for each address. Addresses are held as keyed hashes, in memory, for that minute."""

    def __init__(self, points: int) -> None:
        self.points, self._lock = points, threading.Lock()
        self._start_minute()

    def _start_minute(self) -> None:
        self._since, self._key, self._spent = time.monotonic(), secrets.token_bytes(16), dict[bytes, int]()

    def spend(self, address: str, points: int) -> None:
        with self._lock:
            if time.monotonic() - self._since > 60:
                self._start_minute()
            who = hmac.digest(self._key, address.encode(), "sha256")
            if self._spent.get(who, 0) + points > self.points:
                raise TooFastError("Too many requests have come from your network; wait a minute and go on.")
            self._spent[who] = self._spent.get(who, 0) + points
