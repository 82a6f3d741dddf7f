"""Warp and filter pictures. Points are (x, y) in pixels, and pixel centres are whole numbers."""

import cv2
import numpy as np

from sketchcbr.compiled import kernel


def similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the (2, 3) turn, scale and shift that best takes `source` points to `target`.

    >>> similarity(np.array([[0.0, 0], [1, 0]]), np.array([[5.0, 5], [7, 5]])).round() + 0
    array([[2., 0., 5.],
           [0., 2., 5.]])
    """
    p, q = source @ (1, 1j), target @ (1, 1j)
    turn = np.vdot(p - p.mean(), q - q.mean()) / np.vdot(p - p.mean(), p - p.mean())
    shift = q.mean() - turn * p.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a (2, 3) affine matrix to (..., 2) points."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def deform(points: np.ndarray, source: np.ndarray, target: np.ndarray, slack: float = 0.7) -> np.ndarray:
    """Move (N, 2) `points` as the control points move from `source` to `target`.

    Moving least squares with similarities (Schaefer et al. 2006, §2.2), weighted by 1 / distance⁴.
    Control points that are within `slack` pixels of each other are averaged, which smooths the field.
    """
    points, p, q = (np.ascontiguousarray(array, np.float64) for array in (points, source.T, target.T))
    return _deform(points, p, q, float(slack))


@kernel
def _deform(points: np.ndarray, p: np.ndarray, q: np.ndarray, slack: float) -> np.ndarray:
    """The control points are (2, K), so that several are weighed at once."""
    moved = np.empty_like(points)
    for n in range(len(points)):
        total = px = py = qx = qy = pp = dot = cross = 0.0
        for k in range(p.shape[1]):  # Sums are taken about the point itself, which keeps them small.
            x, y = p[0, k] - points[n, 0], p[1, k] - points[n, 1]
            u, v = q[0, k], q[1, k]
            w = 1.0 / (x * x + y * y + slack * slack) ** 2
            total, px, py, qx, qy = total + w, px + w * x, py + w * y, qx + w * u, qy + w * v
            pp, dot, cross = pp + w * (x * x + y * y), dot + w * (x * u + y * v), cross + w * (x * v - y * u)
        px, py, qx, qy = px / total, py / total, qx / total, qy / total
        spread = pp / total - px * px - py * py + 1e-9
        a, b = (dot / total - px * qx - py * qy) / spread, (cross / total - px * qy + py * qx) / spread
        moved[n, 0], moved[n, 1] = qx - a * px + b * py, qy - b * px - a * py
    return moved


def warp_map(
    source: np.ndarray, target: np.ndarray, shape: tuple[int, ...], step: int = 4, slack: float = 0.7
) -> np.ndarray:
    """Return the (H, W, 2) map for `remap` that carries a picture's `source` points to `target`."""
    rows, columns = shape[0] // step + 3, shape[1] // step + 3  # A spare cell all round: resize clamps.
    grid = (pixel_grid((rows, columns)).reshape(-1, 2) - 0.5) * step - 0.5
    coarse = deform(grid, target, source, slack).reshape(rows, columns, 2).astype(np.float32)
    return cv2.resize(coarse, None, fx=step, fy=step)[step : step + shape[0], step : step + shape[1]]


def pixel_grid(shape: tuple[int, ...]) -> np.ndarray:
    """Return the (H, W, 2) float32 position of every pixel: the map that moves nothing."""
    return cv2.merge(np.meshgrid(np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)))


def remap(image: np.ndarray, positions: np.ndarray, outside: float | None = None) -> np.ndarray:
    """Read `image` at (H, W, 2) `positions`; past its edge read `outside`, or else the edge itself."""
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    positions = positions.astype(np.float32, copy=False)
    return cv2.remap(image, positions, None, cv2.INTER_LINEAR, borderMode=border, borderValue=outside or 0)


def resample(image: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...], outside: float | None = None) -> np.ndarray:
    """Move `image` by a (2, 3) similarity onto a picture of `shape`, without aliasing."""
    shrink = int(0.8 / np.hypot(*matrix[:, 0]))
    if 1 < shrink <= min(image.shape[:2]):
        image = shrunk(image, shrink)
        matrix = matrix @ np.array([[shrink, 0, (shrink - 1) / 2], [0, shrink, (shrink - 1) / 2], [0, 0, 1]])
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    return cv2.warpAffine(image, matrix, (shape[1], shape[0]), borderMode=border, borderValue=(outside or 0,) * 3)


def shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    """Return the mean of each whole block of `factor`² pixels."""
    if factor > 2 and factor % 2 == 0:  # OpenCV halves twice sooner than it quarters.
        return shrunk(shrunk(image, 2), factor // 2)
    rows, columns = (max(1, side // factor) for side in image.shape[:2])
    return cv2.resize(image[: rows * factor, : columns * factor], (columns, rows), interpolation=cv2.INTER_AREA)


def doubled(image: np.ndarray) -> np.ndarray:
    """Return a picture at twice the resolution."""
    return cv2.resize(image, None, fx=2, fy=2)


def zoom(corner: np.ndarray | tuple[float, float], scale: float) -> np.ndarray:
    """Return the (2, 3) matrix that puts `corner` at a picture's top left edge and scales about it."""
    return np.array([[scale, 0, -corner[0] * scale - 0.5], [0, scale, -corner[1] * scale - 0.5]])


def chain(*matrices: np.ndarray) -> np.ndarray:
    """Return the (2, 3) matrix that applies `matrices` in turn."""
    whole = np.eye(3)
    for matrix in matrices:
        whole = np.vstack([matrix, (0, 0, 1)]) @ whole
    return whole[:2]


def invert(matrix: np.ndarray) -> np.ndarray:
    """Return the inverse of a (2, 3) matrix."""
    return cv2.invertAffineTransform(matrix)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian blur; a wide one is done at a lower resolution."""
    shrink = int(sigma / 2)
    if shrink < 2:
        return cv2.GaussianBlur(image, (2 * int(2.5 * sigma + 0.5) + 1,) * 2, sigma)
    height, width = image.shape[:2]  # OpenCV is quick to shrink by a whole number.
    padded = cv2.copyMakeBorder(image, 0, -height % shrink, 0, -width % shrink, cv2.BORDER_REFLECT)
    small = cv2.GaussianBlur(shrunk(padded, shrink), (0, 0), sigma / shrink)
    return np.ascontiguousarray(cv2.resize(small, None, fx=shrink, fy=shrink)[:height, :width])


def local_mean(image: np.ndarray, weight: np.ndarray, sigma: float, floor: float = 0) -> np.ndarray:
    """Return the weighted mean around each pixel. It fades to 0 where the weight nearby is under `floor`."""
    return blur(image * weight, sigma) / (blur(weight, sigma) + floor)


def gradient(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an (H, W) float32 picture's slopes along x and y."""
    return cv2.Scharr(image, -1, 1, 0, scale=1 / 32), cv2.Scharr(image, -1, 0, 1, scale=1 / 32)


def magnitude(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Return the length of each vector. OpenCV's last bit depends on where they lie in memory, and hypot is slow."""
    squares = across * across
    squares += down * down
    return np.sqrt(squares, out=squares)


def structure(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the structure tensor, not yet averaged: the way that edges run, as a doubled angle, and their energy.

    The angle's cosine and sine are both times that energy, which is the squared slope.
    """
    across, down = gradient(image)
    sine = cv2.multiply(across, down, scale=-2)
    xx, yy = np.square(across, out=across), np.square(down, out=down)
    return yy - xx, sine, np.add(xx, yy, out=xx)


def fill(shape: tuple[int, ...], *outlines: np.ndarray) -> np.ndarray:
    """Return an (H, W) float32 picture that is 1 inside the polygons and 0 outside."""
    inside = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(inside, [np.rint(outline * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    return inside * np.float32(1 / 255)


def soft_fill(shape: tuple[int, ...], sigma: float, *outlines: np.ndarray) -> np.ndarray:
    """Return `blur(fill(shape, *outlines), sigma)`, worked out only near the outlines."""
    points, step, picture = np.vstack(outlines), max(1, int(sigma / 2)), np.zeros(shape[:2], np.float32)
    left, top = ((points.min(0) - 5 * sigma - 2).clip(0) // step * step).astype(int)  # On the blocks of a wide blur
    right, bottom = (points.max(0) + 5 * sigma + 3).clip(0).astype(int)
    if (box := picture[top:bottom, left:right]).size:
        box[:] = blur(fill(box.shape, *(outline - (left, top) for outline in outlines)), sigma)
    return picture


def percentile(values: np.ndarray, percent: float) -> float:
    """Return what `np.percentile` does, several times sooner.

    >>> percentile(np.array([[30, 10], [20, 0]]), 75)
    22.5
    """
    below, share = divmod((values.size - 1) * percent / 100, 1)
    ranked = np.partition(values.astype(np.float32, copy=False), int(below), axis=None)[int(below) :]
    return float(ranked[0] + share * (ranked[1:].min() - ranked[0]) if share else ranked[0])


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return 0 at `low`, 1 at `high` and a straight line between."""
    if not (isinstance(values, np.ndarray) and values.dtype == np.float32):
        return (np.subtract(values, float(low)) * float(1 / (high - low))).clip(0, 1)
    shares = np.empty(values.shape, np.float32)  # A sketch does this to a hundred pictures, so it is one pass.
    _ramp(values.ravel(), np.float32(low), np.float32(1 / (high - low)), shares.ravel())
    return shares


@kernel
def _ramp(values: np.ndarray, low: np.float32, slope: np.float32, shares: np.ndarray) -> None:
    for n in range(len(values)):
        shares[n] = min(max((values[n] - low) * slope, np.float32(0)), np.float32(1))
