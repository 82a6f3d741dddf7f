"""Let nearer figures hide farther ones, in tone and strokes alike, so that every format shows the same."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchcbr.geometry import chain, invert, resample, transform
from sketchcbr.render.page import Figure
from sketchcbr.render.retouch import erased
from sketchcbr.see.view import edges_of


class Cover(NamedTuple):
    """What a figure hides."""

    solid: np.ndarray  # (H, W) uint8 on its canvas, after exaggeration
    to_page: np.ndarray


def covered(figure: Figure, nearer: Sequence[Cover]) -> Figure:
    """Return the figure without what is hidden."""
    hidden = np.zeros(figure.shape, np.uint8)
    for solid, to_page in nearer:
        to_canvas = chain(to_page, invert(figure.to_page))
        low, high = transform(to_canvas, edges_of(solid))
        if (high > 0).all() and (low < figure.shape[::-1]).all():
            np.maximum(hidden, resample(solid, to_canvas, figure.shape, 0), out=hidden)
    return erased(figure, hidden / np.float32(255))
