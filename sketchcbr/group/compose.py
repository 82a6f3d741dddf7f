"""Lay out a page of sitters: its frame, and each one's place, canvas and pen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sketchcbr.geometry import chain, invert, pixel_grid, ramp, resample, transform, zoom
from sketchcbr.group.claims import Claim, claims
from sketchcbr.group.edges import common_edge, unhidden, within, within_reach
from sketchcbr.group.gather import gathered, points_on
from sketchcbr.see.landmarks import CHIN
from sketchcbr.see.sitter import Sitter
from sketchcbr.see.view import UNIT, View, canvas, edges_of, view_on

# Lengths are in units, the distance between the pupils.
AIR, SPARE = 0.25, 0.5  # Around a head: on the page, and on its canvas, for wisps and exaggeration
CHEST = 1.0  # Half its width
CLOSE, WIDE = 1.8, 2.8  # How far bodies go past the heads and chests: on a cropped page, and in the photo's frame
DEEPEST = 3.6  # Under the chins. A wide group goes down as far as gives its page the shape of paper.
FAINTEST = 0.12  # Of `View.inside`: below it nothing shows.
GROUP_DETAIL, BROADEST = 1200, 2.2  # Canvas pixels across a page before the pen grows, and by how much it may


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


def compose(sitters: Sequence[Sitter], size: int, frame: str) -> Layout:
    """Return a page whose long side is `size`. It is the same in whatever order the sitters come, and however often."""
    distinct = {(-sitter.unit, *sitter.box): sitter for sitter in sitters}
    if len(distinct) > 1:
        return _group([distinct[key] for key in sorted(distinct)], size, frame == "head")
    if frame == "head":
        view = sitters[0].head
        return _page(edges_of(view.mask), size, [Member(sitters[0], lambda: view, view.from_photo)])
    return _page(edges_of(sitters[0].photo), size, [Member(sitters[0], lambda: sitters[0].whole, np.eye(2, 3))])


def _page(corners: np.ndarray, size: int, members: Sequence[Member]) -> Layout:
    """Return the layout in which a box around the members fills the page."""
    extent = corners[1] - corners[0]
    width, height = (max(1, round(side * size / extent.max())) for side in extent)
    to_page = zoom(corners[0], size / extent.max())
    return Layout((width, height), [member._replace(to_page=chain(member.to_page, to_page)) for member in members])


def _group(sitters: Sequence[Sitter], size: int, cropped: bool) -> Layout:
    everyone, photo = claims(sitters), edges_of(sitters[0].photo)
    chosen = everyone[: len(sitters)]
    moves = gathered(chosen) if cropped else np.tile(np.eye(2, 3), (len(chosen), 1, 1))
    units = np.array([sitter.unit for sitter in sitters]) * moves[:, 0, 0]
    heads = np.vstack([points_on(claim, claim.head, move) for claim, move in zip(chosen, moves, strict=True)])
    edge = _edge(
        heads, [transform(move, s.mesh[CHIN, :2]) for s, move in zip(sitters, moves, strict=True)], units, cropped
    )

    members, bounds = [], [_box(heads, AIR * units.mean())]
    for me in np.argsort([-claim.nearness for claim in chosen]):
        claim, move = chosen[me], moves[me]
        person, solid = unhidden(everyone, me, np.flatnonzero((moves == move).all((1, 2))))
        solid *= within_reach(claim) * (within(claim, photo) if cropped else 1)
        places = transform(invert(claim.parsed.from_photo), pixel_grid(person.shape))
        inside = solid * edge(transform(move, places))
        drawn = _box(np.vstack([places[person * inside > FAINTEST], claim.sitter.mesh[:, :2]]))
        bounds.append(transform(move, drawn))
        head = _box(points_on(claim, claim.head, np.eye(2, 3)), SPARE * claim.sitter.unit)
        view = partial(_look, claim, person, inside, _box(np.vstack([drawn, head])).clip(*photo))
        members.append(Member(claim.sitter, view, move, units[me], partial(_cover, solid)))

    corners = _box(np.vstack(bounds)) if cropped else photo
    # Small heads get a broader pen: finer strokes would not show, and would fill the memory.
    pen = max(units.max(), min(np.ptp(corners, axis=0).max() * UNIT / GROUP_DETAIL, BROADEST * np.median(units)))
    return _page(corners, size, [member._replace(breadth=float(min(pen / member.breadth, 3))) for member in members])


def _edge(
    heads: np.ndarray, chins: Sequence[np.ndarray], units: np.ndarray, cropped: bool
) -> Callable[[np.ndarray], np.ndarray]:
    (width, height), margin = np.ptp(heads, axis=0) / units.mean(), CLOSE if cropped else WIDE
    depth = np.clip((width + margin) / 2**0.5 - height, margin, DEEPEST) if cropped else DEEPEST
    chests = [chins + np.outer(units, (side, depth - margin)) for side in (-CHEST, CHEST)]
    return common_edge(np.vstack([heads, *chests]), units.mean(), margin)


def _box(points: np.ndarray, margin: float = 0) -> np.ndarray:
    return np.array([points.min(0) - margin, points.max(0) + margin])


def _look(claim: Claim, person: np.ndarray, inside: np.ndarray, corners: np.ndarray) -> View:
    sitter = claim.sitter
    from_photo, shape = canvas(corners, sitter.unit)
    inside = resample(inside, chain(invert(claim.parsed.from_photo), from_photo), shape)
    return view_on(from_photo, inside, sitter.photo, sitter.mesh, replace(claim.parsed, person=person))


def _cover(solid: np.ndarray, view: View) -> np.ndarray:
    to_canvas = chain(invert(view.parsed.from_photo), view.from_photo)
    return view.mask * ramp(resample(solid, to_canvas, view.shape), 0.2, 0.8)
