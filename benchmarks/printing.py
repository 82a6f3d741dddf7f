"""The time of each option through the library, the command and the API, beside a 1024 px portrait's.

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
    "Pen plot as SVG": ("svg", {"pen": 0.5}),
    "Pen plot's preview": ("png", {"pen": 0.5}),
    "SVG of the marks": ("svg", {}),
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


def spent(
    work: Callable, photos: list[Path], clock: Callable = time.process_time, rounds: int = 3, given: Callable = Path
) -> np.ndarray:
    """Return the mean over photos of the least wall time and processor time. `given` is called off the clock."""

    def once(item) -> np.ndarray:
        start = time.perf_counter(), clock()
        work(item)
        return np.subtract((time.perf_counter(), clock()), start)

    return np.mean([np.min([once(given(photo)) for _ in range(rounds)], 0) for photo in photos], 0)


def tell(title: str, times: dict[str, np.ndarray]) -> None:
    print(title)
    first = next(iter(times.values()))
    for name, own in times.items():
        wall, processor = (f"{1000 * one:.0f} ms, {ratio:.2f}x" for one, ratio in zip(own, own / first, strict=True))
        print(f"  {name}: {wall}; on the processor {processor}", flush=True)


def main(photos: list[Path], folder: Path) -> None:
    def library(format: str, options: dict, photo: Path) -> None:
        sketch(photo, **options).save(folder / f"a.{format}")

    def command(format: str, options: dict, photo: Path) -> None:
        flags = [f"--{name}={value}" for name, value in options.items()]
        line = [sys.executable, "-m", "sketchcbr", "draw", photo, "-o", folder / f"a.{format}", *flags]
        subprocess.run(line, check=True, capture_output=True)

    def api(format: str, options: dict, photo: Path) -> None:
        client.predict(handle_file(photo), format=format, **options, api_name="/draw")

    def each(way: Callable, photos: list[Path], **how) -> dict[str, np.ndarray]:
        return {name: spent(partial(way, *file), photos, **how) for name, file in FILES.items()}

    tell("Library", each(library, photos))
    changes = {"The first sketch": spent(sketch, photos)}
    changes["Its last stage, from marks to picture"] = spent(lambda one: one.page.image(), photos, given=sketch)
    for name, options in CHANGES.items():
        changes[name] = spent(lambda one, own=options: one.changed(**own).image, photos, given=sketch)
    tell("Without drawing again", changes)
    tell("Command", each(command, photos[:1], clock=lambda: sum(psutil.Process().cpu_times()[2:4]), rounds=2))
    with serving(folder / "app") as app:
        client, server = Client(app.url, verbose=False, download_files=folder), psutil.Process(app.pid)
        while server.cpu_percent(2) > 2:  # It is still drawing its gallery.
            pass
        tell("API, on the server", each(api, photos, clock=lambda: sum(server.cpu_times()[:2])))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main([Path(sys.argv[1], "portraits", f"{own}-01.jpg") for own in PHOTOS], Path(name))
