"""The stock of marks: evenly spaced strokes, dots and grain, and how deep each pixel lies within them."""

from functools import cache, lru_cache

import numpy as np
from scipy import ndimage

from sketchcbr.compiled import inlined, kernel
from sketchcbr.draw.hatch import Course, grow
from sketchcbr.draw.lay import lay
from sketchcbr.draw.strokes import Strokes, heading, keep, read
from sketchcbr.geometry import remap
from sketchcbr.see.view import DETAIL

TILE = 256  # Fine pixels after which dots and grain repeat
GRAIN = (0.75, 3)  # Fine pixels: the paper's tooth lies between these sizes.
COVERED, TIP = 0.45, 0.15  # A stroke's width beside its spacing, and how far below nothing its ends taper
REACH, FAR = 3.5, -12.0  # Fine pixels beside a line to which its depth is known, and the depth beyond
CROWDED = 0.55  # The share of their spacing within which a stroke ends beside another
_LANES = 8  # Pixels that the processor works on at once
_PACE, _LONGEST = 1.5, 80  # The least canvas pixels between a stroke's points, and steps each way


def ruled(where: np.ndarray, course: Course, spacing: float, uneven: float = 0.25) -> Strokes:
    """Return evenly spaced strokes that follow a course over an (H, W) mask (Jobard and Lefer 1997)."""
    rng = np.random.default_rng(course.seed)
    rows, columns = np.divmod(rng.permutation(np.flatnonzero(where[::4, ::4])), len(where[0, ::4]))
    starts = 4.0 * np.column_stack([columns, rows])
    free = np.ones((2 * where.shape[0], 2 * where.shape[1]), np.int8)
    room = int(2 * np.count_nonzero(where) / spacing) + 4 * _LONGEST
    shape = (float(spacing), float(course.longest), float(course.radius), float(uneven))
    whims = rng.random((1021, 4))
    return Strokes(*_rule(where.view(np.int8), free, course.field, course.curl, starts, whims, room, *shape))


@kernel
def _rule(
    where: np.ndarray,
    free: np.ndarray,
    field: np.ndarray,
    curl: np.ndarray,
    starts: np.ndarray,
    whims: np.ndarray,
    room: int,
    spacing: float,
    longest: float,
    radius: float,
    uneven: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each stroke starts beside an earlier one if there is room, so that they come in parallel runs."""
    points, ends, count = np.empty((room, 4), np.float32), np.zeros(room, np.int64), 0
    path, beside, fresh = np.empty((2 * _LONGEST + 1, 4), np.float32), 0, 0
    stride = max(_PACE, min(0.8 * spacing, longest / 12, 2.5))
    while fresh < len(starts):
        k = count % len(whims)
        whim = whims[k, 0], whims[k, 1], whims[k, 2], whims[k, 3]
        if beside < 2 * ends[count]:
            x, y = points[beside // 2, 0], points[beside // 2, 1]
            dx, dy = heading(field, x, y, 1.0, 0.0)
            side = spacing * (0.9 + (0.1 + uneven) * whim[0]) * (1 if beside % 2 else -1)
            x, y, beside = x - side * dy, y + side * dx, beside + 3
        else:
            x, y, fresh = starts[fresh, 0], starts[fresh, 1], fresh + 1
        if read(where, x, y) < 0.9:
            continue
        dx, dy = heading(field, x, y, 1.0, 0.0)
        gap = 2 * (0.8 - CROWDED) * spacing
        u, v = 2 * x + 0.5, 2 * y + 0.5
        clear = read(free, u - gap * dy, v + gap * dx) + read(free, u + gap * dy, v - gap * dx)
        if clear < 1.9:
            continue
        turn = _PACE / max(radius, spacing) * (whim[1] - 0.5) * 3 if read(curl, x, y) > whim[2] else 0.0
        pace = _PACE if turn else stride
        steps = min(int(max(longest, 3 * spacing) * (0.5 + whim[3]) / (2 * pace)) + 1, _LONGEST)
        behind, ahead = path[_LONGEST::-1][: steps + 1], path[_LONGEST::1][: steps + 1]
        first = _LONGEST - grow(where, field, free, 0.5, x, y, -dx, -dy, 0.0, -turn, pace, behind)
        last = _LONGEST + grow(where, field, free, 0.5, x, y, dx, dy, 0.0, turn, pace, ahead)
        stroke = path[first : last + 1]
        if len(stroke) < 4:
            continue
        head, tail = min(0.3 * len(stroke), 12 / pace), min(0.5 * len(stroke), 21 / pace)
        for n in range(len(stroke)):
            _stamp(free, 2 * stroke[n, 0] + 0.5, 2 * stroke[n, 1] + 0.5, 2 * CROWDED * spacing)
            stroke[n, 2], stroke[n, 3] = COVERED * spacing * (1 + uneven * (2 * whim[1] - 1)), 2 * spacing
            along = min((n + 0.3) / head, (len(stroke) - n - 0.9) / tail)
            stroke[n, 2] -= (stroke[n, 2] + TIP * spacing) * max(1 - along, 0) ** 2
        count = keep(stroke, points, ends, count)
    return points[: ends[count]], ends[1 : count + 1]


@inlined
def _stamp(free: np.ndarray, x: float, y: float, radius: float) -> None:
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 2, free.shape[0])):
        half = np.sqrt(max(radius**2 - (row - y) ** 2, 0))
        for column in range(max(int(x - half + 1), 0), min(int(x + half + 1), free.shape[1])):
            free[row, np.uint64(column)] = -1


def inked(strokes: Strokes, shape: tuple[int, ...]) -> np.ndarray:
    """Return the (2H, 2W) float32 ink of strokes on an (H, W) canvas."""
    light = np.ones((2 * shape[0], 2 * shape[1]), np.float32)
    lay(light, strokes.moved(DETAIL))
    return np.subtract(1, light, out=light)


def depth(strokes: Strokes, shape: tuple[int, ...], pitch: float = 0) -> np.ndarray:
    """Return (2H, 2W) float32: how many fine pixels each is inside a stroke. Beyond their `REACH` it is `FAR`."""
    found = np.full((2 * shape[0], 2 * shape[1]), FAR, np.float32)
    _deepen(found, strokes.moved(DETAIL).points, strokes.ends, np.float32(pitch))
    return found


@kernel
def _deepen(found: np.ndarray, points: np.ndarray, ends: np.ndarray, pitch: np.float32) -> None:
    start, zero, half, one = 0, np.float32(0), np.float32(0.5), np.float32(1)
    lanes = min(_LANES, found.shape[1])  # A constant would be unrolled, and a stroke's own few pixels done one by one.
    for end in ends:
        for n in range(start, end - 1):
            ax, ay, radius = points[n, 0], points[n, 1], half * points[n, 2]
            dx, dy, widening = points[n + 1, 0] - ax, points[n + 1, 1] - ay, half * points[n + 1, 2] - radius
            gain = pitch / points[n, 3] if pitch else one
            reach, scale = (
                radius + (np.float32(0.3) * points[n, 3] + one if pitch else REACH),
                one / (dx * dx + dy * dy + np.float32(1e-9)),
            )
            left, right = max(int(ax + min(dx, zero) - reach) + 1, 0), int(ax + max(dx, zero) + reach) + 1
            top, bottom = int(ay + min(dy, zero) - reach + 1), int(ay + max(dy, zero) + reach) + 1
            for block in range(left, min(right, found.shape[1]), lanes):
                first = min(block, found.shape[1] - lanes)
                low, high, x0 = np.float32(left - first), np.float32(right - first), np.float32(first) - ax
                for row in range(max(top, 0), min(bottom, len(found))):
                    y = np.float32(row) - ay
                    for lane in range(lanes):
                        place, column = np.float32(np.int32(lane)), np.uint64(first + lane)
                        x = x0 + place
                        t = min(max((x * dx + y * dy) * scale, zero), one)
                        inside = radius + t * widening - np.sqrt((x - t * dx) ** 2 + (y - t * dy) ** 2)
                        own = (low <= place) & (place < high)
                        found[row, column] = max(found[row, column], gain * inside if own else np.float32(FAR))
        start = end


def dots(tone: np.ndarray, radius: float, seed: int) -> Strokes:
    """Return evenly strewn dots of one size, as many as make an (H, W) tone."""
    tile, side = _dots(round(radius, 1)), TILE // 2
    corners = side * np.argwhere(np.ones(np.add(tone.shape[::-1], side - 1) // side))
    places = ((tile + seed % side * np.array([37, 53])) % side + corners[:, None]).astype(np.float32)
    covered = np.arange(1, len(tile) + 1) * np.pi * radius**2 / side**2
    chosen = places[remap(-np.log(1 - 0.9 * tone), places, 0) ** 0.9 > covered + 0.01]  # Dots overlap in the dark.
    points = np.column_stack([chosen, np.broadcast_to(np.array([2 * radius, 1], np.float32), chosen.shape)])
    return Strokes(points.repeat(2, 0), 2 * np.arange(1, len(chosen) + 1))


@lru_cache(maxsize=8)
def _dots(radius: float) -> np.ndarray:
    """Return (N, 2) places on a tile, in such an order that the first so many always lie well apart."""
    rng, found, fine = np.random.default_rng(0), [], 2 * max(radius, 0.6)
    offsets, room = np.arange(-int(8 * fine), int(8 * fine) + 1), np.full((TILE, TILE), np.inf)
    distance = np.hypot(*np.meshgrid(offsets, offsets)) / fine
    for gap in (8, 5.5, 4, 3, 2.3, 1.8, 1.3):
        for row, column in rng.permutation(np.argwhere(room >= gap)).tolist():
            if room[row, column] >= gap:
                box = np.ix_((row + offsets) % TILE, (column + offsets) % TILE)
                room[box] = np.minimum(room[box], distance)
                found.append((column, row))
    return (found + rng.uniform(0, 0.8, (len(found), 2))) / 2


def grain(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Return a fine picture of the paper's tooth."""
    tile = np.roll(_grain(), (37 * seed % TILE, 101 * seed % (TILE - 1)), (0, 1))
    return np.tile(tile, (shape[0] // TILE + 1, shape[1] // TILE + 1))[: shape[0], : shape[1]]


@cache
def _grain() -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((TILE, TILE), np.float32)
    fine, coarse = (ndimage.gaussian_filter(noise, width, mode="wrap") for width in GRAIN)
    return (fine - coarse) / (fine - coarse).std()
