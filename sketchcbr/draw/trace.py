"""Follow the thin lines of the expected sketch that no template knows: glasses, ears, wrinkles, collars."""

import cv2
import numpy as np

from sketchcbr.compiled import inlined, kernel
from sketchcbr.draw.strokes import Hand, Strokes, heading, keep, read, smooth, taper
from sketchcbr.geometry import blur, magnitude

_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
_LONGEST = 200  # Steps each way


def split(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a picture's areas of tone, and its lines: at their middle, the ink in a pixel's length.

    Doubt about a line's place spreads its ink but keeps the amount, so a stroke can gather it again.
    """
    soft = blur(ink, 0.6)
    tone = np.minimum(blur(cv2.morphologyEx(soft, cv2.MORPH_OPEN, _DISC), 1.0), soft)
    return tone, 3.4 * blur(soft - tone, 0.7)


def press(path: np.ndarray, amounts: np.ndarray, hand: Hand) -> np.ndarray:
    """Return the (n, 4) stroke along an (n, 2) path that lays down these amounts of ink."""
    stroke = np.empty((len(path), 4), np.float32)
    stroke[:, :2], stroke[:, 3] = path, amounts
    _press(stroke, hand.width, hand.line_pressure)
    return stroke


@kernel
def _press(stroke: np.ndarray, width: float, pressure: float) -> None:
    smooth(stroke[:, 3], 6)
    for n in range(len(stroke)):
        ink = pressure * max(stroke[n, 3], 0)
        stroke[n, 2] = width * (0.65 + 0.4 * ink)
        stroke[n, 3] = 0.92 * np.tanh(1.05 * ink / stroke[n, 2])  # Graphite is never quite black.
    taper(stroke, min(4.0, len(stroke) / 4))


def trace(lines: np.ndarray, taken: np.ndarray, hand: Hand) -> Strokes:
    """Return strokes along the ridges of `lines`, strongest first, keeping off the `taken` pixels."""
    xx, xy, yy = (cv2.Sobel(lines, cv2.CV_32F, *order, scale=0.25) for order in ((2, 0), (1, 1), (0, 2)))
    crest = (magnitude(xx - yy, 2 * xy) - xx - yy).clip(0, np.inf)  # Twice the sharpest downward curvature
    field = np.stack([blur((xx - yy) * crest, 1.2), blur(2 * xy * crest, 1.2)])
    seeds = np.flatnonzero((lines > hand.line_threshold) & (crest > 0.2 * lines))
    seeds = seeds[np.argsort(-lines.ravel()[seeds], kind="stable")]
    return Strokes(*_trace(lines, field, seeds, taken.copy(), hand.width, hand.line_pressure, hand.line_threshold))


@kernel
def _trace(
    lines: np.ndarray,
    field: np.ndarray,
    seeds: np.ndarray,
    taken: np.ndarray,
    width: float,
    pressure: float,
    threshold: float,
) -> tuple[np.ndarray, np.ndarray]:
    points, ends, count = (np.empty((lines.size // 2, 4), np.float32), np.zeros(len(seeds) + 1, np.int64), 0)
    path = np.empty((2 * _LONGEST + 1, 4), np.float32)
    for seed in seeds:
        x, y = float(seed % lines.shape[1]), float(seed // lines.shape[1])
        dx, dy = heading(field, x, y, 1.0, 0.0)
        peak = read(lines, x, y)
        if taken[int(y), int(x)] or peak <= max(read(lines, x - dy, y + dx), read(lines, x + dy, y - dx)):
            continue
        first = _LONGEST - _follow(lines, field, taken, x, y, -dx, -dy, threshold, path[_LONGEST::-1])
        last = _LONGEST + _follow(lines, field, taken, x, y, dx, dy, threshold, path[_LONGEST::1])
        stroke = path[first : last + 1]
        if len(stroke) < 4 or _ink(stroke) < 11 * threshold:
            continue
        claim(taken, stroke)
        for axis in range(2):
            smooth(stroke[:, axis], 3 + min(len(stroke) // 6, 10))
        _press(stroke, width, pressure)
        count = keep(stroke, points, ends, count)
    return points[: ends[count]], ends[1 : count + 1]


@inlined
def _ink(stroke: np.ndarray) -> float:
    """An array's own `sum` takes long to compile."""
    total = 0.0
    for point in stroke:
        total += point[3]
    return total


@inlined
def _follow(
    lines: np.ndarray,
    field: np.ndarray,
    taken: np.ndarray,
    x: float,
    y: float,
    dx: float,
    dy: float,
    threshold: float,
    path: np.ndarray,
) -> int:
    """Walk along a ridge, over short gaps and across other lines, and return the last good step."""
    good, start_x, start_y = 0, x, y
    for step in range(len(path)):
        left, middle, right = read(lines, x + dy, y - dx), read(lines, x, y), read(lines, x - dy, y + dx)
        bend = 2 * middle - left - right
        u, v = heading(field, x, y, dx, dy)
        on_ridge = bend > 0.03 * middle and middle > 0.45 * threshold and u * dx + v * dy > 0.75
        if on_ridge:
            aside = min(max(0.5 * (right - left) / bend, -0.4), 0.4)
            x, y, dx, dy = x - aside * dy, y + aside * dx, 0.4 * dx + 0.6 * u, 0.4 * dy + 0.6 * v
        path[step, 0], path[step, 1], path[step, 3] = x, y, middle
        if on_ridge and not taken[int(y + 0.5), int(x + 0.5)]:
            good = step
        if step - good > 3 or (step > 8 and abs(x - start_x) + abs(y - start_y) < 1.2):
            break
        length = np.hypot(dx, dy)
        dx, dy = dx / length, dy / length
        x, y = x + dx, y + dy
        if not (1 <= x < lines.shape[1] - 2 and 1 <= y < lines.shape[0] - 2):
            break
    return good


@kernel
def claim(taken: np.ndarray, path: np.ndarray) -> None:
    """Mark the pixels beside a path as drawn."""
    for n in range(len(path)):
        x, y = int(path[n, 0] + 0.5), int(path[n, 1] + 0.5)
        if x > 0 and y > 0:
            taken[y - 1 : y + 2, x - 1 : x + 2] = True
