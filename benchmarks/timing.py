"""What speed.py and served.py time with."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import psutil
from PIL import Image, ImageOps

PHOTOS = ("braids-smile", "long-beard", "hair-bun-white-background", "turban-elderly", "dim-indoor-phone")


def seconds(work: Callable, items=(None,), rounds: int = 3) -> float:
    """Return the mean over items of the median time, after one unmeasured run."""
    times = []
    for item in items:
        for _ in range(rounds + 1):
            start = time.perf_counter()
            work(item)
            times.append(time.perf_counter() - start)
    return float(np.median(np.reshape(times, (len(items), -1))[:, 1:], axis=1).mean())


def tell(what: str, own: float, baseline: float | None = None) -> None:
    print(
        f"{what}: {own * 1000:.0f} ms" + (f", {own / baseline:.2f}x of {baseline * 1000:.0f} ms" if baseline else ""),
        flush=True,
    )


def jpegs(data: Path, folder: Path, size: tuple[int, int]) -> list[Path]:
    paths = [folder / f"{name}-{size[0]}.jpg" for name in PHOTOS]
    for name, path in zip(PHOTOS, paths, strict=True):
        photo = np.asarray(ImageOps.pad(Image.open(data / "portraits" / f"{name}-01.jpg"), size))
        noise = np.random.default_rng(0).integers(0, 6, (*photo.shape[:2], 1), np.uint8).repeat(3, 2)  # As a sensor's
        Image.fromarray(cv2.add(photo, noise)).save(path, quality=90)
    return paths


def run(*arguments) -> tuple[float, float, float]:
    """Run the command, and return its seconds, its cores in use and its processes' peak memory in MB."""
    start, peak, before = time.perf_counter(), 0, sum(os.times()[2:4])
    process = psutil.Popen(
        [sys.executable, "-m", "sketchcbr", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
        except psutil.Error:  # It has just ended.
            continue
        time.sleep(0.1)
    assert process.returncode == 0, arguments
    took = time.perf_counter() - start
    return took, (sum(os.times()[2:4]) - before) / took, peak / 1e6
