"""A page of one or more figures, as a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from sketchcbr.draw.strokes import Strokes
from sketchcbr.draw.warp import Warp
from sketchcbr.geometry import chain, shrunk, transform, zoom
from sketchcbr.render import raster
from sketchcbr.render.medium import Colour, Medium
from sketchcbr.see.view import View

if TYPE_CHECKING:
    from sketchcbr.plot.subject import Subject

PRINT = 2.5  # The enlargement of marks from which they would look soft


@dataclass(frozen=True, eq=False)
class Seat:
    """Where a figure came from, which the brush and the cut-out need."""

    from_photo: np.ndarray  # (2, 3), from shares of the photo's width and height to the canvas before it is warped
    warp: Warp | None  # The exaggeration
    person: np.ndarray  # (H / 2, W / 2) uint8 before the warp: 255 on the person, falling as the drawing trails off
    face: np.ndarray  # (67, 2) points before the warp

    @staticmethod
    def of(view: View, photo: np.ndarray, warp: Warp | None = None) -> "Seat":
        to_pixels = np.array([[photo.shape[1], 0, -0.5], [0, photo.shape[0], -0.5]])
        person = cv2.convertScaleAbs(shrunk(view.mask * view.inside, 2), alpha=255)
        return Seat(chain(to_pixels, view.from_photo), warp, person, view.points)


@dataclass(frozen=True, eq=False)
class Figure:
    """One person's strokes and tone, on their canvas."""

    strokes: Strokes
    tone: np.ndarray  # float32 ink over the whole canvas, at any resolution
    shape: tuple[int, ...]  # The canvas's
    to_page: np.ndarray  # (2, 3) scale and shift
    marked: bool = False  # If so, `tone` is the whole portrait in relief, and already holds the `strokes`.
    seat: Seat | None = None
    subject: "Subject | None" = None  # What a pen plot is drawn from

    def doubled(self) -> np.ndarray:
        """Return the ink at twice the resolution of `tone`."""
        return self.ink(2 * self.tone.shape[1], 2 * self.tone.shape[0])

    def ink(self, width: int, height: int) -> np.ndarray:
        """Return the tone at a size. Marks are enlarged before they are cut, so that their edges stay sharp."""
        if self.marked and width > PRINT * self.tone.shape[1]:
            return raster.enlarged(self.doubled(), width, height)
        if self.marked and width > self.tone.shape[1]:
            return raster.cut(cv2.resize(self.tone, (width, height), interpolation=cv2.INTER_CUBIC))
        how = cv2.INTER_AREA if self.marked or width <= 0.6 * self.tone.shape[1] else cv2.INTER_LINEAR
        return cv2.resize(raster.cut(self.tone) if self.marked else self.tone, (width, height), interpolation=how)


@dataclass(frozen=True, eq=False)
class Page:
    size: tuple[int, int]  # Width and height in pixels
    figures: Sequence[Figure]
    grain: float = 0.0
    medium: Medium = Medium()  # noqa: RUF009 - it is frozen.
    mm: float = 25.4 / 96  # A pixel's side on paper. Unless a print is asked for, it is CSS's.
    outline: Sequence[np.ndarray] | None = None  # The (N, 2) edges of the paper if it is cut out, holes too
    ground: Colour | None = None  # What lies around a cut-out, if it is not transparent

    def scaled(self, side: int) -> "Page":
        """Return the same page with a long side of `side` pixels."""
        scale = side / max(self.size)
        figures = [replace(f, to_page=chain(f.to_page, zoom((-0.5, -0.5), scale))) for f in self.figures]
        width, height = (max(1, round(side * scale)) for side in self.size)
        return replace(self, size=(width, height), figures=figures, mm=self.mm / scale)

    def light(self) -> np.ndarray:
        """Return the (H, W) float32 page; 1 is bare paper."""
        light = np.ones(self.size[::-1], np.float32)
        for figure in self.figures:  # One by one, so that a crowd's strokes are never all copied
            edges = transform(figure.to_page, np.array([(0, 0), figure.shape[::-1]]) - 0.5) + 0.5
            (left, top), (right, bottom) = np.rint(edges).astype(int)
            if right > left and bottom > top:
                ink, part = figure.ink(right - left, bottom - top), light[max(top, 0) : bottom, max(left, 0) : right]
                part *= np.subtract(1, ink, out=ink)[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]]
            if not figure.marked:
                raster.lay(light, figure.strokes.moved(figure.to_page))
        return light

    def finish(self, light: np.ndarray) -> np.ndarray:
        scale = self.figures[0].to_page[0, 0]  # In a print, a finer and deeper tooth stands in for finer marks.
        closer = np.clip(scale / (2 * PRINT), 1, 3) if self.figures[0].marked else 1
        return raster.finish(light, self.grain * closer, scale / closer**0.8)

    def image(self) -> Image.Image:
        return self.medium.coloured(self.finish(self.light()))
