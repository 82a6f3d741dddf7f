"""Where each sitter's drawing stops: behind another, where no more of them is seen, and along the group's edge."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from sketchcbr.geometry import blur, fill, pixel_grid, ramp, remap, transform, zoom
from sketchcbr.group.claims import CELLS, NOBODY, Claim, onto, reach

# Lengths are in units, the distance between the pupils.
UNDER = 0.4  # How far a sitter goes on behind someone, so that no outline parts them
TUCKED = (0.2, 0.1)  # How far behind someone the drawing has stopped, and is still whole
SLOW, QUICK, ON_HEAD = 1.4, 0.7, 0.12  # Over which a drawing trails off: downwards, elsewhere, and on a cropped head
COARSE = 8  # Cells to a unit, for the group's edge


def common_edge(points: np.ndarray, unit: float, margin: float) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function of (h, w, 2) places: 1 among some `points`, and 0 from `margin` units beyond their hull."""
    to_grid = zoom(points.min(0) - margin * unit, COARSE / unit)
    hull = cv2.convexHull(transform(to_grid, points).astype(np.float32))[:, 0]
    shape = np.ceil(hull.max(0) + margin * COARSE).astype(int)[::-1] + 1
    beyond = blur(distance(fill(tuple(shape), hull) > 0.5, COARSE), 2)
    return lambda places: remap(ramp(beyond, margin, margin - SLOW), transform(to_grid, places), 0)


def unhidden(everyone: Sequence[Claim], me: int, together: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a sitter, continued behind those who are in front of them in the photo, and where they are to be drawn.

    The drawing is tucked under those who stay `together` with them. Where another is gone, the body trails off.
    """
    mine = everyone[me]
    own, stay, gone = mine.parsed.person, *np.zeros((2, *mine.owner.shape), bool)
    for n in np.setdiff1d(mine.owner, (me, NOBODY)):
        other, theirs = everyone[n], mine.owner == n
        if other.nearness < mine.nearness:  # A border that was disputed gets no outline.
            stay |= theirs & mine.disputed
        elif n in together:  # What they do not draw is left to this sitter.
            drawn = onto(mine.parsed, other.parsed, other.parsed.person * (within_reach(other) > 0.9)) > 0.5
            own = np.maximum(own * ~drawn, blur((theirs & ~drawn).astype(np.float32), 1))
            stay |= drawn
        else:
            gone |= theirs
    from_own, from_head = distance(own > 0.5), distance(mine.head)
    gone &= from_head > UNDER  # A head is closed by its own outline.
    hidden = distance(stay | gone) + from_own < UNDER
    # With the slivers between them, which nobody claims
    joined = cv2.morphologyEx(((own > 0.5) | stay | gone).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    person = np.maximum(own, blur((joined * hidden).astype(np.float32), 0.7))
    tucked = np.where(distance(stay) < TUCKED[0], ramp(from_own, *TUCKED), 1)
    return person, tucked * np.maximum(ramp(distance(gone), 0, UNDER), ramp(from_head, UNDER, 0))


def within_reach(claim: Claim) -> np.ndarray:
    return within(claim, reach(claim.sitter), SLOW)


def within(claim: Claim, box: np.ndarray, downwards: float = QUICK) -> np.ndarray:
    """Return 1 within a box in the photo, falling to 0 at its edges."""
    low, high = transform(claim.parsed.from_photo, box).astype(np.float32)
    grid, on_head = pixel_grid(claim.head.shape), ramp(distance(claim.head), QUICK, 0)[..., None]
    depth, softness = np.minimum(grid - low, high - grid) / CELLS, np.array([QUICK, downwards], np.float32)
    return (depth / (softness + on_head * (ON_HEAD - softness))).clip(0, 1).prod(2)


def distance(where: np.ndarray, cells: float = CELLS) -> np.ndarray:
    """Return how many units each place is from the nearest of some."""
    return cv2.distanceTransform((~where).astype(np.uint8), cv2.DIST_L2, 5).clip(max=1e4) / cells
