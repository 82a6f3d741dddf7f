"""From a photo to a `Result`: the one entry point of library, command, page and API."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import cv2
import numpy as np
from PIL import Image

from sketchcbr import methods
from sketchcbr.artist.catalogue import DEFAULT_ARTIST, PAIRED_ARTIST, load_artist, shipped_artist
from sketchcbr.artist.model import Artist
from sketchcbr.cores import serial_blas
from sketchcbr.draw.exaggerate import exaggerated
from sketchcbr.errors import ArtistError, SketchError
from sketchcbr.geometry import chain, invert, resample, transform, zoom
from sketchcbr.methods import State
from sketchcbr.recall.sampling import Sampling
from sketchcbr.render.page import Figure, Page
from sketchcbr.render.sheet import mark_parts, mark_points
from sketchcbr.result import Result, Step
from sketchcbr.see.parts import moved
from sketchcbr.see.photo import Source
from sketchcbr.see.sitter import PARTS_SIDE, Sitter, find_sitters
from sketchcbr.see.view import View

METHODS = ("portrait", "cbr", "lines", "single-case", "filter")
NEED_PAIRS = ("cbr", "lines", "single-case")  # They compare the photo with the photos of the cases.
FRAMES = ("head", "photo")
SIZES = range(64, 4097)
MAX_EXAGGERATION = 4
GROUP_DETAIL, BROADEST = 1200, 2.2  # Canvas pixels across a page before the pencil grows, and by how much it may
TOOTH = 0.18  # The paper's own grain under marks. It is finer than theirs, and keeps a large print crisp.
Method = Callable[[View, Artist], Iterable[State]]


def sketch(
    photo: Source | Sitter | Sequence[Sitter],
    artist: Artist | str | os.PathLike[str] | None = None,
    *,
    method: str = "portrait",
    size: int = 1024,
    exaggeration: float = 1.0,
    frame: str = "head",
    sampling: Sampling = Sampling(),
) -> Result:
    """Draw the largest face in a photo, one sitter, or several sitters of one photo in its own frame.

    `size` is the long side in pixels. `exaggeration` is 1 for the artist's own and 0 for none.
    `sampling` adjusts the "lines" method. The same input gives the same sketch.
    """
    check_options(method, size, exaggeration, frame)
    artist = shipped_artist(default_artist(method)) if artist is None else load_artist(artist)
    check_method(artist, method)
    if isinstance(photo, list | tuple):
        sitters = list(photo)
        if not sitters or not all(isinstance(s, Sitter) and s.photo is sitters[0].photo for s in sitters):
            raise SketchError("To draw several people, pass sitters that find_sitters found in one photo.")
    else:
        sitters = [photo] if isinstance(photo, Sitter) else find_sitters(photo, limit=1)  # type: ignore[arg-type]
    stages: dict[str, Method] = {
        "portrait": methods.portrait,
        "cbr": methods.case_based,
        "single-case": partial(methods.case_based, limit=1),
        "lines": partial(methods.line_based, sampling=sampling),
    }
    return run(sitters, artist, stages.get(method), size, exaggeration, frame)


def check_options(method: str, size: int, exaggeration: float, frame: str) -> None:
    if method not in METHODS:
        raise SketchError(f"There is no method {method!r}; use one of {', '.join(METHODS)}.")
    if frame not in FRAMES:
        raise SketchError(f"There is no frame {frame!r}; use {' or '.join(FRAMES)}.")
    if size not in SIZES:
        raise SketchError(f"Choose a size from {SIZES[0]} to {SIZES[-1]} pixels.")
    if not 0 <= exaggeration <= MAX_EXAGGERATION:
        raise SketchError(f"Choose an exaggeration from 0 to {MAX_EXAGGERATION}.")


def default_artist(*methods: str) -> str:
    """Return the shipped name of who draws when no artist is named. Methods that are compared get the same one."""
    usual = shipped_artist(DEFAULT_ARTIST)
    return DEFAULT_ARTIST if all(can_draw(usual, method) for method in methods) else PAIRED_ARTIST


def can_draw(artist: Artist, method: str) -> bool:
    return artist.paired or method not in NEED_PAIRS


def check_method(artist: Artist, method: str) -> None:
    if not can_draw(artist, method):
        raise ArtistError(
            f"{artist.name} learned from drawings alone, and the method {method} needs pairs with photos; "
            "use the portrait method, or another artist."
        )


@serial_blas()
def run(
    sitters: Sequence[Sitter], artist: Artist, method: Method | None, size: int, exaggeration: float, frame: str
) -> Result:
    """Run a method, or with none the filter, and put its last state on a page. The steps are the first sitter's."""
    rgb, whole = sitters[0].photo, frame == "photo" or len(sitters) > 1
    first = sitters[0].whole if whole else sitters[0].head
    extent = rgb.shape[:2] if whole else first.shape
    to_page = chain(np.eye(2, 3) if whole else first.from_photo, zoom((-0.5, -0.5), size / max(extent)))
    height, width = (max(1, round(side * size / max(extent))) for side in extent)
    photo = Step(
        "Photo",
        "The photo, in the sketch's frame.",
        lambda: Image.fromarray(resample(rgb, to_page, (height, width), 255)),
    )
    if method is None:
        grey = cv2.pencilSketch(np.asarray(photo.image), sigma_s=60, sigma_r=0.07, shade_factor=0.05)[0]
        step = Step("Filter", "OpenCV's pencil filter. It knows nothing of the artist.", lambda: Image.fromarray(grey))
        return Result(step.image, [photo, step], artist, None)

    def figure(view: View, state: State, amount: float = 0) -> Figure:
        strokes, tone = state.strokes, state.tone()
        if amount:
            warp = exaggerated(view, artist.cases, artist.trust, amount)
            strokes, tone = warp.strokes(strokes), warp.picture(tone)
        return Figure(strokes, tone, view.shape, chain(invert(view.from_photo), to_page), state.marked)

    def page_of(*figures: Figure) -> Page:
        if artist.marks and foremost.marked:  # The earlier steps are on the same paper.
            habits = artist.marks.habits
            return Page((width, height), figures, TOOTH * (1 - habits.hardness), habits.medium)
        return Page((width, height), figures, artist.hand.grain * bool(len(figures[0].strokes.ends)))

    def picture(state: State) -> Image.Image:
        return page_of(figure(first, state)).image()

    def marked() -> Image.Image:
        return mark_points(photo.image, transform(chain(invert(first.from_photo), to_page), first.points))

    def parsed() -> Image.Image:
        small = min(1, PARTS_SIDE / size)
        to_picture = chain(invert(first.from_photo), to_page, zoom((-0.5, -0.5), small))
        return mark_parts(photo.image, moved(first.parts, to_picture, (ceil(height * small), ceil(width * small))))

    def drawn(view: View) -> tuple[list[State], Figure]:
        """In a group, a small head gets a broader pencil: finer strokes would not show, and would fill the memory."""
        breadth = np.clip(max(extent) * view.from_photo[0, 0] / GROUP_DETAIL, 1, BROADEST) if len(sitters) > 1 else 1
        states = list(method(view, artist.broader(float(breadth))))
        last = figure(view, states[-1], exaggeration)
        return states, replace(last, tone=last.ink(*view.shape[::-1])) if breadth > 1.5 else last

    states, foremost = drawn(first)
    # The others are copied, so that a crowd's views are not all kept.
    page = page_of(foremost, *(drawn(replace(sitter).whole)[1] for sitter in sitters[1:]))
    image = page.image()
    steps = [photo, Step("See", "67 points are found on the face. They divide it into nine regions.", marked)]
    steps.append(
        Step("Parse", "A network tells hair from hat and skin from sleeve, so each is drawn as what it is.", parsed)
    )
    steps += [Step(state.title, state.text, partial(picture, state), state.choices) for state in states]
    steps.append(Step("Exaggerate", "The features shift the way this artist tends to shift them.", lambda: image))
    return Result(image, steps, artist, page if len(states[-1].strokes.ends) else None)
