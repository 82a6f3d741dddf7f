"""Place the face mesh on a drawing: unaided, from three clicks, or through corrected points."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.errors import FaceError
from sketchcbr.geometry import deform, invert, resample, similarity, transform
from sketchcbr.learn.drawings import as_photo, ink_of
from sketchcbr.see import detect
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.see.landmarks import IRISES, POINTS, face_unit
from sketchcbr.see.sitter import MIN_UNIT, locate

Looks = tuple[tuple[float, float], ...]
CROP, CROP_UNIT = 320, 72  # Pixels across what the mesh is shown, and between the pupils in it
LOOKS = ((0.4, 1), (1.2, 1), (1.2, 2), (1.6, 0.6), (2.0, 1.3))  # The softness and gamma of each way of showing it
COARSE_LOOKS = ((2.4, 1.5), (2.4, 2.2), (3.0, 1.5), (3.0, 2.2), (3.6, 1.8))  # For large dots and heavy hatching
SEARCHES = ((1 / 300, 1), (1 / 2000, 1), (1 / 150, 1), (1 / 150, 2.5))  # Likewise, in shares of the page
DOUBT = 0.06  # Pupil distances by which the looks may disagree
NEAR = 0.15  # Pupil distances by which a mesh may miss a click


class Scan(NamedTuple):
    """A whole page, upright."""

    rgb: np.ndarray  # (H, W, 3) uint8
    ink: np.ndarray  # (H, W) float32
    mesh: np.ndarray | None  # (478, 3) of the largest face, if one was found or placed
    doubt: float  # How far the `LOOKS` disagree about it, in pupil distances


def find_face(rgb: np.ndarray, corrected: np.ndarray | None = None) -> Scan:
    """Return the page with its mesh, which goes through any `corrected` (67, 2) fractions of the upright page."""
    scans = [page := Scan(rgb, ink_of(rgb), None, np.inf)]
    for softness, gamma in SEARCHES:
        scans.append(_search(page, as_photo(page.ink, softness * max(page.ink.shape), gamma)))
        if scans[-1].doubt <= DOUBT:
            break
    rgb, ink, mesh, doubt = min(scans, key=lambda scan: scan.doubt)
    if corrected is not None:
        mesh, doubt = _through(ink, corrected * ink.shape[::-1]), 0
    return Scan(rgb, ink, mesh, doubt)


def _search(page: Scan, shown: np.ndarray) -> Scan:
    """Return the page with the largest face in one way of showing it, turned so that the face is upright."""
    if (found := next(locate(shown), None)) is None:
        return page
    turns = next(n for n in range(4) if np.array_equal(np.rot90(shown, n), found.photo))
    rgb, ink = (np.ascontiguousarray(np.rot90(own, turns)) for own in (page.rgb, page.ink))
    mesh, doubt = _consensus(ink, found.mesh, LOOKS)
    if doubt > DOUBT / 2:
        mesh, doubt = min((mesh, doubt), _consensus(ink, mesh, COARSE_LOOKS), key=lambda own: own[1])
    return Scan(rgb, ink, mesh, doubt)


def _consensus(ink: np.ndarray, rough: np.ndarray, looks: Looks) -> tuple[np.ndarray, float]:
    """Return the median mesh and its doubt. One look may slip onto a brow or a moustache, but seldom most of them."""
    meshes = _meshes_near(ink, rough, looks)
    mesh = np.median(meshes or [rough], axis=0)
    misses = [np.linalg.norm((own - mesh)[POINTS, :2], axis=1).mean() / face_unit(mesh) for own in meshes]
    return mesh, float(np.median(misses + [1.0] * (len(looks) - len(meshes))))


def anchors(mesh: np.ndarray) -> np.ndarray:
    """Return the (3, 2) places of the left pupil, the right pupil and the middle of the mouth."""
    return np.array([mesh[IRISES[0][0], :2], mesh[IRISES[1][0], :2], mesh[[13, 14], :2].mean(0)])


def from_clicks(ink: np.ndarray, clicks: np.ndarray) -> np.ndarray:
    """Return the 67 points of the face with these `anchors`: the mesh's if it agrees, and else an average face's."""
    across, down = clicks[1] - clicks[0], clicks[2] - clicks[:2].mean(0)
    width, area = np.hypot(*across), across[0] * down[1] - across[1] * down[0]
    if width < MIN_UNIT or not 0.4 < abs(area) / width**2 < 4:
        raise FaceError("Those three places make no face; click each pupil, and then the middle of the mouth.")
    clicks = clicks if area > 0 else clicks[[1, 0, 2]]  # Either pupil may come first.
    start = _moved(mean_mesh(), similarity(anchors(mean_mesh()), clicks))
    reach = NEAR * face_unit(start)
    agreeing = [own for own in _meshes_near(ink, start) if np.linalg.norm(anchors(own) - clicks, axis=1).max() < reach]
    mesh = np.median(agreeing, axis=0) if agreeing else start
    return transform(cv2.getAffineTransform(np.float32(anchors(mesh)), np.float32(clicks)), mesh[POINTS, :2])


def _through(ink: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the mesh that is nearest to these 67 points, bent through them."""
    start = _moved(mean_mesh(), similarity(mean_mesh()[POINTS, :2], points))
    mesh = min([start, *_meshes_near(ink, start)], key=lambda own: np.linalg.norm(own[POINTS, :2] - points))
    bent = deform(mesh[:, :2], mesh[POINTS, :2], points)
    bent[POINTS] = points
    return np.column_stack([bent, mesh[:, 2]])


def _meshes_near(ink: np.ndarray, rough: np.ndarray, looks: Looks = LOOKS) -> list[np.ndarray]:
    """Return the mesh for each of the looks in which one is found there."""
    to_crop = similarity(rough[POINTS, :2], mean_mesh()[POINTS, :2])
    crop = resample(ink, to_crop, (CROP, CROP), 0)
    found = (detect.face_mesh(as_photo(crop, *look)) for look in looks)
    central = (own for own in found if own is not None and np.abs(own[POINTS, :2].mean(0) - CROP / 2).max() < CROP_UNIT)
    return [_moved(own, invert(to_crop)) for own in central]


@cache
def mean_mesh() -> np.ndarray:
    """Return the example photos' mean mesh, upright in the middle of the crop."""
    upright = CROP / 2 + CROP_UNIT * np.array([(-0.5, -0.45), (0.5, -0.45), (0, 0.65)])
    meshes = (next(locate(example(name))).mesh for name in EXAMPLES)
    return np.mean([_moved(mesh, similarity(anchors(mesh), upright)) for mesh in meshes], axis=0)


def _moved(mesh: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([transform(matrix, mesh[:, :2]), mesh[:, 2] * np.hypot(*matrix[:, 0])])
