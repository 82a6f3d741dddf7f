"""Build the case library from pairs, full or merged, and cross-validate its exaggeration."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.draw.exaggerate import predict
from sketchcbr.geometry import pixel_grid, remap, similarity, transform
from sketchcbr.learn.merging import SecretMean, secret_chance
from sketchcbr.learn.pairs import Pair
from sketchcbr.recall.cases import FACE, Cases, MeanFace, Region
from sketchcbr.recall.retrieve import face_of
from sketchcbr.see.landmarks import REGION_OF_POINT
from sketchcbr.see.view import UNIT

MIN_GROUP = 8
MAX_GROUPS = 32  # Keeps a merged artist small
FOLDS = 10


class Examples(NamedTuple):
    """The pairs in the mean face's frame, as the fields of `Cases`."""

    photos: np.ndarray
    sketches: np.ndarray
    shapes: np.ndarray
    shifts: np.ndarray


def mean_face(shapes: Sequence[np.ndarray], merged: bool = False) -> MeanFace:
    """Return the Procrustes mean of (67, 2) shapes, upright in the middle of the frame."""
    mean = shapes[0]
    for _ in range(3):
        aligned = np.array([transform(similarity(shape, mean), shape) for shape in shapes])
        mean = _framed(aligned.mean(0))
    if merged:  # The frame is stored too, and two exact means would give a sitter's shape away.
        mean = _framed(SecretMean(np.arange(len(shapes)), secret_chance(aligned)).of(aligned, mean))
    return MeanFace(mean)


def _framed(shape: np.ndarray) -> np.ndarray:
    eyes = np.array([shape[region == REGION_OF_POINT].mean(0) for region in (2, 3)], float)
    shape = transform(similarity(eyes, np.array([(0.0, 0.0), (UNIT, 0.0)])), shape.astype(float))
    shape = shape * min(1, (FACE[0] - 20) / np.ptp(shape, axis=0).max())
    return shape - (shape.min(0) + shape.max(0)) / 2 + FACE[0] / 2


def examples_of(pairs: Sequence[Pair], face: MeanFace) -> Examples:
    rows = []
    for pair in pairs:
        view = pair.view
        photo, shape, _ = face_of(view, face)
        sketch = remap(pair.drawing, remap(pair.places, face.to_mean(view.points)))
        shift = transform(similarity(view.points, face.points), pair.drawn) - shape
        rows.append((cv2.convertScaleAbs(photo, alpha=255), sketch, shape.astype(np.float32), shift.astype(np.float32)))
    return Examples(*map(np.stack, zip(*rows, strict=True)))


def group(examples: Examples, region: Region, merge: int) -> list[np.ndarray]:
    """Divide the pairs into groups of at least `merge` whose region is alike; with 0, each is its own."""
    members = np.arange(len(examples.photos))
    if not merge:
        return list(members[:, None])
    pictures = [stack[:, *region.box][:, region.inside][:, ::5] for stack in examples[:2]]
    parts = [
        np.asarray(part.reshape(len(members), -1), np.float32)
        for part in (*pictures, examples.shapes[:, region.points])
    ]
    looks = np.hstack([(part - part.mean(0)) / np.sqrt(part.var(0).sum() + 1e-9) for part in parts])

    def halve(members: np.ndarray, count: int) -> list[np.ndarray]:
        if count == 1:
            return [members]
        axis = np.linalg.svd(looks[members] - looks[members].mean(0), full_matrices=False)[0][:, 0]
        first, second = np.split(members[np.argsort(axis)], [len(members) * (count // 2) // count])
        return halve(first, count // 2) + halve(second, count - count // 2)

    return halve(members, min(len(members) // merge, MAX_GROUPS))


def means(part: np.ndarray, groups: Sequence[np.ndarray]) -> np.ndarray:
    """Return each group's float32 mean of one part of the examples."""
    return np.stack([part[members].mean(0, np.float32) for members in groups])


def _mean_points(points: np.ndarray, face: MeanFace, groups: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    """Return (N, 67, 2), in which the points of region r are means over `groups[r]`."""
    count = min(map(len, groups))
    return np.hstack([means(points[:, r.points], own[:count]) for r, own in zip(face.regions, groups, strict=True)])


def build_cases(examples: Examples, face: MeanFace, groups: Sequence[Sequence[np.ndarray]]) -> Cases:
    """Return the library in which region r of case n is the one pair, or the `SecretMean`, of `groups[r][n]`."""
    counts = np.array([[len(members) for members in own] for own in groups], np.int32).T.copy()
    photos, sketches = np.zeros((2, len(counts), *FACE), np.uint8)
    shapes, shifts = np.zeros((2, len(counts), *face.points.shape), np.float32)
    near = cv2.dilate(np.asarray(face.cover > 0, np.uint8), np.ones((5, 5), np.uint8)) > 0
    chance = secret_chance(*examples, counts)
    for n, (region, own) in enumerate(zip(face.regions, groups, strict=True)):
        pixels, points = (face.nearest == n) & near, region.points
        averages = [SecretMean(members, chance) for members in own]
        for stored, part in ((photos, examples.photos), (sketches, examples.sketches)):
            values, places = part[:, pixels], pixel_grid(FACE)[pixels]
            stored[:, pixels] = [np.rint(average.of(values, places)) for average in averages]
        for stored, part in ((shapes, examples.shapes), (shifts, examples.shifts)):
            stored[:, points] = [average.of(part[:, points], face.points[points]) for average in averages]
    return Cases(face, photos, sketches, shapes, shifts, counts, secret_weights=bool(counts.min() > 1))


def fold_of(count: int) -> np.ndarray:
    """Deal sitters into ten folds. Each pair is one sitter, since repeated photos are left out."""
    return np.random.default_rng(0).permutation(count) % FOLDS


def outside(groups: Sequence[np.ndarray], held_out: np.ndarray) -> list[np.ndarray]:
    """Return the groups without their `held_out` members."""
    return [kept for members in groups if len(kept := np.setdiff1d(members, held_out))]


def fit_trust(examples: Examples, face: MeanFace, groups: Sequence[Sequence[np.ndarray]], merged: bool) -> float:
    """Return the share of Eq. 7's departure from the mean shift that best predicts held-out sitters."""
    folds, shares, errors = fold_of(len(examples.shapes)), np.linspace(0, 1, 11), []
    for fold in np.unique(folds):
        held_out = np.flatnonzero(folds == fold)
        kept = [outside(own, held_out) for own in groups]
        shapes, shifts = (_mean_points(part, face, kept) for part in (examples.shapes, examples.shifts))
        for n in held_out[:20]:
            mean, own = predict(examples.shapes[n], shapes, shifts, merged)
            errors.append(np.linalg.norm(mean + shares[:, None, None] * own - examples.shifts[n], axis=2).mean(1))
    return float(shares[np.mean(errors, axis=0).argmin()])
