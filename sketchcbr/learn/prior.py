"""Learn the line model's prior by fitting its template to the artist's drawings (Chen et al., §2.2)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sketchcbr.draw.lines import CONTROLS, LINES, REACH, Fitted, LinePrior, broad_prior, fit_lines
from sketchcbr.draw.trace import split
from sketchcbr.learn.pairs import Pair

ALWAYS = 0.9  # A line drawn this often is always drawn.
DEPENDENT = 0.45  # The correlation between two switches that makes one depend on the other


def fit_prior(pairs: Sequence[Pair], expected: Sequence[np.ndarray]) -> LinePrior:
    """Return the prior. `expected` sketches of the first pairs show how much evidence a drawn line leaves."""
    broad = broad_prior()
    prior = prior_of([fit_lines(split(pair.neutral)[1], pair.view.mesh, broad) for pair in pairs])
    fits = [fit_lines(split(ink)[1], pair.view.mesh, prior) for pair, ink in zip(pairs, expected, strict=False)]
    evidence = np.array([fit.amounts.mean(1) for fit in fits])
    rates = prior.chance.mean(1)  # Each line is switched on as often as the artist draws it.
    return replace(prior, threshold=np.array([np.quantile(evidence[:, n], 1 - rates[n]) for n in range(LINES)]))


def prior_of(fits: Sequence[Fitted]) -> LinePrior:
    """Return the statistics of lines that were fitted to drawings."""
    controls, _, amounts, widths = map(np.array, zip(*fits, strict=True))
    on = np.median(amounts, axis=2) > 0.3 * np.percentile(amounts, 85)  # Ink along half its length
    broad, rows = broad_prior(), []
    for n in range(LINES):
        drawn = on[:, n] if on[:, n].sum() >= 3 else np.ones(len(on), bool)
        covariance = np.cov(controls[drawn, n].T) + 0.1 * broad.spread[n] @ broad.spread[n].T + 0.02 * np.eye(CONTROLS)
        centred = on - on.mean(0)
        links = centred[:, n] @ centred[:, :n] / (len(on) * on[:, n].std() * on[:, :n].std(0) + 1e-9)
        parent, chance = -1, [1.0 if on[:, n].mean() >= ALWAYS else on[:, n].mean()] * 2
        if chance[0] < 1 and np.abs(links).max(initial=0) > DEPENDENT:
            parent = int(np.abs(links).argmax())
            chance = [
                (on[on[:, parent] == state, n].sum() + 0.5) / ((on[:, parent] == state).sum() + 1) for state in (0, 1)
            ]
        mean = controls[drawn, n].mean(0).clip(-REACH, REACH)
        width, amount = widths[drawn, n].mean(), float(amounts[drawn, n].mean())
        rows.append((mean, np.linalg.cholesky(covariance), width, amount, parent, chance, 0.0))
    return LinePrior(*map(np.array, zip(*rows, strict=True)))
