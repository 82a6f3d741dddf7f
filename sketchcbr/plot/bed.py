"""Put a figure's paths where the plotter draws them, and time them."""

from math import ceil

import cv2
import numpy as np

from sketchcbr.draw.eyes import runs
from sketchcbr.draw.lay import lay
from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import transform
from sketchcbr.plot.curves import Paths, along
from sketchcbr.plot.subject import subject_of
from sketchcbr.render.page import Figure
from sketchcbr.render.route import lengths, ordered

DOWN, UP, LIFT = 50, 150, 0.3  # Millimetres a second with the pen down and up, and seconds for each path
SMOOTH = 0.02  # Millimetres by which a path may stray to save points
GONE = (0.06, 0.01)  # Ink that was more than the one, and is now less than the other, was erased.


def seconds_of(strokes: Strokes, mm: float) -> float:
    """Return how long a plotter takes over strokes in pixels of `mm`, from the page's corner and back."""
    down, up = lengths(strokes)
    return (down / DOWN + up / UP) * mm + LIFT * len(strokes.ends)


class Bed:
    """From a sitter's canvas to the page: paths are exaggerated, kept off what was erased or covered, and ordered."""

    def __init__(self, figure: Figure, mm: float, pen: float) -> None:
        self.to_page, self.mm, self.width = figure.to_page, mm, pen / mm
        self.pen = self.width / figure.to_page[0, 0]  # In canvas pixels
        self.warp, self.room, self.darkness = None, np.ones(figure.shape, bool), 1.0
        if subject := subject_of(figure):
            self.warp = figure.seat.warp if figure.seat else None
            before, now = _ink(subject.whole), _ink(figure)
            gone, kept = (before > GONE[0]) & (now < GONE[1]), now > 3 * GONE[1]
            self.room = _distance(kept) <= _distance(gone)  # Bare paper goes with the nearest ink.
            if subject.hidden is not None:
                self.room &= subject.hidden < 128
            self.darkness = float((now[kept].sum() + 1) / (before[kept].sum() + 1))

    def laid(self, paths: Paths) -> Strokes:
        """Return strokes on the page. The pen is not lifted over a gap that it would close anyway."""
        points = np.vstack([np.empty((0, 2)), *paths])
        points = self.warp.points(points) if self.warp and paths else points
        placed, shown = transform(self.to_page, points).astype(np.float32), along(self.room, points) > 0.5
        ends = np.cumsum([len(path) for path in paths], dtype=int)
        parts = (run for own in zip(np.split(placed, ends), np.split(shown, ends), strict=True) for run in runs(*own))
        simple = (cv2.approxPolyDP(part, SMOOTH / self.mm, closed=False)[:, 0] for part in parts)
        strokes = ordered(Strokes.of([np.c_[own, [(self.width, 1)] * len(own)] for own in simple if len(own) > 1]))
        hops = np.hypot(*(strokes.points[strokes.ends[:-1], :2] - strokes.points[strokes.ends[:-1] - 1, :2]).T)
        return ordered(Strokes(strokes.points, np.r_[strokes.ends[:-1][hops > self.width], strokes.ends[-1:]]))

    def seconds(self, *stages: Paths) -> float:
        return seconds_of(Strokes.join(*map(self.laid, stages)), self.mm)

    def within(self, paths: Paths, seconds: float) -> Paths:
        """Return the first paths, as many as take at most `seconds`."""
        while paths and (over := 1 - seconds / (self.seconds(paths) + 1e-9)) > 0:
            paths = paths[: -ceil(0.8 * over * len(paths))]
        return paths


def _ink(figure: Figure) -> np.ndarray:
    lay(light := 1 - figure.ink(*figure.shape[::-1]), figure.strokes)
    return 1 - light


def _distance(places: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~places).astype(np.uint8), cv2.DIST_L2, 3)
