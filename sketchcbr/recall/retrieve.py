"""Sketch each region by retrieving and blending cases until the gain is under 1% (Jin §5–7.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from sketchcbr.compiled import kernel
from sketchcbr.geometry import remap, similarity, transform
from sketchcbr.recall.cases import FACE, Cases, MeanFace, Region, RegionCases
from sketchcbr.recall.features import BLOCKS, describe, feature_names, shared_information
from sketchcbr.recall.models import Regressor
from sketchcbr.see.landmarks import REGIONS
from sketchcbr.see.view import View

MIN_GAIN = 0.01
MAX_ITERATIONS = 10
MAX_CANDIDATES = 24
# Columns that compare a case with the face and the interim sketch, and then with the imagined sketch
RELATIONS = (
    *(f"{block} distance" for block in ("surf", "grey", "direction", "shape")),
    *("photo correlation", "photo nmi", "round", "sketch correlation"),
    *("photo weight", "photo gain", "consensus weight", "consensus gain"),
)
GUIDED_RELATIONS = ("imagined correlation", "imagined weight", "imagined gain")


class Choice(NamedTuple):
    """One iteration in one region."""

    case: int
    fitness: float  # θ: the blend's expected likeness to what the artist would draw, from 0 to 1
    weight: float  # ω: the case's share in the blend
    share: float = 1.0  # The blend's share of the region in the sketch, beside the guide's


class Face(NamedTuple):
    """A sitter in the mean face's frame."""

    photo: np.ndarray  # FACE float32 grey
    points: np.ndarray  # (67, 2), aligned to the mean by a similarity
    imagined: np.ndarray | None  # FACE float32 ink: the guide's sketch, if the method has one


def face_of(view: View, mean: MeanFace, imagined: np.ndarray | None = None) -> Face:
    """Warp a view, and the ink imagined for it, to the mean face."""
    positions, shape = mean.to_mean(view.points), transform(similarity(view.points, mean.points), view.points)
    return Face(remap(view.grey, positions), shape, None if imagined is None else remap(imagined, positions))


# Given a row of features for each candidate, the candidates' numbers and the interim sketch's pixels,
# a judge returns each candidate's relative gain in fitness and its blend weight.
Judge = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Models:
    """One region's fitness evaluation (Eq. 2) and parameter estimation (Eq. 5) models: a `Judge`."""

    first_fitness: Annotated[float, Field(ge=0, le=1)]  # θ of a first case, on average
    gain: Regressor
    weight: Regressor
    pinned: int | None = None  # A case that a visitor has picked, in place of those recalled. It is never stored.

    def __call__(self, rows: np.ndarray, *_: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.gain(rows).clip(-1, 1), self.weight(rows).clip(0.05, 1)


def row_length(region: Region, guided: bool) -> int:
    """Return how many features a region's models are given."""
    return 3 * (BLOCKS[-1] + 8 * len(region.points)) + len(RELATIONS) + guided * len(GUIDED_RELATIONS)


@cache
def column_names(region: str) -> list[str]:
    """Return the names of those features, in the order in which `recall_region` fills them in."""
    own = [f"{whose} {name}" for whose in ("face", "case", "sketch") for name in feature_names(REGIONS[region])]
    return [*own, *RELATIONS, *GUIDED_RELATIONS]


def recall_region(
    face: Face, region: Region, cases: RegionCases, judge: Judge, fitness: float, limit: int = MAX_ITERATIONS
) -> list[Choice]:
    """Return the cases that are blended in one region, in order; the first is given `fitness`.

    Every case already has the mean shape, so Eq. 4's morph is a blend of pixels and of points.
    """
    crop = np.ascontiguousarray(face.photo[region.box])
    pixels, own = crop.ravel()[region.sample], describe(crop, region.inside, face.points[region.points])
    likeness = _correlation(cases.photos, pixels)
    numbers = np.argsort(-likeness, kind="stable")[:MAX_CANDIDATES]
    cases, size, guided = cases.only(numbers), len(own), face.imagined is not None
    information = np.array([shared_information(photo, pixels) for photo in cases.photos])
    distances = np.sqrt(np.add.reduceat((cases.features - own) ** 2, BLOCKS, axis=1))
    rows = np.empty((len(numbers), row_length(region, guided)), np.float32)
    # A row holds τ of the face, of the case and of the interim sketch, and then how the case relates to them.
    rows[:, :size], rows[:, size : 2 * size], relations = own, cases.features, rows[:, 3 * size :].T
    relations[:6] = *distances.T, likeness[numbers], information
    wanted = [(_consensus(pixels, cases), relations[10:12])]
    if face.imagined is not None:
        wanted.append((region.pixels(face.imagined), relations[-2:]))
        relations[-3] = _correlation(cases.inks, wanted[1][0])

    best = int(information.argmax())
    choices, unused = [Choice(int(numbers[best]), fitness, 1.0)], np.delete(np.arange(len(numbers)), best)
    photo, sketch, points = cases.photos[best], cases.sketches[best], cases.points[best]
    while len(unused) and len(choices) < limit:
        ink = sketch.take(region.sample)
        rows[:, 2 * size : 3 * size] = describe(sketch, region.inside, points)
        relations[6], relations[7] = len(choices), _correlation(cases.inks, ink)
        relations[8:10] = _pull(pixels, photo, cases.photos)
        for target, place in wanted:
            place[:] = _pull(target, ink, cases.inks)
        gains, weights = judge(rows.take(unused, 0), numbers[unused], ink)
        gain, weight, best = float(gains[top := gains.argmax()]), float(weights[top]), unused[top]
        if gain < MIN_GAIN:
            break
        unused, fitness = unused[unused != best], min(1.0, fitness * (1 + gain))
        choices.append(Choice(int(numbers[best]), fitness, weight))
        photo = cv2.addWeighted(photo, 1 - weight, cases.photos[best], weight, 0).ravel()
        sketch = cv2.addWeighted(sketch, 1 - weight, cases.sketches[best], weight, 0)
        points = points + weight * (cases.points[best] - points)
    return choices


def _consensus(pixels: np.ndarray, cases: RegionCases) -> np.ndarray:
    """Return the mixture of the cases' sketches whose photos, mixed alike, rebuild the face's (Liu et al. 2005).

    Where the photo is darker than that mixture, ink is added as it is among the cases.
    """
    errors = cases.photos - pixels
    errors -= errors.mean(1, keepdims=True)
    gram = errors @ errors.T
    weights = np.linalg.solve(gram + np.diag(0.5 * np.diag(gram) + 1e-4), np.ones(len(gram)))
    weights = (weights / weights.sum()).astype(np.float32)
    apart = errors - errors.mean(0)
    slope = np.vdot(apart, cases.inks) / (np.vdot(apart, apart) + np.float32(1e-6))
    return (weights @ cases.inks - slope * (weights @ errors)).clip(0, 1)


@kernel
def _correlation(rows: np.ndarray, vector: np.ndarray) -> np.ndarray:
    mean, length, found = np.float32(0), np.float32(0), np.empty(len(rows))
    for p in range(len(vector)):
        mean += vector[p] / np.float32(len(vector))
    for p in range(len(vector)):
        length += (vector[p] - mean) ** 2
    for n in range(len(rows)):
        total = square = dot = np.float32(0)
        for p in range(len(vector)):
            total, square, dot = total + rows[n, p], square + rows[n, p] ** 2, dot + rows[n, p] * (vector[p] - mean)
        found[n] = dot / np.sqrt(np.maximum(square - total**2 / len(vector), 0) * length + 1e-9)
    return found


@kernel
def _pull(target: np.ndarray, current: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the weight with which each row brings `current` nearest `target`, and the error's share that goes."""
    total, found = np.float32(1e-9), np.empty((2, len(rows)))
    for p in range(len(target)):
        total += (target[p] - current[p]) ** 2
    for n in range(len(rows)):
        square = dot = np.float32(0)
        for p in range(len(target)):
            step = rows[n, p] - current[p]
            square, dot = square + step * step, dot + step * (target[p] - current[p])
        weight = min(max(float(dot / (square + 1e-9)), 0.0), 1.0)
        found[0, n], found[1, n] = weight, weight * (2 * dot - weight * square) / total
    return found


def recall(face: Face, cases: Cases, models: Sequence[Models], limit: int = MAX_ITERATIONS) -> list[list[Choice]]:
    """Return the choices of each of the nine regions."""
    parts = zip(cases.face.regions, cases.by_region, models, strict=True)
    return [
        recall_region(face, region, own, judge, judge.first_fitness, limit)
        if judge.pinned is None
        else [Choice(judge.pinned, judge.first_fitness, 1.0)]
        for region, own, judge in parts
    ]


def shares(choices: Sequence[Choice]) -> dict[int, float]:
    """Return what is left of each case in the blend.

    >>> shares([Choice(7, 0.1, 1.0), Choice(2, 0.2, 0.25)])
    {7: 0.75, 2: 0.25}
    """
    left: dict[int, float] = {}
    for choice in choices:
        left = {case: share * (1 - choice.weight) for case, share in left.items()} | {choice.case: choice.weight}
    return left


def compose(cases: Cases, choices: Sequence[Sequence[Choice]]) -> np.ndarray:
    """Return the whole face's FACE float32 ink, with the regions feathered into each other."""
    ink = np.zeros(FACE, np.float32)
    for region, own in zip(cases.face.regions, choices, strict=True):
        left = shares(own)
        blend = np.asarray(list(left.values()), np.float32) @ cases.sketches[list(left)].reshape(len(left), -1)
        ink += region.weight * blend.reshape(FACE)
    return ink / (255 * cases.face.cover + 1e-3)
