"""What nearer figures hide of a farther one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchcbr.geometry import chain, invert, resample, transform
from sketchcbr.render.page import Figure
from sketchcbr.see.view import edges_of


class Cover(NamedTuple):
    """What a figure hides."""

    solid: np.ndarray  # (H, W) uint8 on its canvas, after exaggeration
    to_page: np.ndarray


def hidden_by(nearer: Sequence[Cover], figure: Figure) -> np.ndarray:
    """Return (H, W) float32 on the figure's canvas: 1 where it is covered."""
    hidden = np.zeros(figure.shape, np.uint8)
    for solid, to_page in nearer:
        to_canvas = chain(to_page, invert(figure.to_page))
        low, high = transform(to_canvas, edges_of(solid))
        if (high > 0).all() and (low < figure.shape[::-1]).all():
            np.maximum(hidden, resample(solid, to_canvas, figure.shape, 0), out=hidden)
    return hidden / np.float32(255)
