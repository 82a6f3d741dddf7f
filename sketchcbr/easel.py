"""Run a method on the sitters, and put what it draws on one page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from PIL import Image

from sketchcbr import narration
from sketchcbr.artist.model import Artist
from sketchcbr.cores import serial_blas
from sketchcbr.draw.exaggerate import exaggerated
from sketchcbr.draw.strokes import NO_STROKES
from sketchcbr.drawing import Drawing, Step
from sketchcbr.geometry import chain, invert
from sketchcbr.group.compose import Member, compose
from sketchcbr.group.cover import Cover, hidden_by
from sketchcbr.group.pictures import parts_on, photo_on, points_on
from sketchcbr.methods import State
from sketchcbr.plot.study import Subject
from sketchcbr.render.page import Figure, Page, Seat
from sketchcbr.render.retouch import erased
from sketchcbr.see.sitter import Sitter
from sketchcbr.see.view import View

TOOTH = 0.18  # The paper's own grain under marks. It is finer than theirs, and keeps a large print crisp.
COARSE = 1.5  # The breadth of pen from which half the resolution holds its marks
Method = Callable[[View, Artist], Iterable[State]]


@serial_blas()
def run(
    sitters: Sequence[Sitter], artist: Artist, method: Method | None, size: int, exaggeration: float, frame: str
) -> Drawing:
    """Run a method, or with none the filter, and put its last state on a page. The steps follow the nearest sitter."""
    layout = compose(sitters, size, frame)
    photo = Step(*narration.PHOTO, lambda: Image.fromarray(photo_on(layout)))
    if method is None:
        grey = cv2.pencilSketch(np.asarray(photo.image), sigma_s=60, sigma_r=0.07, shade_factor=0.05)[0]
        page = Page(layout.size, [Figure(NO_STROKES, 1 - grey / np.float32(255), grey.shape, np.eye(2, 3))])
        return Drawing(page, [photo, Step(*narration.FILTER, page.image)])

    nearer: list[Cover] = []

    def drawn(member: Member) -> tuple[list[State], Figure]:
        view = member.view()
        states = list(method(view, artist.broader(member.breadth)))
        strokes, tone = states[-1].strokes, states[-1].tone()
        warp = exaggerated(view, artist.cases, artist.trust, exaggeration) if exaggeration else None
        if warp:
            strokes, tone = warp.strokes(strokes), warp.picture(tone)
        to_page, seat = chain(invert(view.from_photo), member.to_page), Seat.of(view, member.sitter.photo, warp)
        figure = Figure(strokes, tone, view.shape, to_page, states[-1].marked, seat)
        if member.breadth > COARSE:
            figure = replace(figure, tone=figure.ink(*view.shape[::-1]))
        if member.cover:  # What is hidden leaves tone and strokes alike, so every format shows the same.
            figure = erased(figure, hidden_by(nearer, figure))
            solid = cv2.convertScaleAbs(member.cover(view), alpha=255)
            nearer.append(Cover(warp.picture(solid) if warp else solid, to_page))
        return states, figure

    def page_of(*figures: Figure) -> Page:
        if artist.marks and first.marked:  # The earlier steps are on the same paper.
            habits = artist.marks.habits
            return Page(layout.size, figures, TOOTH * (1 - habits.hardness), habits.medium)
        return Page(layout.size, figures, artist.hand.grain * bool(len(figures[0].strokes.ends)))

    def picture(state: State) -> Image.Image:
        return page_of(Figure(state.strokes, state.tone(), first.shape, first.to_page, state.marked)).image()

    states, first = drawn(layout.members[0])
    page = page_of(first, *(drawn(member)[1] for member in layout.members[1:]))
    steps = [
        photo,
        Step(*narration.SEE, lambda: points_on(layout, photo.image)),
        Step(*narration.PARSE, lambda: parts_on(layout, photo.image)),
        *(Step(*state.words, partial(picture, state), state.choices) for state in states),
        Step(*narration.EXAGGERATE, page_of(first).image),
    ]
    if len(page.figures) > 1:
        steps.append(Step(*narration.OTHERS, page.image))
    return Drawing(page, steps, [Subject(own.view, artist.broader(own.breadth)) for own in layout.members])
