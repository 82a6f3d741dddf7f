"""The guide: a small U-Net trunk shared by all hands, and a head of the artist's own.

It runs on numpy and BLAS. Training passes PyTorch's operations to the same `trunk` function.
"""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np

from sketchcbr.cores import halves
from sketchcbr.geometry import blur, doubled, fill, gradient
from sketchcbr.imagine.convolution import Layer
from sketchcbr.see import landmarks
from sketchcbr.see.view import View
from sketchcbr.stored import array, require

INPUTS = 6
WIDTHS = (32, 48, 64, 80, 96)  # Channels at 1/2, 1/4, ... 1/32 of the canvas
STRIDE = 2 ** len(WIDTHS)
FEATURES = WIDTHS[0] + WIDTHS[1] + 4 * INPUTS
OUTPUTS = 6  # Ink for each pixel of a 2×2 block, and the block's stroke direction
HIDDEN = 32
Features = tuple[Any, Any, Any]  # At 1/2 of the canvas, at 1/4, and the inputs in 2×2 blocks


class Imagined(NamedTuple):
    """The sketch in the artist's mind, on a view's canvas."""

    ink: np.ndarray  # (H, W) float32
    direction: np.ndarray  # (2, H, W) float32, the two parts of what `direction` returns


@dataclass(frozen=True, eq=False)
class Guide:
    """A copy of the trunk, and the artist's head: one hidden layer beside a linear path."""

    trunk: dict[str, Annotated[np.ndarray, array("float16", None, None, within=(-300, 300))]]
    hidden: Annotated[np.ndarray, array("float32", FEATURES + 1, HIDDEN, within=(-300, 300))]
    output: Annotated[np.ndarray, array("float32", FEATURES + HIDDEN + 1, OUTPUTS, within=(-300, 300))]

    def __post_init__(self) -> None:
        shapes = {name: shape for name, (shape, _) in _layout().items()}
        require({name: w.shape for name, w in self.trunk.items()} == shapes, "the guide is malformed")

    @cached_property
    def layers(self) -> dict[str, Layer]:
        return layers_of(self.trunk)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(b"".join(self.trunk[name].tobytes() for name in sorted(self.trunk))).digest()

    def features(self, view: View) -> Features:
        """Return what the trunk makes of a view, and keep it there: artists mostly share one trunk."""
        return view.keep(self.digest, lambda: features(self.layers, inputs(view.colour, view.mask, view.mesh)))

    def imagine(self, view: View) -> Imagined:
        """Return the sketch that the artist has in mind."""
        fine, coarse, blocks = self.features(view)
        first = np.hstack([self.hidden, np.vstack([self.output[:FEATURES], self.output[-1]])])  # Both paths at once
        from_fine, from_coarse, from_blocks, bias = np.split(first, np.cumsum([*WIDTHS[:2], 4 * INPUTS]))
        sums = doubled(coarse @ from_coarse + bias)  # Doubling is linear, so it may come second.
        out = np.empty((*sums.shape[:2], OUTPUTS), np.float32)

        def rows(start: int, stop: int) -> None:
            for band in (slice(top, min(top + 12, stop)) for top in range(start, stop, 12)):
                own = sums[band] + fine[band] @ from_fine + blocks[band] @ from_blocks
                out[band] = own[..., HIDDEN:] + own.clip(0, np.inf)[..., :HIDDEN] @ self.output[FEATURES:-1]

        halves(rows, len(out))
        out = cv2.patchNaNs(out).clip(-1, 1)
        height, width = view.shape
        ink = unfold(out[..., :4], view.shape).clip(0, 1) * near_person(view.mask)
        return Imagined(ink, np.stack([doubled(out[..., n])[:height, :width] for n in (4, 5)]))


def near_person(mask: np.ndarray) -> np.ndarray:
    """Return 1 where ink may be; smudges on the paper beyond are no part of a style."""
    return np.minimum(4 * blur(mask, 5), 1)


class Ops(NamedTuple):
    """What `trunk` needs of an array library."""

    conv: Callable[[str, Any, int, int], Any]  # (name, x, channels, size): convolution, bias and ReLU
    fold: Callable[[Any], Any]  # 2×2 blocks of pixels into channels
    double: Callable[[Any], Any]  # Bilinear upsampling


def trunk(x: Any, ops: Ops) -> Features:
    """Return the parts that, with the second one doubled, give `FEATURES` numbers for each 2×2 block."""
    blocks = ops.fold(x)
    levels = [ops.conv("down0", blocks, WIDTHS[0], 3)]
    for n, width in enumerate(WIDTHS[1:], 1):
        x = ops.conv(f"fold{n}", ops.fold(levels[-1]), width, 1)
        levels.append(x + ops.conv(f"down{n}", x, width, 3))
    for n in reversed(range(len(WIDTHS) - 1)):
        x = levels[n] + ops.double(ops.conv(f"lift{n}", levels[n + 1], WIDTHS[n], 1))
        levels[n] = x + ops.conv(f"up{n}", x, WIDTHS[n], 3)
    return ops.conv("last", levels[0], WIDTHS[0], 3), levels[1], blocks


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


def features(layers: Mapping[str, Layer], x: np.ndarray) -> Features:
    """Run the trunk on (H, W, INPUTS), padded up to the stride."""
    x = cv2.copyMakeBorder(x, 0, -x.shape[0] % STRIDE, 0, -x.shape[1] % STRIDE, cv2.BORDER_REPLICATE)
    return trunk(x, Ops(lambda name, x, *_: layers[name](x), fold, doubled))


def joined(parts: Features) -> np.ndarray:
    """Return the (H/2, W/2, FEATURES) that a head is fitted to."""
    return np.dstack([parts[0], doubled(parts[1]), parts[2]])


def layers_of(matrices: Mapping[str, np.ndarray]) -> dict[str, Layer]:
    return {name: Layer(matrices[name], size) for name, (_, size) in _layout().items()}


def _layout() -> dict[str, tuple[tuple[int, int], int]]:
    """Return the shape of each layer's matrix, and the size of its window."""
    layout = {}

    def conv(name: str, x: np.ndarray, channels: int, size: int) -> np.ndarray:
        layout[name] = (len(x) * size * size + 1, channels), size
        return np.zeros(channels)

    trunk(np.zeros(INPUTS), Ops(conv, lambda x: np.tile(x, 4), lambda x: x))
    return layout


def fold(x: np.ndarray) -> np.ndarray:
    """Turn (2H, 2W, C) into (H, W, 4C)."""
    height, width = x.shape[0] // 2, x.shape[1] // 2
    return x.reshape(height, 2, width, -1).swapaxes(1, 2).reshape(height, width, -1)


def direction(ink: np.ndarray, sigma: float = 2.5) -> np.ndarray:
    """Return (H, W, 2): along which way lines run, as cosine and sine of twice their angle.

    The vector is as long as the lines are parallel and strong, at most 1.
    """
    gx, gy = gradient(ink)
    tensor = blur(cv2.merge([gy * gy - gx * gx, -2 * gx * gy, gx * gx + gy * gy]), sigma)
    return tensor[..., :2] / (tensor[..., 2:] + 4e-4)


def unfold(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Turn (H, W, 4) into a (2H, 2W) picture, cut to `shape`."""
    height, width = blocks.shape[:2]
    pixels = blocks.reshape(height, width, 2, 2).swapaxes(1, 2).reshape(2 * height, 2 * width)
    return np.ascontiguousarray(pixels[: shape[0], : shape[1]], np.float32)
