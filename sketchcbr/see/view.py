"""Frame a sitter on a canvas where every face has the same size, and even out the light."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import cv2
import numpy as np

from sketchcbr.geometry import blur, chain, invert, pixel_grid, ramp, remap, resample, transform, zoom
from sketchcbr.see import avatar, landmarks
from sketchcbr.see.mask import person_mask

Kept = TypeVar("Kept")
UNIT = 64  # Canvas pixels between the pupils.
REACH = np.array([(-4.0, -4.0), (4.0, 4.4)])  # The corners of all that is drawn, in units from the nose.
DETAIL = zoom((-0.5, -0.5), 2)  # From the canvas to `View.detail`.


@dataclass(frozen=True, eq=False)
class View:
    """A sitter on the canvas. The canvas is scaled and shifted but never turned, so a tilt is kept."""

    detail: np.ndarray  # (2H, 2W, 3) uint8 RGB, the photo at twice the canvas's resolution
    mask: np.ndarray  # (H, W) float32, 1 on the person
    inside: np.ndarray  # (H, W) float32, 1 where there is something to draw, falling to 0 at the edges
    mesh: np.ndarray  # (478, 2) float64, canvas pixels
    from_photo: np.ndarray  # (2, 3), photo pixels to canvas pixels
    kept: dict[object, Any] = field(default_factory=dict, init=False)  # What later stages saw, for further styles

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mask.shape

    @property
    def points(self) -> np.ndarray:
        """The (67, 2) feature points."""
        return self.mesh[landmarks.POINTS]

    def keep(self, key: object, make: Callable[[], Kept]) -> Kept:
        """Return what `make` gives, which is worked out once for each key."""
        if key not in self.kept:
            self.kept[key] = make()
        return self.kept[key]

    @cached_property
    def rgb(self) -> np.ndarray:
        """The (H, W, 3) uint8 photo on the canvas."""
        return cv2.resize(self.detail, self.shape[::-1], interpolation=cv2.INTER_AREA)

    @cached_property
    def colour(self) -> np.ndarray:
        """The photo as `even_out` returns it."""
        return even_out(self.rgb, self.mesh)

    @cached_property
    def grey(self) -> np.ndarray:
        """The (H, W) float32 evened-out photo in [0, 1], with skin near 0.7."""
        return np.clip(0.7 + 0.35 * self.colour[..., 0], 0, 1)


def skin_colour(rgb: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    return np.median(remap(cv2.blur(rgb, (5, 5)), mesh[None, landmarks.SKIN])[0], axis=0)


def even_out(rgb: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Return (H, W, 3) float32 log lightness and two log colour ratios, each 0 on the sitter's skin.

    Measuring against the skin removes exposure, white balance and skin tone in one step.
    """
    skin = skin_colour(rgb, mesh) + 4.0
    floor = 0.12  # Keeps the noise of deep shadow from growing without bound.
    table = np.log((np.arange(256)[:, None] + 4 + floor * skin.mean()) / (skin + floor * skin.mean()))
    mix = np.array([[0.4, 0.5, 0.1], [1.0, -1.0, 0.0], [0.5, 0.5, -1.0]], np.float32)
    return cv2.transform(cv2.LUT(rgb, table.astype(np.float32)[:, None]), mix)


def look(photo: np.ndarray, mesh: np.ndarray, others: np.ndarray, whole: bool, like: View | None = None) -> View:
    """Return the view of the head on a square canvas or, if `whole`, of all the photo within reach.

    With `like`, an earlier frame's view, the canvas stays where that one was.
    """
    unit, mesh = landmarks.face_unit(mesh), mesh[:, :2]
    if rim := avatar.round_rim(photo):
        photo = avatar.squared(photo, rim)
    centre, edges = mesh[landmarks.POINTS].mean(0), np.array([(0, 0), photo.shape[1::-1]]) - 0.5
    reach = centre + unit * REACH
    seen = reach.clip(*edges)
    person, to_person = person_mask(photo, mesh, unit, seen, others)
    shown = transform(invert(to_person), np.argwhere(person[::2, ::2] > 0.5)[:, ::-1] * 2.0)
    if not whole:
        corners = _head_corners(shown, mesh, unit, edges)
    elif len(others) and len(shown):  # In a group, each has only a small part of what is within reach.
        corners = np.array([shown.min(0) - 0.4 * unit, shown.max(0) + 0.4 * unit]).clip(*seen)
    else:
        corners = seen
    from_photo = zoom(corners[0], UNIT / unit)
    width, height = np.ceil((corners[1] - corners[0]) * UNIT / unit - 1e-6).astype(int).clip(32)
    if like is not None:
        from_photo, (height, width) = like.from_photo, like.shape
    shape, mesh = (height, width), transform(from_photo, mesh)
    # The drawing trails off where it stops short of the page: at the limit of reach, or a cropped photo's edge.
    limits = transform(from_photo, reach if whole else edges)
    softness = 0.6 * UNIT if whole else 0.12 * UNIT
    x, y = (
        ramp(np.minimum(axis - low, high - axis), 0, softness).astype(np.float32)
        for axis, low, high in zip((np.arange(width), np.arange(height)), *limits, strict=True)
    )
    inside = np.outer(y, x) if whole else np.outer(y, x) * _vignette(shape, mesh)
    if rim:
        within = rim - avatar.radii(transform(invert(from_photo), pixel_grid(shape)), photo.shape)
        inside *= ramp(within * float(from_photo[0, 0]), -0.1 * UNIT, 0)
    mask = resample(person, chain(invert(to_person), from_photo), shape)
    detail = resample(photo, chain(from_photo, DETAIL), (2 * height, 2 * width))
    return View(detail, mask, inside, mesh, from_photo)


def _head_corners(shown: np.ndarray, mesh: np.ndarray, unit: float, edges: np.ndarray) -> np.ndarray:
    """Return the corners of a square that holds the hair or hat, the neck and a margin, from points on the person."""
    chin = mesh[:, 1].max()
    head = np.vstack([shown[shown[:, 1] < mesh[:, 1].mean()], mesh])
    (left, top), right = head.min(0) - 0.25 * unit, head[:, 0].max() + 0.25 * unit
    bottom = max(min(chin + 1.0 * unit, edges[1, 1] + 0.1 * unit), chin + 0.3 * unit)
    side = min(max(bottom - top, right - left), 7.0 * unit)
    middle = np.clip((left + right) / 2, *(mesh[:, 0].mean() + np.array([-0.6, 0.6]) * unit))
    corner = np.array([middle - side / 2, top - max(0, side - (bottom - top)) * 0.3])
    return np.array([corner, corner + side])


def _vignette(shape: tuple[int, ...], mesh: np.ndarray) -> np.ndarray:
    """Return 1 around the head, falling to 0 along a bowl under the shoulders and at the page's edge."""
    y, x = (np.linspace(-1, 1, n, dtype=np.float32) for n in shape)
    chin = np.float32(2 * mesh[:, 1].max() / shape[0] - 1)
    bowl = y[:, None] + (1 - chin) * 0.55 * x**4
    margin = np.outer(ramp(np.abs(y), 1, 0.97), ramp(np.abs(x), 1, 0.94))
    return blur(ramp(bowl, 0.98, 0.98 - 0.6 * (0.98 - min(float(chin), 0.9))) * margin, 1)
