"""Time every feature through the library, the command, the API and the page, beside its baselines.

    pip install -e ".[test]"
    python benchmarks/speed.py DATA [portrait library command drawings pairs network
                                     launch served stream memory load votes]

DATA holds portraits/, cuhk/ and fs2k/. `network` needs PyTorch, and TEST_POSTGRES adds PostgreSQL to the votes.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from timing import jpegs, run, seconds, tell

import sketchcbr
from sketchcbr.artist.catalogue import shipped_names
from sketchcbr.learn.fs2k import fs2k_pairs
from sketchcbr.learn.matching import match_folder
from sketchcbr.options import METHODS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # For the helpers that start the app and Chromium

PHONE = "glasses-goatee-phone-fullsize-01"


def unseen(data: Path) -> list[np.ndarray]:
    """Return 20 of FS2K's test photos at 1024 px."""
    chosen = fs2k_pairs(data / "fs2k", "bold", "test")[:20]
    return [np.asarray(ImageOps.pad(Image.open(pair.photo).convert("RGB"), (1024, 1024))) for pair in chosen]


def pix2pix() -> Callable:
    import torch
    from torch import nn

    widths = (3, 64, 128, 256, 512, 512, 512, 512, 512)
    downs = [nn.Conv2d(widths[n], widths[n + 1], 4, 2, 1) for n in range(8)]
    ups = [nn.ConvTranspose2d(widths[n + 1] * (1 + (n < 7)), widths[n], 4, 2, 1) for n in range(8)]
    nn.ModuleList(downs + ups).to(memory_format=torch.channels_last)

    def level(x, n=0):
        inner = torch.relu(downs[n](x))
        return torch.relu(ups[n](inner if n == 7 else torch.cat([inner, level(inner, n + 1)], 1)))

    return torch.inference_mode()(lambda _: level(torch.rand(1, 3, 512, 512).to(memory_format=torch.channels_last)))


def square_photos(data: Path, folder: Path) -> list[np.ndarray]:
    return [np.asarray(Image.open(path)) for path in jpegs(data, folder, (1024, 1024))]


def portrait(data: Path, folder: Path) -> None:
    """Each artist beside the filter, timed in turn so that both meet the same machine."""
    photos, times = square_photos(data, folder), {}
    sitters = [sketchcbr.find_sitters(photo)[0] for photo in photos]
    for name in shipped_names():
        draw = partial(sketchcbr.sketch, artist=name)
        own, baseline = seconds(draw, photos), seconds(cv2.pencilSketch, photos, 1)
        times[name] = own, baseline
        tell(f"1024 px portrait by {name}, against cv2.pencilSketch", own, baseline)
        tell("  As another style, against the first sketch", seconds(draw, sitters), own)
    slowest, baseline = max(times, key=times.get), float(np.median([own[1] for own in times.values()]))
    tell(f"The slowest, {slowest}, against the filter's median", times[slowest][0], baseline)
    draw = partial(sketchcbr.sketch, artist=slowest)
    tell("  On photos that were never profiled", seconds(draw, unseen(data), 1), baseline)


def network(data: Path, folder: Path) -> None:
    own = seconds(sketchcbr.sketch, square_photos(data, folder))
    tell("1024 px portrait, against a pix2pix-shaped network at 512 px", own, seconds(pix2pix()))


def library(data: Path, folder: Path) -> None:
    photos = square_photos(data, folder)
    own = seconds(sketchcbr.sketch, photos)
    tell("A phone's JPEG in Display P3", seconds(sketchcbr.sketch, [data / "portraits" / f"{PHONE}.jpg"]), own)
    large, small = (seconds(sketchcbr.sketch, jpegs(data, folder, size)) for size in ((3024, 4032), (866, 1155)))
    tell("12-megapixel JPEG, against 1 megapixel", large, small)
    for method in METHODS[1:]:
        tell(
            f"Method {method}",
            seconds(lambda photo, method=method: sketchcbr.sketch(photo, method=method), photos, 1),
            own,
        )
    tell("4096 px portrait", seconds(lambda photo: sketchcbr.sketch(photo, size=4096), photos, 1), own)
    for suffix in ("png", "jpg", "svg", "gif"):
        tell(f"Saving {suffix}", seconds(sketchcbr.sketch(photos[0]).save, [folder / f"a.{suffix}"]), own)
    crowd = data / "portraits" / "group-large-01.jpg"
    tell(
        f"All {len(sketchcbr.find_sitters(crowd))} in a crowd",
        seconds(lambda _: sketchcbr.sketch(sketchcbr.find_sitters(crowd)), rounds=1),
        own,
    )


def command(data: Path, folder: Path) -> None:
    photos = jpegs(data, folder, (866, 1155))
    one, (many, cores, _) = run("draw", photos[0], "-o", folder)[0], run("draw", *photos * 20, "-o", folder)
    tell("Command, one photo", one)
    tell(
        f"Command, each further photo of 100 ({cores:.1f} cores busy)",
        (many - one) / 99,
        seconds(lambda p: sketchcbr.sketch(p).save(folder / "a.png"), photos),
    )


def train(folder: Path, **sides: list[Path]) -> tuple[float, float]:
    """Return the seconds and the peak MB of `train`, with its report, on some photos and sketches."""
    for side, paths in sides.items():
        (folder / side).mkdir(parents=True)
        for n, path in enumerate(paths):
            (folder / side / f"{n}{path.suffix}").symlink_to(path.resolve())
    took, _, peak = run("train", folder, "-o", folder.with_suffix(".artist"))
    return took, peak


def drawings(data: Path, folder: Path) -> None:
    sketches = [pair.sketch for pair in fs2k_pairs(data / "fs2k", "bold")]
    few, many = (train(folder / str(count), sketches=sketches[:count]) for count in (24, 240))
    print(f"Learning from 24 drawings: {few[0]:.0f} s, {few[1]:.0f} MB")
    print(f"Learning from 240: {many[0]:.0f} s, {many[0] / few[0]:.2f}x as long, {many[1]:.0f} MB", flush=True)


def pairs(data: Path, folder: Path) -> None:
    sets = {"49 CUHK": match_folder(data / "cuhk/train").pairs[:49]}
    sets["490 FS2K"] = (fs2k_pairs(data / "fs2k", "bold") + fs2k_pairs(data / "fs2k", "contour"))[:490]
    for name, own in sets.items():
        took, peak = train(folder / name, photos=[p.photo for p in own], sketches=[p.sketch for p in own])
        print(f"Learning from {name} pairs: {took:.0f} s, {peak:.0f} MB", flush=True)


def main() -> None:
    import served

    with_app = served.launch, served.served, served.stream, served.memory, served.load, served.votes
    parts = {part.__name__: part for part in (portrait, library, command, drawings, pairs, network, *with_app)}
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(sys.argv[1]), Path(folder))


if __name__ == "__main__":
    main()
