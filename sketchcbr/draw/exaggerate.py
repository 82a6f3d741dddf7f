"""Predict how the artist would move a face's points (Jin et al., §7.2)."""

import numpy as np
from scipy.optimize import nnls

from sketchcbr.draw.caricature import caricature
from sketchcbr.draw.warp import Warp
from sketchcbr.geometry import invert, similarity, transform
from sketchcbr.recall.cases import Cases
from sketchcbr.see.landmarks import REGION_OF_POINT
from sketchcbr.see.view import View


def convex_weights(shape: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Eq. 6: return the weights, none negative and summing to 1, with which `shapes` best rebuild `shape`.

    >>> convex_weights(np.array([[3.0, 0]]), np.array([[[2.0, 0]], [[6.0, 0]]])).round(2)
    array([0.75, 0.25])
    """
    errors = (shapes - shape).reshape(len(shapes), -1).T
    # The error is homogeneous in the weights, so any pull towards a sum of 1 finds their proportions.
    weights = nnls(np.vstack([errors, np.full(len(shapes), 10.0)]), np.r_[np.zeros(len(errors)), 10.0])[0]
    return weights / weights.sum()


def predict(shape: np.ndarray, shapes: np.ndarray, shifts: np.ndarray, merged: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean shift of the 67 points, and what Eq. 7 adds to it for `shape`.

    Merged cases are means over other groups in each region, so there each region has its own weights.
    """
    mean, own = shifts.mean(0), np.empty_like(shape)
    parts = REGION_OF_POINT if merged else np.zeros_like(REGION_OF_POINT)
    for part in (parts == n for n in range(parts.max() + 1)):
        own[part] = np.tensordot(convex_weights(shape[part], shapes[:, part]), shifts[:, part], 1)
    return mean, own - mean


def exaggerate(points: np.ndarray, cases: Cases, trust: float, amount: float) -> np.ndarray:
    """Return where the artist would draw a face's 67 `points`, `amount` times as far from where they are.

    Eq. 7 alone overfits, so only `trust` of its departure from the mean shift is kept.
    """
    to_mean = similarity(points, cases.face.points)
    shape = transform(to_mean, points)
    mean, own = predict(shape, cases.shapes, cases.shifts, cases.merged)
    return transform(invert(to_mean), shape + amount * (mean + trust * own))


def exaggerated(view: View, cases: Cases, trust: float, amount: float) -> Warp:
    """Return the warp of a view's canvas: none at 0, the artist's own at 1, and past that ever more a caricature."""
    shifts = exaggerate(view.points, cases, trust, min(amount, 1)) - view.points
    warp = Warp.through(view.points, shifts, view.shape)
    return warp + caricature(view, shifts, amount - 1) if amount > 1 else warp
