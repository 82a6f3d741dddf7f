"""Make more of what sets a face apart from the usual one (after Brennan's caricature generator)."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist

from sketchcbr.draw.warp import Warp
from sketchcbr.geometry import blur, invert, remap, similarity, transform
from sketchcbr.see.landmarks import KINDS, POINTS, REGION_OF_POINT
from sketchcbr.see.observe import observe
from sketchcbr.see.view import UNIT, View

# What each step of exaggeration past 1 adds. Lengths are in pupil distances.
DEPARTURE = 0.034  # How far a point moves, as a root mean square: a usual face gets as much as a rare one
MOST_GAIN = 1.1  # The most by which a trait grows, as a share of itself
FARTHEST = 0.08  # The most that a point moves within the head
# The least and most by which a feature's width and height grow, as shares. Eyes are not narrowed, and noses and lips
# hardly thickened: that would draw a stereotype, and not the person.
STRETCH = {
    "brow": ((-0.08, -0.06), (0.1, 0.06)),
    "eye": ((-0.02, 0.04), (0.12, 0.17)),
    "nose": ((-0.06, -0.08), (0.07, 0.15)),
    "mouth": ((-0.06, -0.06), (0.12, 0.06)),
}
BUILD, USUAL_BUILD = np.array([0.075, 0.05]), np.array([0.035, 0.025])  # Width over length, and taper; how they vary
CROWN = 0.028  # The taper that widens every head towards its top
NARROWING = 0.14  # The share by which neck and shoulders narrow, so that the head looks large
HABIT = 0.3  # The share of the artist's own changes of proportion
NOISE = 0.03  # For `Warp.through`
FRAME_POINTS = 100  # That hold a pair of glasses in shape
_BEHIND_GLASSES = np.isin(KINDS[REGION_OF_POINT], ("brow", "eye"))


@cache
def usual_face() -> tuple[np.ndarray, np.ndarray]:
    """Return the usual face's (67, 3) points, upright about the origin, and the number of each one's mirror image."""
    points = np.loadtxt(Path(__file__).with_name("usual_face.txt"))
    return points, cdist(points * (-1, 1, 1), points).argmin(1)


def facing(points: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn and scale (N, 3) points onto `other` ones about the origin. Also return the (3, 3) matrix back."""
    centred = points - points.mean(0)
    turn, overlap = orthogonal_procrustes(centred, other)
    size = overlap / (other**2).sum()
    return centred @ turn / size, turn.T * size


def caricature(view: View, habit: np.ndarray, steps: float) -> Warp:
    """Return what `steps` past 1 add to the artist's own `habit`, the (67, 2) shifts of a view's points.

    Traits are measured on the face turned to the front, with both sides averaged, so no turn or tilt grows.
    """
    usual, mirror = usual_face()
    own, back = facing(np.column_stack([view.points, view.depth[POINTS]]), usual)
    own, usual = own[:, :2], usual[:, :2]
    shown = 1 - remap(blur(observe(view).hidden, 3), view.points[None])[0]  # The mesh guesses at what is hidden.
    traits = shown[:, None] * (own - usual)
    traits = (traits + traits[mirror] * (-1, 1)) / 2
    build = np.linalg.lstsq(_builds(usual).reshape(-1, 2), traits.ravel())[0]
    traits -= _builds(usual) @ build

    level, drawn = similarity(view.points, usual), view.points + habit
    gain = min(MOST_GAIN, DEPARTURE / np.sqrt((traits**2).sum(1).mean() + 1e-9))
    proportions = transform(similarity(drawn, usual), drawn) - transform(level, view.points)
    build = BUILD * np.tanh(build / USUAL_BUILD) - (0, CROWN)
    face = _whole_features(own, _bounded(gain * traits + HABIT * proportions, FARTHEST) + _builds(own) @ build)
    crown = _crown(view, level)
    hair = _builds(transform(level, crown)) @ build @ invert(level)[:, :2].T
    controls = (
        _with_glasses(view, steps * face @ back[:2, :2]),
        (crown, _on_canvas(crown, steps * hair, view.shape)),
        _body(view, steps),
    )
    points, shifts = (np.vstack(part) for part in zip(*controls, strict=True))
    return Warp.through(points, shifts, view.shape, NOISE)


def _builds(points: np.ndarray) -> np.ndarray:
    """Return (N, 2, 2): how upright points shift as a head gets broader and shorter, and as it gets heavier below."""
    x, y = points.T
    return np.dstack([points * (0.5, -0.5), np.column_stack([x * y.clip(-1.3, 1.3), 0 * y])])


def _crown(view: View, level: np.ndarray) -> np.ndarray:
    """Return points around the hair or hat, above the eyes. `level` takes the canvas to the upright face."""
    person = np.argwhere(view.mask[::4, ::4] > 0.5)[:, ::-1] * 4.0
    upright = transform(level, person)
    turns = np.linspace(-0.1, -0.9, 9) * np.pi
    above = (upright[:, 1] < -0.7) & (cdist(person, view.points).min(1) > 0.4 * UNIT)
    if not above.any():
        return np.empty((0, 2))
    return person[above][np.unique((upright[above] @ (np.cos(turns), np.sin(turns))).argmax(0))]


def _on_canvas(points: np.ndarray, shifts: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Shorten the shifts that would push points off the canvas."""
    room = np.where(shifts < 0, points, np.subtract(shape[1::-1], points))
    return _bounded(shifts, 0.7 * room + 1e-6)


def _whole_features(points: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Let each feature only move and stretch as a whole, which keeps its expression."""
    whole = shifts.copy()
    for n in np.flatnonzero(np.isin(KINDS, list(STRETCH))):
        feature = n == REGION_OF_POINT
        spread, shift = points[feature] - points[feature].mean(0), shifts[feature]
        stretch = (spread * shift).sum(0) / (spread**2).sum(0)
        whole[feature] = shift.mean(0) + spread * stretch.clip(*STRETCH[KINDS[n]])
    return whole


def _bounded(values: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    return limit * np.tanh(values / limit)


def _with_glasses(view: View, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return points and shifts in which glasses, with the eyes and brows, only move and grow, and so do not bend."""
    frame = np.argwhere(view.parts.glasses > 0.5)[:, ::-1]
    frame = frame[cdist(frame, view.points[_BEHIND_GLASSES]).min(1) < 0.6 * UNIT]  # Not those pushed up on the hair
    if len(frame) < FRAME_POINTS:
        return view.points, shifts
    frame = np.random.default_rng(0).permutation(frame)[:FRAME_POINTS]
    free = ~_BEHIND_GLASSES & (cdist(view.points, frame).min(1) > 0.2 * UNIT)
    behind, held = view.points[_BEHIND_GLASSES], np.vstack([view.points[~free], frame])
    carried = transform(similarity(behind, behind + shifts[_BEHIND_GLASSES]), held) - held
    return np.vstack([view.points[free], held]), np.vstack([shifts[free], carried])


def _body(view: View, steps: float) -> tuple[np.ndarray, np.ndarray]:
    """Return points across the shoulders, and their shifts towards the middle."""
    across, down = (axis.ravel() * UNIT for axis in np.meshgrid(np.linspace(-3, 3, 9), (0.8, 1.4, 2.2)))
    points = np.column_stack([view.points[:, 0].mean() + across, view.points[:, 1].max() + down])
    return points, np.outer(across, (-NARROWING * steps, 0))
