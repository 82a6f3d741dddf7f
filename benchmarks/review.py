"""python benchmarks/review.py DATA [fit] [count]: fit the review's weights, and count what it catches in other data."""

import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from sklearn.linear_model import LogisticRegression

from sketchcbr.learn.cues import cues_of
from sketchcbr.learn.flags import Look, flags_of, look_at, measure
from sketchcbr.learn.fs2k import STYLES, fs2k_pairs
from sketchcbr.learn.matching import gather, match_folder
from sketchcbr.learn.pairs import DrawingFiles, PairFiles
from sketchcbr.learn.placing import DOUBT, Scan, find_face
from sketchcbr.see.landmarks import BROWS, EYES
from sketchcbr.see.photo import load_photo
from sketchcbr.see.sitter import Sitter, locate

DATA = Path(sys.argv[1])


def pair_sets(split: str, count: int) -> list[list[PairFiles]]:
    sets = [fs2k_pairs(DATA / "fs2k", style, split) for style in STYLES] + [match_folder(DATA / "cuhk" / split).pairs]
    return [random.Random(0).sample(own, min(count, len(own))) for own in sets]


def masters() -> list[list[DrawingFiles]]:
    return [gather(folder).files for folder in sorted((DATA / "masters").iterdir()) if folder.is_dir()]


def slipped(mesh: np.ndarray, n: int) -> np.ndarray:
    """Return a mesh with its eyes on the brows. The brows' own points stay, or go up by some or all of as much."""
    moved = mesh.copy()
    for eye, brow in zip(EYES, BROWS, strict=True):
        step = mesh[brow].mean(0) - mesh[eye].mean(0)
        moved[eye] += step
        moved[brow] += step * (0, 0.7, 1)[n % 3]
    return moved


def grey(rgb: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(rgb).convert("L").convert("RGB"))


def fit() -> None:
    pairs = [pair for own in pair_sets("train", 60) for pair in own]
    scans = [find_face(load_photo(own.sketch)) for own in pairs + [own for files in masters() for own in files]]
    drawings = [(scan.rgb, scan.mesh) for scan in scans if scan.mesh is not None and scan.doubt <= DOUBT]
    paths = [pair.photo for pair in pairs] + random.Random(0).sample(sorted((DATA / "heads/faces").iterdir()), 100)
    photos = [(own.photo, own.mesh) for path in paths if (own := next(locate(load_photo(path)), None))]
    photos += [(grey(rgb), mesh) for rgb, mesh in photos[::4]]
    drawn = [cues_of(*own) for own in drawings]
    on_brows = [cues_of(rgb, slipped(mesh, n)).eyes for n, (rgb, mesh) in enumerate(drawings)]
    for name, right, wrong in (
        ("PHOTO_WEIGHTS", [own.surface for own in drawn], [cues_of(*own).surface for own in photos]),
        ("BROW_WEIGHTS", [own.eyes for own in drawn], on_brows),
    ):
        model = LogisticRegression(C=10, max_iter=2000).fit(right + wrong, [0] * len(right) + [1] * len(wrong))
        print(name, "=", tuple(np.r_[model.coef_[0], model.intercept_].round(2).tolist()))


def count() -> None:
    tallies: dict[str, Counter[str]] = {}

    def tally(trial: str, looks: Sequence[Look], counted: slice = slice(None)) -> None:
        tallies.setdefault(trial, Counter()).update(flag.text[:32] if flag else "" for flag in flags_of(looks)[counted])

    for files in pair_sets("test", 48):
        looks, sitters, scans = zip(*map(look_at, files), strict=True)
        for start in range(0, len(files) - 11, 12):
            trials(*(list(own[start : start + 12]) for own in (looks, sitters, scans)), tally)
    for files in masters():
        tally("Right: masters, which were fitted to", [look_at(own)[0] for own in files])
    tally("Everyday photos as drawings", [look_at(own)[0] for own in gather(DATA / "portraits").files])
    for trial, found in tallies.items():
        print(f"{trial}: {found.total() - found['']} of {found.total()} flagged", dict(found))


def trials(looks: list[Look], sitters: list[Sitter], scans: list[Scan], tally: Callable[..., None]) -> None:
    """Make each mistake with one set of pairs."""

    def paired(photo: int, drawing: int) -> Look:
        files = replace(looks[drawing].files, photo=looks[photo].files.photo)
        return measure(Look(files, {}), [sitters[photo]], scans[drawing])

    def lone(look: Look, scan: Scan) -> Look:
        return measure(Look(DrawingFiles(look.files.name, None, look.files.sketch), {}), [], scan)

    everyone, half = range(len(looks)), len(looks) // 2
    tally("Right: pairs", looks)
    tally("Right: drawings alone", list(map(lone, looks, scans, strict=True)))
    tally("Every drawing given to another photo", [paired(n - 1, n) for n in everyone])
    tally("Every drawing of a stranger", [paired(n, n + half) for n in range(half)])
    as_scans = [find_face(sitter.photo) for sitter in sitters]
    tally("Photos as drawings", list(map(lone, looks, as_scans, strict=True)))
    copies = [scan._replace(rgb=grey(scan.rgb)) for scan in as_scans]
    tally("Grey photos as drawings", list(map(lone, looks, copies, strict=True)))
    tally("Swapped folders", [measure(looks[n], [Sitter(scans[n].rgb, scans[n].mesh)], as_scans[n]) for n in everyone])
    for n in everyone:
        others = [looks[k] for k in everyone if k not in (n, (n + 1) % len(looks))]
        tally("One drawing of a stranger", [paired(n, (n + 1) % len(looks)), *others], slice(1))
        tally("Right: one pair by itself", [looks[n]])
        tally("A stranger, in one pair by itself", [paired(n, n - 1)])
        tally("A grey copy of the photo as its drawing", [measure(looks[n], [sitters[n]], copies[n])])
        tally("Eye points on the brows", [lone(looks[n], scans[n]._replace(mesh=slipped(scans[n].mesh, n)))])
    with tempfile.TemporaryDirectory() as folder:
        for n in everyone[::2]:
            page = Image.new("RGB", (900, 500), "white")
            for k, (box, side) in enumerate((((0, 0), 500), ((520, 70), 360))):
                head = Image.fromarray(sitters[n + k].head.detail)
                page.paste(ImageOps.contain(head, (side, side)), box)
            page.save(photo := Path(folder, "two.png"))
            for k in (n, n + 1):
                look, sitter, _ = look_at(replace(looks[k].files, photo=photo))
                right = sitter is not None and (sitter.box[0] > 500) == (k > n)
                others = [own for own in looks if own is not looks[k]]
                tally("Right: the larger of two faces" if right else "The wrong face of two", [look, *others], slice(1))


if __name__ == "__main__":
    for part in sys.argv[2:] or ("fit", "count"):
        {"fit": fit, "count": count}[part]()
