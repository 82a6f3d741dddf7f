"""Draw each iris where the sitter looks: a rim, a pupil and a glint, between the lids."""

import numpy as np

from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.geometry import blur, fill, percentile, ramp, remap
from sketchcbr.see import landmarks
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View

CONTRAST = 0.1  # How much lighter than the iris an open eye's white is
_RINGS = np.linspace(0.08, 0.95, 9)[:, None]  # Radii, as shares of the iris's
_CIRCLE = np.exp(1j * np.linspace(-np.pi / 2, 1.5 * np.pi, 41))


def eyes(view: View, ink: np.ndarray, hand: Hand) -> tuple[Strokes, np.ndarray]:
    """Return the irises, as dark as `ink` has them, and an (H, W) mask of the eyes that were drawn.

    An eye that is shut, or hidden by dark glasses, hair or a hand, is left to the other stages.
    """
    seen, paths, drawn = observe(view), [], np.zeros(view.shape, np.float32)
    shown = seen.skin - seen.hidden
    for outline, iris in zip(landmarks.EYES, landmarks.IRISES, strict=True):
        corner = np.floor(view.mesh[outline].min(0)).astype(int) - 4
        right, bottom = np.ceil(view.mesh[outline].max(0)).astype(int) + 5
        if corner.min() < 0 or right > view.shape[1] or bottom > view.shape[0]:
            continue
        box = (slice(corner[1], bottom), slice(corner[0], right))
        opening = fill(ink[box].shape, view.mesh[outline] - corner)
        centre, *rim = (view.mesh[iris] - corner) @ (1, 1j)
        radius = np.abs(np.array(rim) - centre).mean()
        y, x = np.indices(opening.shape)
        reach = np.abs(x + 1j * y - centre) / radius
        dark, white = (opening > 0.8) & (reach < 0.8), (opening > 0.8) & (reach > 1.05)
        light = view.colour[box][..., 0]
        if dark.sum() < 14 or white.sum() < 4:
            continue
        whiteness, darkness = percentile(light[white], 80), percentile(light[dark], 50)
        if whiteness - darkness < CONTRAST or shown[box][dark].mean() < 0.5:
            continue
        drawn[box] = np.maximum(drawn[box], blur(opening, 0.7) ** 2)
        depth = float(np.clip(np.mean(ink[box][dark]) * hand.darkness, 0.25, 0.9))
        colour = depth * float(np.clip(-darkness, 0.45, 1.1))  # Light eyes stay light.
        place = _RINGS * _CIRCLE
        pressure = np.where(
            _RINGS < 0.45,
            0.6 + 0.4 * depth,
            np.where(_RINGS > 0.9, 0.3 + 0.7 * depth, colour * (0.8 - 0.5 * place.imag)),
        )
        pressure = pressure * ramp(np.abs(place - (0.3 - 0.22j)), 0.15, 0.26)
        points = np.dstack([(centre + radius * place).real, (centre + radius * place).imag])
        between_lids = remap(opening, points, 0) > 0.55
        rings = np.dstack([points + corner, np.full(place.shape, 0.15 * radius), pressure.clip(0, 0.95)])
        for ring, visible in zip(rings, between_lids, strict=True):
            paths.extend(runs(ring, visible))
    return Strokes.of(paths), drawn


def runs(path: np.ndarray, kept: np.ndarray, shortest: int = 2) -> list[np.ndarray]:
    """Return the stretches of a path whose points are `kept`.

    >>> runs(np.arange(6), np.array([1, 1, 0, 1, 1, 1], bool))
    [array([0, 1]), array([3, 4, 5])]
    """
    padded = np.concatenate([[False], kept, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()
    return [path[start:stop] for start, stop in edges if stop - start >= shortest]
