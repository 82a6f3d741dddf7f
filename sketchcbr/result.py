"""A finished sketch, with the steps that led to it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from PIL import Image

from sketchcbr.artist.model import Artist
from sketchcbr.errors import SketchError
from sketchcbr.files import saving
from sketchcbr.recall.retrieve import Choice
from sketchcbr.render.page import Page
from sketchcbr.render.replay import save_replay
from sketchcbr.render.svg import to_svg

_STILL = {".png": {"compress_level": 1}, ".jpg": {"quality": 93}, ".jpeg": {"quality": 93}, ".webp": {"quality": 93}}
SUFFIXES = (*_STILL, ".svg", ".gif")


@dataclass(frozen=True, eq=False)
class Step:
    """A real intermediate state. Its picture is rendered when it is first asked for."""

    title: str
    text: str
    render: Callable[[], Image.Image] = field(repr=False)
    choices: Sequence[Sequence[Choice]] = ()  # For each region, the cases blended so far

    @cached_property
    def image(self) -> Image.Image:
        return self.render()


@dataclass(frozen=True, eq=False)
class Result:
    image: Image.Image  # 8-bit grey, or RGB if the artist's ink or paper has a colour
    steps: list[Step]  # The first is the photo in the sketch's frame, the last the sketch itself.
    artist: Artist
    page: Page | None = field(repr=False)  # None if the method draws no strokes

    @staticmethod
    def of(page: Page, steps: list[Step], artist: Artist) -> "Result":
        """Return a drawing as it is. The last step's picture becomes the page's."""
        image, strokes = page.image(), len(page.figures[0].strokes.ends)
        return Result(image, [*steps[:-1], replace(steps[-1], render=lambda: image)], artist, page if strokes else None)

    def save(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Write a PNG, JPEG, WebP, SVG or animated GIF, as the suffix says. It holds nothing of the photo's metadata.

        An earlier result at `path` is replaced; any other file raises `TakenError`, unless `force`.
        """
        path = Path(path)
        suffix = checked_suffix(path)
        if suffix in _STILL:
            with saving(path, force) as draft:
                self.image.save(draft, **_STILL[suffix])  # type: ignore[arg-type]
        elif self.page is None:
            raise SketchError("This method draws no strokes, so it has no SVG or animation; save a PNG.")
        else:
            with saving(path, force) as draft:
                draft.write_text(to_svg(self.page)) if suffix == ".svg" else save_replay(self.page, draft)


def checked_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise SketchError(f"Cannot save {path.name}; end its name in one of {', '.join(SUFFIXES)}.")
    return path.suffix.lower()
