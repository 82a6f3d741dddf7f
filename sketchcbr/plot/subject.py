"""What a figure was drawn from, so that it can be drawn again for a pen."""

from collections.abc import Callable
from typing import NamedTuple

from sketchcbr.artist.model import Artist
from sketchcbr.render.page import Figure
from sketchcbr.see.view import View


class Subject(NamedTuple):
    view: Callable[[], View]  # A crowd's views are too large to keep.
    artist: Artist
    exaggeration: float
    whole: Figure  # Before anything was covered or erased
