"""What a figure was drawn from, so that it can be drawn again for a pen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sketchcbr.artist.model import Artist
from sketchcbr.render.page import Figure
from sketchcbr.see.view import View


class Subject(NamedTuple):
    view: Callable[[], View]  # A crowd's views are too large to keep.
    artist: Artist
    exaggeration: float
    whole: Figure  # Before anything was erased
    hidden: np.ndarray | None = None  # (H, W) uint8 on the warped canvas: 255 where a nearer figure covers it


def subject_of(figure: Figure) -> Subject | None:
    """Return none for a line drawing, which a pen can draw as it is."""
    return figure.subject if isinstance(figure.subject, Subject) and figure.subject.whole.tone.any() else None
