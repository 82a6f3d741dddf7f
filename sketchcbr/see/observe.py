"""All that is seen of a sitter, whoever draws them. It is worked out once for each view."""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from sketchcbr.geometry import blur, ramp, shrunk, soft_fill
from sketchcbr.see import landmarks
from sketchcbr.see.matte import matted
from sketchcbr.see.parts import Parts
from sketchcbr.see.texture import Texture, texture_of
from sketchcbr.see.view import View, per_view

AROUND = 14  # Pixels over which a place is compared with the rest of its part
FLAT = {"skin": 0.22, "hair": 0.1, "cloth": 0.12}  # Differences in log lightness that are no relief to speak of


@dataclass(frozen=True, eq=False)
class Observed:
    """Pictures are (H, W) float32, and masks run from 0 to 1."""

    parts: Parts
    texture: Texture
    face: np.ndarray  # Within the mesh's outline
    features: np.ndarray  # Eyes, brows, nostrils and lips, with a margin
    mouth: np.ndarray  # Between the lips
    lenses: np.ndarray  # Dark or mirrored glasses
    hidden: np.ndarray  # Where they, a mask, a hand or the tongue are in the way
    skin: np.ndarray  # All that is bare: the face, neck, ears and hands
    cloth: np.ndarray  # Headwear, clothes, jewellery, a mask and dark glasses
    relief: np.ndarray  # How much darker a place is than its own part around it, in units of that part's contrast
    creases: np.ndarray  # The texture's, on the canvas


@per_view
def observe(view: View) -> Observed:
    parts, texture, mesh = view.parts, texture_of(view), view.mesh
    lenses = np.zeros_like(parts.glasses)
    if view.parsed.sunglasses > 0.5:
        lenses = matted(view.rgb, ramp(parts.glasses, 0.3, 0.7), view.mask) * view.mask
    hidden = ramp(parts.mask + parts.hand + parts.tongue + lenses, 0.25, 0.6)
    face = soft_fill(view.shape, 2, cv2.convexHull(np.float32(mesh))[:, 0])  # A turned head's oval crosses its nose.
    outlines = (landmarks.LIPS, [*landmarks.NOSE_BASE, 4], *landmarks.BROWS, *landmarks.EYES)
    features = ramp(soft_fill(view.shape, 3.5, *(mesh[outline] for outline in outlines)), 0.03, 0.25)
    mouth = soft_fill(view.shape, 0.7, mesh[landmarks.MOUTH]) ** 2 * (1 - hidden)
    skin = parts.skin + parts.ear + parts.hand + parts.tongue + parts.glasses * (1 - lenses)
    cloth = parts.headwear + parts.clothes + parts.mask + parts.jewellery + lenses
    groups = {"skin": skin, "hair": parts.hair + parts.beard, "cloth": cloth}
    relief = reduce(np.add, (_relief(texture.light, own, FLAT[name]) for name, own in groups.items()))
    creases = shrunk(texture.creases, 2)
    return Observed(parts, texture, face, features, mouth, lenses, hidden, skin, cloth, relief, creases)


def _relief(light: np.ndarray, part: np.ndarray, flat: float) -> np.ndarray:
    weight = part * part
    nearby = blur(weight, AROUND) + 1e-4
    usual = blur(light * weight, AROUND) / nearby
    matt = np.minimum(light, usual + flat)  # Or a gleam would make a blot of the plain skin around it.
    darker = blur(matt * weight, AROUND) / nearby - light
    contrast = np.sqrt(np.average(darker[::2, ::2] ** 2, weights=weight[::2, ::2] + 1e-9))
    return darker * weight * np.float32(1 / (contrast + flat))
