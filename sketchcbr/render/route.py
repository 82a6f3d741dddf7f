"""The order in which a plotter draws strokes, and how far it travels."""

import numpy as np
from scipy.spatial import KDTree

from sketchcbr.compiled import kernel
from sketchcbr.draw.strokes import NO_STROKES, Strokes

NEIGHBOURS = 12  # Ends that are tried before all are searched


def ordered(strokes: Strokes, chosen: np.ndarray | slice = slice(None)) -> Strokes:
    """Return the `chosen` strokes from the first on, each picked and turned to begin nearest to the last one's end."""
    tips = np.column_stack([np.r_[0, strokes.ends][:-1], strokes.ends - 1])[chosen].ravel()
    if not len(tips):
        return NO_STROKES
    places = strokes.points[tips, :2].astype(np.float64)
    nearest = KDTree(places).query(places, range(1, min(NEIGHBOURS, len(tips)) + 1))[1]
    tour = _tour(places, nearest)
    first, last = tips[tour], tips[tour ^ 1]
    counts = np.abs(last - first) + 1
    ends = np.cumsum(counts)
    along = np.arange(ends[-1]) - np.repeat(ends - counts, counts)
    return Strokes(strokes.points[np.repeat(first, counts) + along * np.repeat(np.sign(last - first), counts)], ends)


@kernel
def _tour(places: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """Return the tip by which each stroke is entered. Stroke n has tips 2n and 2n + 1."""
    tour, free, here = np.zeros(len(places) // 2, np.int64), np.arange(len(places) // 2) > 0, 1
    for step in range(1, len(tour)):
        best, least = -1, 1e30
        for tip in nearest[here]:
            if free[tip // 2]:
                best = tip
                break
        for tip in range(2 * len(tour) if best < 0 else 0):
            if free[tip // 2]:
                square = (places[tip, 0] - places[here, 0]) ** 2 + (places[tip, 1] - places[here, 1]) ** 2
                if square < least:
                    best, least = tip, square
        tour[step], free[best // 2], here = best, False, best ^ 1
    return tour


def lengths(strokes: Strokes) -> tuple[float, float]:
    """Return how far the pen moves while it is down, and while it is up, from the page's corner and back."""
    steps = np.hypot(*np.diff(np.vstack([(0, 0), strokes.points[:, :2], (0, 0)]), axis=0).T)
    up = float(steps[np.r_[0, strokes.ends]].sum())
    return float(steps.sum()) - up, up
