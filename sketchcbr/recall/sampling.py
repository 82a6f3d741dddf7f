"""Per-pixel search among examples: Chen's expected sketch image and Jin's sharpening by analogy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.cores import halves
from sketchcbr.errors import SketchError
from sketchcbr.geometry import blur, doubled, shrunk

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
    sources, targets, size = _unit(photos[nearest]), _unit(sketches[nearest]), settings.neighbourhood
    box = partial(cv2.blur, ksize=(size, size))
    mean = _each(box, sources)
    gain = 1 / np.sqrt((_each(box, sources**2) - mean**2).clip(0, 1) + 1e-4)
    count = max(1, round(settings.share * len(nearest)))
    return _sample(photo, sources, targets, gain, -gain * mean, box(photo), size, settings.search, count)


def sharpen(blend: np.ndarray, sketches: np.ndarray, levels: int = 3, search: int = 5) -> np.ndarray:
    """Image analogies: do to `blend` what turns the blurred `sketches` back into themselves.

    Each level is matched together with the detail that the coarser ones have added.
    """
    halve = partial(shrunk, factor=2)
    sharp, count = _unit(sketches), min(2, len(sketches))
    pyramid = [(blend, _each(partial(blur, sigma=1), sharp), sharp)]  # B, A and A'
    for _ in range(levels - 1):
        query, soft, sharp = pyramid[-1]
        pyramid.append((halve(query), _each(halve, soft), _each(halve, sharp)))
    added, known = np.zeros_like(pyramid[-1][0]), np.zeros_like(pyramid[-1][1])
    for query, soft, sharp in reversed(pyramid):
        sources, ones = soft + known, np.ones_like(soft)
        # The nearest neighbourhood has the largest mean(q·s) − mean(s²) / 2.
        offset = -0.5 * _each(partial(cv2.blur, ksize=(5, 5)), sources**2)
        added = added + _sample(query + added, sources, sharp - sources, ones, offset, ones[0], 5, search, count)
        if query is not blend:
            added, known = doubled(added), _each(doubled, sharp - soft)
    return (blend + added).clip(0, 1)


def _unit(stack: np.ndarray) -> np.ndarray:
    return stack * np.float32(1 / 255)


def _each(change: Callable[[np.ndarray], np.ndarray], stack: np.ndarray) -> np.ndarray:
    return np.stack([change(image) for image in stack])


def _sample(
    query: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    level: np.ndarray,
    size: int,
    search: int,
    count: int,
) -> np.ndarray:
    """Average the targets of the `count` best examples, each at its best place in the search window.

    A neighbourhood s scores gain·mean(q·s) + offset·level against the query's q. A margin stays 0.
    """
    scores, inks = np.full(sources.shape, -1e30, np.float32), np.zeros_like(sources)
    halves(partial(_search, query, sources, targets, gain, offset, level, size, search, scores, inks), len(sources))
    return _mean_of_best(scores.reshape(len(inks), -1), inks.reshape(len(inks), -1), count).reshape(query.shape)


@kernel
def _search(
    query: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    level: np.ndarray,
    size: int,
    search: int,
    scores: np.ndarray,
    inks: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill in the best score and its ink at each pixel of some examples.

    Loops run along rows, many pixels at once. A slice of each row would cost more than the work on it.
    """
    height, width = query.shape
    half, reach = size // 2, search // 2
    margin, area = half + reach, np.float32(1 / size**2)
    columns, window = np.empty(width - 2 * reach, np.float32), np.empty(max(width - 2 * margin, 0), np.float32)
    for n in range(start, stop):
        for shift in range(search * search):
            dy, left = shift // search - reach, shift % search
            columns[:] = 0  # Products, summed down `size` rows
            for row in range(reach, height - reach):
                for x in range(len(columns)):
                    columns[x] += query[row, np.uint64(x + reach)] * sources[n, row + dy, np.uint64(x + left)]
                y = row - half
                if y < margin:
                    continue
                window[:] = 0
                for tap in range(size):
                    for x in range(len(window)):
                        window[x] += columns[np.uint64(x + tap)]
                for x in range(len(columns)):
                    columns[x] -= query[y - half, np.uint64(x + reach)] * sources[n, y - half + dy, np.uint64(x + left)]
                for x in range(len(window)):
                    here, there = (n, y, np.uint64(x + margin)), (n, y + dy, np.uint64(x + left + half))
                    score = window[x] * area * gain[there] + level[here[1:]] * offset[there]
                    top, ink, theirs = scores[here], inks[here], targets[there]
                    inks[here], scores[here] = theirs if score > top else ink, max(score, top)


@kernel
def _mean_of_best(scores: np.ndarray, inks: np.ndarray, count: int) -> np.ndarray:
    """Return the mean of each column's `inks` over the rows with its `count` highest `scores`."""
    mean, beaten = np.zeros(scores.shape[1], np.float32), np.empty(scores.shape[1], np.int32)
    for n in range(len(scores)):
        beaten[:] = 0
        for other in range(len(scores)):
            for p in range(len(mean)):
                beaten[p] += (scores[other, p] > scores[n, p]) | ((scores[other, p] == scores[n, p]) & (other < n))
        for p in range(len(mean)):
            mean[p] += inks[n, p] * np.float32(beaten[p] < count) / np.float32(count)
    return mean
