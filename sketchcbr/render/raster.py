"""Cut marks, enlarge tone and give it the paper's tooth, at any size."""

from functools import lru_cache, partial

import cv2
import numpy as np

from sketchcbr.compiled import inlined, kernel
from sketchcbr.cores import halves
from sketchcbr.geometry import blur

_TILE = 128  # Canvas pixels after which the paper's tooth repeats


def cut(relief: np.ndarray) -> np.ndarray:
    """Return the (H, W) float32 ink of marks in relief. An edge steeper than a pixel is spread over one."""
    ink = np.empty_like(relief)
    halves(partial(_cut, relief, ink), len(ink))
    return ink


@kernel
def _cut(relief: np.ndarray, ink: np.ndarray, first_row: int, end_row: int) -> None:
    last = relief.shape[1] - 1
    for row in range(first_row, end_row):
        above, here, below = relief[max(row - 1, 0)], relief[row], relief[min(row + 1, len(relief) - 1)]
        for n in range(last - 1):  # The ends come apart, so that this is done many pixels at once.
            ink[row, n + 1] = _spread(here[n + 1], here[n + 2] - here[n], below[n + 1] - above[n + 1])
        for n in (0, last):
            ink[row, n] = _spread(here[n], here[min(n + 1, last)] - here[max(n - 1, 0)], below[n] - above[n])


@inlined
def _spread(height: np.float32, across: np.float32, down: np.float32) -> np.float32:
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    steepness = max(half * np.sqrt(across * across + down * down), one)
    return min(max((height - half) / steepness + half, zero), one)


def enlarged(ink: np.ndarray, width: int, rows: np.ndarray, steeper: np.ndarray) -> np.ndarray:
    """Return (H, W) float32 ink many times as wide, read at some fractional `rows`.

    Each edge is made so many times `steeper`, between the tones on its two sides. That picture may have any size.
    """
    near, size = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)), (width, len(ink))
    lightest, darkest = (cv2.resize(blur(own(ink, near), 0.8), size) for own in (cv2.erode, cv2.dilate))
    wide = cv2.resize(blur(ink, 0.6), size, interpolation=cv2.INTER_CUBIC)
    large = np.empty((len(rows), width), np.float32)
    halves(partial(_steepen, wide, lightest, darkest, rows, cv2.resize(steeper, size), large), len(rows))
    return large


@kernel
def _steepen(
    wide: np.ndarray,
    lightest: np.ndarray,
    darkest: np.ndarray,
    rows: np.ndarray,
    steeper: np.ndarray,
    large: np.ndarray,
    first_row: int,
    end_row: int,
) -> None:
    half, last = np.float32(0.5), len(wide) - 1
    for row in range(first_row, end_row):
        place = min(max(rows[row], 0), last)
        above, below, t = int(place), min(int(place) + 1, last), np.float32(place - int(place))
        a, b, c, d = wide[max(above - 1, 0)], wide[above], wide[below], wide[min(below + 1, last)]
        for n in range(large.shape[1]):
            bend = (a[n] - b[n] - b[n] + c[n]) + t * (d[n] - a[n] + np.float32(3) * (b[n] - c[n]))
            ink = b[n] + t * (c[n] - b[n]) + half * t * (t - np.float32(1)) * bend  # Catmull and Rom's cubic
            low = lightest[above, n] + t * (lightest[below, n] - lightest[above, n])
            high = darkest[above, n] + t * (darkest[below, n] - darkest[above, n])
            middle = half * (low + high)
            large[row, n] = min(max(middle + steeper[above, n] * (ink - middle), low), high)


def finish(light: np.ndarray, grain: float, scale: float) -> np.ndarray:
    """Return the uint8 page, with the graphite caught on the paper's tooth; `scale` is pixels a canvas pixel."""
    return _finish(light, _tooth(int(np.clip(round(_TILE * scale), 8, 2048))), np.float32(grain))


@lru_cache(maxsize=1)
def _paper() -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((3, 8 * _TILE, 8 * _TILE), np.float32)
    octaves = [
        blur(np.pad(layer, 16, "wrap"), sigma)[16:-16, 16:-16] * sigma * gain  # So that it repeats without a seam
        for layer, sigma, gain in zip(noise, (0.8, 1.6, 3.6), (2.4, 2.4, 1.0), strict=True)
    ]
    return np.sum(octaves, axis=0)


@lru_cache(maxsize=8)
def _tooth(side: int) -> np.ndarray:
    halved = _paper()
    while len(halved) >= 2 * side:
        halved = cv2.resize(halved, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(halved, (side, side))


@kernel
def _finish(light: np.ndarray, tooth: np.ndarray, grain: np.float32) -> np.ndarray:
    page, side, one = np.empty(light.shape, np.uint8), len(tooth), np.float32(1)
    for row in range(len(light)):
        for left in range(0, light.shape[1], side):
            source, target, bumps = (light[row, left : left + side], page[row, left : left + side], tooth[row % side])
            for n in range(len(source)):
                ink = min(max(one - source[n], np.float32(0)), one)
                ink += grain * bumps[n] * ink * (np.float32(1.1) - ink)
                target[n] = np.uint8(np.float32(255.5) - np.float32(255) * min(max(ink, np.float32(0)), one))
    return page
