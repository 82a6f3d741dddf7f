"""Fit the guide's head to an artist, with scikit-learn alone."""

import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor

from sketchcbr.imagine.guide import OUTPUTS, Guide, direction, features, near_person
from sketchcbr.learn import augment
from sketchcbr.learn.pairs import Pair, tighten
from sketchcbr.network.layout import Layout, Network, read_network

TRUNK = Path(__file__).parents[1] / "imagine" / "trunk.npz"
HIDDEN = 32
Samples = tuple[np.ndarray, np.ndarray]  # The trunk's features and the `OUTPUTS`, with a row for each block


@cache
def shipped_trunk() -> Network:
    return read_network(TRUNK)


def sample_pair(pair: Pair, count: int, guide: Guide | None = None) -> tuple[np.ndarray, Samples]:
    """Return the pair's field, tightened onto a guide's sketch if one is given, and `count` blocks of it.

    A third come from an augmented copy, so that the head keeps the trunk's ease with other light and skin.
    """
    rng, view = np.random.default_rng(int(pair.fingerprint[-16:], 16)), pair.view
    trunk, pair = shipped_trunk(), tighten(pair, guide.imagine(view).ink) if guide else pair
    target, usable = np.dstack([pair.neutral, direction(pair.neutral)]), pair.valid * near_person(view.mask)
    plain = _blocks(features(trunk, view), target, usable, count - count // 3, rng)
    x, target = augment.example(view.rgb, pair.layers, view.mesh, 192, rng)
    varied = _blocks(trunk(trunk.pick(x)), target, target[..., -1] * near_person(x["mask"]), count // 3, rng)
    return pair.field, (np.vstack([plain[0], varied[0]]), np.vstack([plain[1], varied[1]]))


def _blocks(
    blocks: np.ndarray, target: np.ndarray, usable: np.ndarray, count: int, rng: np.random.Generator
) -> Samples:
    height, width = (side // 2 for side in usable.shape)
    target = target[: 2 * height, : 2 * width]
    inks = (target[row::2, column::2, 0] for row, column in np.ndindex(2, 2))
    outputs = np.dstack([*inks, cv2.resize(target[..., 1:3], (width, height))])
    rows, columns = rng.permutation(np.argwhere(usable[: 2 * height : 2, : 2 * width : 2] > 0.5))[:count].T
    return blocks[:, rows, columns].T, outputs[rows, columns].astype(np.float32)


def fit_head(samples: Sequence[Samples], epochs: int) -> Guide:
    """Fit the hidden layer for some `epochs`, if any, and then the output by ridge regression."""
    x, y = (np.concatenate(part) for part in zip(*samples, strict=True))
    mean, deviation = x.mean(0), x.std(0) + 0.05
    x -= mean
    x /= deviation
    weights, bias = np.zeros((len(mean), HIDDEN), np.float32), np.zeros(HIDDEN, np.float32)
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
    direct, through = np.split(ridge.coef_.T, [len(mean)])
    layout = Layout(shipped_trunk().outputs)

    def linear(x: int, weights: np.ndarray, bias: np.ndarray) -> int:
        return layout.conv(x, np.asarray(weights.T[..., None, None], np.float32), bias.astype(np.float32))

    hidden = layout("relu", linear(0, weights / deviation[:, None], bias - mean / deviation @ weights))
    straight = linear(0, direct / deviation[:, None], -mean / deviation @ direct)
    layout("add", straight, linear(hidden, through, ridge.intercept_))
    return Guide(shipped_trunk(), layout.network(OUTPUTS))
