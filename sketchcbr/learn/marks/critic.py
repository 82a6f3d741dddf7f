"""Compare the texture of our marks with the drawings', by the means and variances of features in each kind of place.

The features are how far marks run in lines, small patches of pixels, and the parser's early layers, which were
pretrained on ImageNet. So learning needs no download.
"""

from functools import cache
from typing import NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from PIL import Image

from sketchcbr.learn.marks.crops import CROP
from sketchcbr.learn.marks.descent import Weights, blur_matrix, blurred, run, weights_in
from sketchcbr.see.parser import shipped

TAPS = (0, 2, 5, 7)  # Which of the parser's blocks are read, at a half to a sixteenth of the canvas
WORTH = (9, 1.5, 1.5, 4, 4, 4, 4)  # Of lines, of fine and coarse patches, and of each tap
MARGIN = 6  # Canvas pixels at a crop's edge, where the features see padding
LAG = 0.7  # A step sees few crops, so the gap is averaged over the last few steps.
_LEVELS = (0.01, 0.04, 0.08, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.93)


class Moments(NamedTuple):
    """Of one group of features, summed for each kind of place."""

    area: Array  # (K, 1)
    total: Array  # (K, C)
    squares: Array  # (K, C)


def scanner(density: float, softness: float) -> np.ndarray:
    """Return the matrix that makes a fine crop's columns look scanned, with `density` pixels to one of the canvas."""
    side = 2 * CROP
    scanned = Image.fromarray(np.eye(side, dtype=np.float32)).resize((side, min(side, round(CROP * density))), 1)
    return blur_matrix(side, softness) @ cv2.resize(np.array(scanned), (side, side), interpolation=cv2.INTER_CUBIC)


def moments(ink: Array, kinds: Array, scan: Array) -> list[Moments]:
    """Take (N, 2H, 2W) ink, on which 1 is black, and (N, K, H, W) kinds of place."""
    fine = scan @ (ink @ scan.T)
    coarse, within = blurred(fine, 0, 2), np.pad(np.ones(CROP - 2 * MARGIN, np.float32), MARGIN)
    kinds, found = kinds * np.outer(within, within), []
    for features in (_lines(fine), _patches(fine), _patches(coarse), *_parsed(coarse)):
        shares = blurred(kinds, 0, CROP // features.shape[1]).swapaxes(0, 1).reshape(kinds.shape[1], -1)
        rows = features.reshape(-1, features.shape[-1])
        found.append(Moments(shares.sum(1, keepdims=True), shares @ rows, shares @ rows**2))
    return found


def gaps(ours: list[Moments], theirs: list[Moments]) -> list[Moments]:
    """Return each kind's share of our crops, and that times how far our moments are from theirs, in deviations."""
    found = []
    for own, real in zip(ours, theirs, strict=True):
        mean, square = (part.sum(0) / real.area.sum() for part in (real.total, real.squares))
        deviation = jnp.sqrt((square - mean**2).clip(1e-8))
        deviation, count = deviation + 0.2 * deviation.mean(), own.area.sum() + 1e-3
        scale = own.area / (real.area + 1e-3)
        total, squares = own.total - scale * real.total, own.squares - scale * real.squares
        found.append(Moments(own.area / count, total / deviation / count, squares / (4 * deviation**2) / count))
    return found


def loss(now: list[Moments], lately: list[Moments], theirs: list[Moments]) -> Array:
    """Return what has the slope of the squared gap. The gap itself is taken from `lately`, which has less noise.

    Squaring one batch's gap would ask every crop to look like the mean of all, and spread every mark everywhere.
    """
    total = jnp.zeros(())
    for own, usual, real, worth in zip(now, jax.lax.stop_gradient(lately), theirs, WORTH, strict=True):
        trust = jnp.minimum(1, 3 * real.area / real.area.sum() / (usual.area + 1e-3)) / (usual.area + 0.01)
        slopes = [jnp.clip(gap * trust, -1, 1) * part for gap, part in zip(usual[1:], own[1:], strict=True)]
        total += 2 * worth * (slopes[0] + slopes[1]).sum(0).mean()
    return total


def distance(found: list[Moments]) -> float:
    """Return the root mean square of `gaps` between the features' means, over all places and features."""
    return float(np.sqrt(np.mean([(own.total**2 / (own.area + 0.01)).sum(0).mean() for own in found])))


def _lines(ink: Array) -> Array:
    """At three scales: how much the ink curves, how much of that is along one direction, and which way it bends."""
    features = []
    for shrink in (1, 2, 4):
        own = ink if shrink == 1 else blurred(ink, shrink / 2, shrink)
        wide = jnp.pad(own, ((0, 0), (1, 1), (1, 1)), "edge")
        xx, yy = wide[:, 1:-1, 2:] + wide[:, 1:-1, :-2] - 2 * own, wide[:, 2:, 1:-1] + wide[:, :-2, 1:-1] - 2 * own
        xy = (wide[:, 2:, 2:] + wide[:, :-2, :-2] - wide[:, 2:, :-2] - wide[:, :-2, 2:]) / 2
        products = [xx**2 + yy**2 + xy**2 / 2, xx**2 - yy**2, xy * (xx + yy), (xx + yy) * jnp.abs(xx + yy)]
        energy, cosine, sine, skew = blurred(jnp.stack(products), 2.5, 8 // shrink)
        parallel, size = jnp.sqrt(cosine**2 + sine**2 + 1e-8), jnp.sqrt(energy + 1e-4)
        features += [size, parallel / size, (energy - parallel) / size, skew / size]
    return jnp.stack(features, -1)


def _patches(ink: Array) -> Array:
    """How far random patterns show in each 4×4 block, and how far single pixels pass each of `_LEVELS`."""
    patterns = np.random.default_rng(1).standard_normal((16, 36), np.float32)
    patterns -= patterns.mean(0)
    weights = np.hstack([patterns / np.linalg.norm(patterns, axis=0), np.eye(16, len(_LEVELS), dtype=np.float32)])
    count, side = len(ink), ink.shape[1] // 4
    blocks = ink.reshape(count, side, 4, side, 4).swapaxes(2, 3).reshape(count, side, side, 16)
    return jax.nn.relu(blocks @ weights - np.array([0, 0.1, 0.3] * 12 + list(_LEVELS), np.float32))


def _parsed(ink: Array) -> list[Array]:
    weights, taps = _grey_parser()
    results = run(shipped().layers[: taps[-1]], weights, (2 - 4 * ink)[..., None])
    return [results[n] for n in taps]


@cache
def _grey_parser() -> tuple[Weights, list[int]]:
    """Return the parser's weights for one grey plane, and the numbers of the layers that end the `TAPS`' filters."""
    parser, weights = shipped(), weights_in(shipped())
    colours = [parser.inputs.index(name) for name in ("red", "green", "blue")]
    ends = [n + 1 for n, (kernel, _) in weights.items() if kernel.shape[2] == 1]
    weights[1] = (weights[1][0][:, :, colours].sum(2, keepdims=True), weights[1][1])
    return weights, [ends[n] for n in TAPS]
