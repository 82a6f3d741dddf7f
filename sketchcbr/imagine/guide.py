"""The guide: a small U-Net trunk shared by all hands, and a head of the artist's own.

It runs on numpy and BLAS. Training passes PyTorch's operations to the same `trunk` function.
"""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.cores import both
from sketchcbr.geometry import blur, fill
from sketchcbr.see import landmarks
from sketchcbr.see.view import View
from sketchcbr.stored import array, require

INPUTS = 6
WIDTHS = (32, 48, 64, 80, 96)  # Channels at 1/2, 1/4, ... 1/32 of the canvas
STRIDE = 2 ** len(WIDTHS)
FEATURES = WIDTHS[0] + WIDTHS[1] + 4 * INPUTS
OUTPUTS = 6  # Ink for each pixel of a 2×2 block, and the block's stroke direction
HIDDEN = 32


class Imagined(NamedTuple):
    """The sketch in the artist's mind, on a view's canvas."""

    ink: np.ndarray  # (H, W) float32
    direction: np.ndarray  # (H, W, 2) float32, as `direction` returns it


@dataclass(frozen=True, eq=False)
class Guide:
    """A copy of the trunk, and the artist's head: one hidden layer beside a linear path."""

    trunk: dict[str, Annotated[np.ndarray, array("float16", None, None, within=(-300, 300))]]
    hidden: Annotated[np.ndarray, array("float32", FEATURES + 1, HIDDEN, within=(-300, 300))]
    output: Annotated[np.ndarray, array("float32", FEATURES + HIDDEN + 1, OUTPUTS, within=(-300, 300))]

    def __post_init__(self) -> None:
        require({name: w.shape for name, w in self.trunk.items()} == layer_shapes(), "the guide is malformed")

    @cached_property
    def weights(self) -> dict[str, np.ndarray]:
        return {name: matrix.astype(np.float32) for name, matrix in self.trunk.items()}

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(b"".join(self.trunk[name].tobytes() for name in sorted(self.trunk))).digest()

    def features(self, view: View) -> np.ndarray:
        return features(self.weights, inputs(view.colour, view.mask, view.mesh))

    def kept_features(self, view: View) -> np.ndarray:
        """Return `features`, and keep them with the view: artists mostly share one trunk."""
        if (kept := view.features.get(self.digest)) is None:
            kept = view.features[self.digest] = self.features(view)
        return kept

    def imagine(self, view: View, blocks: np.ndarray | None = None) -> Imagined:
        """Return the sketch that the artist has in mind; `blocks` are the view's features, if at hand."""
        blocks = self.features(view) if blocks is None else blocks
        linear = np.vstack([self.output[:FEATURES], self.output[-1]])
        out = convolve(blocks, linear, 1, -1e6) + convolve(blocks, self.hidden, 1) @ self.output[FEATURES:-1]
        out = np.nan_to_num(out, copy=False).clip(-1, 1)
        ink = unfold(out[..., :4], view.shape).clip(0) * near_person(view.mask)
        return Imagined(ink, cv2.resize(out[..., 4:], None, fx=2, fy=2)[: len(ink), : ink.shape[1]])


def near_person(mask: np.ndarray) -> np.ndarray:
    """Return 1 where ink may be; smudges on the paper beyond are no part of a style."""
    return np.minimum(4 * blur(mask, 5), 1)


class Ops(NamedTuple):
    """What `trunk` needs of an array library."""

    conv: Callable[[str, Any, int, int], Any]  # (name, x, channels, size): convolution, bias and ReLU
    fold: Callable[[Any], Any]  # 2×2 blocks of pixels into channels
    double: Callable[[Any], Any]  # Bilinear upsampling
    join: Callable[[list[Any]], Any]  # Concatenation of channels


def trunk(x: Any, ops: Ops) -> Any:
    """Return `FEATURES` numbers for each 2×2 block of the inputs."""
    blocks = ops.fold(x)
    levels = [ops.conv("down0", blocks, WIDTHS[0], 3)]
    for n, width in enumerate(WIDTHS[1:], 1):
        x = ops.conv(f"fold{n}", ops.fold(levels[-1]), width, 1)
        levels.append(x + ops.conv(f"down{n}", x, width, 3))
    for n in reversed(range(len(WIDTHS) - 1)):
        x = levels[n] + ops.double(ops.conv(f"lift{n}", levels[n + 1], WIDTHS[n], 1))
        levels[n] = x + ops.conv(f"up{n}", x, WIDTHS[n], 3)
    last = ops.conv("last", levels[0], WIDTHS[0], 3)
    return ops.join([last, ops.double(levels[1]), blocks])


def inputs(colour: np.ndarray, mask: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Return (H, W, INPUTS) float32: masked colour, local contrast, the mask and a drawing of the mesh."""
    keep = np.minimum(2.5 * blur(mask, 2), 1)  # A little wide, so that the true outline is in sight.
    light, red, yellow = cv2.split(colour)
    detail = light - blur(light, 3)
    contrast = detail / (blur(np.abs(detail), 6) + 0.04)
    chart = 0.4 * fill(mask.shape, mesh[landmarks.OVAL])
    chart += 0.5 * fill(mask.shape, mesh[landmarks.LIPS], *mesh[list(landmarks.BROWS)])
    chart -= 1.4 * fill(mask.shape, mesh[landmarks.MOUTH], *mesh[list(landmarks.EYES)])
    chart += fill(mask.shape, mesh[[*landmarks.NOSE_BASE, 4]]) * 0.8
    return cv2.merge([light * keep, red * keep, yellow * keep, 0.5 * contrast * keep, mask, chart])


def features(weights: Mapping[str, np.ndarray], x: np.ndarray) -> np.ndarray:
    """Run the trunk on (H, W, INPUTS) and return (H/2, W/2, FEATURES), padded up to the stride."""

    def conv(name: str, x: np.ndarray, channels: int, size: int) -> np.ndarray:
        return convolve(x, weights[name], size)

    height, width = x.shape[:2]
    x = np.pad(x, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), "edge")
    ops = Ops(conv, fold, lambda x: cv2.resize(x, None, fx=2, fy=2), np.dstack)
    return trunk(x, ops)


def layer_shapes() -> dict[str, tuple[int, int]]:
    """Return the shape of each layer's matrix: a row for each input, then one for the bias."""
    shapes = {}

    def conv(name: str, x: int, channels: int, size: int) -> np.ndarray:
        shapes[name] = (np.size(x) * size * size + 1, channels)
        return np.zeros(channels)

    trunk(np.zeros(INPUTS), Ops(conv, lambda x: np.tile(x, 4), lambda x: x, np.hstack))
    return shapes


def fold(x: np.ndarray) -> np.ndarray:
    """Turn (2H, 2W, C) into (H, W, 4C)."""
    height, width = x.shape[0] // 2, x.shape[1] // 2
    return x.reshape(height, 2, width, -1).swapaxes(1, 2).reshape(height, width, -1)


def convolve(x: np.ndarray, matrix: np.ndarray, size: int, floor: float = 0.0) -> np.ndarray:
    """Return the zero-padded convolution of (H, W, C) with a layer's matrix, raised to `floor`: by default, a ReLU."""
    x, out = np.ascontiguousarray(x), np.empty((*x.shape[:2], matrix.shape[1]), np.float32)
    rows = partial(_convolve, x, matrix, size, np.float32(floor), out)
    both(partial(rows, 0, len(x) // 2), partial(rows, len(x) // 2, len(x)))
    return out


@kernel
def _convolve(
    x: np.ndarray, matrix: np.ndarray, size: int, floor: np.float32, out: np.ndarray, start: int, stop: int
) -> None:
    """Work on a few rows at a time, so that their unrolled windows stay in the cache."""
    height, width, channels = x.shape
    band, half = max(1, 256 // width), size // 2
    windows = np.ones((band * width, len(matrix)), np.float32)
    for top in range(start, stop, band):
        rows = min(band, stop - top)
        for n in range(rows * width):
            for tap in range(size * size):
                y, z = top + n // width + tap // size - half, n % width + tap % size - half
                source = x[min(max(y, 0), height - 1), min(max(z, 0), width - 1)]
                target, kept = windows[n, tap * channels :], np.float32(0 <= y < height and 0 <= z < width)
                for c in range(channels):
                    target[c] = source[c] * kept
        block = out[top : top + rows].reshape(rows * width, -1)
        np.dot(windows[: rows * width], matrix, block)
        flat = block.reshape(-1)
        for n in range(len(flat)):
            flat[n] = max(flat[n], floor)


def direction(ink: np.ndarray, sigma: float = 2.5) -> np.ndarray:
    """Return (H, W, 2): along which way lines run, as cosine and sine of twice their angle.

    The vector is as long as the lines are parallel and strong, at most 1.
    """
    gx, gy = (cv2.Scharr(ink, cv2.CV_32F, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    tensor = blur(cv2.merge([gy * gy - gx * gx, -2 * gx * gy, gx * gx + gy * gy]), sigma)
    return tensor[..., :2] / (tensor[..., 2:] + 4e-4)


def unfold(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Turn (H, W, 4) into a (2H, 2W) picture, cut to `shape`."""
    height, width = blocks.shape[:2]
    pixels = blocks.reshape(height, width, 2, 2).swapaxes(1, 2).reshape(2 * height, 2 * width)
    return np.ascontiguousarray(pixels[: shape[0], : shape[1]], np.float32)
