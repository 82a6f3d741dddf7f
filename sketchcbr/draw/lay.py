"""Lay strokes on a picture."""

from functools import partial

import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.cores import halves
from sketchcbr.draw.strokes import Strokes


def lay(light: np.ndarray, strokes: Strokes) -> None:
    """Darken an (H, W) float32 page, where 1 is bare paper, with strokes given in its pixels."""
    halves(partial(lay_rows, light, strokes.points, strokes.ends), len(light))


@kernel
def lay_rows(light: np.ndarray, points: np.ndarray, ends: np.ndarray, first_row: int, end_row: int) -> None:
    """A pixel belongs to one segment of a stroke, as cut by the joints' bisectors, so no joint is darker."""
    start, zero, half, one = 0, np.float32(0), np.float32(0.5), np.float32(1)
    for end in ends:
        for n in range(start, end - 1):
            ax, ay, width, pressure = points[n, 0], points[n, 1], points[n, 2], points[n, 3]
            dx, dy = points[n + 1, 0] - ax, points[n + 1, 1] - ay
            widening, pressing = points[n + 1, 2] - width, points[n + 1, 3] - pressure
            in_x, in_y, out_x, out_y, closed = zero, zero, zero, zero, -one
            if n > start:
                in_x, in_y = ax + dx - points[n - 1, 0], ay + dy - points[n - 1, 1]
            if n < end - 2:
                out_x, out_y = points[n + 2, 0] - ax, points[n + 2, 1] - ay
                closed = -(dx * out_x + dy * out_y)
            reach, scale = (half * (width + max(widening, zero) + one), one / (dx * dx + dy * dy + np.float32(1e-9)))
            left, right = max(int(ax + min(dx, zero) - reach) + 1, 0), int(ax + max(dx, zero) + reach) + 1
            top, bottom = int(ay + min(dy, zero) - reach + 1), int(ay + max(dy, zero) + reach) + 1
            for row in range(max(top, first_row), min(bottom, end_row)):
                y, pixels = np.float32(row) - ay, light[row, left : max(left, right)]
                for column in range(len(pixels)):
                    x = np.float32(left + column) - ax
                    t = min(max((x * dx + y * dy) * scale, zero), one)
                    here = width + t * widening
                    cover = half * (here + one) - np.sqrt((x - t * dx) ** 2 + (y - t * dy) ** 2)
                    own = (x * in_x + y * in_y >= 0) & (x * out_x + y * out_y + closed < 0)
                    ink = min(max(cover, zero), one, here) * (pressure + t * pressing)
                    pixels[column] *= one - np.float32(own) * ink
        start = end
