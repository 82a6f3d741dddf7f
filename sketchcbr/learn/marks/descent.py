"""Run a `Network`'s layout in JAX, and descend on its weights."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.ndimage import gaussian_filter1d

from sketchcbr.network.layout import Layer, Network

Weights = dict[int, tuple[Any, Any]]  # By layer: a (size, size, in, out) kernel, and a bias
_AXES = ("NHWC", "HWIO", "NHWC")
MOMENTUM, MEMORY = 0.8, 0.98  # Adam's β₁ and β₂


def _double(x: Array) -> Array:
    down, across = (cv2.resize(np.eye(side, dtype=np.float32), (side, 2 * side)) for side in x.shape[1:3])
    return jnp.einsum("Hh,nhwc,Ww->nHWc", down, x, across)


_OPERATIONS: dict[str, Callable[..., Array]] = {
    "relu": jax.nn.relu,
    "hardswish": jax.nn.hard_swish,
    "hardsigmoid": jax.nn.hard_sigmoid,
    "add": jnp.add,
    "multiply": jnp.multiply,
    "double": _double,
    "mean": lambda x: x.mean((1, 2), keepdims=True),
}


def weights_in(network: Network) -> Weights:
    return {
        n: (layer.kernel.astype(np.float32).transpose(2, 3, 1, 0), layer.bias.astype(np.float32))
        for n, layer in enumerate(network.layers, 1)
        if layer.kernel is not None and layer.bias is not None
    }


def with_weights(network: Network, weights: Weights) -> Network:
    layers = list(network.layers)
    for n, (kernel, bias) in weights.items():
        kernel = np.ascontiguousarray(np.transpose(kernel, (3, 2, 0, 1)), np.float16)
        layers[n - 1] = Layer("conv", layers[n - 1].reads, kernel, np.array(bias, np.float16), layers[n - 1].stride)
    return Network(network.inputs, network.outputs, tuple(layers))


def run(layers: Sequence[Layer], weights: Mapping[int, tuple[Any, Any]], x: Array) -> list[Array]:
    """Return an (N, H, W, C) input, and each layer's result."""
    results = [x]
    for n, layer in enumerate(layers, 1):
        reads = [results[read] for read in layer.reads]
        if layer.operation == "conv":
            results.append(_convolve(reads[0], weights[n][0], layer.stride) + weights[n][1])
        else:
            results.append(_OPERATIONS[layer.operation](*reads))
    return results


def _convolve(x: Array, kernel: Any, stride: int) -> Array:
    size, margin = len(kernel), [(len(kernel) // 2,) * 2] * 2
    if size == 1:
        return x[:, ::stride, ::stride] @ kernel[0, 0]
    if kernel.shape[2] == x.shape[3]:
        return jax.lax.conv_general_dilated(x, kernel, (stride,) * 2, margin, dimension_numbers=_AXES)
    padded, (height, width) = jnp.pad(x, [(0, 0), *margin, (0, 0)]), x.shape[1:3]  # XLA's grouped kind is slow.
    shifted = (padded[:, y : y + height, z : z + width] * kernel[y, z, 0] for y, z in np.ndindex(size, size))
    return sum(shifted, jnp.zeros(()))[:, ::stride, ::stride]


def blurred(x: Array, sigma: float, shrink: int = 1) -> Array:
    """Blur square pictures in the last two axes, and keep the mean of each block of `shrink`² pixels."""
    matrix = blur_matrix(x.shape[-1], sigma, shrink)
    return matrix @ (x @ matrix.T)


@cache
def blur_matrix(side: int, sigma: float, shrink: int = 1) -> np.ndarray:
    matrix = gaussian_filter1d(np.eye(side, dtype=np.float32), sigma or 0.1, axis=0)
    return matrix.reshape(side // shrink, shrink, side).mean(1)


def adam(
    weights: Weights, moments: tuple[Weights, Weights], slopes: Weights, rate: Array, step: Array
) -> tuple[Weights, tuple[Weights, Weights]]:
    """Return the weights and moments after one step (Kingma and Ba 2015)."""
    mean = jax.tree.map(lambda old, slope: MOMENTUM * old + (1 - MOMENTUM) * slope, moments[0], slopes)
    square = jax.tree.map(lambda old, slope: MEMORY * old + (1 - MEMORY) * slope**2, moments[1], slopes)

    def moved(weight: Array, mean: Array, square: Array) -> Array:
        return weight - rate * mean / (jnp.sqrt(square / (1 - MEMORY**step)) + 1e-8)

    return jax.tree.map(moved, weights, mean, square), (mean, square)
