"""Lay out a page of sitters: its frame, and each one's place, canvas and pen."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import chain, invert, local_mean, pixel_grid, ramp, resample, transform, zoom
from sketchcbr.group.claims import claims
from sketchcbr.group.edges import Unhidden, common_edge, loosened, unhidden, within
from sketchcbr.group.gather import gathered, points_on
from sketchcbr.see.landmarks import CHIN
from sketchcbr.see.parser import Parsed
from sketchcbr.see.sitter import Sitter
from sketchcbr.see.view import DETAIL, UNIT, View, canvas, edges_of, view_on

# Lengths are in units, the distance between the pupils.
AIR, SPARE = 0.25, 0.4  # Around all that is drawn, and around a head on its canvas, for wisps and exaggeration
CHEST = 1.0  # Half its width
CLOSE, WIDE = 1.9, 2.8  # How far bodies go past the heads and chests: on a cropped page, and in the photo's frame
DEEPEST = 3.8  # Under the chins
FAINTEST = 0.15  # Of `View.inside`: below it nothing shows.
GROUP_DETAIL = 1200  # Canvas pixels across a page before the pen grows
BROADER, BROADEST = 2.2, 3.0  # By how much it may grow on the usual head, and on the smallest


class Member(NamedTuple):
    """One sitter on a page."""

    sitter: Sitter
    view: Callable[[], View]  # In a group it looks anew each time, since a crowd's views are too large to keep.
    to_page: np.ndarray  # (2, 3), from the photo
    breadth: float = 1  # Of their pen, which is as broad on the page as everyone's
    cover: Callable[[View], np.ndarray] | None = None  # How far they hide those behind, on that view's canvas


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
    everyone, photo = claims(list(map(copy, sitters))), edges_of(sitters[0].photo)  # So that no parse is kept twice
    chosen = everyone[: len(sitters)]
    moves = gathered(chosen) if cropped else np.tile(np.eye(2, 3), (len(chosen), 1, 1))
    units = np.array([sitter.unit for sitter in sitters]) * moves[:, 0, 0]
    heads = [points_on(claim, claim.head) for claim in chosen]
    chins = np.array([transform(move, sitter.mesh[CHIN, :2]) for sitter, move in zip(sitters, moves, strict=True)])
    edge = _edge(np.vstack(list(map(transform, moves, heads, strict=True))), chins, units, cropped)

    views, covers, bounds = [], [], []
    for me, (claim, move) in enumerate(zip(chosen, moves, strict=True)):
        solid = unhidden(everyone, me, np.flatnonzero((moves == move).all((1, 2))))
        if cropped:
            solid = solid._replace(inside=solid.inside * within(claim, photo))
        places = transform(invert(claim.parsed.from_photo), pixel_grid(claim.head.shape))
        shown = loosened(claim, solid, edge(transform(move, places)))
        drawn = _box(np.vstack([places[shown.person * shown.inside > FAINTEST], heads[me]]))
        corners = _box(np.vstack([drawn, _box(heads[me], SPARE * claim.sitter.unit)])).clip(*photo)
        parsed = replace(claim.parsed, person=shown.person)
        views.append(partial(_look, sitters[me], parsed, shown, corners))
        covers.append(partial(_cover, solid.inside))
        bounds.append(transform(move, drawn))

    corners = _box(np.vstack(bounds), AIR * units.mean()) if cropped else photo
    # Small heads get a broader pen: finer strokes would not show, and would fill the memory.
    pen = max(units.max(), min(np.ptp(corners, axis=0).max() * UNIT / GROUP_DETAIL, BROADER * np.median(units)))
    members = list(map(Member, sitters, views, moves, np.minimum(pen / units, BROADEST).tolist(), covers, strict=True))
    return _page(corners, size, [members[n] for n in np.argsort([-claim.nearness for claim in chosen])])


def _edge(heads: np.ndarray, chins: np.ndarray, units: np.ndarray, cropped: bool) -> Callable[[np.ndarray], np.ndarray]:
    """Return the group's edge. Bodies go as far down as gives the page the shape of paper, upright if it nearly can."""
    (width, height), margin = np.ptp(heads, axis=0) / units.mean(), CLOSE if cropped else WIDE
    upright, across = (width + margin) * 2 ** np.array([0.5, -0.5]) - height
    depth = np.clip(upright if upright < 1.3 * DEEPEST else across, margin, DEEPEST) if cropped else DEEPEST
    chests = [chins + np.outer(units, (side, depth - margin)) for side in (-CHEST, CHEST)]
    return common_edge(np.vstack([heads, *chests]), units.mean(), margin)


def _box(points: np.ndarray, margin: float = 0) -> np.ndarray:
    return np.array([points.min(0) - margin, points.max(0) + margin])


def _look(sitter: Sitter, parsed: Parsed, shown: Unhidden, corners: np.ndarray) -> View:
    """Behind another, the sitter's own colours run on: the other's edge would be drawn a second time."""
    from_photo, shape = canvas(corners, sitter.unit)
    to_canvas = chain(invert(parsed.from_photo), from_photo)
    view = view_on(from_photo, resample(shown.inside, to_canvas, shape), sitter.photo, sitter.mesh, parsed)
    seen = (shown.person * (1 - shown.behind) ** 4 + 1e-6)[..., None].repeat(3, 2)
    colours = local_mean(resample(sitter.photo, parsed.from_photo, seen.shape), seen, 3).clip(0, 255).astype(np.uint8)
    to_detail = chain(to_canvas, DETAIL)
    colours, behind = (resample(own, to_detail, view.detail.shape) for own in (colours, shown.behind * shown.person))
    return replace(view, detail=cv2.blendLinear(colours, view.detail, behind, 1 - behind))


def _cover(solid: np.ndarray, view: View) -> np.ndarray:
    to_canvas = chain(invert(view.parsed.from_photo), view.from_photo)
    return view.mask * ramp(resample(solid, to_canvas, view.shape), 0.2, 0.8)
