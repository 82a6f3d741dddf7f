"""What the photo shows more finely than the guide can: strands, creases, edges, and light and shade."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.geometry import blur, doubled, gradient, magnitude, percentile, ramp, shrunk, structure
from sketchcbr.see.view import View

FLOOR = 0.1  # Of white. It keeps the noise of deep shadow from growing without bound in log lightness.
FAINT = 2e-4  # The squared slope of the faintest strand that is more than noise
CLEAR = (0.3, 0.75)  # How parallel strands are, from not to be followed to wholly so


class Texture(NamedTuple):
    """Pictures are (H, W) float32 on the canvas unless said otherwise."""

    darkness: np.ndarray  # From 0 at the photo's white to 1 at its black
    light: np.ndarray  # Log lightness
    fine_light: np.ndarray  # (2H, 2W), likewise
    flow: np.ndarray  # (2, H, W) doubled angles along each strand, as long as it is clear
    sweep: np.ndarray  # (2, H, W), likewise for whole locks
    order: np.ndarray  # 1 where strands are parallel enough to be followed
    creases: np.ndarray  # (2H, 2W), from −1 on a thin bright line to 1 on a thin dark one
    edges: np.ndarray  # The change in colour over a pixel


def texture_of(view: View) -> Texture:
    grey = cv2.cvtColor(view.detail, cv2.COLOR_RGB2GRAY)
    black, white = _extremes(view)
    lightness = ((np.arange(256, dtype=np.float32) - black) / (white - black)).clip(0, 1.2)
    logarithm = np.log(lightness + FLOOR)
    fine_light = cv2.LUT(grey, logarithm)
    *tensor, light = (shrunk(image, 2) for image in (*structure(fine_light), fine_light))
    # One strong edge must not outvote many faint strands, nor the silhouette those inside it.
    energy = blur(tensor[2], 1.5)
    weight = ramp(blur(view.mask, 2), 0.5, 0.9) / (energy + FAINT)
    cosine, sine, total = (blur(part * weight, 2.2) for part in tensor)
    flow, sweep = np.stack([cosine, sine]), np.stack([blur(cosine, 7), blur(sine, 7)])
    order = ramp(blur(magnitude(*flow), 8) / (blur(total, 8) + 0.05), *CLEAR)
    contrast = 2.5 * np.sqrt(blur(energy, 2)) + 0.08
    creases = (doubled(blur(light, 1.6)) - blur(fine_light, 0.7)) / doubled(contrast)
    slopes = gradient(blur(cv2.LUT(view.rgb, logarithm), 1.0))
    edges = np.sqrt(cv2.transform(slopes[0] ** 2 + slopes[1] ** 2, np.full((1, 3), 1 / 3, np.float32)))
    darkness = (1 + FLOOR - cv2.exp(light)).clip(0, 1)
    return Texture(darkness, light, fine_light, flow, sweep, order, _combed(creases.clip(-1, 1), flow), edges)


def _extremes(view: View) -> tuple[float, float]:
    """Return the greys that stand for black and white, which a dim or hazy photo does not reach."""
    mask, sample = view.mask[::3, ::3], np.stack(cv2.split(view.rgb))[:, ::3, ::3]
    black, white = percentile(sample.mean(0)[mask >= 0.5 * mask.max()], 0.5), percentile(sample.max(0), 98)
    return min(0.8 * black, 70.0), max(0.25 * 255 + 0.75 * white, 130.0)


def _combed(creases: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Average (2H, 2W) creases along the flow, which keeps strands and wrinkles and loses pores and noise."""
    across, down = cv2.polarToCart(None, 0.5 * cv2.phase(flow[0], flow[1]))
    combed = np.zeros_like(creases)
    _along(creases.ravel(), across, down, combed.ravel())
    return combed


@kernel
def _along(image: np.ndarray, across: np.ndarray, down: np.ndarray, combed: np.ndarray) -> None:
    """The fine pictures are flat, and their indices unsigned, which spares numba's test for negative ones."""
    margin, width = 2, 2 * across.shape[1]
    for block_row in range(margin, across.shape[0] - margin):
        for block_column in range(margin, across.shape[1] - margin):
            dx, dy = across[block_row, block_column], down[block_row, block_column]
            near = (int(1.3 * dy + 8.5) - 8) * width + int(1.3 * dx + 8.5) - 8
            middle = (int(2.6 * dy + 8.5) - 8) * width + int(2.6 * dx + 8.5) - 8
            far = (int(3.9 * dy + 8.5) - 8) * width + int(3.9 * dx + 8.5) - 8
            for pixel in range(4):
                n = (2 * block_row + pixel // 2) * width + 2 * block_column + pixel % 2
                total = image[np.uint64(n)] + image[np.uint64(n + near)] + image[np.uint64(n - near)]
                total += image[np.uint64(n + middle)] + image[np.uint64(n - middle)]
                total += image[np.uint64(n + far)] + image[np.uint64(n - far)]
                combed[np.uint64(n)] = total * np.float32(1 / 6)
