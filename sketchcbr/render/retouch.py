"""Change a figure's ink after it is drawn, so that every format shows the change."""

from dataclasses import replace
from math import log2

import cv2
import numpy as np

from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import remap
from sketchcbr.render.page import Figure

SWELL, THIN = 0.7, 0.4  # Pixels of the marks by which their edges move at twice and at half the darkness
WIDENING = 0.3  # The power of the darkness by which a stroke's width grows
_BESIDE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def darkened(figure: Figure, darkness: float) -> Figure:
    """Return the figure as if gone over `darkness` times. Marks swell or thin too, and bare paper stays bare."""
    if darkness == 1:
        return figure
    tone, points = figure.tone, figure.strokes.points.copy()
    if figure.marked:
        moved, share = (cv2.dilate, SWELL) if darkness > 1 else (cv2.erode, THIN)
        share *= abs(log2(darkness))
        tone = cv2.addWeighted(tone, 1 - share, moved(tone, _BESIDE), share, 0)
    points[:, 2] *= darkness**WIDENING
    points[:, 3] = _gone_over(points[:, 3], darkness)
    return replace(figure, tone=_gone_over(tone, darkness), strokes=Strokes(points, figure.strokes.ends))


def _gone_over(ink: np.ndarray, times: float) -> np.ndarray:
    """Multiply the odds of ink against paper. What lies beyond 0 and 1 in a relief stays as it is."""
    within = ink.clip(0, 1)
    return ink - within + times * within / (1 + (times - 1) * within)


def erased(figure: Figure, gone: np.ndarray) -> Figure:
    """Return the figure less the share `gone` of its ink, which is float32 over the canvas at any resolution."""
    if not gone.any():
        return figure
    tone = figure.tone - cv2.resize(gone, figure.tone.shape[::-1]) * np.maximum(figure.tone, 0)
    points, ends = figure.strokes.points.copy(), figure.strokes.ends
    places = np.resize((points[:, :2] + 0.5) * len(gone) / figure.shape[0] - 0.5, (len(points) // 1024 + 1, 1024, 2))
    left = 1 - remap(gone, places).ravel()[: len(points)]  # In rows, since OpenCV limits a map's width
    points[:, 3] *= left
    bare = cv2.resize(gone, figure.shape[::-1]) > 0.5
    bare = bare if figure.gone is None else bare | figure.gone
    return replace(figure, tone=tone, strokes=_where(Strokes(points, ends), left > 0.25), gone=bare)


def _where(strokes: Strokes, kept: np.ndarray) -> Strokes:
    """Return the runs of two or more `kept` points, each as a stroke."""
    joined = kept & np.roll(kept, -1)  # To the next point
    joined[strokes.ends - 1] = False
    reached = np.roll(joined, 1)
    used = joined | reached
    return Strokes(strokes.points[used], np.flatnonzero(~joined[used]) + 1)
