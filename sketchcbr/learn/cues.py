"""What the review measures: whether a picture is a photo, its eye points sit on eyes, and two show one person.

`benchmarks/review.py` fits the weights, and counts what is caught.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.stats import skew

from sketchcbr.geometry import blur, fill, pixel_grid, remap, resample, similarity, structure, transform, warp_map
from sketchcbr.learn.placing import CROP, CROP_UNIT, mean_mesh
from sketchcbr.see import landmarks

UNIT, SHAPE, NOSE = 40, (176, 160), (80, 100)  # The frame in which heads are compared, in pixels
HEAD = (((pixel_grid(SHAPE) - (80, 85)) / (62, 82)) ** 2).sum(2) < 1
EYE_ROWS = np.arange(-4, 5) / 8  # Pupil distances below an eye's points
# Logistic regressions, each ending in its intercept
PHOTO_WEIGHTS = (2.77, -9.67, -0.07, -2.86, 3.4, -2.34, -2.82, 0.42, -5.67, -27.38)
BROW_WEIGHTS = (
    *(-2.29, -0.68, 2.2, 3.22, 3.72, -2.11, -4.67, -1.55, 2.15),
    *(-0.7, -1.44, 0.2, 1.45, -1.61, -0.09, 2.7, 1.83, -1.3),
    *(-1.73, 3.79),
)


class Cues(NamedTuple):
    """Of one face in a photo or drawing."""

    surface: np.ndarray  # What tells a photo from a drawing
    eyes: np.ndarray  # What tells eyes from brows
    grey: np.ndarray  # The head's pixels
    traits: list[np.ndarray]  # What a drawing keeps of its sitter: tones, edges and their directions

    @property
    def photo(self) -> float:
        """The log odds that the picture is a photo."""
        return float(np.r_[self.surface, 1] @ PHOTO_WEIGHTS)

    @property
    def on_brows(self) -> float:
        """The log odds that the eyes' points lie on the brows."""
        return float(np.r_[self.eyes, 1] @ BROW_WEIGHTS)


def cues_of(rgb: np.ndarray, mesh: np.ndarray) -> Cues:
    frame, face, skin = _frame()
    to_frame = similarity(mesh[landmarks.POINTS, :2], frame)
    upright, mesh = resample(rgb, to_frame, SHAPE) * np.float32(1 / 255), transform(to_frame, mesh[:, :2])
    colour = remap(upright, warp_map(mesh[landmarks.POINTS], frame, SHAPE, slack=4))
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    darkest, lightest = np.percentile(grey[HEAD], [1, 99])
    grey = (grey - float(darkest)) / float(lightest - darkest + 0.02)
    eyes = _eyes(cv2.cvtColor(upright, cv2.COLOR_RGB2GRAY), mesh)
    return Cues(_surface(colour, grey, face, skin), eyes, grey[HEAD].astype(np.float16), _traits(grey, face))


@cache
def _frame() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the frame's 67 points, where its face is, and where that is plain skin."""
    mesh, margin = (mean_mesh()[:, :2] - CROP / 2) * UNIT / CROP_UNIT + NOSE, np.ones((7, 7), np.uint8)
    outlines = (landmarks.LIPS, [*landmarks.NOSE_BASE, 4], *landmarks.BROWS, *landmarks.EYES)
    face = cv2.erode(fill(SHAPE, mesh[landmarks.OVAL]), margin) > 0.5
    features = cv2.dilate(fill(SHAPE, *(mesh[outline] for outline in outlines)), margin) > 0.5
    return mesh[landmarks.POINTS], face, face & ~features


def _surface(colour: np.ndarray, grey: np.ndarray, face: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """A photo is smooth and shaded all over. In a drawing, one ink's hue follows from how dark it lies."""
    soft, softer, softest = blur(grey, 1), blur(grey, 2.5), blur(grey, 8)
    fine, middle, coarse = grey - soft, soft - softer, softer - softest
    lightness, *hue = cv2.cvtColor(blur(colour, 1.5), cv2.COLOR_RGB2Lab)[HEAD].T
    powers = np.vander(lightness / 100, 4)
    stray_hue = np.abs(np.transpose(hue) - powers @ np.linalg.lstsq(powers, np.transpose(hue))[0]).mean()
    contrasts = [np.median(np.abs(band[skin])) for band in (fine, middle)]
    contrasts += [band[face].std() for band in (fine, middle, coarse)] + [fine[HEAD & ~face].std()]
    thin_lines = np.nan_to_num(skew(fine[HEAD]))
    return np.r_[np.clip(stray_hue, 0.5, 2), np.median(grey[skin]), thin_lines, np.log(np.add(contrasts, 0.003))]


def _eyes(grey: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Return the lightness and the contrast across each of the `EYE_ROWS`, and how far above the brows' points lie."""
    eyes, brows = (np.array([mesh[own].mean(0) for own in both]) for both in (landmarks.EYES, landmarks.BROWS))
    offsets = np.dstack(np.meshgrid(np.linspace(-0.2, 0.2, 13), EYE_ROWS)) * UNIT
    patches = np.stack([remap(blur(grey, 1.2), eye + offsets) for eye in eyes])
    patches = (patches - patches.mean()) / (patches.std() + 0.02)
    return np.r_[patches.mean((0, 2)), patches.std(2).mean(0), min((eyes - brows)[:, 1].mean() / UNIT, 0.2) * 5]


def _traits(grey: np.ndarray, face: np.ndarray) -> list[np.ndarray]:
    sharp = structure(blur(grey, 0.8))
    edges, tensor = np.sqrt(blur(np.sqrt(sharp[2]), 1.5)), blur(cv2.merge(sharp), 2.5)
    directions = tensor[..., :2] / (tensor[..., 2:] + 0.3 * np.median(tensor[HEAD, 2]) + 1e-6)
    maps = (blur(grey, 2.5) - blur(grey, 6), edges - blur(edges, 8), directions)
    return [own[::2, ::2][zone[::2, ::2]].ravel() for own in maps for zone in (face, HEAD & ~face)]


def likeness(photos: Sequence[Cues], drawings: Sequence[Cues], apart: bool) -> np.ndarray:
    """Return the mean correlation of each photo's traits (rows) with each drawing's (columns).

    With `apart`, only what sets each apart from the others counts. That is far keener, but takes several of each.
    """

    def standard(faces: Sequence[Cues], trait: int) -> np.ndarray:
        rows = np.array([own.traits[trait] for own in faces])
        rows -= rows.mean(0) * apart
        rows -= rows.mean(1, keepdims=True)
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)

    return np.mean([standard(photos, n) @ standard(drawings, n).T for n in range(len(photos[0].traits))], axis=0)
