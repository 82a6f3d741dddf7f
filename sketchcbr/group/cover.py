"""Let nearer figures hide farther ones, in tone and strokes alike, so that every format shows the same."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import chain, invert, resample
from sketchcbr.render.page import Figure


class Cover(NamedTuple):
    """What a figure hides."""

    solid: np.ndarray  # (H, W) uint8 on its canvas, after exaggeration
    to_page: np.ndarray


def covered(figure: Figure, nearer: Sequence[Cover]) -> Figure:
    """Return the figure without what is hidden."""
    if not nearer:
        return figure
    hidden = np.zeros(figure.shape, np.uint8)
    for solid, to_page in nearer:
        np.maximum(hidden, resample(solid, chain(to_page, invert(figure.to_page)), figure.shape, 0), out=hidden)
    shown = 1 - cv2.resize(hidden, figure.tone.shape[::-1]) / np.float32(255)
    columns, rows = np.rint(figure.strokes.points[:, :2]).astype(int).clip(0, np.subtract(figure.shape[::-1], 1)).T
    return replace(figure, tone=figure.tone * shown, strokes=_stretches(figure.strokes, hidden[rows, columns] < 128))


def _stretches(strokes: Strokes, kept: np.ndarray) -> Strokes:
    """Return the stretches of two or more points that are `kept`, each as a stroke."""
    goes_on = kept & np.roll(kept, -1)
    goes_on[strokes.ends - 1] = False
    drawn = goes_on | np.roll(goes_on, 1)
    return Strokes(strokes.points[drawn], np.flatnonzero(~goes_on[drawn]) + 1)
