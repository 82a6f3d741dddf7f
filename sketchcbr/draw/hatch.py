"""Lay hair, beard and shade as strokes along the flow, until they add up to the tone."""

import cv2
import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.draw.strokes import Hand, Strokes, heading, keep, read, smooth, taper

_STEP = 2.0  # Canvas pixels between a stroke's points
_LONGEST = 60  # Steps each way


def hatch(tone: np.ndarray, field: np.ndarray, curl: np.ndarray, hand: Hand) -> Strokes:
    """Return strokes whose ink, seen from `hand.spacing` away, is the (H, W) `tone`.

    They follow the (2, H, W) `field` of doubled angles, or, as often as `curl` says, wind in curls.
    """
    owed = cv2.resize(cv2.blur(tone, (round(hand.spacing) | 1,) * 2), None, fx=1 / hand.spacing, fy=1 / hand.spacing)
    seeds = np.flatnonzero(tone[::2, ::2] > 0.012)
    rng = np.random.default_rng(0)
    columns = (tone.shape[1] + 1) // 2
    seeds = np.tile(rng.permutation(seeds), 2)
    starts = 2 * (np.column_stack([seeds % columns, seeds // columns]) + rng.uniform(-0.5, 0.5, (len(seeds), 2)))
    whims = rng.uniform(-1, 1, (1024, 5))
    pencil = (hand.width, hand.hatch_pressure, hand.length, hand.spacing)
    owed = -np.log(1 - owed.clip(0, 0.97))  # In optical density, which adds up where strokes cross.
    return Strokes(*_hatch(tone, field, curl, owed, starts, whims, *pencil))


@kernel
def _hatch(
    tone: np.ndarray,
    field: np.ndarray,
    curl: np.ndarray,
    owed: np.ndarray,
    starts: np.ndarray,
    whims: np.ndarray,
    width: float,
    pressure: float,
    length: float,
    spacing: float,
) -> tuple[np.ndarray, np.ndarray]:
    points, ends, count = (np.empty((2 * tone.size, 4), np.float32), np.zeros(len(starts) + 1, np.int64), 0)
    path = np.empty((2 * _LONGEST + 1, 4), np.float32)
    for n in range(len(starts)):
        x, y = starts[n, 0], starts[n, 1]
        here = read(tone, x, y)
        whim = whims[n % len(whims)]
        winding = 1.0 if read(curl, x, y) > 0.5 + 0.3 * whim[3] else 0.0
        own_width = width * (0.45 + np.sqrt(here)) * (1 + 0.4 * whim[0]) * (1 - 0.4 * winding)
        own_pressure = pressure * (1 + 0.4 * whim[1])
        cost = min(own_pressure * np.sqrt(here), 0.95) * own_width / spacing
        if here <= 0 or read(owed, (x + 0.5) / spacing - 0.5, (y + 0.5) / spacing - 0.5) < 0.5 * cost:
            continue
        steps = length * (1 + 0.5 * whim[2]) * min(1.0, 0.15 + 2.5 * here) * (1 - 0.6 * winding) / (2 * _STEP)
        steps = min(int(steps) + 2, _LONGEST)
        skew, turn = 0.09 * whim[3], winding * np.copysign(0.45 + 0.4 * abs(whim[4]), whim[4])
        dx, dy = heading(field, x, y, 1.0, 0.0)
        behind, ahead = path[_LONGEST::-1][: steps + 1], path[_LONGEST::1][: steps + 1]
        first = _LONGEST - _grow(tone, field, owed, spacing, x, y, -dx, -dy, skew, -turn, winding, behind)
        last = _LONGEST + _grow(tone, field, owed, spacing, x, y, dx, dy, skew, turn, winding, ahead)
        stroke = path[first : last + 1]
        if len(stroke) < 3:
            continue
        smooth(stroke[:, 3], 2)
        for point in stroke:
            point[2], point[3] = own_width, min(own_pressure * np.sqrt(point[3]), 0.95)
        taper(stroke, max(1.0, len(stroke) / 4))
        for point in stroke:  # It runs on a little past what is owed, so it is charged more than its ink.
            paid = point[2] * point[3] * (1.15 + 0.5 * point[3] * min(1, point[2] / spacing)) * _STEP / spacing**2
            _pay(owed, (point[0] + 0.5) / spacing - 0.5, (point[1] + 0.5) / spacing - 0.5, paid)
        count = keep(stroke, points, ends, count)
    return points[: ends[count]], ends[1 : count + 1]


@kernel
def _grow(
    tone: np.ndarray,
    field: np.ndarray,
    owed: np.ndarray,
    spacing: float,
    x: float,
    y: float,
    dx: float,
    dy: float,
    skew: float,
    turn: float,
    winding: float,
    path: np.ndarray,
) -> int:
    """Walk with the flow while there is tone to lay, and return the last good step.

    The hand has weight: it bends towards the flow, and lifts rather than turn a corner.
    """
    level, good, grip = read(tone, x, y), 0, 0.55 * (1 - winding) ** 2
    drift_x, drift_y = 0.35 * winding * dx, 0.35 * winding * dy  # A curl travels as it turns.
    for step in range(len(path)):
        here = read(tone, x, y)
        if step and not 0.3 * level < here < 3 * level + 0.1:
            break
        path[step, 0], path[step, 1], path[step, 3] = x, y, here
        if read(owed, (x + 0.5) / spacing - 0.5, (y + 0.5) / spacing - 0.5) > -0.15 * here:
            good = step
        u, v = heading(field, x + dx, y + dy, dx, dy)
        if step - good > 2 or (u * dx + v * dy < 0.7 and winding < 0.3):
            break
        dx, dy = dx + grip * (u - skew * v - dx) - turn * dy, dy + grip * (v + skew * u - dy) + turn * dx
        length = np.sqrt(dx * dx + dy * dy)
        dx, dy, level = dx / length, dy / length, 0.85 * level + 0.15 * here
        x, y = (x + _STEP * (1 - 0.3 * winding) * (dx + drift_x), y + _STEP * (1 - 0.3 * winding) * (dy + drift_y))
    return good


@kernel
def _pay(owed: np.ndarray, x: float, y: float, amount: float) -> None:
    if 0 <= x < owed.shape[1] - 1 and 0 <= y < owed.shape[0] - 1:
        column, row = int(x), int(y)
        u, v = x - column, y - row
        owed[row, column] -= amount * (1 - u) * (1 - v)
        owed[row, column + 1] -= amount * u * (1 - v)
        owed[row + 1, column] -= amount * (1 - u) * v
        owed[row + 1, column + 1] -= amount * u * v
