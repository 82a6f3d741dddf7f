"""Tell face, skin, ears and cloth apart, from the mesh and the photo's colour and texture."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, fill, ramp
from sketchcbr.see import landmarks
from sketchcbr.see.texture import Texture
from sketchcbr.see.view import UNIT, View, skin_colour


class Zones(NamedTuple):
    """What is where. Each is (H, W) float32, from 0 to 1."""

    face: np.ndarray
    mouth: np.ndarray  # Between the lips
    head: np.ndarray  # The face, and all above the chin
    bare: np.ndarray  # Skin without hair or features
    ears: np.ndarray
    cloth: np.ndarray  # Coloured cloth
    shadow: np.ndarray  # Broad, smooth and dark parts of the face, of whatever colour


def zones_of(view: View, texture: Texture) -> Zones:
    face = blur(fill(view.shape, view.mesh[landmarks.OVAL]), 2)
    mouth = blur(fill(view.shape, view.mesh[landmarks.MOUTH]), 0.7) ** 2
    rows = np.arange(view.shape[0], dtype=np.float32)[:, None] - float(view.mesh[landmarks.CHIN, 1])
    head = np.maximum(ramp(rows, 0.2 * UNIT, -0.4 * UNIT), face)
    features = fill(view.shape, *(view.mesh[part] for part in (landmarks.LIPS, *landmarks.BROWS, *landmarks.EYES)))
    bare, ears = _skin(view, texture, face, features)
    dark = face * np.maximum(bare, 1 - texture.rough) * ramp(view.colour[..., 0], -0.35, -0.6)
    shadow = ramp(blur(dark, 5), 0.25, 0.5) * ramp(blur(features, 5), 0.15, 0.03)
    shadow *= ramp(rows + float(view.mesh[landmarks.CHIN, 1] - view.mesh[9, 1]), -0.4 * UNIT, 0)  # Not the hairline
    return Zones(face, mouth, head, bare, ears, _cloth(view), shadow)


def _cloth(view: View) -> np.ndarray:
    """Return 1 on colours that neither hair nor skin has, such as a headscarf's."""
    red, green, blue = cv2.split(blur(view.rgb.astype(np.float32), 4))
    odd = np.maximum(np.maximum(blue - green, green - red), 0.3 * (red - green) - 0.8 * (green - blue))
    return ramp(odd / (40 + (red + green + blue) / 3), 0.16, 0.24)


def _skin(view: View, texture: Texture, face: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where bare skin is, on face, scalp and neck, and where ears show.

    Skin has no strands, and is smooth or red: light scatters in it and reddens its shadows, but not hair's.
    """
    mesh = view.mesh
    if np.ptp(skin_colour(view.rgb, mesh)) < 8:  # Without colour, dark hair is as smooth as a shadow.
        return np.zeros_like(face), np.zeros_like(face)
    light, red, _ = cv2.split(blur(view.colour, 2))
    near = ramp(blur(face, 24), 0.02, 0.1) * ramp(blur(features, 3), 0.2, 0.03) * ramp(light, -1.8, -1.4)
    strandless = ramp(cv2.magnitude(*texture.flow), 0.6, 0.25)
    smooth = np.maximum((1 - texture.rough) * ramp(red, -0.15, -0.03), ramp(red, -0.04, 0.08))
    outwards = (mesh[454] - mesh[234]) * 0.55 * UNIT / (np.hypot(*(mesh[454] - mesh[234])) + 1e-6)
    beside = [
        np.vstack([mesh[side], mesh[side[::-1]] + sign * outwards])
        for sign, side in ((-1, [162, 132]), (1, [389, 361]))
    ]
    ears = (
        blur(fill(view.shape, *beside), 2) * (1 - face) * ramp(red, -0.05, 0.04) * ramp(light, -1.0, -0.6) * view.mask
    )
    return np.maximum(blur(near * strandless * smooth, 2), 0.8 * ears), ears
