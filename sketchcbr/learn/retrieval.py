"""Teach one region which case to recall and how much of it to blend (Jin et al., §5.1 and §6)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchcbr.compiled import kernel
from sketchcbr.learn.library import Examples, fold_of, means, outside
from sketchcbr.learn.selection import select
from sketchcbr.recall.cases import Region, RegionCases, region_cases
from sketchcbr.recall.features import shared_information
from sketchcbr.recall.retrieve import Face, Models, recall_region, row_length

WEIGHTS = np.array([0.1, 0.17, 0.25, 0.35, 0.5, 0.7], np.float32)  # The grid on which Eq. 3 is solved
MAX_SAMPLES = 2000


class Taught(NamedTuple):
    published: Models
    guided: Models


@kernel
def best_blends(current: np.ndarray, candidates: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Eq. 3: return each candidate's highest fitness θ, and the weight ω that gives it."""
    best = np.zeros((2, len(candidates)))
    for n in range(len(candidates)):
        for weight in weights:
            fitness = shared_information(current + weight * (candidates[n] - current), truth)
            if fitness > best[0, n]:
                best[0, n], best[1, n] = fitness, weight
    return best


def fit_region(
    examples: Examples, imagined: dict[int, np.ndarray], region: Region, groups: Sequence[np.ndarray], merged: bool
) -> Taught:
    """Fit a region's models on the sitters that have an `imagined` sketch, each against the other folds' cases."""
    folds, trials = fold_of(len(examples.photos)), []
    for fold in np.unique(folds[list(imagined)]):
        others = outside(groups, np.flatnonzero(folds == fold))
        cases = region_cases(region, *(means(part, others) for part in examples[:3]))
        for n in (n for n in imagined if folds[n] == fold):
            face = Face(examples.photos[n] * np.float32(1 / 255), examples.shapes[n], imagined[n])
            truth = region.pixels(examples.sketches[n]) * np.float32(1 / 255)
            trials.append((face, cases, truth))
    samples = [_samples(face, region, cases, truth, n % 4 == 0) for n, (face, cases, truth) in enumerate(trials)]
    sitters = np.repeat(np.arange(len(samples)), [len(table) for _, table in samples])
    kept = np.random.default_rng(0).permutation(len(sitters))[:MAX_SAMPLES]
    table = np.vstack([table for _, table in samples])[kept]
    first = float(np.clip(np.mean([fitness for fitness, _ in samples]), 0, 1))

    def models(rows: np.ndarray) -> Models:
        gain, weight = (select(rows, table[:, column], sitters[kept], merged) for column in (-2, -1))
        return Models(first, gain, weight)

    return Taught(models(table[:, : row_length(region, guided=False)]), models(table[:, :-2]))


def _samples(
    face: Face, region: Region, cases: RegionCases, truth: np.ndarray, greedy: bool
) -> tuple[float, np.ndarray]:
    """Sketch a region knowing the artist's own. Return the first fitness, and rows of features, gain and weight.

    The paper always goes on with the truly best case, if `greedy`. Its interim sketches are then better than
    any that the models will meet, and they learn to stop too soon; so most go on with the next nearest.
    """
    tables = [np.empty((0, row_length(region, guided=True) + 2), np.float32)]

    def oracle(rows: np.ndarray, numbers: np.ndarray, ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fitness, weights = best_blends(ink, cases.inks[numbers], truth, WEIGHTS)
        gains = (fitness / max(shared_information(ink, truth), 1e-3) - 1).clip(-0.5, 0.5)
        tables.append(np.column_stack([rows, gains, weights]).astype(np.float32))
        return (gains, weights) if greedy else (1 / np.arange(1, len(rows) + 1), np.full(len(rows), 1 / len(tables)))

    first = recall_region(face, region, cases, oracle, 0)[0].case
    return shared_information(cases.inks[first], truth), np.vstack(tables)
