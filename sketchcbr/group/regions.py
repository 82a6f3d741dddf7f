"""Regions, as (h, w) bool on the parser's grid. Lengths are in units, the distance between the pupils."""

import cv2
import numpy as np

from sketchcbr.geometry import blur
from sketchcbr.see import parser

CELLS = parser.UNIT / 2  # To a unit


def distance(region: np.ndarray, cells: float = CELLS) -> np.ndarray:
    """Return how far each place is from a region.

    >>> distance(np.array([[True, False, False]]), cells=2).tolist()
    [[0.0, 0.5, 1.0]]
    """
    return cv2.distanceTransform((~region).astype(np.uint8), cv2.DIST_L2, 5).clip(max=1e4) / cells


def closed(region: np.ndarray, radius: float) -> np.ndarray:
    """Fill the holes and gaps into which no disc of that radius fits."""
    return distance(distance(region) > radius) > radius


def shrunken(region: np.ndarray) -> np.ndarray:
    return cv2.erode(region.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0


def joined(region: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return the pieces of a region that overlap another."""
    pieces = cv2.connectedComponents(region.astype(np.uint8))[1]
    return np.isin(pieces, np.unique(pieces[region & other]))


def soft(region: np.ndarray, sigma: float = 0.8) -> np.ndarray:
    """Return float32 shares, blurred over `sigma` cells."""
    return blur(region.astype(np.float32), sigma)
