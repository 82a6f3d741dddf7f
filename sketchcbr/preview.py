"""A quick sketch of each webcam frame that holds still when the sitter does."""

from dataclasses import replace

import numpy as np
from PIL import Image

from sketchcbr.artist.model import Artist
from sketchcbr.cores import serial_blas
from sketchcbr.draw.strokes import NO_STROKES
from sketchcbr.draw.trace import split
from sketchcbr.geometry import blur, ramp, zoom
from sketchcbr.render.medium import Medium
from sketchcbr.render.page import Figure, Page
from sketchcbr.see.sitter import largest_sitter
from sketchcbr.see.view import UNIT, View, look

SIZE = 512


class Preview:
    """One visitor's stream. It shows the guide's sketch, since strokes would dance from frame to frame."""

    def __init__(self) -> None:
        self._last: tuple[Artist, View, np.ndarray] | None = None
        self._centre = np.zeros(2)  # Where the face was when the canvas was placed

    @serial_blas()
    def __call__(self, frame: np.ndarray, artist: Artist) -> Image.Image | None:
        """Return the sketch of the next frame, or None if it shows no face."""
        if (sitter := largest_sitter(frame)) is None:
            self._last = None
            return None
        unit, centre, last = sitter.unit, sitter.mesh[:, :2].mean(0), self._last
        if last and (
            last[0] is not artist
            or np.hypot(*(centre - self._centre)) > 0.5 * unit
            or abs(last[1].from_photo[0, 0] * unit / UNIT - 1) > 0.15
        ):
            last = None
        if last is None:
            self._centre = centre
        view = look(frame, sitter.mesh, sitter.parsed, whole=False, like=last and last[1])
        ink = artist.guide.imagine(view).ink
        tone, lines = split(ink)
        ink = (artist.hand.darkness * tone + 0.3 * artist.hand.line_pressure * lines).clip(0, 1) * view.inside
        if last:  # Where the photo has not changed, most of the last sketch stays.
            ink += 0.75 * ramp(blur(np.abs(blur(view.grey - last[1].grey, 1.5)), 4), 0.025, 0.006) * (last[2] - ink)
        self._last = (artist, replace(view), ink)
        medium = artist.marks.habits.medium if artist.marks else Medium()
        figure = Figure(NO_STROKES, ink, view.shape, zoom((-0.5, -0.5), SIZE / len(ink)))
        return Page((SIZE, SIZE), [figure], artist.hand.grain, medium).image()
