"""Paths for the pen, and what is read along them."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates

from sketchcbr.draw.eyes import runs
from sketchcbr.draw.lines import evenly
from sketchcbr.geometry import blur

Paths = list[np.ndarray]  # Each is (n, 2) canvas pixels, with a point at least every pixel or so.
STEADY = 3.5  # Pixels of an outline's wobble that the hand smooths over
LOOPS = 2.6  # How many times as long as its course a looping stroke is
TIGHTEST = 1.7  # Pens in the radius of a loop that still shows paper


def along(picture: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Return an (H, W) picture's values on a path, and 0 where it leaves the picture."""
    return map_coordinates(picture, path.T[::-1], np.float32, order=1)


def stretches(path: np.ndarray, picture: np.ndarray, least: float, shortest: int) -> Paths:
    """Return the parts of a path along which a picture is over `least`, give or take a few pixels."""
    return runs(path, gaussian_filter1d(along(picture, path), 2.5) > least, shortest)


def around(share: np.ndarray) -> Paths:
    """Return the smooth outlines of an (H, W) part. Each starts and ends at its lowest point."""
    found = cv2.findContours((blur(share, 2) > 0.5).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    rings = (np.roll(ring[:, 0], -ring[:, 0, 1].argmax(), 0) for ring in found if len(ring) > 9 * STEADY)
    return [gaussian_filter1d(ring.astype(float), STEADY, axis=0, mode="wrap") for ring in rings]


def looped(path: np.ndarray, radius: float, pen: float, rng: np.random.Generator) -> np.ndarray:
    """Return a path that loops along a course, now faster and now slower, and strays from it."""
    course, radius = evenly(4 * path) / 4, max(radius, TIGHTEST * pen)
    pace, *stray = gaussian_filter1d(rng.standard_normal((3, len(course))), 1.5 * radius) * (5 * radius) ** 0.5
    turns = rng.choice((-1, 1)) * np.cumsum(LOOPS / (4 * radius) * np.exp(0.25 * pace)) + rng.uniform(0, 2 * np.pi)
    return course + radius * (np.array([np.cos(turns), np.sin(turns)]) + 0.4 * np.tanh(stray)).T
