"""Convolution layers on BLAS. A 3×3 one takes a quarter of the products by Winograd's F(4×4, 3×3).

Lavin and Gray (2016) write it Aᵀ[(G g Gᵀ) ⊙ (Bᵀ d B)]A, for a filter g and a 6×6 tile d of the picture.
"""

from functools import partial

import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.cores import halves

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_BATCH = 120  # Tiles at a time, so that they stay in the cache


class Layer:
    """A zero-padded convolution and a ReLU, from a matrix with a row for each input and then one for the bias."""

    def __init__(self, matrix: np.ndarray, size: int) -> None:
        self.weights, self.bias = np.asarray(matrix[:-1], np.float32), np.asarray(matrix[-1], np.float32)
        if size == 3:
            filters = np.kron(_G, _G) @ self.weights.reshape(9, -1)
            self.weights = filters.reshape(36, -1, len(self.bias)).astype(np.float32)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Return the (H, W, K) response to (H, W, C) float32."""
        x, out = np.ascontiguousarray(x), np.empty((*x.shape[:2], len(self.bias)), np.float32)
        halves(partial(_winograd if self.weights.ndim == 3 else _pointwise, x, self.weights, self.bias, out), len(x), 4)
        return out


def _pointwise(x: np.ndarray, weights: np.ndarray, bias: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    (x[start:stop] @ weights + bias).clip(0, np.inf, out=out[start:stop])


@kernel
def _winograd(x: np.ndarray, filters: np.ndarray, bias: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    height, width, channels = x.shape
    across = (width + 3) // 4
    end = (stop + 3) // 4 * across
    for first in range(start // 4 * across, end, _BATCH):
        count = min(_BATCH, end - first)
        tiles, sums = np.empty((36, count, channels), np.float32), np.empty((36, count, len(bias)), np.float32)
        for n in range(count):
            top, left = (first + n) // across * 4 - 1, (first + n) % across * 4 - 1
            for i in range(6):
                for j in range(6):
                    row, column = min(max(top + i, 0), height - 1), min(max(left + j, 0), width - 1)
                    inside = np.float32(row == top + i and column == left + j)
                    for c in range(channels):
                        tiles[6 * i + j, n, c] = x[row, column, c] * inside
        _spread(tiles.reshape(6, -1))
        for i in range(6):
            _spread(tiles[6 * i : 6 * i + 6].reshape(6, -1))
            for place in range(6 * i, 6 * i + 6):
                np.dot(tiles[place], filters[place], sums[place])
        _gather(sums.reshape(6, -1))
        for i in range(4):
            _gather(sums[6 * i : 6 * i + 6].reshape(6, -1))
            for n in range(count):
                row, left = (first + n) // across * 4 + i, (first + n) % across * 4
                for j in range(min(4, width - left) if row < height else 0):
                    for k in range(len(bias)):
                        out[row, left + j, k] = max(sums[6 * i + j, n, k] + bias[k], np.float32(0))


@kernel
def _spread(d: np.ndarray) -> None:
    """Multiply six rows by Bᵀ, in place."""
    two, four, five = np.float32(2), np.float32(4), np.float32(5)
    for n in range(d.shape[1]):
        first, last = four * d[0, n] - five * d[2, n] + d[4, n], four * d[1, n] - five * d[3, n] + d[5, n]
        a, b, c, e = d[4, n] - four * d[2, n], d[3, n] - four * d[1, n], d[4, n] - d[2, n], two * (d[3, n] - d[1, n])
        d[0, n], d[1, n], d[2, n], d[3, n], d[4, n], d[5, n] = first, a + b, a - b, c + e, c - e, last


@kernel
def _gather(m: np.ndarray) -> None:
    """Multiply six rows by Aᵀ, into the first four."""
    two, four, eight = np.float32(2), np.float32(4), np.float32(8)
    for n in range(m.shape[1]):
        a, b, c, d = m[1, n] + m[2, n], m[1, n] - m[2, n], m[3, n] + m[4, n], m[3, n] - m[4, n]
        m[0, n], m[1, n], m[2, n], m[3, n] = m[0, n] + a + c, b + two * d, a + four * c, b + eight * d + m[5, n]
