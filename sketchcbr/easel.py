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
from sketchcbr.geometry import chain, invert
from sketchcbr.group.compose import Member, compose
from sketchcbr.group.cover import Cover, covered
from sketchcbr.group.pictures import parts_on, photo_on, points_on
from sketchcbr.methods import State
from sketchcbr.plot.subject import Subject
from sketchcbr.render.page import Figure, Page, Seat
from sketchcbr.result import Result, Step
from sketchcbr.see.sitter import Sitter
from sketchcbr.see.view import View

TOOTH = 0.18  # The paper's own grain under marks. It is finer than theirs, and keeps a large print crisp.
COARSE = 1.5  # The breadth of pen from which half the resolution holds its marks
Method = Callable[[View, Artist], Iterable[State]]


@serial_blas()
def run(
    sitters: Sequence[Sitter], artist: Artist, method: Method | None, size: int, exaggeration: float, frame: str
) -> Result:
    """Run a method, or with none the filter, and put its last state on a page. The steps follow the nearest sitter."""
    layout = compose(sitters, size, frame)
    photo = Step(*narration.PHOTO, lambda: Image.fromarray(photo_on(layout)))
    if method is None:
        grey = cv2.pencilSketch(np.asarray(photo.image), sigma_s=60, sigma_r=0.07, shade_factor=0.05)[0]
        page = Page(layout.size, [Figure(NO_STROKES, 1 - grey / np.float32(255), grey.shape, np.eye(2, 3))])
        step = Step(*narration.FILTER, page.image)
        return Result.of(page, [photo, step], artist)

    nearer: list[Cover] = []

    def drawn(member: Member) -> tuple[list[State], Figure]:
        view, hand = member.view(), artist.broader(member.breadth)
        states = list(method(view, hand))
        strokes, tone = states[-1].strokes, states[-1].tone()
        warp = exaggerated(view, artist.cases, artist.trust, exaggeration) if exaggeration else None
        if warp:
            strokes, tone = warp.strokes(strokes), warp.picture(tone)
        to_page, seat = chain(invert(view.from_photo), member.to_page), Seat.of(view, member.sitter.photo, warp)
        whole = Figure(strokes, tone, view.shape, to_page, states[-1].marked, seat)
        small = replace(whole, tone=whole.ink(*view.shape[::-1])) if member.cover else whole  # Less to keep
        figure = covered(small if member.breadth > COARSE else whole, nearer)
        if member.cover:
            solid = cv2.convertScaleAbs(member.cover(view), alpha=255)
            nearer.append(Cover(warp.picture(solid) if warp else solid, to_page))
        return states, replace(figure, subject=Subject(member.view, hand, exaggeration, small))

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
    return Result.of(page, steps, artist)
