"""A drawing on the canvas, divided into the same zones as a sitter."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, chain, invert, resample
from sketchcbr.learn.drawings import Drawing
from sketchcbr.marks.zones import Zones, zones_of
from sketchcbr.see.sitter import Sitter
from sketchcbr.see.view import DETAIL, UNIT


class Study(NamedTuple):
    sitter: Sitter  # The drawing as a photo
    zones: Zones
    person: np.ndarray  # (H, W) float32
    valid: np.ndarray  # (H, W) float32, 1 on the scanned page
    ink: np.ndarray  # (2H, 2W) float32, 1 on black
    density: float  # Pixels of the scan to one of the canvas
    scanned: np.ndarray  # (N,) float32: the ink of the head's pixels, as they were scanned
    colours: np.ndarray  # (N, 3) uint8, likewise


def study(drawing: Drawing) -> Study:
    ink, sitter = drawing.ink * np.float32(1 / 255), drawing.stand_in()
    view = sitter.head
    zones, (height, width) = zones_of(view), view.shape
    fine = cv2.warpAffine(ink, chain(view.from_photo, DETAIL), (2 * width, 2 * height), flags=cv2.INTER_CUBIC)
    valid = cv2.erode(resample(np.ones_like(ink), view.from_photo, view.shape, 0), np.ones((9, 9), np.uint8))
    head = resample(blur(view.mask * (1 - zones.cloth), 6), invert(view.from_photo), ink.shape, 0) > 0.05
    return Study(sitter, zones, view.mask, valid, fine.clip(0, 1), sitter.unit / UNIT, ink[head], drawing.rgb[head])
