"""Measure the figures in docs/figures.md on test pairs.

    python benchmarks/quality.py DATA WORK [scores ablation cases exaggeration curve]

DATA holds cuhk/ and fs2k/. Artists trained on CUHK are kept in WORK between runs.
"""

import sys
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from sketchcbr import load_artist, methods
from sketchcbr.artist.folder import CARD, save_artist
from sketchcbr.artist.model import Card
from sketchcbr.draw.exaggerate import exaggerate
from sketchcbr.easel import run
from sketchcbr.geometry import remap
from sketchcbr.learn.artist import fit_artist, read_pairs
from sketchcbr.learn.fs2k import STYLES, fs2k_pairs
from sketchcbr.learn.matching import match_folder
from sketchcbr.learn.pairs import PairFiles, tighten
from sketchcbr.learn.progress import each, quiet
from sketchcbr.metrics import nmi, scores
from sketchcbr.recall.retrieve import Choice, compose, face_of, recall
from sketchcbr.see.photo import load_photo
from sketchcbr.see.sitter import locate
from sketchcbr.see.view import UNIT
from sketchcbr.teach import teach

DATA, WORK = map(Path, sys.argv[1:3])
SETS = ("cuhk", *STYLES)


def test_files(name: str) -> list[PairFiles]:
    return match_folder(DATA / "cuhk/test").pairs if name == "cuhk" else fs2k_pairs(DATA / "fs2k", name, "test")


@cache
def test_pairs(name: str) -> list:
    return read_pairs(test_files(name))[0]


@cache
def test_sitters(name: str) -> list:
    found = [
        (next(locate(load_photo(f.photo)), None), np.asarray(Image.open(f.sketch).convert("L")))
        for f in test_files(name)
    ]
    return [row for row in found if row[0]]


@cache
def artist(name: str, count: int = 88, merge: int = 0):
    if name != "cuhk":
        return load_artist(name)
    if not ((folder := WORK / f"cuhk-{count}-{merge}") / CARD).exists():
        save_artist(
            fit_artist(read_pairs(match_folder(DATA / "cuhk/train").pairs[:count])[0], Card(name), merge), folder
        )
    return load_artist(folder)


def scored(name: str, hand, method=methods.portrait) -> str:
    def one(row) -> list[float]:
        image = run([replace(row[0])], hand, method, max(row[1].shape), 1, "photo").page.image()
        return list(scores(np.asarray(image.convert("L")), row[1]).values())

    return " / ".join(f"{value:.3f}" for value in np.mean(each("", one, test_sitters(name), quiet), axis=0))


def whole_scores() -> None:
    for name in SETS:
        print(f"{name}, {len(test_sitters(name))} pairs, Scoot / NMI / SSIM: {scored(name, artist(name))}")
    for label, method in (
        ("cbr", methods.case_based),
        ("single-case", partial(methods.case_based, limit=1)),
        ("filter", None),
    ):
        print(f"cuhk, {label}: {scored('cuhk', artist('cuhk'), method)}")


def ablation() -> None:
    """Beside the page's scores: the face's squared error in the mean shape, before it is drawn."""

    def face_error(pair, hand, without) -> float:
        imagined, face = hand.guide.imagine(view := pair.view), hand.cases.face
        error = methods.expect(view, hand, imagined, without)[1].ink - tighten(pair, imagined.ink).neutral
        return np.average(remap(error**2, face.to_mean(pair.view.points)), weights=face.cover)

    for name in ("cuhk", "contour"):
        for without in ((), ("guide",), ("cases",), ("sharpening",), ("lines",), ("marks",)):
            error = np.mean(each("", partial(face_error, hand=artist(name), without=without), test_pairs(name), quiet))
            page = scored(name, artist(name), partial(methods.portrait, without=without))
            print(f"{name} without {without}: {page}, face error {error * 1000:.2f}")
    merged = artist("cuhk", 88, 8)
    error = np.mean([face_error(pair, merged, ()) for pair in test_pairs("cuhk")])
    print(f"cuhk merged: {scored('cuhk', merged)}, face error {error * 1000:.2f}")


def cases() -> None:
    """NMI of the blended face with the artist's neutral sketch, in the mean shape."""
    hand, rows = artist("cuhk"), {}
    library, inside = hand.cases, hand.cases.face.labels >= 0
    for pair in test_pairs("cuhk"):
        face, truth = (face_of(pair.view, library.face), remap(pair.neutral, library.face.to_mean(pair.view.points)))
        learned = recall(face, library, hand.published)
        distances = [
            ((own.photos - region.pixels(face.photo)) ** 2).sum(1)
            for region, own in zip(library.face.regions, library.by_region, strict=True)
        ]

        def nearest(counts, distances=distances) -> list:
            return [
                [Choice(int(case), 0, 1 / n) for n, case in enumerate(own.argsort()[:count], 1)]
                for own, count in zip(distances, counts, strict=True)
            ]

        tried = {
            "one case": [own[:1] for own in learned],
            "learned": learned,
            "as many nearest, equal weights": nearest(map(len, learned)),
        }
        for label, choices in (
            tried | {f"{count} nearest, equal weights": nearest([count] * 9) for count in (3, 5, 8)}
        ).items():
            grey = [np.uint8(255 * (1 - ink[inside].clip(0, 1))) for ink in (compose(library, choices), truth)]
            rows.setdefault(label, []).append((nmi(*grey), np.mean(list(map(len, choices)))))
    for label, own in rows.items():
        wins = (np.array(rows["learned"])[:, 0] > np.array(own)[:, 0]).mean()
        print(
            "{}: NMI {:.4f}, {:.1f} cases a region;".format(label, *np.mean(own, axis=0)),
            f"learned is better on {wins:.0%}",
        )


def exaggeration() -> None:
    for name in SETS:
        hand = artist(name)
        errors = [
            np.mean(
                [
                    np.linalg.norm(exaggerate(p.view.points, hand.cases, trust, amount) - p.drawn, axis=1)
                    for p in test_pairs(name)
                ]
            )
            * 60
            / UNIT
            for trust, amount in ((0, 0), (0, 1), (1, 1), (hand.trust, 1))
        ]
        print(
            "{}: none {:.2f}, mean field {:.2f}, Eq. 6-7 {:.2f}, default {:.2f}".format(name, *errors),
            f"(trust {hand.trust:.1f})",
        )


def disguised(files: PairFiles, rng: np.random.Generator) -> PairFiles:
    """Return a pair whose drawing is a scan: another size, margins, a tilt, and cream, unevenly lit paper."""
    drawing = Image.open(files.sketch).convert("L")
    drawing = drawing.resize(tuple(np.int32(np.multiply(drawing.size, rng.uniform(2, 4)))), Image.Resampling.LANCZOS)
    page = Image.new("L", (drawing.width + 260, drawing.height + 300), 255)
    page.paste(drawing, tuple(rng.integers(60, 200, 2)))
    grey = np.float32(page.rotate(rng.uniform(-6, 6), Image.Resampling.BICUBIC, fillcolor=255))
    light = np.outer(*(np.linspace(*rng.permutation([rng.uniform(0.85, 1), 1]), side) for side in grey.shape))
    path = WORK / f"scan-{files.name}.jpg"
    Image.fromarray(np.uint8((grey * light)[..., None] * (1, 0.96, 0.86))).save(path, quality=90)
    return PairFiles(files.name, files.photo, path)


def curve() -> None:
    for style in STYLES:
        print(f"shipped {style} on cuhk: {scored('cuhk', artist(style))}")
    for count in (10, 24, 48, 88):
        print(
            f"{count} pairs: full {scored('cuhk', artist('cuhk', count, 0))}, "
            f"merged {scored('cuhk', artist('cuhk', count, 8))}"
        )
    scans = [
        disguised(files, np.random.default_rng(n))
        for n, files in enumerate(match_folder(DATA / "cuhk/train").pairs[:24])
    ]
    for merge in (0, 8):
        start = time.perf_counter()
        hand = teach(scans, Card("scans"), merge).artist
        print(f"24 scans, merge {merge}: {time.perf_counter() - start:.0f} s, {scored('cuhk', hand)}")


if __name__ == "__main__":
    parts = {"scores": whole_scores, "ablation": ablation, "cases": cases, "exaggeration": exaggeration, "curve": curve}
    for part in sys.argv[3:] or parts:
        parts[part]()
