"""Screens: fields of marks in relief. Cut high, a screen leaves a few thin marks; cut low, they swell and merge."""

from functools import cache, lru_cache

import numpy as np
from scipy import ndimage

from sketchcbr.compiled import kernel
from sketchcbr.draw.hatch import Course, grow
from sketchcbr.draw.lay import lay
from sketchcbr.draw.strokes import Strokes, heading, keep, read, taper
from sketchcbr.geometry import blur, shrunk
from sketchcbr.see.view import DETAIL

TILE = 256  # Fine pixels after which dots and grain repeat
CROWDED = 0.55  # The share of their spacing within which a stroke ends beside another
_PACE, _LONGEST = 1.5, 80  # Canvas pixels between a stroke's points, and steps each way


def ruled(where: np.ndarray, course: Course, spacing: float) -> Strokes:
    """Return evenly spaced strokes that follow a course over an (H, W) mask (Jobard and Lefer 1997)."""
    rng = np.random.default_rng(course.seed)
    starts = 4.0 * rng.permutation(np.argwhere(where[::4, ::4]))[:, ::-1]
    shape = (float(spacing), float(course.longest), float(course.radius))
    return Strokes(*_rule(where.astype(np.float32), course.field, course.curl, starts, rng.random((1021, 4)), *shape))


@kernel
def _rule(
    where: np.ndarray,
    field: np.ndarray,
    curl: np.ndarray,
    starts: np.ndarray,
    whims: np.ndarray,
    spacing: float,
    longest: float,
    radius: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each stroke starts beside an earlier one if there is room, so that they come in parallel runs."""
    room = int(2 * where.sum() / spacing) + 4 * _LONGEST
    points, ends, count = np.empty((room, 4), np.float32), np.zeros(room, np.int64), 0
    free = np.ones((2 * where.shape[0], 2 * where.shape[1]), np.float32)
    path, beside, fresh = np.empty((2 * _LONGEST + 1, 4), np.float32), 0, 0
    while fresh < len(starts):
        whim = whims[count % len(whims)]
        if beside < 2 * ends[count]:
            x, y = points[beside // 2, 0], points[beside // 2, 1]
            dx, dy = heading(field, x, y, 1.0, 0.0)
            side = spacing * (0.9 + 0.25 * whim[0]) * (1 if beside % 2 else -1)
            x, y, beside = x - side * dy, y + side * dx, beside + 3
        else:
            x, y, fresh = starts[fresh, 0], starts[fresh, 1], fresh + 1
        dx, dy = heading(field, x, y, 1.0, 0.0)
        gap = 2 * (0.8 - CROWDED) * spacing
        u, v = 2 * x + 0.5, 2 * y + 0.5
        clear = read(free, u - gap * dy, v + gap * dx) + read(free, u + gap * dy, v - gap * dx)
        if read(where, x, y) < 0.9 or clear < 1.9:
            continue
        turn = _PACE / max(radius, spacing) * (whim[1] - 0.5) * 3 if read(curl, x, y) > whim[2] else 0.0
        steps = min(int(max(longest, 3 * spacing) * (0.5 + whim[3]) / (2 * _PACE)) + 1, _LONGEST)
        behind, ahead = path[_LONGEST::-1][: steps + 1], path[_LONGEST::1][: steps + 1]
        first = _LONGEST - grow(where, field, free, 0.5, x, y, -dx, -dy, 0.0, -turn, _PACE, behind)
        last = _LONGEST + grow(where, field, free, 0.5, x, y, dx, dy, 0.0, turn, _PACE, ahead)
        stroke = path[first : last + 1]
        if len(stroke) < 4:
            continue
        for point in stroke:
            point[2], point[3] = spacing * (0.4 + 0.2 * whim[1]), 0.7 + 0.3 * whim[3]
            _stamp(free, 2 * point[0] + 0.5, 2 * point[1] + 0.5, 2 * CROWDED * spacing)
        taper(stroke, max(1.0, min(len(stroke) / 4, 2 * spacing)))
        count = keep(stroke, points, ends, count)
    return points[: ends[count]], ends[1 : count + 1]


@kernel
def _stamp(free: np.ndarray, x: float, y: float, radius: float) -> None:
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 2, free.shape[0])):
        for column in range(max(int(x - radius), 0), min(int(x + radius) + 2, free.shape[1])):
            if (row - y) ** 2 + (column - x) ** 2 < radius**2:
                free[row, column] = -1


def inked(strokes: Strokes, shape: tuple[int, ...]) -> np.ndarray:
    """Return the (2H, 2W) float32 ink of strokes on an (H, W) canvas."""
    light = np.ones((2 * shape[0], 2 * shape[1]), np.float32)
    lay(light, strokes.moved(DETAIL))
    return np.subtract(1, light, out=light)


def ridges(strokes: Strokes, spacing: float, shape: tuple[int, ...]) -> np.ndarray:
    """Return (2H, 2W) float32: about 1 along evenly spaced strokes, and −1 between them."""
    return 3 * blur(inked(strokes, shape), 0.27 * spacing) - 1


def dots(radius: float, shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Return a fine picture of low-domed dots, of all heights from −1 to 1. With no radius it is blank."""
    return _tiled(_dots(round(radius, 1)), shape, seed) if radius else np.zeros(shape, np.float32)


@lru_cache(maxsize=8)
def _dots(radius: float) -> np.ndarray:
    rng, side, reach = np.random.default_rng(0), 2 * TILE, int(6 * radius) + 2  # It is made twice as fine again.
    offsets = np.arange(-reach, reach + 1)
    distance = np.hypot(*np.meshgrid(offsets, offsets)) / (4 * max(radius, 0.5))
    tile, taken = np.full((side, side), -1, np.float32), np.zeros((side, side), bool)
    for row, column in rng.integers(side, size=(side**2 // 4, 2)).tolist():
        if not taken[row, column]:
            box = np.ix_((row + offsets) % side, (column + offsets) % side)
            taken[box] |= distance < 1.5
            tile[box] = np.maximum(
                tile[box], np.minimum(rng.uniform(-0.8, 1.2) - 0.4 * distance**2, 2 * (1 - distance**2))
            )
    return shrunk(tile, 2)


def grain(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Return a fine picture of the paper's tooth."""
    return _tiled(_grain(), shape, seed)


@cache
def _grain() -> np.ndarray:
    def band(sigma: float) -> np.ndarray:
        noise = rng.standard_normal((TILE, TILE), np.float32)
        fine, coarse = (ndimage.gaussian_filter(noise, width, mode="wrap") for width in (sigma, 2 * sigma))
        return (fine - coarse) / (fine - coarse).std()

    rng = np.random.default_rng(0)
    return band(0.7) + 0.45 * band(1.3)


def _tiled(tile: np.ndarray, shape: tuple[int, ...], seed: int) -> np.ndarray:
    tile = np.roll(tile, (37 * seed % TILE, 101 * seed % (TILE - 1)), (0, 1))
    return np.tile(tile, (shape[0] // TILE + 1, shape[1] // TILE + 1))[: shape[0], : shape[1]]
