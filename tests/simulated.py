"""Simulated studies whose truth is known, for checking tests and intervals."""

import numpy as np
from scipy import special, stats

from sketchcbr.study import statistics

TESTS = ("p", "one_sample_t_p", "two_sample_t_p", "binomial_p")
TASTES = {"alike": 1e4, "varied": 2, "stubborn": 0.01}  # a + b of the beta distribution of voters' own shares


def ballots_each(rng, shape, uneven):
    """Ten, or as in an arena, where a few voters cast most votes."""
    return np.ceil(rng.lognormal(1.5, 1.2, shape)).astype(int) if uneven else np.full(shape, 10)


def two_methods(runs, voters, taste, share=0.5, uneven=False):
    """Return how often the interval covers the true `share`, and how often each test rejects a half."""
    rng = np.random.default_rng(0)
    votes = ballots_each(rng, (runs, voters), uneven)
    wins = rng.binomial(votes, rng.beta(share * TASTES[taste], (1 - share) * TASTES[taste], votes.shape))
    found = list(map(statistics.compare, wins, votes - wins, strict=False))
    rates = {test: np.mean([own[test] is not None and own[test] < 0.05 for own in found]) for test in TESTS}
    return rates | {"covered": np.mean([own["interval"][0] <= share <= own["interval"][1] for own in found])}


def four_methods(runs, voters, spread, powers, uneven=False):
    """Return how often a strength's interval covers the population's, and how often any pair differs: raw, corrected.

    Each voter's own strengths differ from `powers` by a normal `spread`.
    """
    rng, (a, b) = np.random.default_rng(0), np.triu_indices(4, 1)

    def wins_of(count):
        own = powers + rng.normal(0, spread, (count, 4))
        games = rng.multinomial(ballots_each(rng, count, uneven), np.full(6, 1 / 6))
        wins = np.zeros((count, 4, 4))
        wins[:, a, b] = rng.binomial(games, special.expit(own[:, a] - own[:, b]))
        wins[:, b, a] = games - wins[:, a, b]
        return wins

    truth, rows = statistics.strengths(wins_of(200_000).sum(0)), []
    for wins in (wins_of(voters) for _ in range(runs)):
        fitted = statistics.strengths(wins.sum(0))
        raw = [statistics.sign_flip(leads) for leads in (wins[:, a, b] - wins[:, b, a]).T]
        covered = np.mean(abs(fitted - truth) <= statistics.strength_margins(wins, fitted))
        rows.append((covered, min(raw) < 0.05, min(statistics.holm(raw)) < 0.05))
    return dict(zip(("covered", "any raw", "any corrected"), np.mean(rows, axis=0), strict=True))


def four_equal_scorers(runs, pairs):
    """Return how often a mean's interval covers, and any paired test rejects, on skewed scores of shared pictures."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(runs):
        scores = stats.skewnorm.rvs(4, size=pairs, random_state=rng) + rng.gumbel(0, 0.4, (4, pairs))
        low, high = statistics.mean_interval(scores[0])
        tests = statistics.paired_tests(dict(enumerate(scores)))
        truth = stats.skewnorm.mean(4) + 0.4 * np.euler_gamma
        rows.append((low <= truth <= high, tests[0]["p"] < 0.05, min(test["p_holm"] for test in tests) < 0.05))
    return dict(zip(("covered", "p", "any corrected"), np.mean(rows, axis=0), strict=True))
