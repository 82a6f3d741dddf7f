"""An evaluation's scores, as the tables and the grid of a paper."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sketchcbr.study import statistics
from sketchcbr.study.typeset import Best, Table, p_value, span
from sketchcbr.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sketchcbr.compare.evaluate import Scored

Rows = Sequence[dict[str, "Scored"]]  # For each pair, by contender


def per_image(rows: Rows) -> pd.DataFrame:
    table = [{"contender": name, "name": row[name].name, **row[name].scores} for name in rows[0] for row in rows]
    return pd.DataFrame(table).rename(columns=str.lower).round(6)


def tables(rows: Rows, face_only: bool) -> list[Table]:
    """Return the means and, for several contenders, the paired tests."""
    names, metrics = list(rows[0]), list(next(iter(rows[0].values())).scores)
    scores = {m: {name: np.array([row[name].scores[m] for row in rows]) for name in names} for m in metrics}
    over = f"over {counted(len(rows), 'pair')}{', on the face alone' * face_only}"

    def mean(metric: str, name: str) -> str:
        own, interval = scores[metric][name].mean(), statistics.mean_interval(scores[metric][name])
        text = f"{own:.4f}" + (f" ± {interval[1] - own:.4f}" if interval else "")
        return Best(text) if len(names) > 1 and own == max(map(np.mean, scores[metric].values())) else text

    means = [[name, *(mean(metric, name) for metric in metrics)] for name in names]
    found = [Table(f"Means {over}, with 95% intervals. Higher is better.", ["Method", *metrics], means)]
    for metric in metrics * (len(names) > 1):
        tests = [
            [t["a"], t["b"], f"{t['lead']:+z.4f}", span(t["interval"], "+z.4f"), str(t["wins"])]
            + [p_value(t[key]) for key in ("p", "p_holm")]
            for t in statistics.paired_tests(scores[metric])
        ]
        header = ["A", "B", "A less B", "95% interval", "A higher in", "p", "p (Holm)"]
        found.append(Table(f"{metric}: paired t-tests {over}.", header, tests, 2))
    return found


def grid(rows: Rows) -> Figure:
    """Return the photo, the artist's drawing and each contender's sketch, for the pairs that kept their pictures."""
    from sketchcbr.study import charts

    kept = [own for row in rows if (own := [scored.pictures for scored in row.values()])[0]]
    pictures = [[row[0][0], row[0][2], *(own[1] for own in row)] for row in kept]
    return charts.grid(pictures, ["Photo", "Artist", *rows[0]])
