"""Decide what is to be drawn: split the expected sketch into lines and tone, and find the way strokes run."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.cores import both
from sketchcbr.draw.hatch import hatch
from sketchcbr.draw.lines import TEMPLATE, LinePrior, evenly, fit_lines
from sketchcbr.draw.observe import Observed, observe
from sketchcbr.draw.strokes import Hand
from sketchcbr.draw.trace import split
from sketchcbr.geometry import blur, ramp
from sketchcbr.imagine.guide import Imagined
from sketchcbr.render.raster import lay
from sketchcbr.see.view import View

_BROAD = Hand(width=3.2, hatch_pressure=1.3, length=80.0, spacing=5.0)
_SLANT = np.array([[[-0.04]], [[-0.1]]], np.float32)  # A right hand's, where nothing else gives a direction


class Plan(NamedTuple):
    """What is to be drawn, before the hand has its say. Pictures are (H, W) float32."""

    view: View
    seen: Observed
    ink: np.ndarray
    tone: np.ndarray
    hair: np.ndarray  # 1 on dense tone that is neither skin nor cloth
    relief: np.ndarray  # How much darker or lighter the photo's own folds and highlights would make the tone
    lines: np.ndarray
    template: list[np.ndarray]  # (n, 3) x, y and amount of ink
    field: np.ndarray  # (2, H, W) doubled angles for hatching
    curl: np.ndarray
    locks: np.ndarray  # Above 0 on a lock of hair, down to −1 between locks


def plan(view: View, imagined: Imagined, prior: LinePrior | None) -> Plan:
    """The guide says where there is ink and how much; the photo says exactly where, and which way."""
    seen = observe(view)
    face, head, bare, cloth = seen.zones.face, seen.zones.head, seen.zones.bare, seen.zones.cloth
    ink = (imagined.ink * seen.emphasis).clip(0, 1)
    tone, lines = split(ink)
    tone = np.maximum(tone, _carried_out(view, tone, face, head))
    tone = tone * (1 - bare * (1 - 1 / np.sqrt(1 + (4.5 * tone) ** 2)))  # A shadow on skin stays a light shade.
    ink = np.minimum(ink, ink * (1 - bare) + bare * (tone + lines / 2))
    hair = ramp(blur(tone, 2) / (np.percentile(tone[::4, ::4], 97) + 0.02), 0.15, 0.45)
    hair *= (1 - 0.6 * face) * (1 - bare) * (1 - 0.8 * cloth)
    relief = (1 + seen.folds + 0.45 * seen.texture.locks * np.maximum(hair, cloth)).clip(0, np.inf)
    relief = relief * (1 - 0.4 * seen.pale * hair) - 1  # Grey and blond stay light.

    def linework() -> tuple[np.ndarray, list[np.ndarray]]:
        own = (lines - 0.5 * tone * (1 - 0.7 * np.maximum(face, cloth))).clip(0, np.inf)  # Mottled hair is no line.
        # Artists place outlines, ears, brims and collars freely, so the guide is unsure of them and draws them faintly.
        own *= seen.outline
        edges = seen.ear_lines + (seen.texture.edges - 0.12) * (1 - face) * (1 - 0.6 * hair)
        own = np.maximum(own, float(np.percentile(own[face >= 0.5 * face.max()], 97)) * edges) * view.inside
        return own, [] if prior is None else _template(own, view.mesh, prior)

    def hatchwork() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        field, curl = _flow(seen, imagined.direction, hair)
        return field, curl, _locks(hair, field, curl)

    hatched, lined = both(hatchwork, linework)
    return Plan(view, seen, ink, tone, hair, relief, *lined, *hatched)


def _flow(seen: Observed, direction: np.ndarray, hair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which way strokes run, and where they curl. Shade runs straight, and hair bends as in the photo."""
    texture, zones = seen.texture, seen.zones
    near, far = (np.stack([blur(part, sigma) for part in direction]) for sigma in (2, 8))
    field = far + _SLANT + hair * (0.4 + 0.6 * zones.head) * (0.5 * (near - far) + texture.flow)
    # Under the chin, what has no clear direction is clothing, which is hatched on a slant like a shadow on skin.
    unsure = (1 - zones.head) * ramp(blur(cv2.magnitude(*field), 8), 0.75, 0.5)
    field += np.maximum(unsure, zones.shadow) * (10 * _SLANT - field)
    crown = ramp(hair, 0.5, 0.9) * zones.head
    # Felt, skin and noise also lack direction, but are smoother. A few rough spots are not curly hair.
    curly = np.average(texture.curl * ramp(texture.rough, 0.1, 0.7), weights=crown * (1 - zones.face) + 1e-6)
    curl = np.maximum(texture.curl, ramp(curly, 0.4, 0.6) * (1 - zones.face)) * float(ramp(curly, 0.2, 0.35))
    return field, curl * crown * ramp(blur(np.maximum(zones.bare, zones.shadow), 6), 0.4, 0.1)


def _carried_out(view: View, tone: np.ndarray, face: np.ndarray, head: np.ndarray) -> np.ndarray:
    """Return, far from the face, the tone that equally light hair has near it. The guide has seen little big hair."""
    near, own = ramp(blur(face, 24), 0.003, 0.05), ramp(blur(view.mask, 2), 0.6, 0.95) * head * (1 - face)
    level, weight = ((blur(view.colour[..., 0], 2) + 2.4) * 4).clip(0, 15).astype(np.uint8), near * own
    total, count = (np.bincount(level[::2, ::2].ravel(), w[::2, ::2].ravel(), 256) for w in (weight * tone, weight))
    return blur(cv2.LUT(level, (0.9 * total / (count + 25)).astype(np.float32)), 2) * own * (1 - near)


def _locks(hair: np.ndarray, field: np.ndarray, curl: np.ndarray) -> np.ndarray:
    """Lay out locks as strokes of a very broad pencil, for finer strokes to gather on."""
    light = np.ones_like(hair)
    lay(light, hatch(0.42 * (hair > 0.2).astype(np.float32), field, curl, _BROAD))
    ink = blur(1 - light, 0.6)
    return hair * (1 - curl) * ((ink + 0.02) / (blur(ink * hair, 8) / (blur(hair, 8) + 1e-3) + 0.02) - 1).clip(-1, 1.2)


def _template(lines: np.ndarray, mesh: np.ndarray, prior: LinePrior) -> list[np.ndarray]:
    fitted = fit_lines(lines, mesh, prior)
    return [
        evenly(np.column_stack([path, amounts]))
        for name, path, amounts, on in zip(TEMPLATE, fitted.paths, fitted.amounts, prior.switches(fitted), strict=True)
        if on and "brow" not in name  # A brow is hairs, not a line.
    ]
