"""Draw each iris where the sitter looks: a rim, a pupil and a glint, between the lids."""

from typing import NamedTuple

import numpy as np

from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.geometry import blur, fill, percentile, ramp, remap
from sketchcbr.see import landmarks
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View

CONTRAST = 0.1  # How much lighter than the iris an open eye's white is
AS_OPEN = 0.75  # Of the other iris's area. A winking eye shows less.
_RINGS = np.linspace(0.08, 0.95, 9)[:, None]  # Radii, as shares of the iris's
_CIRCLE = np.exp(1j * np.linspace(-np.pi / 2, 1.5 * np.pi, 41))


class _Eye(NamedTuple):
    box: tuple[slice, slice]
    opening: np.ndarray  # Within the box, as are the next two
    iris: np.ndarray  # bool, the part that shows
    centre: complex
    radius: float
    lightness: float  # The iris's
    clear: bool  # Whether its white shows beside it


def eyes(view: View, ink: np.ndarray, hand: Hand) -> tuple[Strokes, np.ndarray]:
    """Return the irises, as dark as `ink` has them, and an (H, W) mask of the eyes that were drawn.

    An eye that is shut, or hidden by dark glasses, hair or a hand, is left to the other stages. One that is lost in
    shadow is drawn if it is as wide open as a clear one.
    """
    paths, drawn = [], np.zeros(view.shape, np.float32)
    found = [eye for points in zip(landmarks.EYES, landmarks.IRISES, strict=True) if (eye := _eye(view, *points))]
    for eye in found:
        if eye.clear or any(other.clear and eye.iris.sum() > AS_OPEN * other.iris.sum() for other in found):
            drawn[eye.box] = np.maximum(drawn[eye.box], blur(eye.opening, 0.7) ** 2)
            paths += _rings(eye, float(np.clip(np.mean(ink[eye.box][eye.iris]) * hand.darkness, 0.25, 0.9)))
    return Strokes.of(paths), drawn


def _eye(view: View, outline: list[int], iris: list[int]) -> _Eye | None:
    seen, corner = observe(view), np.floor(view.mesh[outline].min(0)).astype(int) - 4
    right, bottom = np.ceil(view.mesh[outline].max(0)).astype(int) + 5
    if corner.min() < 0 or right > view.shape[1] or bottom > view.shape[0]:
        return None
    box = (slice(corner[1], bottom), slice(corner[0], right))
    light = view.colour[box][..., 0]
    opening = fill(light.shape, view.mesh[outline] - corner)
    centre, *rim = (view.mesh[iris] - corner) @ (1, 1j)
    radius = np.abs(np.array(rim) - centre).mean()
    y, x = np.indices(opening.shape)
    reach = np.abs(x + 1j * y - centre) / radius
    dark, white = (opening > 0.8) & (reach < 0.8), (opening > 0.8) & (reach > 1.05)
    if dark.sum() < 14 or white.sum() < 4 or (seen.skin[box] - seen.hidden[box])[dark].mean() < 0.5:
        return None
    lightness = percentile(light[dark], 50)
    return _Eye(box, opening, dark, centre, radius, lightness, percentile(light[white], 80) - lightness >= CONTRAST)


def _rings(eye: _Eye, depth: float) -> list[np.ndarray]:
    colour, place = depth * float(np.clip(-eye.lightness, 0.45, 1.1)), _RINGS * _CIRCLE  # Light eyes stay light.
    pressure = np.where(
        _RINGS < 0.45, 0.6 + 0.4 * depth, np.where(_RINGS > 0.9, 0.3 + 0.7 * depth, colour * (0.8 - 0.5 * place.imag))
    )
    pressure = pressure * ramp(np.abs(place - (0.3 - 0.22j)), 0.15, 0.26)
    points = np.dstack([(eye.centre + eye.radius * place).real, (eye.centre + eye.radius * place).imag])
    between_lids, corner = remap(eye.opening, points, 0) > 0.55, (eye.box[1].start, eye.box[0].start)
    rings = np.dstack([points + corner, np.full(place.shape, 0.15 * eye.radius), pressure.clip(0, 0.95)])
    return [run for ring, visible in zip(rings, between_lids, strict=True) for run in runs(ring, visible)]


def runs(path: np.ndarray, kept: np.ndarray, shortest: int = 2) -> list[np.ndarray]:
    """Return the stretches of a path whose points are `kept`.

    >>> runs(np.arange(6), np.array([1, 1, 0, 1, 1, 1], bool))
    [array([0, 1]), array([3, 4, 5])]
    """
    padded = np.concatenate([[False], kept, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()
    return [path[start:stop] for start, stop in edges if stop - start >= shortest]
