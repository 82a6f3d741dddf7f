"""Find the round crop of a profile picture, whose rim is no outline of the person."""

import cv2
import numpy as np

from sketchcbr.geometry import magnitude, pixel_grid


def round_rim(photo: np.ndarray) -> float | None:
    """Return the radius, in pixels, of a square photo that is a disc on a plain ground; else None."""
    if abs(photo.shape[0] - photo.shape[1]) > 0.02 * len(photo):
        return None
    small, reach = cv2.resize(photo, (96, 96)).astype(np.int16), radii(pixel_grid((96, 96)), (96, 96)) / 48
    shown = np.abs(small - small[0, 0]).max(2) > 12
    rim = float(reach[shown].max(initial=0))
    is_round = 0.8 < rim < 1.05 and shown[(reach > rim - 0.12) & (reach < rim - 0.04)].mean() > 0.6
    return (rim - 0.03) * len(photo) / 2 if is_round else None  # The very edge is mixed with the ground.


def radii(places: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return how far (H, W, 2) places are from the middle of a picture."""
    return magnitude(*(np.asarray(places[..., n] - (shape[1 - n] - 1) / 2, np.float32) for n in (0, 1)))
