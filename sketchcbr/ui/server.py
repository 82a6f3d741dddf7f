"""Start the app, and tidy up after it."""

import ctypes
import gc
import platform
import shutil
import signal
import threading

_M_ARENA_MAX = -8  # From glibc's malloc.h


def serve() -> None:
    """Serve until interrupted."""
    if platform.libc_ver()[0] == "glibc":  # Else every thread that ever drew keeps a sketch's worth of memory.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # What is made at the start lasts. Collections would walk it in vain, later stopping every visitor for 0.1 s.
    gc.disable()
    from sketchcbr.study.site import Site
    from sketchcbr.ui.page import build_page, launch
    from sketchcbr.ui.studio import Studio

    studio, site, stop = Studio(), Site(), threading.Event()
    page = build_page(studio, site)
    gc.freeze()
    gc.enable()
    threading.Thread(target=studio.warm, daemon=True).start()
    mirroring = threading.Thread(target=site.mirror.keep if site.mirror else None, args=[stop], daemon=True)
    mirroring.start()
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: stop.set())
    try:
        launch(page, studio, site)
        studio.sweep()
        while not stop.wait(15):
            studio.sweep()
    finally:
        page.close(verbose=False)
        threading.excepthook = lambda _: None  # A warm-up that is still running may be cut short.
        stop.set()
        mirroring.join(25)
        shutil.rmtree(studio.scratch.folder, ignore_errors=True)
