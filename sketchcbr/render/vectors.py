"""Turn all of a figure's ink into strokes, for an SVG or a replay."""

import cv2
import numpy as np

from sketchcbr.draw.hatch import SLANT, Course, hatch
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.draw.trace import split, trace
from sketchcbr.geometry import blur, remap, zoom
from sketchcbr.imagine.guide import direction
from sketchcbr.render import raster
from sketchcbr.render.page import Figure

_SHADING = Hand(width=0.8, hatch_pressure=0.55, length=30.0, spacing=1.0)
_TRACING = Hand(width=1.5, line_pressure=0.9, line_threshold=0.14)
SOLID, FILLING = 0.8, 2  # The ink that is filled in and not hatched, and the pixels between the strokes that fill it
DOT = (0.55, 60)  # The ink of a dot, and its most pixels
_BROAD = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))


def as_strokes(figure: Figure) -> Strokes:
    """Return the figure on its canvas, with its tone as fine strokes too."""
    if not figure.marked:
        tone = cv2.resize(figure.tone, figure.shape[::-1], interpolation=cv2.INTER_AREA)
        return Strokes.join(figure.strokes, _hatched(tone))
    ink = raster.cut(figure.tone)
    light, drawn = np.ones_like(ink), []
    for find in (_solids, _dots, _lines):  # Each takes what the earlier ones left.
        drawn.append(find(_owed(ink, light)))
        raster.lay(light, drawn[-1])
    rest = _owed(*(cv2.resize(blur(own, 1), figure.shape[::-1]) for own in (ink, light)))
    solids, dots, lines = (own.moved(zoom((-0.5, -0.5), figure.shape[0] / len(ink))) for own in drawn)
    return Strokes.join(lines, dots, solids, _hatched(rest))


def _owed(ink: np.ndarray, light: np.ndarray) -> np.ndarray:
    return (1 - (1.02 - ink) / (light + 0.02)).clip(0, 1)


def _hatched(tone: np.ndarray) -> Strokes:
    """Return fine strokes along a tone's shapes, slanted where it has none."""
    field = np.ascontiguousarray(direction(tone).transpose(2, 0, 1) + 0.07 * SLANT)
    return hatch(tone, Course(field, _SHADING.length, np.zeros_like(tone), 1), _SHADING)


def _solids(ink: np.ndarray) -> Strokes:
    """Fill solid shapes from the outside in, each stroke around the last."""
    inside, paths = cv2.erode((ink > SOLID).astype(np.uint8), _BROAD), []
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 5)
    for level in np.arange(0, depth.max(), FILLING):
        for ring in cv2.findContours((depth > level).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            if len(ring) > 8 or level:
                points = cv2.approxPolyDP(ring, 0.6, closed=True)[:, 0]
                paths.append(np.pad(np.vstack([points, points[0] + 0.1]), ((0, 0), (0, 2)), constant_values=0))
                paths[-1][:, 2:] = (1.7 * FILLING, 0.97)
    return Strokes.of(paths)


def _dots(ink: np.ndarray) -> Strokes:
    _, _, boxes, middles = cv2.connectedComponentsWithStats((ink > DOT[0]).astype(np.uint8), connectivity=4)
    width, height, area = boxes[:, 2:].T
    rounded = (np.maximum(width, height) <= np.minimum(width, height) + 2) & (area > 2) & (area <= DOT[1])
    if not rounded.any():
        return Strokes.of([])
    middles = middles[rounded]
    pressure = remap(ink, middles[:, None])[:, 0]
    dots = np.column_stack([middles, 2 * np.sqrt(area[rounded] / np.pi), pressure])
    return Strokes.of(list(np.stack([dots, dots + np.array([0.1, 0, 0, 0])], 1)))


def _lines(ink: np.ndarray) -> Strokes:
    return trace(split(ink)[1], np.zeros(ink.shape, bool), _TRACING)
