"""Ink a picture of a face with lines of one width, each laid where the most ink is still owed."""

import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.draw.strokes import heading, read, smooth
from sketchcbr.geometry import blur

SQUINT = 0.85  # The blur under which lines are compared with the picture, in pens
WORTH = 0.2  # The least owed ink that a stroke must make up, summed along it, in pens
LEVELS = (5, 3.5, 2.5, 1.8, 1.3, 1)  # Strokes start where this many times what they need is owed, in turn.
_STEPS = 150  # Each way


def inlay(owed: np.ndarray, field: np.ndarray, pen: float) -> list[np.ndarray]:
    """Return (n, 2) paths along a `field` that make up the (H, W) `owed` ink, the most needed first."""
    owed, paths = blur(owed, SQUINT * pen), []
    needs = 0.5 / (SQUINT * np.sqrt(2 * np.pi))  # Half of a blurred line's own ink: with less, it would add error.
    for level in LEVELS:
        seeds = np.flatnonzero(owed > level * needs)
        paths += _inlay(
            owed, field, seeds[np.argsort(-owed.flat[seeds], kind="stable")], pen, level * needs, needs, SQUINT, WORTH
        )
    return paths


@kernel
def _inlay(
    owed: np.ndarray,
    field: np.ndarray,
    seeds: np.ndarray,
    pen: float,
    level: float,
    needs: float,
    squint: float,
    worth: float,
) -> list[np.ndarray]:
    paths, path = [], np.empty((2 * _STEPS + 1, 2))
    for seed in seeds:
        x, y = float(seed % owed.shape[1]), float(seed // owed.shape[1])
        dx, dy = heading(field, x, y, 1.0, 0.0)
        left, here, right = read(owed, x + dy, y - dx), read(owed, x, y), read(owed, x - dy, y + dx)
        if here < level or here < max(left, right) - 0.03 * needs:
            continue
        aside = min(max(0.5 * (right - left) / max(2 * here - left - right, 1e-3), -0.5), 0.5)
        x, y = x - aside * dy, y + aside * dx
        back, behind = _follow(owed, field, x, y, -dx, -dy, pen, needs, path[_STEPS::-1])
        on, ahead = _follow(owed, field, x, y, dx, dy, pen, needs, path[_STEPS::1])
        if back + on >= 1.5 * pen and behind + ahead > worth * pen:
            stroke = path[_STEPS - back : _STEPS + on + 1].copy()
            for axis in range(2):
                smooth(stroke[:, axis], 8)
            _pay(owed, stroke, pen, squint * pen)
            paths.append(stroke)
    return paths


@kernel
def _follow(
    owed: np.ndarray,
    field: np.ndarray,
    x: float,
    y: float,
    dx: float,
    dy: float,
    pen: float,
    needs: float,
    path: np.ndarray,
) -> tuple[int, float]:
    """Walk with the field, leaning towards what is owed. Return the step at which the most is gained, and the gain."""
    gained, most, best = 0.0, 0.0, 0
    for step in range(len(path)):
        path[step, 0], path[step, 1] = x, y
        gained += read(owed, x, y) - needs
        if gained > most:
            most, best = gained, step
        u, v = heading(field, x + dx, y + dy, dx, dy)
        if gained < most - 1.6 * pen * needs or u * dx + v * dy < 0.8:
            break
        lean = pen * (read(owed, x - dy, y + dx) - read(owed, x + dy, y - dx))
        dx, dy = 0.75 * dx + 0.25 * (u - lean * v), 0.75 * dy + 0.25 * (v + lean * u)
        length = np.sqrt(dx * dx + dy * dy)
        dx, dy = dx / length, dy / length
        x, y = x + dx, y + dy
    return best, most


@kernel
def _pay(owed: np.ndarray, stroke: np.ndarray, pen: float, sigma: float) -> None:
    """Take a stroke's blurred ink from what is owed."""
    reach, spread = int(3 * sigma) + 1, 2 * sigma * sigma
    for n in range(len(stroke)):
        x, y = stroke[n, 0], stroke[n, 1]
        for row in range(max(int(y) - reach, 0), min(int(y) + reach + 2, owed.shape[0])):
            for column in range(max(int(x) - reach, 0), min(int(x) + reach + 2, owed.shape[1])):
                owed[row, column] -= pen * np.exp(-((column - x) ** 2 + (row - y) ** 2) / spread) / (np.pi * spread)
