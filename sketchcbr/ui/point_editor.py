"""Correct the checked drawings one at a time: move points, place a face, or keep or drop the drawing."""

import numpy as np
from PIL import ImageDraw

from sketchcbr.errors import TrainingError
from sketchcbr.geometry import deform
from sketchcbr.learn.flags import NO_FACE
from sketchcbr.learn.pairs import read_scan
from sketchcbr.learn.placing import from_clicks
from sketchcbr.learn.review import Review
from sketchcbr.render.sheet import mark_points
from sketchcbr.ui.markup import Picture, fragments
from sketchcbr.ui.pairs import CheckedPairs


class PointEditor:
    def __init__(self, pairs: CheckedPairs, number: int) -> None:
        self.pairs = pairs
        self.number = 0  # Of the highlighted pair
        self._picked: int | None = None  # The point that the next click places
        self._pins: dict[int, np.ndarray] = {}  # The points that were placed
        self._clicks: list[np.ndarray] | None = None  # While the whole face is placed: its pupils and mouth so far
        self.select(number)

    @property
    def current(self) -> Review:
        return self.pairs.reviews[self.number]

    def html(self) -> str:
        return fragments.scan(self._marked, self.current, self._picked, self._clicks)

    def select(self, number: int) -> None:
        self.number, self._picked, self._pins = number % len(self.pairs.reviews), None, {}
        self._clicks = [] if self.current.flag is NO_FACE else None
        self._mark()

    def place(self) -> None:
        """Start placing the whole face by three clicks, or give that up."""
        self._picked, self._clicks = None, [] if self._clicks is None or self.current.flag is NO_FACE else None
        self._mark()

    def click(self, fractions: tuple[float, float], together: bool) -> None:
        """Pick the nearest point, or put the picked one here. `together` carries the unplaced points along."""
        points, place = self.current.points.copy(), np.multiply(fractions, self.current.scan.size)
        if self._clicks is not None:
            return self._place([*self._clicks, place])
        if not len(points):
            raise TrainingError("This drawing has no points to move; replace its file, or drop it.")
        if self._picked is None:
            self._picked = int(np.linalg.norm(points - place, axis=1).argmin())
            return self._mark()
        self._pins[self._picked] = place
        pinned, places = list(self._pins), np.array(list(self._pins.values()))
        if together and len(pinned) > 1:
            points = deform(points, points[pinned], places)
        elif together:
            points += place - points[self._picked]
        points[pinned] = places
        self._correct(points=points / self.current.scan.size)

    def _place(self, clicks: list[np.ndarray]) -> None:
        if len(clicks) == 3:
            self._clicks, self._pins, ink = [], {}, read_scan(self.current.files).ink
            self._mark()  # If these clicks are refused, the next three start afresh.
            size = np.array(ink.shape[::-1])
            return self._correct(points=from_clicks(ink, np.array(clicks) / self.current.scan.size * size) / size)
        self._clicks = clicks
        return self._mark()

    def keep(self) -> None:
        """Overrule the highlighted drawing's flag."""
        self._correct(keep=True)

    def drop(self) -> None:
        """Drop the highlighted pair, or keep it again."""
        self._correct(drop=not self.current.dropped)

    def undo(self) -> None:
        self._correct(drop=None, keep=None, points=None)
        self._pins = {}

    def _correct(self, **changes: object) -> None:
        self.pairs.correct(self.number, **changes)
        self._picked, self._clicks = None, [] if self.current.flag is NO_FACE else None
        self._mark()

    def _mark(self) -> None:
        points = self.current.points if self._clicks is None else np.zeros((0, 2))
        marked = mark_points(self.current.scan, points, self._picked, least=3.5)
        for click in self._clicks or ():
            ImageDraw.Draw(marked).circle(click.tolist(), 6, "red", "white", 2)
        self._marked = Picture(marked)
