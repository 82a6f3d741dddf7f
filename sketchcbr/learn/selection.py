"""Choose features and a regressor by cross-validation (Jin et al., §5.2), and store it as arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from sketchcbr.recall.models import Kernel, Linear, Regressor, Trees

FEATURE_COUNTS = (2, 4, 8, 16, 32)
FOLDS = 3
# The paper's M1, M2, M4, M7, M8, M9, M10 and M12.
REGRESSORS: dict[str, Callable[[], Any]] = {
    "bagged trees": lambda: RandomForestRegressor(8, min_samples_leaf=12, max_samples=0.6, random_state=0),
    "support vectors": lambda: SVR(gamma="auto", C=0.5, epsilon=0.4),
    "regression tree": lambda: DecisionTreeRegressor(min_samples_leaf=30, max_depth=6, random_state=0),
    "isotonic": lambda: DecisionTreeRegressor(min_samples_leaf=20, monotonic_cst=[1], random_state=0),
    "additive": lambda: GradientBoostingRegressor(n_estimators=16, max_depth=1, learning_rate=0.4, random_state=0),
    "nearest neighbours": lambda: KNeighborsRegressor(15, algorithm="brute"),
    "linear": lambda: Ridge(alpha=1.0),
    "stump": lambda: DecisionTreeRegressor(max_depth=1, random_state=0),
}
KEEP_SAMPLES = ("support vectors", "nearest neighbours")  # They store single sitters' features.


def mrmr(x: np.ndarray, y: np.ndarray, count: int) -> list[int]:
    """Rank standardised columns by minimal redundancy and maximal relevance (Peng et al. 2005).

    Mutual information is that of a Gaussian, −½·log(1 − r²).
    """

    def information(column: np.ndarray) -> np.ndarray:
        return -0.5 * np.log(1 - np.minimum((column @ x / len(x)) ** 2, 0.99))

    relevance, redundancy, chosen = information(y), np.zeros(x.shape[1]), list[int]()
    while len(chosen) < min(count, x.shape[1]):
        merit = relevance / (redundancy / max(len(chosen), 1) + 0.05)
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
        redundancy += information(x[:, chosen[-1]])
    return chosen


def select(rows: np.ndarray, targets: np.ndarray, sitters: np.ndarray, merged: bool) -> Regressor:
    """Return the regressor, on its best number of features, that errs least on sitters it has not seen."""
    if len(rows) < 60 or len(np.unique(sitters)) < FOLDS or targets.std() < 1e-6:  # As with a single merged case
        level = float(targets.mean()) if len(targets) else 0.0
        return Regressor("constant", np.zeros(1, np.int32), np.zeros((2, 1), np.float32), level, Linear(np.zeros(1)))
    mean, gain = rows.mean(0), 1 / (rows.std(0) + 1e-4)
    y = np.asarray((targets - targets.mean()) / targets.std(), np.float32)
    gain = np.where((rows - mean).T @ y < 0, -gain, gain)  # Each column now rises with the target.
    x = np.asarray((rows - mean) * gain, np.float32)
    folds = [
        (fit, held, mrmr(x[fit], y[fit], FEATURE_COUNTS[-1])) for fit, held in GroupKFold(FOLDS).split(x, y, sitters)
    ]

    def error(name: str, count: int) -> float:
        total = 0.0
        for fit, held, ranked in folds:
            model = REGRESSORS[name]().fit(x[np.ix_(fit, ranked[:count])], y[fit])
            total += ((model.predict(x[np.ix_(held, ranked[:count])]) - y[held]) ** 2).sum()
        return total

    def best_count(name: str) -> tuple[float, str, int]:
        """Best-first search from the middle of `FEATURE_COUNTS`; only promising regressors go on."""
        errors, place = {2: first[name]}, 2
        while name != "isotonic" and first[name] < 1.04 * min(first.values()):
            errors |= {
                n: error(name, FEATURE_COUNTS[n])
                for n in (place - 1, place + 1)
                if n in range(len(FEATURE_COUNTS)) and n not in errors
            }
            if errors[place] == min(errors.values()):
                break
            place = min(errors, key=errors.__getitem__)
        return errors[place], name, 1 if name == "isotonic" else FEATURE_COUNTS[place]

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        names = [name for name in REGRESSORS if not (merged and name in KEEP_SAMPLES)]
        first = {name: error(name, 1 if name == "isotonic" else FEATURE_COUNTS[2]) for name in names}
        _, name, count = min(map(best_count, names))
    columns = np.array(mrmr(x, y, count), np.int32)
    model, offset = as_arrays(REGRESSORS[name]().fit(x[:, columns], y), x[:, columns], y, float(targets.std()))
    return Regressor(
        name, columns, np.array([mean[columns], gain[columns]], np.float32), float(targets.mean() + offset), model
    )


def as_arrays(model: Any, x: np.ndarray, y: np.ndarray, scale: float) -> tuple[Linear | Trees | Kernel, float]:
    """Return the array form and intercept that predict `scale` times what `model`, fitted to x and y, does."""
    if isinstance(model, Ridge):
        return Linear(model.coef_.astype(float) * scale), float(model.intercept_) * scale
    if isinstance(model, SVR):
        vectors = np.asarray(model.support_vectors_, np.float32)
        return Kernel(vectors, model.dual_coef_[0] * scale, 0), model.intercept_[0] * scale
    if isinstance(model, KNeighborsRegressor):
        return Kernel(np.ascontiguousarray(x), y.astype(float) * scale, model.n_neighbors), 0.0
    trees = [estimator.tree_ for estimator in np.ravel(np.array(getattr(model, "estimators_", [model]), object))]
    boosted = isinstance(model, GradientBoostingRegressor)
    weight = scale * (model.learning_rate if boosted else 1 / len(trees))
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]], dtype=np.int32)
    links = [
        np.column_stack([t.feature.clip(-1), t.children_left + root, t.children_right + root])
        for t, root in zip(trees, roots, strict=True)
    ]
    values = [np.where(tree.feature < 0, tree.value.ravel() * weight, tree.threshold) for tree in trees]
    intercept = float(y.mean()) * scale if boosted else 0.0
    return Trees(roots, np.concatenate(links).astype(np.int32), np.concatenate(values)), intercept
