"""Turn all of a figure's ink into strokes, for an SVG or a replay."""

import cv2
import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.draw.hatch import SLANT, Course, hatch
from sketchcbr.draw.lay import lay, lay_rows
from sketchcbr.draw.strokes import Hand, Strokes, heading, keep, read, smooth
from sketchcbr.geometry import blur, zoom
from sketchcbr.imagine.guide import direction
from sketchcbr.render import raster
from sketchcbr.render.page import Figure

_SHADING = Hand(width=0.8, hatch_pressure=0.55, length=30.0, spacing=1.0)
# Lengths from here on are in pixels of the marks.
SOLID, NARROWEST, FILLING = 0.9, 7, 2.0  # The ink and width of a shape that is filled in, and the pitch of its strokes
NIBS = {5.0: 0.9, 3.4: 0.85, 2.3: 0.7, 1.6: 0.35, 1.2: 0.07}  # Each width, and the faintest ink that it is used for
SLIGHTEST = 1.0  # Pixels' worth of ink that a stroke must add
STEADY, SLANTED = 5, 0.15  # The span of the strokes' direction, and its slant. With less, chalk's grain turns to worms.
_DEEP = 0.03  # The light below which more ink makes no odds
_PACE, _LONGEST = 1.5, 40  # Between a stroke's points, and steps each way


def as_strokes(figure: Figure) -> Strokes:
    """Return the figure on its canvas, with its tone as fine strokes too."""
    if not figure.marked and not figure.tone.any():
        return figure.strokes
    if not figure.marked:
        tone = cv2.resize(figure.tone, figure.shape[::-1], interpolation=cv2.INTER_AREA)
        course = Course(_grain(tone, 2.5, 0.07), _SHADING.length, 0 * tone, 1)
        return Strokes.join(figure.strokes, hatch(tone, course, _SHADING))
    ink, height = raster.cut(figure.tone), len(figure.tone)
    solids = _solids(figure.doubled()).moved(zoom((-0.5, -0.5), 0.5))
    lay(light := np.ones_like(ink), solids)
    return Strokes.join(solids, *_copied(ink, light)).moved(zoom((-0.5, -0.5), figure.shape[0] / height))


def _grain(ink: np.ndarray, span: float, slanted: float) -> np.ndarray:
    """Return the (2, H, W) field along the ink's lines, which is `slanted` where it has none."""
    return np.ascontiguousarray(direction(ink, span).transpose(2, 0, 1) + slanted * SLANT)


def _solids(ink: np.ndarray) -> Strokes:
    """Fill solid shapes from the outside in, each stroke within the last. `ink` is twice as fine as the marks."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * NARROWEST - 1,) * 2)
    cores = cv2.morphologyEx((ink > SOLID).astype(np.uint8), cv2.MORPH_OPEN, disc)
    depth, paths = cv2.distanceTransform(cores, cv2.DIST_L2, 5), []
    for level in np.arange(1.4 * FILLING, depth.max(), 2 * FILLING):
        for ring in cv2.findContours((depth > level).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            points = cv2.approxPolyDP(ring, 0.8, closed=True)[:, 0]
            paths.append(
                np.column_stack([np.vstack([points, points[0] + 0.1]), [(3.6 * FILLING, 1)] * (len(points) + 1)])
            )
    return Strokes.of(paths)


def _copied(ink: np.ndarray, light: np.ndarray) -> list[Strokes]:
    """Return strokes that darken `light` to the `ink`. Each nib takes what the broader ones left, darkest first."""
    field, wanted, drawn = _grain(blur(ink, 0.7), STEADY, SLANTED), 1 - ink, []
    for width, faintest in NIBS.items():
        owed = blur(1 - (wanted + _DEEP) / (light + _DEEP), width / 4).ravel()
        seeds = np.flatnonzero(owed > 0.7 * faintest)
        seeds = seeds[np.argsort(-owed[seeds], kind="stable")]
        drawn.append(Strokes(*_copy(wanted, light, field, seeds, width, faintest)))
    return drawn


@kernel
def _copy(
    wanted: np.ndarray, light: np.ndarray, field: np.ndarray, seeds: np.ndarray, width: float, faintest: float
) -> tuple[np.ndarray, np.ndarray]:
    points, ends, count = np.empty((light.size // 2, 4), np.float32), np.zeros(len(seeds) + 1, np.int64), 0
    path = np.empty((2 * _LONGEST + 1, 4), np.float32)
    for seed in seeds:
        x, y = float(seed % light.shape[1]), float(seed // light.shape[1])
        dx, dy = heading(field, x, y, 1.0, 0.0)
        x, y, level = _settle(wanted, light, x, y, dx, dy, width)
        if level < faintest:
            continue
        first = _LONGEST - _walk(wanted, light, field, x, y, -dx, -dy, width, level, path[_LONGEST::-1])
        last = _LONGEST + _walk(wanted, light, field, x, y, dx, dy, width, level, path[_LONGEST::1])
        if level * read(light, x, y) * width * (width + _PACE * (last - first)) < SLIGHTEST:
            continue
        if first == last:  # A dot
            last, path[first + 1] = last + 1, path[first]
            path[last, 0] += 0.2
        stroke = path[first : last + 1]
        for axis in range(2):
            smooth(stroke[:, axis], 1)
        stroke[:, 2], stroke[:, 3] = width, np.minimum(1.05 * stroke[:, 3].mean(), 1)
        lay_rows(light, stroke, np.array([len(stroke)]), 0, len(light))
        count = keep(stroke, points, ends, count)
    return points[: ends[count]].copy(), ends[1 : count + 1].copy()


@kernel
def _walk(
    wanted: np.ndarray,
    light: np.ndarray,
    field: np.ndarray,
    x: float,
    y: float,
    dx: float,
    dy: float,
    width: float,
    level: float,
    path: np.ndarray,
) -> int:
    """Follow a mark until it fades from its first `level`, and return the last step."""
    path[0, 0], path[0, 1], path[0, 3] = x, y, level
    for step in range(1, len(path)):
        u, v = heading(field, x, y, dx, dy)
        x, y, here = _settle(wanted, light, x + _PACE * u, y + _PACE * v, u, v, width)
        if u * dx + v * dy < 0.8 or here < level * (0.7 if width > 2 else 0.3):
            return step - 1
        path[step, 0], path[step, 1], path[step, 3], dx, dy = x, y, here, u, v
    return len(path) - 1


@kernel
def _settle(
    wanted: np.ndarray, light: np.ndarray, x: float, y: float, dx: float, dy: float, width: float
) -> tuple[float, float, float]:
    """Move a nib sideways towards the middle of its mark. Return its place, and the ink that it can lay there."""
    reach = 0.4 * width + 0.3
    left, right = (
        _owed(wanted, light, x + reach * dy, y - reach * dx),
        _owed(wanted, light, x - reach * dy, y + reach * dx),
    )
    aside = 0.5 * (right - left) / (abs(left) + abs(right) + 0.1)
    x, y = x - aside * dy, y + aside * dx
    u, v = 0.42 * (width - 0.7) * dx, 0.42 * (width - 0.7) * dy
    least = total = _owed(wanted, light, x, y)
    for _ in range(6):  # Around its rim
        u, v = 0.5 * u - 0.866 * v, 0.866 * u + 0.5 * v
        owed = _owed(wanted, light, x + v, y - u)
        least, total = min(least, owed), total + owed
    return x, y, min(total / 7, 1.3 * least)


@kernel
def _owed(wanted: np.ndarray, light: np.ndarray, x: float, y: float) -> float:
    return 1 - (read(wanted, x, y) + _DEEP) / (read(light, x, y) + _DEEP)
