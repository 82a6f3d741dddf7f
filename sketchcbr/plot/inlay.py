"""Ink a picture with lines of one width, each laid where the most ink is still owed."""

import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.draw.strokes import heading, read, smooth
from sketchcbr.geometry import blur
from sketchcbr.plot.curves import Paths

SQUINT = 0.85  # Pens: the blur under which the lines are compared with the picture
NEEDS = 0.5 / (SQUINT * np.sqrt(2 * np.pi))  # Half of a blurred line's ink. Where less is owed, a line adds error.
LEVELS = (5, 3.5, 2.5, 1.8, 1.3, 1)  # Strokes start where this many times as much is owed, in turn.
SHORTEST, GAP = 1.5, 1.6  # Pens: a stroke's least length, and the bare stretch that it may cross
SETTLING, STIFF = 2, 40  # Rounds of settling after each of the fainter levels, and of smoothing each move
_STEPS = 150  # Each way


def inlay(owed: np.ndarray, worth: np.ndarray, field: np.ndarray, pen: float) -> Paths:
    """Return paths along a `field` that make up the (H, W) `owed` ink, the most needed first.

    Each must gain the (H, W) `worth` at its start, as ink times length.
    """
    owed, paths = blur(owed, SQUINT * pen), []
    for level in np.multiply(LEVELS, NEEDS):
        seeds = np.flatnonzero(owed > level)
        paths += _inlay(owed, worth, field, seeds[np.argsort(-owed.flat[seeds], kind="stable")], pen, level)
        for path in paths * SETTLING if level < 2 * NEEDS else ():
            _settle(owed, path, pen)
    return paths


@kernel
def _inlay(
    owed: np.ndarray, worth: np.ndarray, field: np.ndarray, seeds: np.ndarray, pen: float, level: float
) -> Paths:
    paths, path = [], np.empty((2 * _STEPS + 1, 2))
    for seed in seeds:
        x, y = float(seed % owed.shape[1]), float(seed // owed.shape[1])
        dx, dy = heading(field, x, y, 1.0, 0.0)
        left, here, right = read(owed, x + dy, y - dx), read(owed, x, y), read(owed, x - dy, y + dx)
        if here < level or here < max(left, right) - 0.03 * NEEDS:
            continue
        back, behind = _follow(owed, field, x, y, -dx, -dy, pen, path[_STEPS::-1])
        on, ahead = _follow(owed, field, x, y, dx, dy, pen, path[_STEPS::1])
        if back + on >= SHORTEST * pen and behind + ahead > read(worth, x, y):
            stroke = path[_STEPS - back : _STEPS + on + 1].copy()
            for axis in range(2):
                smooth(stroke[:, axis], 8)
            _pay(owed, stroke, pen, 1.0)
            paths.append(stroke)
    return paths


@kernel
def _follow(
    owed: np.ndarray, field: np.ndarray, x: float, y: float, dx: float, dy: float, pen: float, path: np.ndarray
) -> tuple[int, float]:
    """Walk with the field, leaning towards what is owed. Return the step at which the most is gained, and the gain."""
    gained, most, best = 0.0, 0.0, 0
    for step in range(len(path)):
        path[step, 0], path[step, 1] = x, y
        gained += read(owed, x, y) - NEEDS
        if gained > most:
            most, best = gained, step
        u, v = heading(field, x + dx, y + dy, dx, dy)
        if gained < most - GAP * pen * NEEDS or u * dx + v * dy < 0.8:
            break
        lean = pen * (read(owed, x - dy, y + dx) - read(owed, x + dy, y - dx))
        dx, dy = 0.75 * dx + 0.25 * (u - lean * v), 0.75 * dy + 0.25 * (v + lean * u)
        length = np.sqrt(dx * dx + dy * dy)
        dx, dy = dx / length, dy / length
        x, y = x + dx, y + dy
    return best, most


@kernel
def _settle(owed: np.ndarray, stroke: np.ndarray, pen: float) -> None:
    """Lift a stroke, and lay it a little nearer to what is owed now that it has neighbours."""
    _pay(owed, stroke, pen, -1.0)
    moves = np.empty_like(stroke)
    for n in range(len(stroke)):
        x, y = stroke[n, 0], stroke[n, 1]
        dx, dy = stroke[max(n, 1), 0] - stroke[max(n - 1, 0), 0], stroke[max(n, 1), 1] - stroke[max(n - 1, 0), 1]
        aside = pen * pen * 0.6 * (read(owed, x - dy, y + dx) - read(owed, x + dy, y - dx))
        moves[n, 0], moves[n, 1] = -aside * dy, aside * dx
    for axis in range(2):
        moves[0, axis], moves[-1, axis] = moves[:4, axis].mean(), moves[-4:, axis].mean()
        smooth(moves[:, axis], STIFF)
    stroke += moves
    _pay(owed, stroke, pen, 1.0)


@kernel
def _pay(owed: np.ndarray, stroke: np.ndarray, pen: float, times: float) -> None:
    """Take a stroke's blurred ink from what is owed."""
    reach, spread = int(3 * SQUINT * pen) + 1, 2 * (SQUINT * pen) ** 2
    peak = times * pen / (np.pi * spread)
    for n in range(len(stroke)):
        x, y = stroke[n, 0], stroke[n, 1]
        for row in range(max(int(y) - reach, 0), min(int(y) + reach + 2, owed.shape[0])):
            for column in range(max(int(x) - reach, 0), min(int(x) + reach + 2, owed.shape[1])):
                owed[row, column] -= peak * np.exp(-((column - x) ** 2 + (row - y) ** 2) / spread)
