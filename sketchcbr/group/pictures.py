"""The photo and what is seen in it, laid out as the drawing is."""

from collections.abc import Callable
from math import ceil

import numpy as np
from PIL import Image

from sketchcbr.geometry import chain, invert, resample, transform, zoom
from sketchcbr.group.compose import Layout, Member
from sketchcbr.render.sheet import mark_parts, mark_points
from sketchcbr.see.landmarks import POINTS
from sketchcbr.see.parser import PARTS
from sketchcbr.see.sitter import PARTS_SIDE
from sketchcbr.see.view import View


def photo_on(layout: Layout) -> np.ndarray:
    """Return the (H, W, 3) uint8 photo in the page's frame. People who were brought together are cut out of it."""
    (width, height), first = layout.size, layout.members[0]
    if all((member.to_page == first.to_page).all() for member in layout.members):
        return resample(first.sitter.photo, first.to_page, (height, width), 255)
    page = np.full((height, width, 3), 255, np.uint8)
    for member in reversed(layout.members):
        view = member.view()
        box, lay = _placing(view, member, page.shape, 1)
        page[box] = page[box] + lay(view.mask * view.inside)[..., None] * (lay(view.detail) - np.float32(page[box]))
    return page


def points_on(layout: Layout, photo: Image.Image) -> Image.Image:
    for member in layout.members:
        photo = mark_points(photo, transform(member.to_page, member.sitter.mesh[POINTS, :2]))
    return photo


def parts_on(layout: Layout, photo: Image.Image) -> Image.Image:
    small = min(1, PARTS_SIDE / max(layout.size))
    parts = np.zeros((len(PARTS), *(ceil(side * small) for side in layout.size[::-1])), np.float32)
    parts[0] = 1
    for member in reversed(layout.members):
        view = member.view()
        box, lay = _placing(view, member, parts.shape[1:], small)
        shares = np.stack([lay(share * (view.inside > 0)) for share in view.parts[1:]])
        parts[:, *box] *= 1 - shares.sum(0)
        parts[1:, *box] += shares
    return mark_parts(photo, dict(zip(PARTS, parts, strict=True)))


def _placing(
    view: View, member: Member, shape: tuple[int, ...], scale: float
) -> tuple[tuple[slice, slice], Callable[[np.ndarray], np.ndarray]]:
    """Return the box of a view on the page at some scale, and what moves a picture that spans its canvas there."""
    to_page = chain(invert(view.from_photo), member.to_page, zoom((-0.5, -0.5), scale))
    corners = np.rint(transform(to_page, np.array([(0, 0), view.shape[::-1]]) - 0.5) + 0.5).astype(int)
    left, top = corners[0].clip(0, np.subtract(shape[1::-1], 1))
    right, bottom = corners[1].clip((left + 1, top + 1), shape[1::-1])

    def lay(picture: np.ndarray) -> np.ndarray:
        to_box = chain(zoom((-0.5, -0.5), view.shape[0] / len(picture)), to_page, zoom((left - 0.5, top - 0.5), 1))
        return resample(picture, to_box, (bottom - top, right - left))

    return (slice(top, bottom), slice(left, right)), lay
