"""A finished sketch, with the steps that led to it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from sketchcbr.artist.model import Artist
from sketchcbr.brush import on_page, stroke_on
from sketchcbr.drawing import Drawing
from sketchcbr.errors import OptionError, SketchError
from sketchcbr.files import saving
from sketchcbr.finish import finished
from sketchcbr.geometry import resample
from sketchcbr.options import MINUTES, PEN, PRINT_PAGE, STROKED, Options, Stroke
from sketchcbr.plot.plotting import plot
from sketchcbr.render.pdf import to_pdf
from sketchcbr.render.replay import save_replay
from sketchcbr.render.svg import to_svg

_STILL: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 1},
    ".jpg": {"quality": 93},
    ".jpeg": {"quality": 93},
    ".webp": {"quality": 93},
}
SUFFIXES = (*_STILL, ".pdf", ".svg", ".gif")


class Result:
    """A drawing, finished as its `options` say."""

    def __init__(self, drawing: Drawing, artist: Artist, options: Options) -> None:
        self.artist, self.options, self._drawing, self.plot = artist, options, drawing, None
        self._finished, placed = finished(drawing, options)
        if options.plotted:
            subjects = drawing.subjects if options.method == "portrait" else ()
            pen, minutes = options.pen or PEN, options.minutes or MINUTES
            self.plot = plot(self._finished, subjects, pen, minutes, options.darkness)
        page = self.page = self.plot.page if self.plot else self._finished
        steps = drawing.steps

        def photo() -> Image.Image:
            if page.size == drawing.page.size and np.allclose(placed, np.eye(2, 3)):
                return steps[0].image
            return Image.fromarray(resample(np.asarray(steps[0].image), placed, page.size[::-1], 255))

        # The first is the photo in the sketch's frame, the last the sketch itself.
        self.steps = [replace(steps[0], render=photo), *steps[1:-1], replace(steps[-1], render=page.image)]

    @property
    def image(self) -> Image.Image:
        """8-bit grey, RGB if the ink or paper has a colour, or RGBA if it is cut out."""
        return self.steps[-1].image

    def changed(self, **options: Any) -> Result:
        """Return the same drawing with another darkness, ink, paper, size, page, caption, pen or erasing."""
        return self._under(self._allowed(options))

    def _allowed(self, options: dict[str, Any]) -> Options:
        if options.keys() & {"page", "dpi", "pen", "minutes"}:  # The last word on the pixels stands.
            options = {"size": None} | options
        if options.get("size") and (options.get("page") or self.options.sheet):
            options = {"dpi": None} | options
        wanted, drawn = self.options.changed(**options), self.options.drawn
        for name, value in wanted.drawn:
            if value != getattr(drawn, name) and name != "size":  # The plain filter's picture is only resized.
                raise OptionError(f"Another {name} needs a new drawing; pass it to sketch.", name)
        return wanted

    def _under(self, options: Options) -> Result:
        return self if options == self.options else Result(self._drawing, self.artist, options)

    def stroke(self, points: ArrayLike, radius: float, paint: str = "erase") -> Stroke:
        """Return the brush's stroke for (N, 2) points and a radius in the pixels of `image`."""
        return stroke_on(self._finished, np.array(points, float).reshape(-1, 2), radius, paint)

    def on_image(self, points: ArrayLike) -> np.ndarray:
        """Return the pixels of `image` that show (N, 2) points, given as shares of the photo's width and height."""
        return on_page(self._finished, np.array(points, float).reshape(-1, 2))

    def save(self, path: str | os.PathLike[str], force: bool = False, **options: Any) -> None:
        """Write a PNG, JPEG, WebP, PDF, SVG or animated GIF, as the suffix says. It holds none of the photo's metadata.

        `options` are as for `changed`. An earlier result at `path` is replaced; any other file raises `TakenError`,
        unless `force`.
        """
        suffix = checked_suffix(path := Path(path))
        result = self._under(for_format(self._allowed(options), suffix))
        with saving(path, force) as draft:
            if suffix == ".svg":
                draft.write_text(to_svg(result.page, str(result.plot or "")), "utf-8")
            elif suffix == ".pdf":
                draft.write_bytes(to_pdf(result.page, result.options.plotted))
            elif suffix == ".gif":
                save_replay(result.page, draft)
            else:
                dpi: dict[str, Any] = {"dpi": (dots, dots)} if (dots := result.options.dots) else {}
                result.image.save(draft, **_STILL[suffix], **dpi)


def checked_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise SketchError(f"Cannot save {path.name}; end its name in one of {', '.join(SUFFIXES)}.")
    return path.suffix.lower()


def checked_format(format: str) -> str:
    """Return the suffix of a format such as "png"."""
    if (suffix := f".{format.lstrip('.').lower()}") not in SUFFIXES:
        raise SketchError(f"There is no format {format[:40]!r}; use one of {', '.join(own[1:] for own in SUFFIXES)}.")
    return suffix


def for_format(options: Options, suffix: str) -> Options:
    """Return the options by which a format is saved, or refuse them if it cannot hold the result."""
    if suffix in (".svg", ".gif") and options.method not in STROKED:
        raise SketchError("This method draws no strokes, so it has no SVG or animation; save a PNG.")
    if suffix in (".jpg", ".jpeg") and options.paper == "none":
        raise SketchError("A JPEG cannot be transparent; save the cut-out as PNG or WebP, or choose a paper.")
    if suffix == ".pdf" and not options.sheet and not (options.size and options.dpi):
        return options.changed(page=PRINT_PAGE)
    return options
