"""Fit the guide's head to an artist, with scikit-learn alone."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor

from sketchcbr.imagine.guide import FEATURES, HIDDEN, OUTPUTS, Guide, direction, features, fold, joined, near_person
from sketchcbr.learn import augment
from sketchcbr.learn.pairs import Pair, tighten

TRUNK = Path(__file__).parents[1] / "imagine" / "trunk.npz"
Samples = tuple[np.ndarray, np.ndarray]  # (N, FEATURES) and (N, OUTPUTS)


def blank_guide(trunk: Path = TRUNK) -> Guide:
    """Return the trunk with a head that draws nothing."""
    with np.load(trunk) as stored:
        head = (np.zeros(shape, np.float32) for shape in ((FEATURES + 1, HIDDEN), (FEATURES + HIDDEN + 1, OUTPUTS)))
        return Guide(dict(stored), *head)


def sample_pair(pair: Pair, guide: Guide, count: int) -> tuple[np.ndarray, Samples]:
    """Return the pair's field, tightened onto the guide's sketch if it has one, and `count` blocks of it.

    A third come from an augmented copy, so that the head keeps the trunk's ease with other light and skin.
    """
    rng, view = np.random.default_rng(int(pair.fingerprint[-16:], 16)), replace(pair.view)  # A copy, whose caches go
    blocks = joined(guide.features(view))
    if guide.output.any():
        pair = tighten(pair, guide.imagine(view).ink)
    ink = pair.neutral
    plain = _blocks(
        blocks, np.dstack([ink, direction(ink)]), pair.valid * near_person(view.mask), count - count // 3, rng
    )
    x, target = augment.example(view.rgb, pair.layers, view.mesh, 192, rng)
    varied = _blocks(
        joined(features(guide.layers, x)), target, target[..., -1] * near_person(x[..., 4]), count // 3, rng
    )
    return pair.field, (np.vstack([plain[0], varied[0]]), np.vstack([plain[1], varied[1]]))


def _blocks(
    blocks: np.ndarray, target: np.ndarray, usable: np.ndarray, count: int, rng: np.random.Generator
) -> Samples:
    height, width = (side // 2 for side in usable.shape)
    target = target[: 2 * height, : 2 * width]
    outputs = np.dstack([fold(target[..., :1]), cv2.resize(target[..., 1:3], (width, height))])
    rows, columns = rng.permutation(np.argwhere(usable[: 2 * height : 2, : 2 * width : 2] > 0.5))[:count].T
    return blocks[rows, columns], outputs[rows, columns].astype(np.float32)


def fit_head(guide: Guide, samples: Sequence[Samples], epochs: int) -> Guide:
    """Fit the hidden layer for some `epochs`, if any, and then the output by ridge regression."""
    x, y = (np.concatenate(part) for part in zip(*samples, strict=True))
    mean, deviation = x.mean(0), x.std(0) + 0.05
    x -= mean
    x /= deviation
    weights, bias = np.zeros((FEATURES, HIDDEN), np.float32), np.zeros(HIDDEN, np.float32)
    if epochs:
        network = MLPRegressor(
            hidden_layer_sizes=(HIDDEN,),
            alpha=0.02,
            batch_size=min(512, len(x)),
            learning_rate_init=3e-3,
            max_iter=epochs,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(x, y * np.array([5, 5, 5, 5, 1, 1], np.float32))  # Ink matters more than direction.
        weights, bias = network.coefs_[0], network.intercepts_[0]
    ridge = Ridge(alpha=1e-3 * len(x), copy_X=False).fit(np.hstack([x, np.maximum(x @ weights + bias, 0)]), y)
    direct, through = np.split(ridge.coef_.T, [FEATURES])
    hidden = np.vstack([weights / deviation[:, None], bias - mean / deviation @ weights])
    output = np.vstack([direct / deviation[:, None], through, ridge.intercept_ - mean / deviation @ direct])
    return Guide(guide.trunk, hidden.astype(np.float32), output.astype(np.float32))
