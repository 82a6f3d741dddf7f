"""Predict how the artist would move a face's points (Jin et al., §7.2)."""

import numpy as np
from scipy.optimize import nnls

from sketchcbr.cores import both
from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import invert, pixel_grid, remap, similarity, transform, warp_map, zoom
from sketchcbr.recall.cases import Cases
from sketchcbr.see.landmarks import REGION_OF_POINT
from sketchcbr.see.view import UNIT, View

SLACK = 0.4 * UNIT  # Finer wobbles in the field are noise in the points (Jin's Fig. 13), and would bend lines.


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

    Eq. 7 alone overfits, so only `trust` of its departure from the mean shift is kept. Past the
    artist's own amount, only changes of proportion grow: the head neither drifts nor swells.
    """
    to_mean = similarity(points, cases.face.points)
    shape = transform(to_mean, points)
    mean, own = predict(shape, cases.shapes, cases.shifts, cases.merged)
    drawn = shape + mean + trust * own
    proportions = transform(similarity(drawn, shape), drawn) - shape
    return transform(invert(to_mean), shape + min(amount, 1) * (drawn - shape) + max(amount - 1, 0) * proportions)


def displace(strokes: Strokes, tone: np.ndarray, view: View, target: np.ndarray) -> tuple[Strokes, np.ndarray]:
    """Move strokes and tone by the smooth field through control points, from a view's 67 points to `target`.

    A ring of fixed points around the head keeps the field from growing with distance.
    """
    ring = view.points.mean(0) + 3.2 * UNIT * np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 2)
    source, target = np.vstack([view.points, ring]), np.vstack([target, ring])

    def moved_strokes() -> Strokes:
        field, points = warp_map(target, source, view.shape, 8, SLACK) - pixel_grid(view.shape), strokes.points[:, :2]
        rows = np.resize(points, (len(points) // 1024 + 1, 1024, 2))  # OpenCV limits a map's width.
        return strokes.at(points + remap(field, rows).reshape(-1, 2)[: len(points)])

    def moved_tone() -> np.ndarray:
        finer = len(tone) // view.shape[0]
        before, after = (transform(zoom((-0.5, -0.5), finer), own) for own in (source, target))
        return remap(tone, warp_map(before, after, tone.shape, 8 * finer, SLACK * finer))

    return both(moved_strokes, moved_tone)
