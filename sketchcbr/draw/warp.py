"""A smooth warp of the canvas that moves strokes and pictures alike, and cannot fold."""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import pixel_grid, remap
from sketchcbr.see.view import UNIT

CELL = 4  # Canvas pixels between the grid's nodes. There is a spare node all round.
# The field is a sum of Gaussian bumps, as wide as an eye, as the features' spacing and as the head.
WIDTHS, STRENGTHS = np.array([0.22, 0.6, 1.8]) * UNIT, np.array([0.08, 0.4, 1.0])
NOISE = 0.01  # Beside those strengths. Finer wobbles are noise in the points (Jin's Fig. 13), and would bend lines.
STILL = 1e-3  # Canvas pixels that nothing can be seen to move. An artist without pairs shifts no more.
STRIDE = 4  # The most canvas pixels that anything moves in one step


@dataclass(frozen=True, eq=False)
class Warp:
    """Each point follows a steady current for one unit of time. Paths never cross, and the way back is upstream."""

    current: np.ndarray  # (rows, columns, 2) float32 canvas pixels, at the grid's nodes
    shape: tuple[int, ...]  # The canvas's

    @staticmethod
    def through(points: np.ndarray, shifts: np.ndarray, shape: tuple[int, ...], noise: float = NOISE) -> Warp:
        """Return the smoothest warp that moves (N, 2) `points` by `shifts`. It dies away far from them."""
        midway = points + shifts / 2  # Where a point has its mean speed

        def bumps(squares: np.ndarray) -> np.ndarray:
            return np.exp(-0.5 * squares / WIDTHS[:, None, None] ** 2)

        overlap = np.tensordot(STRENGTHS, bumps(cdist(midway, midway, "sqeuclidean")), 1)
        heights = np.linalg.solve(overlap + noise * np.eye(len(points)), shifts)
        nodes = [(np.arange(side // CELL + 3) - 0.5) * CELL - 0.5 for side in shape[1::-1]]
        across, down = (bumps((own - at[:, None]) ** 2) for own, at in zip(nodes, midway.T, strict=True))
        down = down.swapaxes(1, 2) * STRENGTHS[:, None, None]
        return Warp(np.dstack([((down * own) @ across).sum(0) for own in heights.T]).astype(np.float32), shape)

    def __add__(self, other: Warp) -> Warp:
        return Warp(self.current + other.current, self.shape)

    def points(self, points: np.ndarray) -> np.ndarray:
        """Return where (N, 2) points on the canvas go."""
        rows = np.resize(points, (len(points) // 1024 + 1, 1024, 2))  # OpenCV limits a map's width.
        return points + remap(self._travel(1), (rows + 0.5) / CELL + 0.5).reshape(-1, 2)[: len(points)]

    def strokes(self, strokes: Strokes) -> Strokes:
        return strokes.at(self.points(strokes.points[:, :2]))

    def backward(self, fineness: int = 1) -> np.ndarray:
        """Return the (fH, fW, 2) map for `remap` that moves pictures with `fineness` pixels to one of the canvas."""
        cell, (height, width) = CELL * fineness, np.multiply(self.shape[:2], fineness)
        nodes = (pixel_grid(self.current.shape) - 0.5) * cell - 0.5
        places = cv2.resize(nodes + self._travel(-1) * fineness, None, fx=cell, fy=cell)
        return places[cell : cell + height, cell : cell + width]

    def picture(self, picture: np.ndarray) -> np.ndarray:
        """Move a picture of ink that spans the canvas. Its cubic keeps fine hatching, which would fade in bands."""
        if np.abs(self.current).max() < STILL:
            return picture
        places = self.backward(len(picture) // self.shape[0])
        return cv2.remap(picture, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def _travel(self, time: float) -> np.ndarray:
        """Return how far each node is carried, by the midpoint rule."""
        steps = max(1, ceil(np.abs(self.current).max() / STRIDE))
        step, nodes = self.current * (time / steps / CELL), pixel_grid(self.current.shape)
        places = nodes.copy()
        for _ in range(steps):
            places += remap(step, places + 0.5 * remap(step, places))
        return (places - nodes) * CELL
