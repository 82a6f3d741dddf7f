"""Fitted regressors as plain arrays, in three forms with one small predictor each."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sketchcbr.compiled import kernel
from sketchcbr.stored import array, require


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Annotated[np.ndarray, array("float64", None)]
    form: Literal["linear"] = "linear"

    def fits(self, columns: int) -> bool:
        return len(self.weights) == columns

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights


@dataclass(frozen=True, eq=False)
class Trees:
    """A sum of trees, whose nodes are numbered through all of them."""

    roots: Annotated[np.ndarray, array("int32", None)]
    links: Annotated[np.ndarray, array("int32", None, 3)]  # Column (−1 at a leaf), left child, right child
    values: Annotated[np.ndarray, array("float64", None)]  # A split's threshold or a leaf's value
    form: Literal["trees"] = "trees"

    def fits(self, columns: int) -> bool:
        """Children come after their parents, so every walk stays inside the arrays and ends."""
        count, splits = len(self.links), np.flatnonzero(self.links[:, 0] >= 0)
        children = self.links[splits, 1:]
        return bool(
            len(self.values) == count <= 20_000
            and len(self.roots) <= 200
            and ((self.roots >= 0) & (self.roots < count)).all()
            and (self.links[:, 0] < columns).all()
            and ((children > splits[:, None]) & (children < count)).all()
        )

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return _walk(np.ascontiguousarray(x, np.float32), self.roots, self.links, self.values)


@kernel
def _walk(x: np.ndarray, roots: np.ndarray, links: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(x))
    for row in range(len(x)):
        for node in roots:
            while links[node, 0] >= 0:
                node = links[node, 1] if x[row, links[node, 0]] <= values[node] else links[node, 2]
            sums[row] += values[node]
    return sums


@dataclass(frozen=True, eq=False)
class Kernel:
    """The mean value of the nearest samples or, with no `neighbours`, their sum under a Gaussian."""

    samples: Annotated[np.ndarray, array("float32", None, None)]
    values: Annotated[np.ndarray, array("float64", None)]
    neighbours: Annotated[int, Field(ge=0)]
    form: Literal["kernel"] = "kernel"

    def fits(self, columns: int) -> bool:
        return self.samples.shape == (len(self.values), columns) and self.neighbours <= len(self.values) <= 5000

    def __call__(self, x: np.ndarray) -> np.ndarray:
        distances = (x**2).sum(1)[:, None] + (self.samples**2).sum(1) - 2 * x @ self.samples.T
        if self.neighbours:
            return self.values[np.argpartition(distances, self.neighbours - 1)[:, : self.neighbours]].mean(1)
        return np.exp(-distances.clip(0) / x.shape[1]) @ self.values


@dataclass(frozen=True, eq=False)
class Regressor:
    """A choice of features, their standardisation, and a model over them."""

    name: Annotated[str, Field(max_length=40)]
    columns: Annotated[np.ndarray, array("int32", None, within=(0, 1000))]
    scaling: Annotated[np.ndarray, array("float32", 2, None)]  # Each column's mean, and 1 / its deviation
    intercept: Annotated[float, Field(ge=-1e6, le=1e6)]
    model: Annotated[Linear | Trees | Kernel, Field(discriminator="form")]

    def __post_init__(self) -> None:
        count = len(self.columns)
        require(0 < count == self.scaling.shape[1] <= 256 and self.model.fits(count), "a regressor is malformed")

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.intercept + self.model((rows.take(self.columns, 1) - self.scaling[0]) * self.scaling[1])
