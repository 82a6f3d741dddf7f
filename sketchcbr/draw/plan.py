"""Decide what is to be drawn: split the expected sketch into lines and tone, and find the way strokes run."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.draw.hatch import hatch
from sketchcbr.draw.lines import TEMPLATE, LinePrior, evenly, fit_lines
from sketchcbr.draw.strokes import Hand
from sketchcbr.draw.trace import split
from sketchcbr.draw.zones import Zones, zones_of
from sketchcbr.geometry import blur, ramp
from sketchcbr.imagine.guide import Imagined
from sketchcbr.render.raster import lay
from sketchcbr.see.view import View

_BROAD = Hand(width=3.2, hatch_pressure=1.3, length=80.0, spacing=5.0)
_SLANT = np.array([-0.04, -0.1], np.float32)  # A right hand's, where nothing else gives a direction


class Plan(NamedTuple):
    """What is to be drawn, before the hand has its say. Pictures are (H, W) float32."""

    view: View
    zones: Zones
    ink: np.ndarray
    tone: np.ndarray
    lines: np.ndarray
    template: list[np.ndarray]  # (n, 3) x, y and amount of ink
    hair: np.ndarray  # 1 on dense tone that is neither skin nor cloth
    field: np.ndarray  # (2, H, W) doubled angles for hatching
    curl: np.ndarray
    locks: np.ndarray  # Above 0 on a lock of hair, down to −1 between locks
    relief: np.ndarray  # How much darker or lighter the photo's own folds and highlights would make the tone
    modelling: np.ndarray  # The face's light and shade, as faint ink


def plan(view: View, imagined: Imagined, prior: LinePrior | None) -> Plan:
    """The guide says where there is ink and how much; the photo says exactly where, and which way."""
    texture, zones = view.texture, zones_of(view)
    face, _, head, bare, ears, cloth = zones
    creases = cv2.resize(texture.creases, view.shape[::-1], interpolation=cv2.INTER_AREA)
    ink = (imagined.ink * (1 + creases * (0.3 + 0.55 * np.maximum(face, ears)))).clip(0, 1)
    tone, lines = split(ink)
    tone = np.maximum(tone, _carried_out(view, tone, face, head))
    tone = tone * (1 - bare * (1 - 1 / np.sqrt(1 + (4.5 * tone) ** 2)))  # A shadow on skin stays a light shade.
    ink = np.minimum(ink, ink * (1 - bare) + bare * (tone + lines / 2))
    hair = ramp(blur(tone, 2) / (np.percentile(tone[::4, ::4], 97) + 0.02), 0.15, 0.45)
    hair *= (1 - 0.6 * face) * (1 - bare) * (1 - 0.8 * cloth)

    lines = np.maximum(lines - 0.5 * tone * (1 - 0.7 * np.maximum(face, cloth)), 0)  # Mottled hair is no line.
    # Artists place outlines, ears, brims and collars freely, so the guide is unsure of them and draws them faintly.
    edge = blur(view.mask, 3)
    lines *= 1 + 1.6 * (1 - face) * np.minimum(edge, 0.5) * ramp(edge, 0.95, 0.7)
    seen = 1.1 * ears * blur(creases.clip(0), 0.8) + (texture.edges - 0.12) * (1 - face) * (1 - 0.6 * hair)
    lines = np.maximum(lines, float(np.percentile(lines[face >= 0.5 * face.max()], 97)) * seen) * view.inside

    folds = 0.75 * np.tanh(texture.shade - blur(texture.shade, 10)) * (1 - face) * head
    fair = ramp(blur(view.colour[..., 0], 5), -0.7, -0.05) * hair * (1 - face)  # Grey and blond stay light.
    relief = (1 + folds + 0.45 * texture.locks * np.maximum(hair, cloth)).clip(0) * (1 - 0.4 * fair) - 1
    contrast = 0.37 + 0.5 * float(np.average(texture.shade**2, weights=face + 1e-9)) ** 0.5
    modelling = 0.27 * np.tanh((texture.shade / contrast + 0.12).clip(0)) * np.maximum(face, 0.6 * ears)
    field, curl = _flow(view, imagined.direction, zones, hair)
    template = [] if prior is None else _template(lines, view.mesh, prior)
    return Plan(
        view, zones, ink, tone, lines, template, hair, field, curl, _locks(hair, field, curl), relief, modelling
    )


def _flow(view: View, direction: np.ndarray, zones: Zones, hair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which way strokes run, and where they curl. Shade runs straight, and hair bends as in the photo."""
    texture, near, far = view.texture, blur(direction, 2), blur(direction, 8)
    field = far + _SLANT + (hair * (0.4 + 0.6 * zones.head))[..., None] * (0.5 * (near - far) + texture.flow)
    # Under the chin, what has no clear direction is clothing, which is hatched on a slant.
    unsure = (1 - zones.head) * ramp(blur(np.hypot(field[..., 0], field[..., 1]), 8), 0.75, 0.5)
    field += unsure[..., None] * (10 * _SLANT - field)
    crown = ramp(hair, 0.5, 0.9) * zones.head
    # Felt, skin and noise also lack direction, but are smoother. A few rough spots are not curly hair.
    curly = np.average(texture.curl * ramp(texture.rough, 0.1, 0.7), weights=crown * (1 - zones.face) + 1e-6)
    curl = np.maximum(texture.curl, ramp(curly, 0.4, 0.6) * (1 - zones.face)) * float(ramp(curly, 0.2, 0.35))
    return np.ascontiguousarray(field.transpose(2, 0, 1)), curl * crown * ramp(blur(zones.bare, 6), 0.4, 0.1)


def _carried_out(view: View, tone: np.ndarray, face: np.ndarray, head: np.ndarray) -> np.ndarray:
    """Return, far from the face, the tone that equally light hair has near it. The guide has seen little big hair."""
    near, own = ramp(blur(face, 24), 0.003, 0.05), ramp(blur(view.mask, 2), 0.6, 0.95) * head * (1 - face)
    level = ((blur(view.colour[..., 0], 2) + 2.4) * 4).clip(0, 15).astype(np.intp)
    total, count = (np.bincount(level.ravel(), (near * own * value).ravel(), 16) for value in (tone, 1))
    return blur((0.9 * total / (count + 100)).astype(np.float32)[level], 2) * own * (1 - near)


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
