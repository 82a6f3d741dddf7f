"""What the pen is to show of a sitter, in one artist's view."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.artist.model import Artist
from sketchcbr.draw.eyes import eyes
from sketchcbr.draw.lines import TEMPLATE, evenly, fit_lines
from sketchcbr.draw.plan import Plan, plan
from sketchcbr.draw.tone import tones
from sketchcbr.geometry import blur, fill
from sketchcbr.marks.layers import levelled
from sketchcbr.marks.tone import wanted_tone
from sketchcbr.methods import expect
from sketchcbr.see.view import View

SLANT = -0.97  # Radians clockwise from level, of an artist whose own was not measured
CURLY = 0.35  # The share of winding strokes from which hair is drawn in loops


class Subject(NamedTuple):
    """What a figure was drawn from, so that it can be drawn again for a pen."""

    view: Callable[[], View]  # A crowd's views are too large to keep.
    artist: Artist


class Study(NamedTuple):
    plan: Plan  # With its strong lines at 1
    template: dict[str, np.ndarray]  # Every line of the line model, as (n, 2) points
    open_eyes: np.ndarray  # (H, W) float32
    tone: np.ndarray  # (H, W) float32 ink between the lines
    slant: float

    @property
    def above_eyes(self) -> np.ndarray:
        """(H, 1) bool"""
        return np.arange(len(self.tone))[:, None] < self.plan.view.mesh[168, 1]

    @property
    def face(self) -> np.ndarray:
        """(H, W) float32, within the whole mesh. On a turned head the nose stands out of the face's oval."""
        view = self.plan.view
        return blur(fill(view.shape, cv2.convexHull(view.mesh.astype(np.float32))[:, 0]), 2)

    @property
    def curls(self) -> float:
        """The radius in pixels of the hair's loops, or 0 if it is drawn without."""
        curly = self.plan.manner.curl > CURLY and self.plan.view.parsed.hair["cropped"] < 0.5
        return (1.9 + 0.55 * self.plan.manner.radius) * curly


def study_of(view: View, artist: Artist) -> Study:
    own = plan(view, expect(view, artist, artist.guide.imagine(view))[1], None, artist.touch)
    even, open_eyes = levelled(own), eyes(view, own.ink, artist.hand)[1]
    template = dict(zip(TEMPLATE, map(evenly, fit_lines(even.lines, view.mesh, artist.lines).paths), strict=True))
    if artist.marks:
        habits = artist.marks.habits
        return Study(even, template, open_eyes, wanted_tone(even, open_eyes, habits), habits.slant)
    skin, modelling, *densities = tones(own.seen, own.ink, own.tone)
    tone = skin + modelling + 1 - np.exp(-artist.hand.darkness * sum(densities))
    return Study(even, template, open_eyes, tone * view.inside, SLANT)
