"""Lay hair, beard and shade as strokes along the flow, until they add up to the tone."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.compiled import inlined, kernel
from sketchcbr.draw.strokes import NO_STROKES, Hand, Strokes, heading, keep, read, smooth, taper

SLANT = np.array([[[-0.37]], [[-0.93]]], np.float32)  # A right hand's hatching, as a doubled angle
_STEP = 2.0  # Canvas pixels between a stroke's points
_LONGEST = 60  # Steps each way


class Course(NamedTuple):
    """How strokes run over a part."""

    field: np.ndarray  # (2, H, W) float32 doubled angles
    longest: float  # Pixels in a stroke, unless the artist's are shorter
    curl: np.ndarray  # (H, W) float32: the share of strokes that wind, and do not follow the field
    radius: float  # Pixels, of their windings
    weight: float = 1  # The pencil's width, and its pressure, beside the artist's usual
    seed: int = 0


def hatch(tone: np.ndarray, course: Course, hand: Hand) -> Strokes:
    """Return strokes whose ink, seen from `hand.spacing` away, is the (H, W) `tone`."""
    seeds = np.flatnonzero(tone[::2, ::2] > 0.012)
    if not len(seeds):
        return NO_STROKES
    length = min(hand.length, course.longest)
    spacing = min(hand.spacing, 1.5 + length / 6) * course.weight  # Short strokes cannot even out over a wide space.
    owed = cv2.resize(cv2.blur(tone, (round(spacing) | 1,) * 2), None, fx=1 / spacing, fy=1 / spacing)
    rng = np.random.default_rng(course.seed)
    columns = (tone.shape[1] + 1) // 2
    seeds = np.tile(rng.permutation(seeds), 2)
    starts = 2 * (np.column_stack([seeds % columns, seeds // columns]) + rng.uniform(-0.5, 0.5, (len(seeds), 2)))
    whims = rng.uniform(-1, 1, (1024, 5))
    width, pressure = hand.width * course.weight, hand.hatch_pressure * course.weight
    pencil = (width, pressure, float(length), float(spacing), float(course.radius))
    owed = -np.log(1 - owed.clip(0, 0.97))  # In optical density, which adds up where strokes cross.
    return Strokes(*_hatch(tone, course.field, course.curl, owed, starts, whims, *pencil))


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
    radius: float,
) -> tuple[np.ndarray, np.ndarray]:
    points, ends, count = (np.empty((2 * tone.size, 4), np.float32), np.zeros(len(starts) + 1, np.int64), 0)
    path = np.empty((2 * _LONGEST + 1, 4), np.float32)
    for n in range(len(starts)):
        x, y = starts[n, 0], starts[n, 1]
        here = read(tone, x, y)
        whim = whims[n % len(whims)]
        winding = 1.0 if read(curl, x, y) > 0.5 + 0.5 * whim[3] else 0.0
        own_width = width * (0.45 + np.sqrt(here)) * (1 + 0.4 * whim[0]) * (1 - 0.2 * winding)
        own_pressure = pressure * (1 + 0.4 * whim[1])
        cost = min(own_pressure * np.sqrt(here), 0.95) * own_width / spacing
        if here <= 0 or read(owed, (x + 0.5) / spacing - 0.5, (y + 0.5) / spacing - 0.5) < 0.5 * cost:
            continue
        steps = length * (1 + 0.5 * whim[2]) * min(1.0, 0.4 + 2.5 * here) / (2 * _STEP)
        steps = min(int(steps) + 1, _LONGEST)
        pace = min(_STEP, 0.7 * radius) if winding else _STEP
        skew, turn = 0.09 * whim[3], winding * np.copysign(pace / radius * (0.6 + 0.8 * abs(whim[4])), whim[4])
        dx, dy = heading(field, x, y, 1.0, 0.0)
        behind, ahead = path[_LONGEST::-1][: steps + 1], path[_LONGEST::1][: steps + 1]
        first = _LONGEST - grow(tone, field, owed, spacing, x, y, -dx, -dy, skew, -turn, pace, behind)
        last = _LONGEST + grow(tone, field, owed, spacing, x, y, dx, dy, skew, turn, pace, ahead)
        stroke = path[first : last + 1]
        if len(stroke) < 3:
            continue
        smooth(stroke[:, 3], 2)
        for point in stroke:
            point[2], point[3] = own_width, min(own_pressure * np.sqrt(point[3]), 0.95)
        taper(stroke, max(1.0, len(stroke) / 4))
        for point in stroke:  # It runs on a little past what is owed, so it is charged more than its ink.
            paid = point[2] * point[3] * (1.15 + 0.5 * point[3] * min(1, point[2] / spacing)) * pace / spacing**2
            _pay(owed, (point[0] + 0.5) / spacing - 0.5, (point[1] + 0.5) / spacing - 0.5, paid)
        count = keep(stroke, points, ends, count)
    return points[: ends[count]], ends[1 : count + 1]


@inlined
def grow(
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
    pace: float,
    path: np.ndarray,
) -> int:
    """Walk with the flow while there is tone to lay, and return the last good step.

    The hand has weight: it bends towards the flow, and lifts rather than turn a corner.
    """
    winding = 1.0 if turn else 0.0
    level, good, grip = read(tone, x, y), 0, 0.55 * (1 - winding) ** 2
    drift_x, drift_y = 0.45 * winding * dx, 0.45 * winding * dy  # A curl travels as it turns.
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
        x, y = x + pace * (dx + drift_x), y + pace * (dy + drift_y)
    return good


@inlined
def _pay(owed: np.ndarray, x: float, y: float, amount: float) -> None:
    if 0 <= x < owed.shape[1] - 1 and 0 <= y < owed.shape[0] - 1:
        column, row = int(x), int(y)
        u, v = x - column, y - row
        owed[row, column] -= amount * (1 - u) * (1 - v)
        owed[row, column + 1] -= amount * u * (1 - v)
        owed[row + 1, column] -= amount * (1 - u) * v
        owed[row + 1, column + 1] -= amount * u * v
