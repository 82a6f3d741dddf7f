"""Build the case library from pairs, full or merged, and cross-validate its exaggeration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.draw.exaggerate import predict
from sketchcbr.geometry import pixel_grid, remap, similarity, transform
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


def mean_face(shapes: Sequence[np.ndarray]) -> MeanFace:
    """Return the Procrustes mean of (67, 2) shapes, upright in the middle of the frame."""
    mean = shapes[0]
    for _ in range(3):
        mean = np.mean([transform(similarity(shape, mean), shape) for shape in shapes], axis=0)
        eyes = np.array([mean[region == REGION_OF_POINT].mean(0) for region in (2, 3)])
        mean = transform(similarity(eyes, np.array([(0.0, 0.0), (UNIT, 0.0)])), mean)
    mean = mean * min(1, (FACE[0] - 20) / np.ptp(mean, axis=0).max())
    return MeanFace(mean - (mean.min(0) + mean.max(0)) / 2 + FACE[0] / 2)


def examples_of(pairs: Sequence[Pair], face: MeanFace) -> Examples:
    rows = []
    for pair in pairs:
        view = replace(pair.view)  # A copy, whose caches go
        photo, shape, _ = face_of(view, face)
        sketch = remap(pair.drawing, remap(pixel_grid(view.shape) + pair.field, face.to_mean(view.points)))
        shift = transform(similarity(view.points, face.points), pair.drawn) - shape
        rows.append(
            (
                *(cv2.convertScaleAbs(image, alpha=255) for image in (photo, sketch)),
                np.asarray(shape, np.float32),
                np.asarray(shift, np.float32),
            )
        )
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


def means(examples: Examples, groups: Sequence[np.ndarray]) -> Examples:
    return Examples(*(np.stack([part[members].mean(0, np.float32) for members in groups]) for part in examples))


def build_cases(examples: Examples, face: MeanFace, groups: Sequence[Sequence[np.ndarray]]) -> Cases:
    """Return the library in which region r of case n is the mean of `groups[r][n]`."""
    parts = [np.zeros((len(groups[0]), *part.shape[1:]), part.dtype) for part in examples]
    for n, (region, own) in enumerate(zip(face.regions, groups, strict=True)):
        pixels, averaged = face.nearest == n, means(examples, own)
        for stored, mean in zip(parts[:2], averaged[:2], strict=True):
            stored[:, pixels] = np.rint(mean[:, pixels])
        for stored, mean in zip(parts[2:], averaged[2:], strict=True):
            stored[:, region.points] = mean[:, region.points]
    beyond = cv2.dilate(np.asarray(face.cover > 0, np.uint8), np.ones((5, 5), np.uint8)) == 0
    parts[0][:, beyond] = parts[1][:, beyond] = 0
    return Cases(face, *parts, np.array([[len(members) for members in own] for own in groups], np.int32).T.copy())  # type: ignore[call-arg]


def fold_of(count: int) -> np.ndarray:
    """Deal sitters into ten folds. Each pair is one sitter, since repeated photos are left out."""
    return np.random.default_rng(0).permutation(count) % FOLDS


def outside(groups: Sequence[np.ndarray], held_out: np.ndarray) -> list[np.ndarray]:
    """Return the groups without their `held_out` members."""
    return [kept for members in groups if len(kept := np.setdiff1d(members, held_out))]


def fit_trust(examples: Examples, face: MeanFace, groups: Sequence[Sequence[np.ndarray]]) -> float:
    """Return the share of Eq. 7's departure from the mean shift that best predicts held-out sitters."""
    folds, merged, errors = fold_of(len(examples.shapes)), len(groups[0][0]) > 1, []
    shares = np.linspace(0, 1, 11)
    for fold in np.unique(folds):
        held_out = np.flatnonzero(folds == fold)
        kept = [outside(own, held_out) for own in groups]
        shapes, shifts = (
            np.concatenate(
                [
                    [part[m][:, region.points].mean(0) for m in own[: min(map(len, kept))]]
                    for region, own in zip(face.regions, kept, strict=True)
                ],
                axis=1,
            )
            for part in examples[2:]
        )
        for n in held_out[:20]:
            mean, own = predict(examples.shapes[n], shapes, shifts, merged)
            errors.append(np.linalg.norm(mean + shares[:, None, None] * own - examples.shifts[n], axis=2).mean(1))
    return float(shares[np.mean(errors, axis=0).argmin()])
