"""Where each sitter's drawing stops: behind another, where no more of them is seen, and along the group's edge."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, fill, ramp, remap, transform, zoom
from sketchcbr.group.claims import NOBODY, Claim, onto
from sketchcbr.group.regions import CELLS, closed, distance, joined, soft
from sketchcbr.see.parser import PARTS, softmax

# Lengths are in units, the distance between the pupils.
UNDER = 0.4  # How far a sitter goes on behind someone, so that no outline parts them
TUCKED = (0.25, 0.15)  # How far behind someone the drawing has stopped, and is still whole
TOUCHING = 0.1
SLOW, QUICK, ON_HEAD = 1.4, 0.7, 0.12  # Over which a drawing trails off: downwards, elsewhere, and on a cropped head
NECK, LIGHTER = (0.3, 1.2), 0.14  # From the head, the body grows lighter by this much, and hands by twice as much.
COARSE = 8  # Cells to a unit, for the group's edge


class Unhidden(NamedTuple):
    """A sitter who goes on a little behind those in front. Pictures are (h, w) float32, as in their `Claim`."""

    person: np.ndarray
    behind: np.ndarray  # 1 where the photo shows the one in front
    inside: np.ndarray  # As in a `View`


def unhidden(everyone: Sequence[Claim], me: int, together: np.ndarray) -> Unhidden:
    """The drawing is tucked under those who stay `together` with the sitter. Where another is gone, it trails off."""
    mine = everyone[me]
    own, disputed, stay, gone = mine.parsed.person, *np.zeros((3, *mine.owner.shape), bool)
    for n in np.setdiff1d(mine.owner, (me, NOBODY)):
        other, theirs = everyone[n], mine.owner == n
        if other.nearness < mine.nearness:
            disputed |= theirs & mine.disputed  # Such a border is in doubt, and gets no outline either.
        elif n in together:  # What they do not draw is left to this sitter.
            drawn = onto(mine.parsed, other.parsed, other.parsed.person * (within_reach(other) > 0.9)) > 0.5
            own = np.maximum(own * ~drawn, soft(theirs & ~drawn))
            stay |= drawn
        else:
            gone |= theirs
    pieces = distance(own < 0.5) > TOUCHING
    own = own * (distance(joined(pieces, mine.head)) < 3 * TOUCHING)  # Without scraps
    from_own, from_head = distance(own > 0.5), distance(mine.head)
    gone &= from_head > UNDER  # A head is closed by its own outline.
    others = disputed | stay | gone
    anyone = closed((own > 0.5) | others, TOUCHING)  # With the slivers that nobody claims
    person = np.maximum(own, soft(anyone & (distance(others) + from_own < UNDER)))
    tucked = np.where(distance(disputed | stay) < TUCKED[0], ramp(from_own, *TUCKED), 1)
    trailing = np.maximum(ramp(distance(gone), 0, UNDER), ramp(from_head, UNDER, 0))
    return Unhidden(person, soft(distance(stay | gone) < TOUCHING), tucked * trailing * within_reach(mine))


def common_edge(points: np.ndarray, unit: float, margin: float) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function of (h, w, 2) places: 1 among some `points`, and 0 from `margin` units beyond their hull."""
    to_grid = zoom(points.min(0) - margin * unit, COARSE / unit)
    hull = cv2.convexHull(transform(to_grid, points).astype(np.float32))[:, 0]
    shape = np.ceil(hull.max(0) + margin * COARSE).astype(int)[::-1] + 1
    beyond = blur(distance(fill(tuple(shape), hull) > 0.5, COARSE), 2)
    return lambda places: remap(ramp(beyond, margin, margin - SLOW), transform(to_grid, places), 0)


def loosened(claim: Claim, shown: Unhidden, edge: np.ndarray) -> Unhidden:
    """Trail a sitter off along the group's `edge`, and lighten the body within its outline, to set off the head.

    A hand that would mostly fade away is left out, since a few knuckles read as dirt. One at the head stays.
    """
    inside, from_head = shown.inside * edge, distance(claim.head)
    hair, hand = softmax(claim.parsed.scores[1:])[[PARTS.index("hair") - 1, PARTS.index("hand") - 1]] * shown.person
    hands = cv2.connectedComponents((hand > 0.4).astype(np.uint8))[1]
    faded = np.bincount(hands.ravel(), inside.ravel() - 0.4) < 0
    faded[[0, *hands[from_head < TOUCHING]]] = False
    body = ramp(from_head, *NECK) * ramp(distance(shown.person < 0.5), TOUCHING, 3 * TOUCHING) * (1 - hair + hand)
    return shown._replace(inside=np.minimum(inside * ramp(distance(faded[hands]), 0, 2 * TOUCHING), 1 - LIGHTER * body))


def within_reach(claim: Claim) -> np.ndarray:
    return within(claim, claim.reach, SLOW)


def within(claim: Claim, box: np.ndarray, downwards: float = QUICK) -> np.ndarray:
    """Return 1 within a box in the photo, falling to 0 at its edges."""
    low, high = transform(claim.parsed.from_photo, box).astype(np.float32)
    rows, columns = (np.arange(side, dtype=np.float32) for side in claim.head.shape)
    x = np.minimum(columns - low[0], high[0] - columns) / CELLS
    y = np.minimum(rows - low[1], high[1] - rows)[:, None] / CELLS
    on_body, on_head = ramp(x, 0, QUICK) * ramp(y, 0, downwards), ramp(x, 0, ON_HEAD) * ramp(y, 0, ON_HEAD)
    return on_body + (on_head - on_body) * ramp(distance(claim.head), QUICK, 0)
