"""What describes a region of a photo or sketch (Jin et al., §4.2), and how alike two are."""

import numpy as np

from sketchcbr.compiled import inlined, kernel

BINS = 32
BLOCKS = (0, 64, 64 + BINS, 64 + 2 * BINS)  # Where SURF, grey, direction and shape context start


def describe(image: np.ndarray, inside: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return τ: SURF-64, grey and gradient-direction histograms, and 8 shape contexts a point.

    `image` is an (h, w) float32 crop in [0, 1], `inside` the region's pixels in it, `points` (k, 2).
    """
    found = _appearance(image, inside)
    surf, histograms = found[: BLOCKS[1]], found[BLOCKS[1] :]
    context = _shape_context(points.astype(np.float64))
    return np.concatenate([surf / (np.sqrt(surf @ surf) + 1e-6), histograms / max(histograms.sum() / 2, 1), context])


def feature_names(landmarks: tuple[int, ...]) -> list[str]:
    """Return a name for each number of τ, in a region with these points of the mesh. Stored artists use them."""
    counts = {"surf": BLOCKS[1], "grey": BINS, "direction": BINS} | {f"shape {point}": 8 for point in landmarks}
    return [f"{block} {n}" for block, count in counts.items() for n in range(count)]


@kernel
def _appearance(image: np.ndarray, inside: np.ndarray) -> np.ndarray:
    height, width = image.shape
    found = np.zeros(BLOCKS[-1], np.float32)
    surf, grey, turn = found[: BLOCKS[1]], found[BLOCKS[1] : BLOCKS[2]], found[BLOCKS[2] :]
    for y in range(1, height - 1):
        for x in range(1 + y % 2, width - 1, 2):  # Half the pixels, as on a chessboard, tell as much.
            if not inside[y, x]:
                continue
            # Haar responses over a 2×2 box, summed in 4×4 cells. The face is upright, and so is SURF.
            a, b, c, d = image[y, x], image[y, x + 1], image[y + 1, x], image[y + 1, x + 1]
            dx, dy, row, column = b + d - a - c, c + d - a - b, 4 * y // height, 4 * x // width
            for n, response in enumerate((dx, dy, abs(dx), abs(dy))):
                surf[16 * row + 4 * column + n] += response
            grey[_bin(a)] += 1
            falling, rising = d - image[y - 1, x - 1], image[y - 1, x + 1] - image[y + 1, x - 1]
            sobel_x = falling + rising + 2 * (b - image[y, x - 1])
            sobel_y = falling - rising + 2 * (c - image[y - 1, x])
            turn[_sector(sobel_x, sobel_y)] += 1
    return found


@inlined
def _sector(x: float, y: float) -> int:
    """Return which 32nd of a turn a vector lies in, several times sooner than an arctangent."""
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y))
    sector = (small > 0.198912 * large) + (small > 0.414214 * large) + (small > 0.668179 * large)
    sector = 7 - sector if abs(y) > abs(x) else sector
    sector = 15 - sector if x < 0 else sector
    return 31 - sector if y < 0 else sector


@kernel
def _shape_context(points: np.ndarray) -> np.ndarray:
    """Count, in eight directions from each point, 100 vertices spaced evenly along the outline."""
    count = len(points)
    counts, lengths, total = np.zeros(8 * count, np.float32), np.empty(count), 0.0
    for k in range(count):
        lengths[k] = np.hypot(points[k, 0] - points[k - 1, 0], points[k, 1] - points[k - 1, 1]) + 1e-6
        total += lengths[k]
    side, along = 0, total / 200
    for _ in range(100):
        while along > lengths[side] and side < count - 1:
            along, side = along - lengths[side], side + 1
        t = along / lengths[side]
        for k in range(count):
            x = (1 - t) * points[side - 1, 0] + t * points[side, 0] - points[k, 0]
            y = (1 - t) * points[side - 1, 1] + t * points[side, 1] - points[k, 1]
            counts[8 * k + 4 * (y < 0) + 2 * (x < 0) + (abs(y) > abs(x))] += 0.01
        along += total / 100
    return counts


@kernel
def shared_information(first: np.ndarray, second: np.ndarray) -> float:
    """Return 2·I(A; B) / (H(A) + H(B)), from 0 to 1, for two vectors of values in [0, 1].

    It is 2 − 2/x of the NMI x that `evaluate` reports, but over fixed bins.
    """
    joint, margins = np.zeros(BINS * BINS, np.int32), np.zeros(2 * BINS, np.int32)
    for n in range(len(first)):
        joint[_bin(first[n]) * BINS + _bin(second[n])] += 1
    for n in range(BINS * BINS):
        margins[n // BINS] += joint[n]
        margins[BINS + n % BINS] += joint[n]
    apart = _entropy(margins[:BINS], len(first)) + _entropy(margins[BINS:], len(first))
    return 2 - 2 * _entropy(joint, len(first)) / apart if apart > 1e-9 else 0.0


@inlined
def _bin(value: float) -> int:
    return min(max(int(value * BINS), 0), BINS - 1)


@inlined
def _entropy(counts: np.ndarray, total: int) -> float:
    entropy = np.log(total)
    for count in counts:
        if count > 1:
            entropy -= count * np.log(np.float32(count)) / total
    return entropy
