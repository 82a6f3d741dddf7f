"""A page of one or more figures, as a picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from sketchcbr.draw.lay import lay
from sketchcbr.draw.strokes import Strokes
from sketchcbr.draw.warp import Warp
from sketchcbr.geometry import blur, chain, magnitude, ramp, shrunk, transform, zoom
from sketchcbr.imagine.guide import direction
from sketchcbr.render import raster
from sketchcbr.render.caption import Caption
from sketchcbr.render.medium import Colour, Medium
from sketchcbr.see.view import View

PRINT = 2.5  # The enlargement of marks from which they would look soft
LINED = (0.35, 0.7)  # How parallel the edges around a place are in mere grain, and in lines
STARK = (0.4, 0.65)  # The contrast of mere grain, and of a dot or a corner
SMOOTH = 4096  # Pixels across the picture in which an outline is filled
BAND, OVERLAP = 96, 9  # Rows of tone that are enlarged at a time, and those around them that bear on the result


@dataclass(frozen=True, eq=False)
class Seat:
    """Where a figure came from, which the brush and the cut-out need."""

    from_photo: np.ndarray  # (2, 3), from shares of the photo's width and height to the canvas before it is warped
    warp: Warp | None  # The exaggeration
    person: np.ndarray  # (H / 2, W / 2) uint8 before the warp: 255 on the person, falling as the drawing trails off
    face: np.ndarray  # (67, 2) points before the warp

    @staticmethod
    def of(view: View, photo: np.ndarray, warp: Warp | None = None) -> Seat:
        person = cv2.convertScaleAbs(shrunk(view.mask * view.inside, 2), alpha=255)
        return Seat(chain(photo_pixels(photo), view.from_photo), warp, person, view.points)

    def warped(self, points: np.ndarray, back: bool = False) -> np.ndarray:
        """Return where the exaggeration takes (N, 2) points on the canvas, or where it took them from."""
        if self.warp is None:
            return points
        return (replace(self.warp, current=-self.warp.current) if back else self.warp).points(points)


def photo_pixels(photo: np.ndarray) -> np.ndarray:
    """Return the (2, 3) matrix from shares of a photo's width and height to its pixels."""
    return np.array([[photo.shape[1], 0, -0.5], [0, photo.shape[0], -0.5]])


@dataclass(frozen=True, eq=False)
class Figure:
    """One person's strokes and tone, on their canvas."""

    strokes: Strokes
    tone: np.ndarray  # float32 ink over the whole canvas, at any resolution
    shape: tuple[int, ...]  # The canvas's
    to_page: np.ndarray  # (2, 3) scale and shift
    marked: bool = False  # If so, `tone` is the whole portrait in relief, and already holds the `strokes`.
    seat: Seat | None = None
    gone: np.ndarray | None = None  # (H, W) bool: where it is erased or covered, so that a pen keeps off too

    def doubled(self) -> np.ndarray:
        """Return the ink at twice the resolution of `tone`."""
        return self.ink(2 * self.tone.shape[1], 2 * self.tone.shape[0])

    def ink(self, width: int, height: int) -> np.ndarray:
        """Return the tone at a size. Marks are enlarged before they are cut, so that their edges stay sharp."""
        if self.marked and width > self.tone.shape[1]:
            return raster.cut(cv2.resize(self.tone, (width, height), interpolation=cv2.INTER_CUBIC))
        if self.marked:  # OpenCV's ways of shrinking blur single strokes, or alias them.
            small = Image.fromarray(raster.cut(self.tone)).resize((width, height), Image.Resampling.LANCZOS)
            return np.asarray(small).clip(0, 1)
        how = cv2.INTER_AREA if width <= 0.6 * self.tone.shape[1] else cv2.INTER_LINEAR
        return cv2.resize(self.tone, (width, height), interpolation=how)

    def bands(self, width: int, height: int, shown: range) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the first row and the ink of bands that cover the rows `shown`. A print is never held twice."""
        if width <= PRINT * self.tone.shape[1]:
            yield shown.start, self.ink(width, height)[shown.start : shown.stop]
            return
        fineness, step = 2 if self.marked else 1, BAND * height // len(self.tone)
        for start in range(shown.start, shown.stop, step):
            rows = (np.arange(start, min(start + step, shown.stop)) + 0.5) * len(self.tone) / height
            first = max(int(rows[0]) - OVERLAP, 0)
            if (tone := self.tone[first : int(rows[-1]) + OVERLAP]).max() > 0:
                ink = replace(self, tone=tone).doubled() if self.marked else tone
                steeper = _steepening(tone, 0.9 * width / ink.shape[1]) if self.marked else np.ones_like(tone)
                yield start, raster.enlarged(ink, width, (rows - first) * fineness - 0.5, steeper)


def _steepening(relief: np.ndarray, most: float) -> np.ndarray:
    """Return how many times steeper a print makes each edge. Chalk's grain stays soft, or it would turn to worms."""
    ink = relief.clip(0, 1)
    lined = ramp(magnitude(*cv2.split(direction(ink, 2))), *LINED)
    stark = ramp(cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), *STARK)
    return 1 + np.float32(most - 1) * np.maximum(lined, stark)


@dataclass(frozen=True, eq=False)
class Page:
    size: tuple[int, int]  # Width and height in pixels
    figures: Sequence[Figure]
    grain: float = 0.0
    medium: Medium = Medium()  # noqa: RUF009 - it is frozen.
    mm: float = 25.4 / 96  # A pixel's side on paper. Unless a print is asked for, it is CSS's.
    outline: Sequence[np.ndarray] | None = None  # The (N, 2) edges of the paper, if it is cut out
    ground: Colour | None = None  # What lies around a cut-out, if it is not transparent
    caption: Caption | None = None
    sheet: tuple[float, float] | None = None  # A print's width and height in mm, which whole pixels miss by a little

    @property
    def on_paper(self) -> tuple[float, float]:
        """The width and height in mm."""
        return self.sheet or (self.size[0] * self.mm, self.size[1] * self.mm)

    @property
    def corners(self) -> np.ndarray:
        """The (4, 2) corners, clockwise from the top left."""
        return np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self.size - 0.5

    @property
    def lettering(self) -> Colour:
        """The caption's colour."""
        return self.medium.paper if self.ground else self.medium.ink

    def moved(self, matrix: np.ndarray, size: np.ndarray) -> Page:
        """Return the figures and their outline, scaled and shifted onto a page of another width and height."""
        figures = [replace(figure, to_page=chain(figure.to_page, matrix)) for figure in self.figures]
        outline = self.outline and [transform(matrix, edge) for edge in self.outline]
        width, height = (max(1, round(side)) for side in size)
        return replace(self, size=(width, height), figures=figures, outline=outline)

    def scaled(self, side: int) -> Page:
        """Return the same page with a long side of `side` pixels."""
        scale = side / max(self.size)
        page = self.moved(zoom((-0.5, -0.5), scale), np.multiply(self.size, scale))
        return replace(page, mm=self.mm / scale, caption=self.caption and self.caption.scaled(scale))

    def light(self) -> np.ndarray:
        """Return the (H, W) float32 page; 1 is bare paper."""
        light = np.ones(self.size[::-1], np.float32)
        for figure in self.figures:  # One by one, so that a crowd's strokes are never all copied
            edges = transform(figure.to_page, np.array([(0, 0), figure.shape[::-1]]) - 0.5) + 0.5
            (left, top), (right, bottom) = np.rint(edges).astype(int)
            if right > left and bottom > top:
                shown = range(max(-top, 0), max(min(bottom, len(light)) - top, 0))
                for row, ink in figure.bands(right - left, bottom - top, shown):
                    part = light[top + row : top + row + len(ink), max(left, 0) : max(right, 0)]
                    part *= np.subtract(1, ink, out=ink)[:, max(-left, 0) :][:, : part.shape[1]]
            if not figure.marked:
                lay(light, figure.strokes.moved(figure.to_page))
        return light

    def finish(self, light: np.ndarray) -> np.ndarray:
        """Return the (H, W) uint8 page with its grain, ground and caption; 0 is the medium's ink, 255 its paper."""
        scale = self.figures[0].to_page[0, 0]  # In a print, a finer and deeper tooth stands in for finer marks.
        closer = np.clip(scale / (2 * PRINT), 1, 3) if self.figures[0].marked else 1
        levels = raster.finish(light, self.grain * closer, scale / closer**0.8)
        if self.ground:  # It is the medium's ink.
            cv2.multiply(levels, self._paper(), levels, 1 / 255)
        if self.caption:
            self.caption.stamp(levels, 255 if self.ground else 0)
        return levels

    def alpha(self) -> np.ndarray | None:
        """Return the (H, W) uint8 opacity, unless the page is opaque."""
        return self._paper() if self.outline and not self.ground else None

    def image(self) -> Image.Image:
        return self.medium.coloured(self.finish(self.light()), self.alpha())

    def _paper(self) -> np.ndarray:
        """OpenCV's own smoothing leaves a curve of short sides ragged, so a small page's is filled larger."""
        finer = int(np.clip(SMOOTH // max(self.size), 1, 4))
        edges = [np.rint(((edge + 0.5) * finer - 0.5) * 64).astype(np.int32) for edge in self.outline or ()]
        within = cv2.fillPoly(np.zeros(np.multiply(self.size[::-1], finer), np.uint8), edges, 255, cv2.LINE_8, 6)
        return shrunk(within, finer) if finer > 1 else blur(within, 0.7)
