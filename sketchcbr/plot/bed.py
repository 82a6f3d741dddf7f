"""Put a figure's paths where the plotter draws them, and time them."""

from math import ceil

import cv2
import numpy as np

from sketchcbr.draw.eyes import runs
from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import transform
from sketchcbr.plot.curves import Paths, along
from sketchcbr.render.page import Figure
from sketchcbr.render.route import lengths, ordered

DOWN, UP, LIFT = 50, 150, 0.3  # Millimetres a second with the pen down and up, and seconds for each path
SMOOTH = 0.02  # Millimetres by which a path may stray to save points


def seconds_of(strokes: Strokes, mm: float) -> float:
    """Return how long a plotter takes over strokes in pixels of `mm`, from the page's corner and back."""
    down, up = lengths(strokes)
    return (down / DOWN + up / UP) * mm + LIFT * len(strokes.ends)


class Bed:
    """From a sitter's canvas to the page: paths are exaggerated, kept off what was erased or covered, and ordered."""

    def __init__(self, figure: Figure, mm: float, pen: float) -> None:
        self.to_page, self.mm, self.width = figure.to_page, mm, pen / mm
        self.pen = self.width / figure.to_page[0, 0]  # In canvas pixels
        self.warp = figure.seat and figure.seat.warp
        self.room = np.ones(figure.shape, bool) if figure.gone is None else ~figure.gone

    def laid(self, paths: Paths) -> Strokes:
        """Return strokes on the page. The pen is not lifted over a gap that it would close anyway."""
        points = np.vstack([np.empty((0, 2)), *paths])
        points = self.warp.points(points) if self.warp and paths else points
        placed, shown = transform(self.to_page, points).astype(np.float32), along(self.room, points) > 0.5
        ends = np.cumsum([len(path) for path in paths], dtype=int)
        parts = (run for own in zip(np.split(placed, ends), np.split(shown, ends), strict=True) for run in runs(*own))
        simple = (cv2.approxPolyDP(part, SMOOTH / self.mm, closed=False)[:, 0] for part in parts)
        pen = np.full((len(points), 2), (self.width, 1), np.float32)
        strokes = ordered(Strokes.of([np.hstack([own, pen[: len(own)]]) for own in simple if len(own) > 1]))
        hops = np.hypot(*(strokes.points[strokes.ends[:-1], :2] - strokes.points[strokes.ends[:-1] - 1, :2]).T)
        return ordered(Strokes(strokes.points, np.r_[strokes.ends[:-1][hops > self.width], strokes.ends[-1:]]))

    def seconds(self, *stages: Paths) -> float:
        return seconds_of(Strokes.join(*map(self.laid, stages)), self.mm)

    def within(self, paths: Paths, seconds: float) -> Paths:
        """Return the first paths, as many as take at most `seconds`."""
        while paths and (over := 1 - seconds / (self.seconds(paths) + 1e-9)) > 0:
            paths = paths[: -ceil(0.8 * over * len(paths))]
        return paths
