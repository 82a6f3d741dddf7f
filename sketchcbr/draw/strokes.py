"""The one form of a drawing: pencil strokes, over a layer of tone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from sketchcbr.compiled import inlined
from sketchcbr.geometry import transform


@dataclass(frozen=True)
class Touch:
    """How one sketch departs from the artist's usual way."""

    breadth: float = 1  # Widens the pen and spaces its strokes, for a head that is shown small
    detail: float = 1  # Draws fainter lines and closer strokes, or below 1 leaves them out
    seed: int = 0  # Of all that is left to chance

    @property
    def spacing(self) -> float:
        """How far apart strokes lie, beside the usual."""
        return self.breadth / self.detail**0.5


USUAL = Touch()


@dataclass(frozen=True)
class Hand:
    """How an artist uses the pencil, fitted to their drawings. Lengths are in canvas pixels."""

    width: Annotated[float, Field(ge=0.8, le=2.5)] = 1.2
    line_pressure: Annotated[float, Field(ge=0.5, le=2.8)] = 1.8
    line_threshold: Annotated[float, Field(ge=0.01, le=1)] = 0.12  # Fainter lines are left out.
    hatch_pressure: Annotated[float, Field(ge=0.15, le=2.5)] = 1.1
    length: Annotated[float, Field(ge=10, le=120)] = 40.0
    spacing: Annotated[float, Field(ge=1, le=6)] = 3.0  # The scale at which hatching is even
    clumping: Annotated[float, Field(ge=0.05, le=1.3)] = 0.7  # How far hair gathers in locks with paper between
    relief: Annotated[float, Field(ge=0.1, le=1)] = 1.0  # How far hair follows the photo's light and dark
    darkness: Annotated[float, Field(ge=0.5, le=2)] = 1.0
    highlights: Annotated[float, Field(ge=0.004, le=0.2)] = 0.03  # Lighter tone is left as paper.
    smudge: Annotated[float, Field(ge=0.1, le=0.95)] = 0.55  # The share of dark tone that shows no strokes
    shading: Annotated[float, Field(ge=0.15, le=0.9)] = 0.4  # The share of the face's tone that is hatched
    clothes: Annotated[float, Field(ge=0.01, le=0.4)] = 0.1  # Lighter tone under the chin is left as paper.
    grain: Annotated[float, Field(ge=0.1, le=0.36)] = 0.3

    def touched(self, touch: Touch) -> Hand:
        pressure, faintest = self.line_pressure * touch.breadth**0.5, self.line_threshold / touch.detail
        return replace(self, width=self.width * touch.breadth, line_pressure=pressure, line_threshold=faintest)


@dataclass(frozen=True, eq=False)
class Strokes:
    """Strokes in the order that they are drawn."""

    points: np.ndarray  # (P, 4) float32: x, y, width and pressure (0 to 1)
    ends: np.ndarray  # (S,) int64: where in `points` each stroke stops

    @staticmethod
    def of(paths: Sequence[np.ndarray]) -> Strokes:
        points = np.concatenate([np.empty((0, 4)), *paths], dtype=np.float32)
        return Strokes(points, np.cumsum([len(path) for path in paths], dtype=np.int64))

    @staticmethod
    def join(*parts: Strokes) -> Strokes:
        starts = np.cumsum([0] + [len(part.points) for part in parts])
        ends = [part.ends + start for part, start in zip(parts, starts[:-1], strict=True)]
        return Strokes(np.concatenate([part.points for part in parts]), np.concatenate(ends))

    def paths(self) -> list[np.ndarray]:
        return np.split(self.points, self.ends)[:-1]

    def at(self, positions: np.ndarray, scale: float = 1) -> Strokes:
        """Return the strokes with their points at other positions, and `scale` times as wide."""
        points = self.points * np.array([1, 1, scale, 1], np.float32)
        points[:, :2] = positions
        return replace(self, points=points)

    def moved(self, matrix: np.ndarray) -> Strokes:
        return self.at(transform(matrix, self.points[:, :2]), float(np.hypot(*matrix[:, 0])))


NO_STROKES = Strokes.of([])


@inlined
def read(image: np.ndarray, x: float, y: float) -> float:
    """Return an (H, W) image's value between its pixels, and 0 outside it."""
    if not (0 <= x < image.shape[1] - 1 and 0 <= y < image.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    u, v = x - column, y - row
    top = image[row, column] + u * (image[row, column + 1] - image[row, column])
    return top + v * (image[row + 1, column] + u * (image[row + 1, column + 1] - image[row + 1, column]) - top)


@inlined
def heading(field: np.ndarray, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """Return the unit vector along a (2, H, W) field of doubled angles that is nearer to (dx, dy)."""
    cosine, sine = read(field[0], x, y) + 1e-9, read(field[1], x, y)
    cosine /= np.sqrt(cosine * cosine + sine * sine) + 1e-12
    u, v = np.sqrt(max(0.5 + 0.5 * cosine, 0)), np.copysign(np.sqrt(max(0.5 - 0.5 * cosine, 0)), sine)
    return (u, v) if u * dx + v * dy >= 0 else (-u, -v)


@inlined
def keep(stroke: np.ndarray, points: np.ndarray, ends: np.ndarray, count: int) -> int:
    """Add a stroke after the first `count` if there is room, and return the new count. `ends` starts with a 0."""
    if ends[count] + len(stroke) > len(points):
        return count
    for n in range(len(stroke)):
        for axis in range(4):
            points[ends[count] + n, axis] = stroke[n, axis]
    ends[count + 1] = ends[count] + len(stroke)
    return count + 1


@inlined
def smooth(values: np.ndarray, rounds: int) -> None:
    """Smooth a sequence in place, keeping its ends."""
    for _ in range(rounds):
        before = values[0]
        for n in range(1, len(values) - 1):
            before, values[n] = values[n], 0.25 * (before + values[n + 1]) + 0.5 * values[n]


@inlined
def taper(path: np.ndarray, reach: float) -> None:
    """Land and lift the pencil over `reach` points at the ends of an (n, 4) path."""
    for n in range(len(path)):
        share = min(1.0, (n + 0.35) / reach, (len(path) - n - 0.8) / (1.5 * reach)) ** 0.5
        path[n, 2] *= 0.25 + 0.75 * share
        path[n, 3] *= 0.55 + 0.45 * share
