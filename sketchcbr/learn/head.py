"""Fit the guide's head to an artist, with scikit-learn alone."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor

from sketchcbr.imagine.guide import FEATURES, HIDDEN, OUTPUTS, Guide, direction, fold, near_person
from sketchcbr.learn.pairs import Pair, tighten

TRUNK = Path(__file__).parents[1] / "imagine" / "trunk.npz"
Samples = tuple[np.ndarray, np.ndarray]  # (N, FEATURES) and (N, OUTPUTS)


def blank_guide(trunk: Path = TRUNK) -> Guide:
    """Return the trunk with a head that draws nothing."""
    with np.load(trunk) as stored:
        head = (
            np.zeros(shape, np.float32)
            for shape in ((FEATURES + 1, HIDDEN), (FEATURES + HIDDEN + 1, OUTPUTS))
        )
        return Guide(dict(stored), *head)


def sample_pair(pair: Pair, guide: Guide, count: int) -> tuple[np.ndarray, Samples]:
    """Return the pair's field, tightened onto the guide's sketch if it has one, and `count` blocks of it."""
    blocks = guide.features(pair.view)
    if guide.output.any():
        pair = tighten(pair, guide.imagine(pair.view, blocks).ink)
    height, width = (side // 2 for side in pair.view.shape)
    near = near_person(pair.view.mask)
    ink, usable = (image[: 2 * height, : 2 * width] for image in (pair.neutral, pair.valid * near))
    targets = np.dstack([fold(ink[..., None]), cv2.resize(direction(ink), (width, height))])
    rows, columns = np.nonzero(usable[::2, ::2] > 0.5)
    chosen = np.random.default_rng(0).permutation(len(rows))[:count]
    return pair.field, (blocks[rows[chosen], columns[chosen]], targets[rows[chosen], columns[chosen]])


def fit_head(guide: Guide, samples: Sequence[Samples], epochs: int) -> Guide:
    """Fit the hidden layer for some `epochs`, if any, and then the output by ridge regression."""
    x, y = (np.concatenate(part) for part in zip(*samples, strict=True))
    mean, deviation = x.mean(0), x.std(0) + 0.05
    x = (x - mean) / deviation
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
            network.fit(x, y * np.float32([5, 5, 5, 5, 1, 1]))  # Ink matters more than direction.
        weights, bias = network.coefs_[0], network.intercepts_[0]
    ridge = Ridge(alpha=1e-3 * len(x)).fit(np.hstack([x, np.maximum(x @ weights + bias, 0)]), y)
    direct, through = np.split(ridge.coef_.T, [FEATURES])
    hidden = np.vstack([weights / deviation[:, None], bias - mean / deviation @ weights])
    output = np.vstack([direct / deviation[:, None], through, ridge.intercept_ - mean / deviation @ direct])
    return Guide(guide.trunk, hidden.astype(np.float32), output.astype(np.float32))
