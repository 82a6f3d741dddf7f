"""Lay out a page of sitters: its frame, each one's place and pen, and where each drawing stops."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, chain, invert, pixel_grid, ramp, resample, transform, zoom
from sketchcbr.group.claims import CELLS, NOBODY, Claim, claims, onto
from sketchcbr.group.gather import gathered, points_on
from sketchcbr.see.landmarks import CHIN
from sketchcbr.see.parser import PARTS, Place
from sketchcbr.see.sitter import Sitter
from sketchcbr.see.view import UNIT, View, look

# Lengths are in units, the distance between the pupils.
AIR, SHOULDER, DEPTH = 0.25, 1.4, 2.6  # Of the page: above the heads, beside them at most, and under the lowest chin
FULL = 0.55  # The share of the way from the heads to the page's edge at which the bodies start to trail off
UNDER = 0.4  # How far a sitter goes on behind someone, so that no outline parts them
TUCKED = (0.2, 0.1)  # How far behind someone the drawing has stopped, and is still whole
FADE = 0.7  # Over which a body trails off where no more of it is seen
GROUP_DETAIL, BROADEST = 1200, 2.2  # Canvas pixels across a page before the pencil grows, and by how much it may


class Member(NamedTuple):
    """One sitter on a page."""

    sitter: Sitter
    view: Callable[[], View]  # In a group it looks anew each time, since a crowd's views are too large to keep.
    to_page: np.ndarray  # (2, 3), from the photo
    breadth: float = 1  # Of their pen, which is as broad on the page as everyone's
    cover: Callable[[View], np.ndarray] = attrgetter("mask")  # How far they hide those behind, on that view's canvas


class Layout(NamedTuple):
    size: tuple[int, int]  # Width and height in pixels
    members: Sequence[Member]  # Nearest first


class Frame(NamedTuple):
    """Boxes are (2, 2) corners, among the gathered sitters."""

    heads: np.ndarray
    page: np.ndarray

    def trail(self, points: np.ndarray) -> np.ndarray:
        """Return 1 around the heads, falling to 0 along a bowl that touches the page's sides and foot."""
        (x, y), ((left, _), (right, chin)) = np.moveaxis(points, -1, 0), self.heads
        (page_left, _), (page_right, foot) = self.page
        aside = np.maximum(ramp(x, left, page_left), ramp(x, right, page_right))
        bowl = (y - chin) / (foot - chin) + 0.5 * (2 * ramp(x, page_left, page_right) - 1) ** 4
        return ramp((aside**4 + bowl.clip(0) ** 4) ** 0.25, 1, FULL).astype(np.float32)


def compose(sitters: Sequence[Sitter], size: int, frame: str) -> Layout:
    """Return a page whose long side is `size`. It is the same in whatever order the sitters come, and however often."""
    distinct = {(-sitter.unit, *sitter.box): sitter for sitter in sitters}
    if len(distinct) > 1:
        return _together([distinct[key] for key in sorted(distinct)], size, frame)
    view = sitters[0].whole if frame == "photo" else sitters[0].head
    from_photo, shape = (
        (np.eye(2, 3), sitters[0].photo.shape[:2]) if frame == "photo" else (view.from_photo, view.shape)
    )
    to_page = chain(from_photo, zoom((-0.5, -0.5), size / max(shape)))
    return Layout(_fitted(shape[::-1], size), [Member(sitters[0], lambda: view, to_page)])


def _together(sitters: Sequence[Sitter], size: int, frame: str) -> Layout:
    everyone, photo = claims(sitters), sitters[0].photo
    chosen = everyone[: len(sitters)]
    moves = gathered(chosen) if frame == "head" else np.tile(np.eye(2, 3), (len(chosen), 1, 1))
    units = np.array([sitter.unit for sitter in sitters]) * moves[:, 0, 0]
    cropped = _frame(chosen, moves, units.mean()) if frame == "head" else None
    corners = cropped.page if cropped else _edges(photo)
    extent = corners[1] - corners[0]
    to_page = zoom(corners[0], size / extent.max())
    # A small head gets a broader pen: finer strokes would not show, and would fill the memory.
    pen = min(max(units.max(), extent.max() * UNIT / GROUP_DETAIL), BROADEST * units.min())

    def member(me: int) -> Member:
        parsed, together = sitters[me].parsed, np.flatnonzero((moves == moves[me]).all((1, 2)))
        person, solid = _unhidden(everyone, me, together)
        points, inside = transform(invert(parsed.from_photo), pixel_grid(person.shape)), solid
        if cropped:
            inside = solid * cropped.trail(transform(moves[me], points)) * _within(chosen[me], _edges(photo))
        person *= _distance(inside > 0) < UNDER  # The rest would only widen the canvas.
        solid = solid * _within(chosen[me], Place.of(sitters[me].mesh).reach)
        return Member(
            sitters[me],
            partial(_look, sitters[me], person, inside),
            chain(moves[me], to_page),
            max(1, float(pen / units[me])),
            lambda view: view.mask * _on(view, ramp(solid, 0.2, 0.8)),
        )

    return Layout(_fitted(extent, size), [member(me) for me in np.argsort([-claim.nearness for claim in chosen])])


def _fitted(extent: Sequence[float], size: int) -> tuple[int, int]:
    width, height = (max(1, round(side * size / max(extent))) for side in extent)
    return width, height


def _look(sitter: Sitter, person: np.ndarray, inside: np.ndarray) -> View:
    """Return a view of `person`, which stops with `inside`. Under the chin, what the parser lost is likely clothes."""
    parsed = sitter.parsed
    scores, chin = parsed.scores.copy(), int(transform(parsed.from_photo, sitter.mesh[CHIN, :2])[1])
    scores[PARTS.index("clothes"), chin:] += 3 * (person - parsed.person).clip(0)[chin:]
    view = look(sitter.photo, sitter.mesh, replace(parsed, person=person, scores=scores), whole=True)
    return replace(view, inside=view.inside * _on(view, inside))


def _on(view: View, picture: np.ndarray) -> np.ndarray:
    return resample(picture, chain(invert(view.parsed.from_photo), view.from_photo), view.shape)


def _edges(photo: np.ndarray) -> np.ndarray:
    return np.array([(0, 0), photo.shape[1::-1]]) - 0.5


def _frame(chosen: Sequence[Claim], moves: np.ndarray, unit: float) -> Frame:
    """Crop to the heads, with as much of the shoulders as there is and as leaves them large."""
    pairs = list(zip(chosen, moves, strict=True))
    heads, bodies = (
        np.array([points.min(0), points.max(0)])
        for points in (
            np.vstack([points_on(claim, claim.head, move) for claim, move in pairs]),
            np.vstack([points_on(claim, claim.own > 0.5, move) for claim, move in pairs]),
        )
    )
    least = heads + unit * np.array([(-2 * AIR, -AIR), (2 * AIR, 2 * AIR)])
    most = heads + unit * np.array([(-SHOULDER, -AIR), (SHOULDER, DEPTH)])
    page = bodies + unit * np.array([(-2 * AIR, 0), (2 * AIR, 0)])
    return Frame(heads, np.array([page[0].clip(most[0], least[0]), page[1].clip(least[1], most[1])]))


def _unhidden(everyone: Sequence[Claim], me: int, together: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a sitter, continued behind those who are in front of them in the photo, and where they are to be drawn.

    The drawing is tucked under those who stay `together` with them. Where another is gone, the body trails off.
    """
    mine, parsed = everyone[me], everyone[me].sitter.parsed
    own, stay, gone = mine.own, *np.zeros((2, *mine.own.shape), bool)
    for n in np.unique(mine.owner):
        if n == NOBODY or everyone[n].nearness <= mine.nearness:
            continue
        if n in together:  # What they are not seen to draw is left to this sitter.
            other = everyone[n]
            drawn = other.own * (_within(other, Place.of(other.sitter.mesh).reach) > 0.99)
            theirs = onto(parsed, other.sitter.parsed, drawn) > 0.5
            own = np.maximum(own * ~theirs, blur(((mine.owner == n) & ~theirs).astype(np.float32), 1))
            stay |= theirs
        else:
            gone |= mine.owner == n
    from_own, from_head = _distance(own > 0.5), _distance(mine.head)
    gone &= from_head > UNDER  # A head is closed by its own outline.
    hidden = _distance(stay | gone) + from_own < UNDER  # With the slivers between them, which nobody claims
    joined = cv2.morphologyEx(np.uint8((own > 0.5) | stay | gone), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)) > 0
    person = np.maximum(own, blur((joined & hidden).astype(np.float32), 0.7))
    tucked = np.where(_distance(stay) < TUCKED[0], ramp(from_own, *TUCKED), 1)
    trailing = np.maximum(ramp(_distance(gone), 0, FADE), ramp(from_head, UNDER, 0))
    return person, (tucked * trailing).astype(np.float32)


def _within(claim: Claim, box: np.ndarray) -> np.ndarray:
    """Return 1 within a box in the photo, falling to 0 at its edges: slowly on the body, and quickly on the head."""
    low, high = transform(claim.sitter.parsed.from_photo, box).astype(np.float32)
    grid = pixel_grid(claim.own.shape)
    depth = np.minimum(grid - low, high - grid) / CELLS
    softness = np.interp(_distance(claim.head), (0, FADE), (0.12, FADE))
    return (depth / softness[..., None]).clip(0, 1).prod(2, np.float32)


def _distance(where: np.ndarray) -> np.ndarray:
    """Return how many units each place is from the nearest of some."""
    return cv2.distanceTransform(np.uint8(~where), cv2.DIST_L2, 5).clip(max=1e4) / CELLS
