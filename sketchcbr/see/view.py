"""Frame a sitter on a canvas where every face has the same size, and even out the light."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from sketchcbr.geometry import blur, chain, invert, pixel_grid, ramp, remap, resample, shrunk, transform, zoom
from sketchcbr.see import avatar, landmarks
from sketchcbr.see.parser import Parsed, Place
from sketchcbr.see.parts import Parts, parts_of, person_mask

UNIT = 64  # Canvas pixels between the pupils.
WIDEST = 7.5  # Units across a head's canvas. A larger hat is cut, so that the face stays large enough.
DETAIL = zoom((-0.5, -0.5), 2)  # From the canvas to `View.detail`.


@dataclass(frozen=True, eq=False)
class View:
    """A sitter on the canvas. The canvas is scaled and shifted but never turned, so a tilt is kept."""

    detail: np.ndarray  # (2H, 2W, 3) uint8 RGB, the photo at twice the canvas's resolution
    mask: np.ndarray  # (H, W) float32, 1 on the person
    inside: np.ndarray  # (H, W) float32, 1 where there is something to draw, falling to 0 at the edges
    mesh: np.ndarray  # (478, 2) float64, canvas pixels
    depth: np.ndarray  # (478,) float64, canvas pixels away from the camera
    from_photo: np.ndarray  # (2, 3), photo pixels to canvas pixels
    parsed: Parsed

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mask.shape

    @property
    def points(self) -> np.ndarray:
        """The (67, 2) feature points."""
        return self.mesh[landmarks.POINTS]

    @cached_property
    def rgb(self) -> np.ndarray:
        """The (H, W, 3) uint8 photo on the canvas."""
        return shrunk(self.detail, 2)

    @cached_property
    def parts(self) -> Parts:
        return parts_of(self.parsed, self.rgb, self.from_photo, self.mask)

    @cached_property
    def colour(self) -> np.ndarray:
        """The photo as `even_out` returns it."""
        return even_out(self.rgb, self.mesh)

    @cached_property
    def grey(self) -> np.ndarray:
        """The (H, W) float32 evened-out photo in [0, 1], with skin near 0.7."""
        return np.clip(0.7 + 0.35 * self.colour[..., 0], 0, 1)


def per_view[Key, Kept](make: Callable[[Key], Kept]) -> Callable[[Key], Kept]:
    """Keep a function's result for a view, or for what is `Observed` in one, so that further styles come sooner.

    It is kept for as long as the argument lives, so it must not refer to it. A thread that asks for what another is
    working out waits for it.
    """
    kept: WeakKeyDictionary[Key, Kept] = WeakKeyDictionary()
    turns: WeakKeyDictionary[Key, threading.Lock] = WeakKeyDictionary()

    @wraps(make)
    def once(view: Key) -> Kept:
        with turns.setdefault(view, threading.Lock()):
            if view not in kept:
                kept[view] = make(view)
            return kept[view]

    return once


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


def look(photo: np.ndarray, mesh: np.ndarray, parsed: Parsed, whole: bool) -> View:
    """Return the view of the head on a square canvas or, if `whole`, of all the photo within reach."""
    place, edges = Place.of(mesh), edges_of(photo)
    unit = place.unit
    shown = np.vstack([transform(invert(parsed.from_photo), np.argwhere(parsed.person > 0.5)[:, ::-1]), mesh[:, :2]])
    if whole:
        corners = np.array([shown.min(0) - 0.6 * unit, shown.max(0) + 0.6 * unit]).clip(*place.reach.clip(*edges))
    else:
        corners = _head_corners(shown, mesh[:, :2], unit, edges)
    from_photo, (height, width) = canvas(corners, unit)
    # The drawing trails off where it stops short of the page: at the limit of reach, or a cropped photo's edge.
    limits = transform(from_photo, place.reach if whole else edges)
    softness = 0.6 * UNIT if whole else 0.12 * UNIT
    x, y = (
        ramp(np.minimum(axis - low, high - axis), 0, softness).astype(np.float32)
        for axis, low, high in zip((np.arange(width), np.arange(height)), *limits, strict=True)
    )
    inside = np.outer(y, x)
    if not whole:
        inside *= _vignette(inside.shape, transform(from_photo, mesh[:, :2]))
    return view_on(from_photo, inside, photo, mesh, parsed)


def edges_of(photo: np.ndarray) -> np.ndarray:
    """Return a picture's (2, 2) corners."""
    return np.array([(0, 0), photo.shape[1::-1]]) - 0.5


def canvas(corners: np.ndarray, unit: float) -> tuple[np.ndarray, tuple[int, ...]]:
    """Return the matrix from the photo and the shape of a canvas that holds a box in it, for a face of some size."""
    width, height = np.ceil((corners[1] - corners[0]) * UNIT / unit - 1e-6).astype(int).clip(32)
    return zoom(corners[0], UNIT / unit), (height, width)


def view_on(from_photo: np.ndarray, inside: np.ndarray, photo: np.ndarray, mesh: np.ndarray, parsed: Parsed) -> View:
    """Return the view on a canvas that has the shape of `inside`."""
    height, width = inside.shape
    if rim := avatar.round_rim(photo):
        within = rim - avatar.radii(transform(invert(from_photo), pixel_grid(inside.shape)), photo.shape)
        inside *= ramp(within * float(from_photo[0, 0]), 0, 0.15 * UNIT)
    detail = resample(photo, chain(from_photo, DETAIL), (2 * height, 2 * width))
    mask = person_mask(parsed, shrunk(detail, 2), from_photo)
    return View(
        detail, mask, inside, transform(from_photo, mesh[:, :2]), mesh[:, 2] * from_photo[0, 0], from_photo, parsed
    )


def _head_corners(shown: np.ndarray, mesh: np.ndarray, unit: float, edges: np.ndarray) -> np.ndarray:
    """Return the corners of a square that holds the hair or hat, the neck and a margin, from points on the person."""
    chin = mesh[:, 1].max()
    head = np.vstack([shown[shown[:, 1] < mesh[:, 1].mean()], mesh])
    (left, top), right = head.min(0) - 0.25 * unit, head[:, 0].max() + 0.25 * unit
    bottom = max(min(chin + 1.0 * unit, edges[1, 1] + 0.1 * unit), chin + 0.3 * unit)
    side = min(max(bottom - top, right - left), WIDEST * unit)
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
