"""The zones that an artist treats differently, on a sitter or on one of the artist's drawings."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, ramp, soft_fill
from sketchcbr.see import landmarks
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View, per_view

_LINE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))  # What is narrower is a line, not tone.


class Zones(NamedTuple):
    """(H, W) float32 shares."""

    eyes: np.ndarray
    brows: np.ndarray
    nose: np.ndarray
    lips: np.ndarray
    features: np.ndarray  # Those four, where no hair covers them
    face: np.ndarray  # The rest of its skin
    body: np.ndarray  # Ears, neck and hands
    hair: np.ndarray  # With the beard
    cloth: np.ndarray
    jaw: np.ndarray  # A band along it, which overlaps the others


@per_view
def zones_of(view: View) -> Zones:
    seen, mesh = observe(view), view.mesh

    def around(margin: float, *outlines: list[int]) -> np.ndarray:
        inside = soft_fill(view.shape, margin, *(mesh[outline] for outline in outlines))
        return ramp(inside, 0.03, 0.3) * (1 - seen.hidden)

    eyes, lips, nose = around(3, *landmarks.EYES), around(1, landmarks.LIPS), around(1.5, [*landmarks.NOSE_BASE, 4])
    brows = around(1.5, *landmarks.BROWS) * (1 - eyes)
    hair = seen.parts.hair + seen.parts.beard * (1 - lips)
    bare = (1 - hair).clip(0)
    features = np.maximum.reduce([eyes, brows, lips, nose]) * bare
    oval, rows = blur(seen.face, 3), np.arange(view.shape[0], dtype=np.float32)[:, None]
    below_eyes = ramp(rows, mesh[168, 1], max(mesh[4, 1], mesh[168, 1] + 1))
    jaw = ramp(oval, 0.03, 0.2) * ramp(oval, 0.97, 0.8) * bare * below_eyes
    face, body = seen.skin * seen.face * (1 - features), seen.skin * (1 - seen.face)
    return Zones(eyes, brows, nose, lips, features, face, body, hair, seen.cloth, jaw)


def tone_of(ink: np.ndarray, hair: np.ndarray | float = 0) -> np.ndarray:
    """Return a drawing's tone: hatching is evened out, and lone lines are dropped, but not in the `hair`."""
    soft = blur(ink, 1.2)
    broad = cv2.morphologyEx(soft, cv2.MORPH_OPEN, _LINE)
    return blur(broad + hair * (blur(soft, 1.2) - broad), 1)
