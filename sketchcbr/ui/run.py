"""Long work for one visitor, which goes on between their requests and can be cancelled at any time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from sketchcbr.errors import TrainingError
from sketchcbr.learn.progress import Progress

_turn = threading.Lock()  # One run takes every core, so they go one at a time.


class Run[Done]:
    """It only works out a result. Nothing changes until someone comes for that, so an abandoned run does no harm."""

    def __init__(self, title: str, work: Callable[[Progress], Done]) -> None:
        self.title = title
        self.progress = ("Waiting for another run to end" if _turn.locked() else "Starting", 0, 0)
        self.result: Future[Done] = Future()
        self._cancelled = False
        threading.Thread(target=self._work, args=[work], daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True

    def _work(self, work: Callable[[Progress], Done]) -> None:
        try:
            with _turn:
                self._report("Starting", 0, 0)
                self.result.set_result(work(self._report))
        except Exception as error:
            self.result.set_exception(error)

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._cancelled:
            raise TrainingError("Cancelled.")
        self.progress = (stage, done, total)
