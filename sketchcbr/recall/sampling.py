"""Per-pixel search among examples: Chen's expected sketch image and Jin's sharpening by analogy."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.errors import SketchError

MAX_EXAMPLES = 96


@dataclass(frozen=True)
class Sampling:
    """The settings of Chen et al., §3.2."""

    neighbourhood: int = 7
    search: int = 5
    share: float = 0.25  # K, as a share of the examples

    def __post_init__(self) -> None:
        if self.neighbourhood not in range(3, 32, 2) or self.search not in range(1, 16, 2) or not 0 < self.share <= 1:
            raise SketchError("Use an odd neighbourhood of 3 to 31, an odd search of 1 to 15 and a share up to 1.")


def expected_sketch(photo: np.ndarray, photos: np.ndarray, sketches: np.ndarray, settings: Sampling) -> np.ndarray:
    """Return T': at each pixel, the mean ink of the K examples whose photos correlate best around it.

    `photo` is (H, W) float32; `photos` and `sketches` are (N, H, W) uint8, all in the mean shape.
    """
    nearest = np.argsort([cv2.norm(other, np.asarray(photo * 255, np.uint8)) for other in photos])[:MAX_EXAMPLES]
    sources, targets = _interleave(photos[nearest]), _interleave(sketches[nearest])
    window = (settings.neighbourhood,) * 2
    mean = cv2.blur(sources, window).reshape(sources.shape)
    gain = 1 / np.sqrt(np.maximum(cv2.blur(sources**2, window).reshape(sources.shape) - mean**2, 0) + 1e-4)
    count = max(1, round(settings.share * len(nearest)))
    return _sample(
        photo, cv2.blur(photo, window), sources, targets, gain, -gain * mean, window[0], settings.search, count
    )


def sharpen(blend: np.ndarray, sketches: np.ndarray, levels: int = 3, search: int = 5) -> np.ndarray:
    """Image analogies: do to `blend` what turns the blurred `sketches` back into themselves.

    Each level is matched together with the detail that the coarser ones have added.
    """
    sharp = _interleave(sketches)
    pyramid = [(blend, cv2.GaussianBlur(sharp, (7, 7), 1).reshape(sharp.shape), sharp)]  # B, A and A'
    for _ in range(levels - 1):
        pyramid.append(tuple(_resize(image, 0.5) for image in pyramid[-1]))  # type: ignore[arg-type]
    added, known = np.zeros_like(pyramid[-1][0]), np.zeros_like(pyramid[-1][1])
    for query, soft, sharp in reversed(pyramid):
        sources = soft + known
        # The nearest neighbourhood has the largest mean(q·s) − mean(s²) / 2.
        offset = -0.5 * cv2.blur(sources**2, (5, 5)).reshape(sources.shape)
        ones = np.ones_like(sources)
        added = added + _sample(
            query + added, ones[..., 0].copy(), sources, sharp - sources, ones, offset, 5, search, min(2, len(sketches))
        )
        if query is not blend:
            added, known = _resize(added, 2), _resize(sharp - soft, 2)
    return (blend + added).clip(0, 1)


def _interleave(stack: np.ndarray) -> np.ndarray:
    """Turn (N, H, W) uint8 into (H, W, N) float32, so that the search runs on many examples at once."""
    return np.ascontiguousarray(stack.transpose(1, 2, 0)) * np.float32(1 / 255)


def _resize(image: np.ndarray, factor: float) -> np.ndarray:
    resized = cv2.resize(image, None, fx=factor, fy=factor)
    return resized.reshape(resized.shape[:2] + image.shape[2:])


@kernel
def _sample(
    query: np.ndarray,
    level: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    size: int,
    search: int,
    count: int,
) -> np.ndarray:
    """Average the targets of the `count` best examples, each at its best place in the search window.

    A neighbourhood s scores gain·mean(q·s) + offset·level against the query's q. A margin stays 0.
    """
    height, width, examples = sources.shape
    half, reach = size // 2, search // 2
    margin, area = half + reach, np.float32(1 / size**2)
    out = np.zeros((height, width), np.float32)
    columns = np.zeros((search * search, width, examples), np.float32)  # Products, summed down `size` rows
    best, found = np.empty((width, examples), np.float32), np.zeros((width, examples), np.float32)
    window = np.empty(examples, np.float32)
    for row in range(reach, height - reach):
        y, gone = row - half, max(row - size, reach)
        best[:] = -1e30
        for shift in range(search * search):
            dy, dx, sums = shift // search - reach, shift % search - reach, columns[shift]
            for x in range(reach, width - reach):
                new, old = query[row, x], query[gone, x] * np.float32(row - size >= reach)
                entering, leaving, own = sources[row + dy, x + dx], sources[gone + dy, x + dx], sums[x]
                for n in range(examples):
                    own[n] += new * entering[n] - old * leaving[n]
            if y < margin:
                continue
            window[:] = 0
            for x in range(reach, reach + size - 1):
                for n in range(examples):
                    window[n] += sums[x, n]
            for x in range(margin, width - margin):
                gains, offsets, inks = gain[y + dy, x + dx], offset[y + dy, x + dx], targets[y + dy, x + dx]
                right, left, top, ink, here = sums[x + half], sums[x - half], best[x], found[x], level[y, x]
                for n in range(examples):
                    total = window[n] + right[n]
                    score = total * area * gains[n] + here * offsets[n]
                    ink[n], top[n] = inks[n] if score > top[n] else ink[n], max(score, top[n])
                    window[n] = total - left[n]
        for x in range(margin, width - margin if y >= margin else 0):
            for _ in range(count):
                winner = 0
                for n in range(1, examples):
                    winner = n if best[x, n] > best[x, winner] else winner
                out[y, x] += found[x, winner] / count
                best[x, winner] = -1e30
    return out
