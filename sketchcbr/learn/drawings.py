"""One of the artist's own drawings: its ink, apart from its paper, and the face on it."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from sketchcbr.geometry import blur, pixel_grid, ramp, transform, zoom
from sketchcbr.see.landmarks import face_unit
from sketchcbr.see.parser import Place
from sketchcbr.see.sitter import Sitter

FINEST = 128  # Pixels between the pupils
STAND_IN_SOFTNESS = 0.02  # Pupil distances by which a drawing is blurred to stand in for its photo
SOLID = 0.3  # Of the lightest part's brightness: what is darker is ink, however much of the page it covers.
BORDER = 1.25  # Of the paper's brightness: what is lighter lies around the sheet.
HEAD = np.array([(-2.7, -3.1), (2.7, 2.3)])  # The corners of a head's picture, in pupil distances from the nose
SKIN, SHADOW = np.array([(225, 180, 155), (35, 22, 18)], np.float32)


@dataclass(frozen=True, eq=False)
class Drawing:
    """The upright scan, cut to the head's reach and at most `FINEST` pixels between the pupils."""

    name: str
    rgb: np.ndarray  # (H, W, 3) uint8, in the colours of its ink and paper
    ink: np.ndarray  # (H, W) uint8, 0 on paper and 255 on black
    mesh: np.ndarray  # (478, 3) x, y and depth, through any points that the user corrected

    @staticmethod
    def of(name: str, rgb: np.ndarray, ink: np.ndarray, mesh: np.ndarray) -> Drawing:
        """Cut a whole scan, with its float `ink`, down to one head."""
        place = Place.of(mesh)
        (left, top), (right, bottom) = np.rint(place.reach).astype(int).clip(0, rgb.shape[1::-1])
        scale = min(1.0, FINEST / place.unit)
        rgb, ink = (
            cv2.resize(whole[top:bottom, left:right], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for whole in (rgb, ink)
        )
        points = transform(zoom((left - 0.5, top - 0.5), scale), mesh[:, :2])
        return Drawing(name, rgb, cv2.convertScaleAbs(ink, alpha=255), np.column_stack([points, mesh[:, 2] * scale]))

    def stand_in(self) -> Sitter:
        """Return the drawing, softened, as its own photo."""
        return Sitter(as_photo(self.ink * np.float32(1 / 255), STAND_IN_SOFTNESS * face_unit(self.mesh)), self.mesh)


def head_picture(rgb: np.ndarray, mesh: np.ndarray) -> Image.Image:
    """Return the head in a drawing or photo, to look at."""
    place = Place.of(mesh)
    corners = (place.middle + place.unit * HEAD).clip(0, rgb.shape[1::-1])
    return Image.fromarray(rgb).crop(np.rint(corners).ravel().tolist())


def ink_of(scan: np.ndarray) -> np.ndarray:
    """Return a scan's (H, W) float32 ink, with the paper's tint and uneven light divided out."""
    grey = cv2.cvtColor(scan, cv2.COLOR_RGB2GRAY).astype(np.float32)
    small = cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA).ravel()
    x, y = pixel_grid((64, 64)).reshape(-1, 2).T / 32 - 1
    basis = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    level = max(np.percentile(small[small >= SOLID * np.percentile(small, 99)], 70), 32)
    paper = np.full_like(small, level)
    for slack in (0.8, 0.9, 0.94, 0.96, 0.97):  # A smooth surface, fitted to ever fewer dark pixels.
        blank = (small >= slack * paper) & (small <= BORDER * paper)
        weights = np.where(blank, 1, 0.1)  # Under ink it leans on the level, or solid black would let it stray.
        paper = basis @ np.linalg.lstsq(basis * weights[:, None], np.where(blank, small, level) * weights)[0]
    paper = paper.clip(32, 255)
    return ramp(grey / cv2.resize(paper.reshape(64, 64).astype(np.float32), grey.shape[::-1]), 0.99, 0)


def as_photo(ink: np.ndarray, softness: float, gamma: float = 1) -> np.ndarray:
    """Return ink as (H, W, 3) uint8 shadows on skin, blurred by so many pixels. Networks for photos read it better."""
    shade = blur(ink / np.float32(max(np.percentile(ink[::2, ::2], 99), 0.2)), softness).clip(0, 1) ** gamma
    return (SKIN + shade[..., None] * (SHADOW - SKIN)).astype(np.uint8)
