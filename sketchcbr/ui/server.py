"""Start the app, and tidy up after it."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NoReturn

from sketchcbr import find_sitters, sketch, startup
from sketchcbr.memory import WORK
from sketchcbr.see.examples import example
from sketchcbr.ui import heap

if TYPE_CHECKING:
    from sketchcbr.ui.visit import Visits

# Bytes in the process, beyond which it keeps nothing for the sake of speed; and beyond which it keeps no idle photo
CROWDED, FULL = 880_000_000, 960_000_000
SWEEP_EVERY = 15  # Seconds
LAST_MIRRORING = 20  # Seconds that the last votes may take to reach the Hub


def serve() -> NoReturn:
    """Serve until interrupted, then end the process."""
    heap.share()
    # What is made at the start lasts. Collections would walk it in vain, later stopping every visitor for 0.1 s.
    gc.disable()
    os.environ["MPLBACKEND"] = "agg"  # Else Gradio imports pyplot, at the first call, to ask which it is.
    with _warming_up():
        startup.import_gradio()
        from sketchcbr.ui.backend import Backend
        from sketchcbr.ui.launch import launch
        from sketchcbr.ui.page import build_page

        backend, stop = Backend(), threading.Event()
        page, mirror = build_page(backend), backend.ballot_box.mirror
    gc.freeze()
    gc.enable()
    WORK.strict, WORK.make_room = True, partial(_make_room, backend.visits)
    threading.Thread(target=backend.gallery.warm, daemon=True).start()
    mirroring = threading.Thread(target=mirror.keep if mirror else None, args=[stop], daemon=True)
    mirroring.start()
    signals: list[int] = []  # A handler may take no lock, as the thread that it interrupts may hold it.
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda number, _: signals.append(number))
    try:
        launch(page, backend)
        swept = -float("inf")
        while not signals:
            if time.monotonic() - swept > SWEEP_EVERY:
                swept = time.monotonic()
                backend.sweep()
                heap.trim()
            time.sleep(0.1)  # A signal that another thread catches does not wake this one.
    finally:
        page.close(verbose=False)
        stop.set()
        mirroring.join(LAST_MIRRORING)
        backend.ballot_box.store.close()
        backend.scratch.close()
    # Python's own exit would wait for every sketch, upload to the Hub and pool of workers, however long they take.
    sys.stderr.flush()
    os._exit(0)


@contextmanager
def _warming_up() -> Iterator[None]:
    """Load or compile what a sketch needs, on the core that importing leaves idle."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(usual / 50)  # The sketch asks for the GIL thousands of times, and would wait at each.
    threading.Thread(target=lambda: sketch(find_sitters(example(), 1)[0], size=64), daemon=True).start()
    yield
    sys.setswitchinterval(usual)


def _make_room(visits: Visits, need: int, left: int) -> None:
    """Free what can be had again, the cheapest first, for as long as the process would grow too large."""
    visits.lighten(left)
    if heap.resident() + need > CROWDED:
        heap.trim()
    if heap.resident() + need > CROWDED:
        visits.lighten(0)
        heap.trim()
    if heap.resident() + need > FULL and need > WORK.total / 2:  # Not at every sketch, while teaching fills it
        visits.let_go(0)
        heap.trim()
