"""What the photo adds to any artist's sketch. It is worked out once for each view."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.draw.zones import Zones, zones_of
from sketchcbr.geometry import blur, ramp
from sketchcbr.see.texture import Texture, texture_of
from sketchcbr.see.view import View


class Observed(NamedTuple):
    """Pictures are (H, W) float32."""

    texture: Texture
    zones: Zones
    emphasis: np.ndarray  # A factor on ink: above 1 along thin dark lines, below on bright ones
    outline: np.ndarray  # A factor on lines: above 1 along the silhouette
    ear_lines: np.ndarray
    folds: np.ndarray  # Above 0 in the folds of hair and headwear
    pale: np.ndarray  # 1 on what is as light as the skin, outside the face
    modelling: np.ndarray  # The face's light and shade, as faint ink


def observe(view: View) -> Observed:
    return view.keep(Observed, lambda: _observe(view))


def _observe(view: View) -> Observed:
    texture = texture_of(view)
    zones = zones_of(view, texture)
    face, ears, around = zones.face, zones.ears, 1 - zones.face
    creases = cv2.resize(texture.creases, view.shape[::-1], interpolation=cv2.INTER_AREA)
    edge = blur(view.mask, 3)
    contrast = 0.37 + 0.5 * float(np.average(texture.shade**2, weights=face + 1e-9)) ** 0.5
    return Observed(
        texture,
        zones,
        emphasis=1 + creases * (0.3 + 0.55 * np.maximum(face, ears)),
        outline=1 + 1.6 * around * edge.clip(0, 0.5) * ramp(edge, 0.95, 0.7),
        ear_lines=1.1 * ears * blur(creases.clip(0, 1), 0.8),
        folds=0.75 * np.tanh(texture.shade - blur(texture.shade, 10)) * around * zones.head,
        pale=ramp(blur(view.colour[..., 0], 5), -0.7, -0.05) * around,
        modelling=0.27 * np.tanh((texture.shade / contrast + 0.12).clip(0, 9)) * np.maximum(face, 0.6 * ears),
    )
