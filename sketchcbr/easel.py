"""Run a method on the sitters, and put what it draws on one page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import cv2
import numpy as np
from PIL import Image

from sketchcbr.artist.model import Artist
from sketchcbr.cores import serial_blas
from sketchcbr.draw.exaggerate import exaggerated
from sketchcbr.geometry import chain, invert, resample, transform, zoom
from sketchcbr.methods import State
from sketchcbr.render.page import Figure, Page
from sketchcbr.render.sheet import mark_parts, mark_points
from sketchcbr.result import Result, Step
from sketchcbr.see.parts import moved
from sketchcbr.see.sitter import PARTS_SIDE, Sitter
from sketchcbr.see.view import View

GROUP_DETAIL, BROADEST = 1200, 2.2  # Canvas pixels across a page before the pencil grows, and by how much it may
TOOTH = 0.18  # The paper's own grain under marks. It is finer than theirs, and keeps a large print crisp.
Method = Callable[[View, Artist], Iterable[State]]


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
