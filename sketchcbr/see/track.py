"""Follow one face from frame to frame of a video."""

from typing import NamedTuple

import numpy as np

from sketchcbr.geometry import similarity, transform
from sketchcbr.see.detect import BOX
from sketchcbr.see.landmarks import POINTS
from sketchcbr.see.sitter import MIN_UNIT, Sitter, largest_sitter, mesh_at

HEAD_SLACK, POINT_SLACK = 0.008, 0.025  # The mesh's jitter in pupil distances: of the whole face, and of each point
FOLLOWED = [*POINTS, 21, 67, 10, 297, 251]  # The features and the forehead
JAW_CORNERS = [FOLLOWED.index(point) for point in (172, 397)]
SHOULDERS = np.array([(-2.4, 1.9), (-1.2, 1.8), (1.2, 1.8), (2.4, 1.9)])  # From between them, in spreads of the face


class Pose(NamedTuple):
    sitter: Sitter
    face: np.ndarray  # (N, 2) followed points in the frame's pixels, without their jitter

    @property
    def points(self) -> np.ndarray:
        """Those, and a guess at the shoulders, which stay level when the head tilts."""
        return np.vstack([self.face, self.face[JAW_CORNERS].mean(0) + SHOULDERS * np.hypot(*self.face.std(0))])


def find_pose(frame: np.ndarray) -> Pose | None:
    """Return the largest face of a person in a frame, if there is one."""
    sitter = largest_sitter(frame)
    return Pose(sitter, sitter.mesh[FOLLOWED, :2]) if sitter and sitter.unit >= MIN_UNIT else None


def next_pose(last: Pose, frame: np.ndarray) -> Pose | None:
    """Return the same face in the next frame, unless it is no longer about where it was."""
    mesh = mesh_at(frame, np.r_[last.sitter.mesh[:, :2].mean(0), BOX * last.sitter.unit])
    if mesh is None or (sitter := Sitter(frame, mesh)).unit < MIN_UNIT:
        return None
    seen = mesh[FOLLOWED, :2]
    way = transform(similarity(last.face, seen), last.face) - last.face
    points = last.face + _dragged(way, np.linalg.norm(way, axis=1).mean(), HEAD_SLACK * sitter.unit)
    way = seen - points
    return Pose(sitter, points + _dragged(way, np.linalg.norm(way, axis=1)[:, None], POINT_SLACK * sitter.unit))


def _dragged(way: np.ndarray, length: np.ndarray, slack: float) -> np.ndarray:
    """Return how far a thing goes on a slack string: jitter never moves it, and it never lags by more than `slack`."""
    return way * (1 - slack / np.maximum(length, slack))
