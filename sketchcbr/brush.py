"""The brush: strokes on the photo that say which part is where, or that erase what was drawn there."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import cv2
import numpy as np

from sketchcbr.errors import OptionError
from sketchcbr.geometry import blur, chain, invert, ramp, shrunk, transform, zoom
from sketchcbr.options import Options, Stroke
from sketchcbr.render.page import Figure, Page, Seat, photo_pixels
from sketchcbr.render.retouch import erased
from sketchcbr.see.parser import PARTS, Parsed, Place, parse, softmax
from sketchcbr.see.sitter import Sitter

FEATHER = 1.2  # Canvas pixels over which an eraser's edge softens, outside its radius
PACE = 6  # The most canvas pixels between an eraser's points when the exaggeration bends it
ON_PERSON = 0.85  # A stroke with this much of its middle line on the person does not add to them.
CERTAIN = 40  # A score of background so high that a group does not take the place back as clothes
FINER = 4  # A correction is painted so much finer than the parser sees, or a small one would be lost.


@dataclass(frozen=True, eq=False, kw_only=True)
class Corrected(Sitter):
    """A sitter with some parts as the brush says."""

    strokes: Sequence[Stroke] = field(repr=False)

    @cached_property
    def parsed(self) -> Parsed:
        parsed = parse(self.photo, Place.of(self.mesh))
        chances, person, cleared = softmax(parsed.scores), parsed.person, np.zeros(parsed.person.shape, bool)
        to_fine = chain(photo_pixels(self.photo), parsed.from_photo, zoom((-0.5, -0.5), FINER))
        for stroke in self.strokes:
            points, radius = transform(to_fine, np.array(stroke.points)), stroke.radius * to_fine.diagonal().max()
            cover, middle = (_covered(person.shape, points, own) for own in (radius, 1))
            if stroke.paint != "background" and (middle * person).sum() > ON_PERSON * middle.sum():
                cover *= person > 0.5  # The brush's edge may stray over the outline, which stays where it is.
            chances *= 1 - cover
            chances[PARTS.index(stroke.paint)] += cover
            person = person + cover * ((stroke.paint != "background") - person)
            cleared[cover > 0.5] = stroke.paint == "background"
        scores = np.log(chances + 1e-9)
        scores[PARTS.index("background"), cleared] = CERTAIN
        return replace(parsed, scores=scores.astype(np.float16), person=person)


def corrected(sitters: Sequence[Sitter], strokes: Sequence[Stroke]) -> list[Sitter]:
    """Return the sitters with their parts as painted. A part is given to one of them, and background to all."""
    own: list[list[Stroke]] = [[] for _ in sitters]
    for stroke in strokes:
        middle = transform(photo_pixels(sitters[0].photo), np.array(stroke.points)).mean(0)
        nearest = np.argmin([np.hypot(*(middle - one.mesh[:, :2].mean(0))) / one.unit for one in sitters])
        for n, theirs in enumerate(own):
            if n == nearest or stroke.paint == "background":
                theirs.append(stroke)
    return [_with(one, theirs) if theirs else one for one, theirs in zip(sitters, own, strict=True)]


def _with(sitter: Sitter, strokes: Sequence[Stroke]) -> Corrected:
    return Corrected(**{own.name: getattr(sitter, own.name) for own in fields(Sitter)}, strokes=strokes)


def rubbed_out(figure: Figure, strokes: Sequence[Stroke]) -> Figure:
    """Return the figure with no ink under the strokes. They move with its exaggeration, as what they cover does."""
    seat = _seat(figure)
    fineness, person = len(figure.tone) / figure.shape[0], seat.person.copy()
    gone, to_tone = np.zeros(figure.tone.shape, np.uint8), zoom((-0.5, -0.5), fineness)
    radii = [stroke.radius * seat.from_photo.diagonal().max() + FEATHER / 2 for stroke in strokes]
    lines = [
        _paced(transform(seat.from_photo, np.array(stroke.points)), radius)
        for stroke, radius in zip(strokes, radii, strict=True)
    ]
    moved = np.split(transform(to_tone, seat.warped(np.vstack(lines))), np.cumsum(list(map(len, lines)))[:-1])
    for line, warped, radius in zip(lines, moved, radii, strict=True):
        _paint(gone, warped, radius * fineness)
        _paint(person, (line - 0.5) / 2, radius / 2, 0)  # So that a cut-out follows what is left
    softened = ramp(blur(gone * np.float32(1 / 255), FEATHER * fineness / 2), 0.05, 0.8)
    return erased(replace(figure, seat=replace(seat, person=person)), softened)


def _paced(points: np.ndarray, radius: float) -> np.ndarray:
    """Return a line with enough further points for it to bend. The broader the brush, the fewer it needs."""
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    places = np.union1d(along, np.linspace(0, along[-1], min(int(along[-1] / max(PACE, radius)), 100)))
    return np.column_stack([np.interp(places, along, axis) for axis in points.T])


def _covered(shape: tuple[int, ...], points: np.ndarray, radius: float) -> np.ndarray:
    """Return each pixel's float32 share under a stroke, which is given on a grid `FINER` times as fine."""
    _paint(fine := np.zeros(np.multiply(shape, FINER), np.uint8), points, radius)
    return shrunk(fine, FINER) / np.float32(255)


def _paint(picture: np.ndarray, points: np.ndarray, radius: float, level: int = 255) -> None:
    line = np.rint(np.vstack([points, points[-1]]).clip(-3e4, 3e4) * 16).astype(np.int32)  # One point is a dab.
    cv2.polylines(picture, [line], False, level, int(np.clip(round(2 * radius), 1, 3e4)), cv2.LINE_8, 4)


def stroke_on(page: Page, points: np.ndarray, radius: float, paint: str) -> Stroke:
    """Return the stroke on the photo that lies under (N, 2) points and a radius in a page's pixels."""
    places = [(figure, transform(invert(figure.to_page), points)) for figure in page.figures]
    figure, points = min(places, key=lambda place: _from_face(_seat(place[0]), place[1]))
    seat = _seat(figure)
    on_photo = transform(invert(seat.from_photo), seat.warped(points, back=True))
    radius /= figure.to_page[0, 0] * seat.from_photo.diagonal().max()
    stroke = {"paint": paint, "radius": min(radius, 1), "points": on_photo.clip(-10, 10).round(5).tolist()}
    return Options().changed(brush=[stroke]).brush[0]  # For its refusals


def on_page(page: Page, points: np.ndarray) -> np.ndarray:
    """Return the pixels of a page that show (N, 2) points, which are shares of the photo's width and height."""
    places = [(figure, transform(_seat(figure).from_photo, points)) for figure in page.figures]
    figure, points = min(places, key=lambda place: _from_face(_seat(place[0]), place[1]))
    return transform(figure.to_page, _seat(figure).warped(points))


def _seat(figure: Figure) -> Seat:
    if figure.seat is None:
        raise OptionError("The plain filter sees no person, so it has no brush; choose another method.", "brush")
    return figure.seat


def _from_face(seat: Seat, points: np.ndarray) -> float:
    return float(np.hypot(*(points.mean(0) - seat.face.mean(0))))
