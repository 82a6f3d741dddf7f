"""What a sitter's form means for marks, whoever the artist: where they may go, and how they bend."""

from typing import NamedTuple

import numpy as np

from sketchcbr.draw.tone import beard_share, hair_share, modelling
from sketchcbr.geometry import blur, gradient, local_mean, ramp, soft_fill
from sketchcbr.marks.zones import zones_of
from sketchcbr.see.landmarks import CHIN
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View, per_view

AROUND_MOUTH = [2, 326, 423, 410, 287, 273, 17, 43, 57, 186, 203, 97]  # Shade here is taken for a moustache.


class Places(NamedTuple):
    """(H, W) float32 shares, unless they say otherwise."""

    on_head: np.ndarray
    on_chin: np.ndarray
    hair: np.ndarray  # Both
    bare: np.ndarray  # Skin and cloth
    delicate: np.ndarray  # Around eyes, nose and lips
    grained: np.ndarray  # Eyes, brows and lips, where strokes run their own way
    around_mouth: np.ndarray
    modelling: np.ndarray  # The faint ink that a likeness needs
    shadow: np.ndarray  # Broad light and shade on the skin, from -1 to 1
    turning: np.ndarray  # How far the face turns away, at its sides
    rounding: np.ndarray  # Complex: along the contours of a rough depth, and as long as it is steep


@per_view
def places_of(view: View) -> Places:
    seen, zones = observe(view), zones_of(view)
    on_head, on_chin = hair_share(seen), beard_share(seen) * (1 - zones.lips)
    hair = (on_head + on_chin).clip(0, 1)
    by_lips = ramp(blur(zones.lips, 5), 0.05, 0.35) * (1 - hair)
    depth = 26 * blur(seen.skin * seen.face, 12) + 14 * blur(seen.skin + seen.cloth, 8) + 3 * blur(zones.nose, 5)
    across, down = gradient(depth)
    return Places(
        on_head,
        on_chin,
        hair,
        bare=ramp(blur(np.maximum(hair, zones.brows**2), 1.4), 0.5, 0.15) * ramp(seen.skin + seen.cloth, 0.2, 0.6),
        delicate=np.maximum(ramp(blur(zones.eyes + zones.nose, 2), 0.05, 0.5), by_lips),
        grained=np.maximum(ramp(blur(zones.eyes + zones.brows, 4), 0.2, 0.5), zones.lips),
        around_mouth=soft_fill(view.shape, 4, view.mesh[AROUND_MOUTH]),
        modelling=modelling(seen),
        shadow=_shadow(view),
        turning=_turning(view),
        rounding=down - 1j * across,
    )


def _shadow(view: View) -> np.ndarray:
    seen, bare = observe(view), zones_of(view).face + 1e-6
    light = seen.texture.light - np.average(seen.texture.light, weights=bare)
    spread = np.sqrt(np.average(light**2, weights=bare)) + 0.15
    return np.tanh(local_mean(-0.7 * light / np.float32(spread), seen.skin**2, 4, 1e-3))


def _turning(view: View) -> np.ndarray:
    """Shade on the chin would be taken for a beard."""
    face, mesh, rows = observe(view).face, view.mesh, np.arange(view.shape[0], dtype=np.float32)[:, None]
    chin = ramp(rows, mesh[2, 1], max(mesh[CHIN, 1], mesh[2, 1] + 1))
    return ((1 - blur(face, 9)) * (1 - chin) - 0.3 * chin) * face
