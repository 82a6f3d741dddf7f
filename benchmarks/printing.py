"""The processor time of each option through the library, the command and the API, beside a 1024 px portrait's.

python benchmarks/printing.py DATA

DATA holds portraits/.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from gradio_client import Client, handle_file

from sketchcbr import sketch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import serving

PHOTOS = ("braids-smile", "long-beard", "turban-elderly")
ERASE, HAIR = (
    json.dumps([{"paint": own, "radius": 0.03, "points": [[0.4, 0.2], [0.6, 0.2]]}]) for own in ("erase", "hair")
)
FILES = {
    "1024 px": ("png", {}),
    "A4 PNG": ("png", {"page": "A4"}),
    "A4 PDF with a caption": ("pdf", {"page": "A4", "caption": "Ada"}),
    "A3 PNG": ("png", {"page": "A3"}),
    "Cut-out in navy": ("png", {"paper": "none", "ink": "navy"}),
    "Corrected part": ("png", {"brush": HAIR}),
}
CHANGES = {
    "Darkness": {"darkness": 1.3},
    "Paper": {"paper": "ivory"},
    "Cut-out": {"paper": "none"},
    "Page and caption": {"page": "A4", "size": 1024, "caption": "Ada"},
    "Eraser": {"brush": ERASE},
}


def spent(work: Callable, items: list, clock: Callable[[], float] = time.process_time, rounds: int = 3) -> float:
    """Return the mean over items of the least processor time."""

    def once(item) -> float:
        start = clock()
        work(item)
        return clock() - start

    return float(np.mean([min(once(item) for _ in range(rounds)) for item in items]))


def tell(title: str, times: dict[str, float]) -> None:
    first = next(iter(times.values()))
    print(title, *(f"  {name}: {own * 1000:.0f} ms, {own / first:.2f}x" for name, own in times.items()), sep="\n")


def main(photos: list[Path], folder: Path) -> None:
    def library(format: str, options: dict, photo: Path) -> None:
        sketch(photo, **options).save(folder / f"a.{format}")

    def command(format: str, options: dict, photo: Path) -> None:
        flags = [f"--{name}={value}" for name, value in options.items()]
        line = [sys.executable, "-m", "sketchcbr", "draw", photo, "-o", folder / f"a.{format}", *flags]
        subprocess.run(line, check=True, capture_output=True)

    def api(format: str, options: dict, photo: Path) -> None:
        client.predict(handle_file(photo), format=format, **options, api_name="/draw")

    def each(way: Callable, photos: list[Path], **how) -> dict[str, float]:
        return {name: spent(partial(way, *file), photos, **how) for name, file in FILES.items()}

    tell("Library", each(library, photos))
    drawn = list(map(sketch, photos))
    changes = {name: spent(lambda one, own=own: one.changed(**own).image, drawn) for name, own in CHANGES.items()}
    tell("Without drawing again", {"The first sketch": spent(sketch, photos)} | changes)
    tell("Command", each(command, photos[:1], clock=lambda: sum(psutil.Process().cpu_times()[2:4]), rounds=2))
    with serving(folder / "app") as app:
        client, server = Client(app.url, verbose=False, download_files=folder), psutil.Process(app.pid)
        while server.cpu_percent(2) > 2:  # It is still drawing its gallery.
            pass
        tell("API, on the server", each(api, photos, clock=lambda: sum(server.cpu_times()[:2])))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main([Path(sys.argv[1], "portraits", f"{own}-01.jpg") for own in PHOTOS], Path(name))
