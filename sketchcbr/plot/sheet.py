"""A canvas that remembers where the pen has been, so that no stroke crowds another into a blot."""

from copy import copy

import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.draw.eyes import runs
from sketchcbr.draw.strokes import heading, read, smooth
from sketchcbr.plot.curves import Paths, along

CLOSEST = 0.4  # The share of the spacing within which a combed stroke stops short of another
_STEPS = 300  # Each way


class Sheet:
    def __init__(self, shape: tuple[int, ...], pen: float) -> None:
        self.pen, self.fine = pen, float(np.clip(round(1.6 / pen), 1, 4))
        self.gaps = np.full(np.multiply(shape, int(self.fine)), 1e3, np.float32)  # To the middle of the nearest stroke

    def copy(self) -> Sheet:
        other = copy(self)
        other.gaps = self.gaps.copy()
        return other

    def put(self, path: np.ndarray) -> np.ndarray:
        _mark(self.gaps, self.fine, np.ascontiguousarray(path, np.float64), 3 * self.pen + 3)
        return path

    def fit(self, path: np.ndarray, gap: float, shortest: float) -> Paths:
        """Put down the stretches of a path that do not run beside another. They may meet it, and cross it."""
        clear, reach = along(self.gaps, path * self.fine) >= gap, np.ones(2 * round(gap) + 1)
        near = np.convolve(clear, reach)[len(reach) // 2 :][: len(path)] > 0
        parts = runs(np.arange(len(path)), near)
        return [self.put(path[own]) for own in parts if clear[own].sum() >= max(shortest, 1.5 * self.pen)]

    def comb(
        self, spacing: np.ndarray, field: np.ndarray, shortest: float, longest: float, rng: np.random.Generator
    ) -> Paths:
        """Put down strokes along a `field`, wherever the (H, W) `spacing` is not 0: long ones first, in the dark.

        After Jobard and Lefer (1997), a stroke ends when it comes too near another.
        """
        stride = max(1, int(0.7 * spacing[spacing > 0].min(initial=9)))
        seeds = stride * np.argwhere(spacing[::stride, ::stride] > 0)
        seeds = seeds[np.argsort(spacing[tuple(seeds.T)] * rng.uniform(1, 1.1, len(seeds))), ::-1]
        starts = seeds + rng.uniform(-0.5, 0.5, seeds.shape)
        paths = []
        for least in (0.6 * longest, (0.6 * longest * shortest) ** 0.5, shortest):
            paths += _comb(self.gaps, self.fine, spacing, field, starts, max(least, shortest), float(longest))
        return paths


@kernel
def _mark(gaps: np.ndarray, fine: float, path: np.ndarray, reach: float) -> None:
    """Note the distance to a path within `reach`. Far from it, every third segment is enough."""
    for n in range(len(path) - 1):
        ax, ay = path[n, 0] * fine, path[n, 1] * fine
        dx, dy, span = path[n + 1, 0] * fine - ax, path[n + 1, 1] * fine - ay, (reach if n % 3 == 0 else 2) * fine + 1
        scale = 1 / (dx * dx + dy * dy + 1e-9)
        for row in range(max(int(ay - span), 0), min(int(ay + span) + 1, gaps.shape[0])):
            for column in range(max(int(ax - span), 0), min(int(ax + span) + 1, gaps.shape[1])):
                x, y = column - ax, row - ay
                t = min(max((x * dx + y * dy) * scale, 0.0), 1.0)
                gaps[row, column] = min(gaps[row, column], np.sqrt((x - t * dx) ** 2 + (y - t * dy) ** 2) / fine)


@kernel
def _comb(
    gaps: np.ndarray,
    fine: float,
    spacing: np.ndarray,
    field: np.ndarray,
    starts: np.ndarray,
    shortest: float,
    longest: float,
) -> Paths:
    paths, path = [], np.empty((2 * _STEPS + 1, 2))
    for n in range(len(starts)):
        x, y = starts[n, 0], starts[n, 1]
        apart = spacing[int(y + 0.5), int(x + 0.5)]
        if read(gaps, x * fine, y * fine) < apart:
            continue
        dx, dy = heading(field, x, y, 1.0, 0.0)
        steps = min(int(longest * (0.35 + 0.3 * (n * 0.618 % 1))) + 2, _STEPS)
        first = _STEPS - _run(gaps, fine, spacing, field, x, y, -dx, -dy, path[_STEPS::-1][:steps])
        last = _STEPS + _run(gaps, fine, spacing, field, x, y, dx, dy, path[_STEPS::1][:steps])
        if last - first >= shortest:
            stroke = path[first : last + 1].copy()
            for axis in range(2):
                smooth(stroke[:, axis], 4)
            _mark(gaps, fine, stroke, max(1.5 * apart, 6.0))
            paths.append(stroke)
    return paths


@kernel
def _run(
    gaps: np.ndarray,
    fine: float,
    spacing: np.ndarray,
    field: np.ndarray,
    x: float,
    y: float,
    dx: float,
    dy: float,
    path: np.ndarray,
) -> int:
    """Walk with the field, and return the last step. The hand has weight, and lifts rather than turn a corner."""
    for step in range(len(path)):
        gap = read(gaps, x * fine, y * fine)
        apart = spacing[int(y + 0.5), int(x + 0.5)] if gap else 0.0
        u, v = heading(field, x + 2 * dx, y + 2 * dy, dx, dy)
        if step and (not apart or gap < CLOSEST * apart or u * dx + v * dy < 0.75):
            return step - 1
        path[step, 0], path[step, 1] = x, y
        dx, dy = 0.75 * dx + 0.25 * u, 0.75 * dy + 0.25 * v
        length = np.sqrt(dx * dx + dy * dy)
        dx, dy = dx / length, dy / length
        x, y = x + dx, y + dy
    return len(path) - 1
