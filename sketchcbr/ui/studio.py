"""What the tabs and routes of one running app share."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from sketchcbr.memory import WORK
from sketchcbr.study.site import Site, TooFastError
from sketchcbr.ui import needs
from sketchcbr.ui.gallery import Gallery
from sketchcbr.ui.scratch import Scratch
from sketchcbr.ui.visit import Visits

MAX_QUEUE = 64
Done = TypeVar("Done")


class Queue:
    """Work that takes turns on some cores. What waits holds no thread, so it keeps no vote waiting."""

    def __init__(self, cores: int, length: int) -> None:
        self._cores, self._length = CapacityLimiter(cores), length

    async def run(self, work: Callable[[], Done], need: int = needs.SKETCH) -> Done:
        """Wait for a core and for `need` bytes of memory."""

        def with_memory() -> Done:
            with WORK.taking(need):
                return work()

        if self._cores.statistics().tasks_waiting >= self._length:
            raise TooFastError("The queue is full; try again in a moment.")
        return await to_thread.run_sync(with_memory if need else work, limiter=self._cores)


class Studio:
    def __init__(self) -> None:
        self.scratch, self.gallery, self.visits, self.site = Scratch(), Gallery(), Visits(), Site()
        self.drawing = Queue(cores=2, length=MAX_QUEUE)  # For the page, the API and the arena alike
        self.frames = Queue(cores=1, length=8)  # Of the live previews. They never wait for their key frames.
        self.key_frames = Queue(cores=1, length=8)

    def sweep(self) -> None:
        """Forget what is no longer in use, in memory and on disk."""
        visits = self.visits.sweep()
        uploads = [name for visit in visits for names in list(visit.boxes.values()) for name in names]
        self.scratch.keep(uploads, [folder for visit in visits if visit.workshop for folder in visit.workshop.folders])
        self.scratch.sweep()
