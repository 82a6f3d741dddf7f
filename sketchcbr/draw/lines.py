"""The line model of Chen et al. (§2.2, §3.2): a fixed set of lines, each with a switch, width and controls."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.sparse import csr_array

from sketchcbr.compiled import inlined, kernel
from sketchcbr.geometry import remap
from sketchcbr.see import landmarks as mesh
from sketchcbr.stored import array, require


def _both(name: str, *sides: list[int] | tuple[list[int], list[int]]) -> dict:
    return {f"left {name}": sides[0], f"right {name}": sides[1]}


# Each line rests on a path of mesh points, or midway between two paths. Its controls move it sideways.
TEMPLATE = {
    **_both("upper lid", *mesh.UPPER_LIDS),
    **_both("lower lid", *mesh.LOWER_LIDS),
    **_both("crease", [247, 30, 29, 27, 28, 56, 190], [467, 260, 259, 257, 258, 286, 414]),
    **_both("brow", *((brow[:5], brow[:4:-1]) for brow in mesh.BROWS)),
    **_both("nose wing", [209, 49, 129, 64, 98], [429, 279, 358, 294, 327]),
    "nose base": [240, 99, 97, 2, 326, 328, 460],
    **_both("nose bridge", [193, 122, 196, 236, 198], [417, 351, 419, 456, 420]),
    "mouth": mesh.MOUTH_TOP,
    "open mouth": mesh.MOUTH_BOTTOM,
    "upper lip": mesh.UPPER_LIP,
    "lower lip": mesh.LOWER_LIP,
    **_both("smile line", [203, 206, 216, 212], [423, 426, 436, 432]),
    "jaw": mesh.JAW,
}
LINES, CONTROLS, SAMPLES = len(TEMPLATE), 6, 48
REACH = 4  # Canvas pixels to either side
_ACROSS = np.arange(-2 * REACH, 2 * REACH + 1) / 2
_DRAWS = np.random.default_rng(0).standard_normal((32, CONTROLS))


def _spline(knots: int) -> np.ndarray:
    """Return the (SAMPLES, knots) matrix that draws a smooth curve through values at the knots."""
    return CubicSpline(np.linspace(0, 1, knots), np.eye(knots), bc_type="natural")(np.linspace(0, 1, SAMPLES))


def _resting_places() -> csr_array:
    matrix = np.zeros((LINES, SAMPLES, 478))
    for rows, line in zip(matrix, TEMPLATE.values(), strict=True):
        paths = line if isinstance(line, tuple) else (line,)
        for path in paths:
            rows[:, path] += _spline(len(path)) / len(paths)
    return csr_array(matrix.reshape(-1, 478))


_CURVE, _REST = _spline(CONTROLS), _resting_places()


class Fitted(NamedTuple):
    """The template, fitted to one picture."""

    controls: np.ndarray  # (LINES, CONTROLS) sideways offsets: θ
    paths: np.ndarray  # (LINES, SAMPLES, 2)
    amounts: np.ndarray  # (LINES, SAMPLES) ink along each line
    widths: np.ndarray  # (LINES,) at half the height of its profile


@dataclass(frozen=True, eq=False)
class LinePrior:
    """P(S'): a Gaussian over each line's controls, and when and how the artist draws it."""

    mean: Annotated[np.ndarray, array("float64", LINES, CONTROLS, within=(-REACH, REACH))]
    spread: Annotated[np.ndarray, array("float64", LINES, CONTROLS, CONTROLS, within=(-50, 50))]  # Cholesky factors
    width: Annotated[np.ndarray, array("float64", LINES, within=(0, 4 * REACH))]
    amount: Annotated[np.ndarray, array("float64", LINES, within=(0, 10))]  # Ink in a pixel's length
    parent: Annotated[np.ndarray, array("int64", LINES, within=(-1, LINES - 1))]  # The line it depends on, or −1
    chance: Annotated[np.ndarray, array("float64", LINES, 2, within=(0, 1))]  # With its parent off, and on
    threshold: Annotated[np.ndarray, array("float64", LINES, within=(0, 10))]  # Evidence that switches it on

    def __post_init__(self) -> None:
        lower = np.array_equal(self.spread, np.tril(self.spread)) and np.einsum("lkk->lk", self.spread).min() > 1e-3
        require(lower and (self.parent < np.arange(LINES)).all(), "the line model is malformed")

    @cached_property
    def whitening(self) -> np.ndarray:
        return np.linalg.inv(self.spread)

    def switches(self, fitted: Fitted) -> np.ndarray:
        """Return c, the lines to draw. A parent that makes a line likelier lowers the evidence it needs."""
        on = np.zeros(LINES, bool)
        for n, (parent, chance) in enumerate(zip(self.parent, self.chance, strict=True)):
            given = chance[int(parent >= 0 and on[parent])]
            on[n] = given == 1 or fitted.amounts[n].mean() > self.threshold[n] * (1 + chance.mean() - given)
        return on


def broad_prior() -> LinePrior:
    """Return a prior that knows only that lines are smooth and near their resting place."""
    along = np.arange(CONTROLS)
    spread = np.linalg.cholesky(2.0 * np.exp(-0.5 * ((along[:, None] - along) / 1.5) ** 2) + 0.1 * np.eye(CONTROLS))
    ones = np.ones(LINES)
    return LinePrior(
        np.zeros((LINES, CONTROLS)),
        np.tile(spread, (LINES, 1, 1)),
        ones,
        ones,
        np.full(LINES, -1),
        np.ones((LINES, 2)),
        ones,
    )


def fit_lines(lines: np.ndarray, face: np.ndarray, prior: LinePrior) -> Fitted:
    """Fit every line to the (H, W) `lines` of `trace.split`, for a face with this (478, 2) mesh."""
    rest = (_REST @ face).reshape(LINES, SAMPLES, 2)
    tangents = np.gradient(rest, axis=1)
    normals = tangents[..., ::-1] * (-1, 1) / (np.linalg.norm(tangents, axis=2, keepdims=True) + 1e-9)
    across = rest[:, :, None] + normals[:, :, None] * _ACROSS[:, None]
    strips = remap(lines, across.reshape(LINES * SAMPLES, -1, 2), 0).reshape(LINES, SAMPLES, -1)
    samples = prior.mean[:, None] + _DRAWS @ prior.spread.swapaxes(1, 2)
    strips /= strips.max(axis=(1, 2), keepdims=True) + 0.02
    controls = _search(strips, _CURVE, prior.mean, prior.whitening, samples)
    paths = rest + normals * (controls @ _CURVE.T)[..., None]
    across = paths[:, :, None] + normals[:, :, None] * _ACROSS[:, None]
    profiles = remap(lines, across.reshape(LINES * SAMPLES, -1, 2), 0).reshape(LINES, SAMPLES, -1)
    mean = profiles.mean(1)
    return Fitted(controls, paths, profiles[..., 2 * REACH], (mean > 0.6 * mean[:, 2 * REACH, None]).sum(1) / 2)


@kernel
def _search(
    strips: np.ndarray, curve: np.ndarray, means: np.ndarray, whitening: np.ndarray, samples: np.ndarray
) -> np.ndarray:
    """Try the samples of each line's prior, then improve the best one control at a time."""
    found = means.copy()
    for line in range(len(strips)):
        strip, best, trial = strips[line], found[line], means[line].copy()
        top = _posterior(strip, curve, best, means[line], whitening[line])
        for attempt in range(samples.shape[1] + 12 * CONTROLS):
            move = attempt - samples.shape[1]
            for k in range(CONTROLS):
                trial[k] = best[k] if move >= 0 else samples[line, attempt, k]
            if move >= 0:
                trial[move // 2 % CONTROLS] += (move % 2 - 0.5) * 0.7 ** (move // (2 * CONTROLS))
            score = _posterior(strip, curve, trial, means[line], whitening[line])
            if score > top:
                top = score
                for k in range(CONTROLS):
                    best[k] = trial[k]
    return found


@inlined
def _posterior(
    strip: np.ndarray, curve: np.ndarray, controls: np.ndarray, mean: np.ndarray, whitening: np.ndarray
) -> float:
    score = 0.0
    for n in range(SAMPLES):
        place = 2.0 * REACH
        for k in range(CONTROLS):
            place += 2 * curve[n, k] * controls[k]
        if 0 <= place < 4 * REACH:
            score += strip[n, int(place)] + (place % 1) * (strip[n, int(place) + 1] - strip[n, int(place)])
    for row in range(CONTROLS):
        deviation = 0.0
        for k in range(CONTROLS):
            deviation += whitening[row, k] * (controls[k] - mean[k])
        score -= 0.25 * deviation**2
    return score


def evenly(path: np.ndarray) -> np.ndarray:
    """Resample an (n, 2 or more) path at steps of about one pixel."""
    along, places = np.zeros(len(path)), path[:, 0] + 1j * path[:, 1]
    along[1:] = np.abs(places[1:] - places[:-1]).cumsum()
    count = max(2, int(along[-1]))
    steps = np.arange(count + 1) * (along[-1] / count)
    return np.array([np.interp(steps, along, column) for column in path.T]).T.copy()
