"""What the votes say. A voter's answers are not independent, so the leading figures count by voter."""

import warnings
from typing import Any

import choix
import numpy as np
import pandas as pd
from scipy import stats


def analyse(votes: pd.DataFrame) -> dict[str, Any]:
    """Return the report, as JSON-ready data, of a table of votes."""
    left, right, choice = (votes[column].to_numpy(object) for column in ("left", "right", "choice"))
    a_left, tie = left < right, choice == "tie"
    a_won = ~tie & ((choice == "left") == a_left)
    table = pd.DataFrame(
        {
            "a": np.where(a_left, left, right),
            "b": np.where(a_left, right, left),
            "a_votes": a_won,
            "b_votes": ~tie & ~a_won,
            "ties": tie,
        }
    )
    table["voter"], table["question"] = pd.factorize(votes["voter"])[0], votes["question"].to_numpy(object)
    counts = ["a_votes", "b_votes", "ties"]
    pairs = [
        {
            "a": a,
            "b": b,
            "ties": int(own["ties"].sum()),
            **compare(*own.groupby("voter")[counts[:2]].sum().to_numpy().T),
        }
        for (a, b), own in table.groupby(["a", "b"])
    ]
    answered = np.bincount(table["voter"])
    dealt = (
        pd.to_numeric(votes["questions"], errors="coerce").max() if "questions" in votes else answered.max(initial=0)
    )
    sides = compare(*(np.bincount(table["voter"], choice == side) for side in ("left", "right")))
    return {
        "study": ", ".join(sorted(votes["study"].unique())) if "study" in votes else "",
        "votes": len(table),
        "voters": len(answered),
        "completed": int((answered >= dealt).sum()) if dealt > 0 else None,
        "pairs": pairs,
        "questions": table.groupby(["a", "b", "question"])[counts].sum().reset_index().to_dict("records"),
        "ranking": ranking(pairs),
        "left_bias": {key: sides[key] for key in ("share", "interval", "p")},
    }


def compare(wins: np.ndarray, losses: np.ndarray) -> dict[str, Any]:
    """Return the share of wins, its 95% interval and tests against a half, from each voter's two counts.

    `p` is the cluster-robust score test: each voter's lead is one observation. The interval is Wilson's,
    at the sample size that the spread between voters leaves (Kish's design effect).
    """
    wins, losses = wins[wins + losses > 0], losses[wins + losses > 0]
    won, total, voters = int(wins.sum()), int((wins + losses).sum()), len(wins)
    counts = {"a_votes": won, "b_votes": total - won}
    if total == 0:
        return counts | dict.fromkeys(("share", "interval", "p", "binomial_p", "one_sample_t_p", "two_sample_t_p"))
    share, leads, z = won / total, wins - losses, stats.norm.ppf(0.975)
    variance = ((wins - share * (wins + losses)) ** 2).sum() / total**2 * voters / max(voters - 1, 1)
    size = voters if voters == 1 or won in (0, total) else min(total, share * (1 - share) / max(variance, 1e-12))
    middle, half = share + z**2 / (2 * size), z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    with warnings.catch_warnings(action="ignore"):  # Voters who all agree have no t-test.
        t_tests = stats.ttest_1samp(wins / (wins + losses), 0.5).pvalue, stats.ttest_ind(wins, losses).pvalue
    one, two = (None if np.isnan(p) else float(p) for p in t_tests)
    return counts | {
        "share": share,
        "interval": [float(np.clip((middle + sign * half) / (1 + z**2 / size), 0, 1)) for sign in (-1, 1)],
        "p": float(2 * stats.norm.sf(abs(leads.sum()) / np.sqrt(max((leads**2).sum(), 1)))),
        "binomial_p": float(stats.binomtest(won, total).pvalue),
        "one_sample_t_p": one,
        "two_sample_t_p": two,
    }


def ranking(pairs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return Bradley–Terry log-strengths, best first. A tie is half a win, and a weak prior keeps sweeps finite."""
    methods = sorted({pair[side] for pair in pairs for side in "ab"})
    wins = np.zeros((len(methods), len(methods)))
    for pair in pairs:
        a, b = methods.index(pair["a"]), methods.index(pair["b"])
        wins[a, b], wins[b, a] = pair["a_votes"] + pair["ties"] / 2, pair["b_votes"] + pair["ties"] / 2
    strengths: Any = choix.ilsr_pairwise_dense(wins, alpha=0.01, max_iter=10_000, tol=1e-6) if methods else []
    return [
        {"method": method, "strength": -float(weakness)}
        for weakness, method in sorted(zip(np.negative(strengths), methods, strict=True))
    ]


def _counted(report: dict[str, Any], things: str) -> str:
    return f"{report[things]} {things[:-1] if report[things] == 1 else things}"


def describe(report: dict[str, Any], by_question: bool = True) -> str:
    """Return a report as plain text."""
    if not report["votes"]:
        return "There are no votes yet."

    def p(value: float | None) -> str:
        return "undefined" if value is None else "p < 0.001" if value < 0.001 else f"p = {value:.3f}"

    def share(found: dict[str, Any]) -> str:
        if found["share"] is None:
            return "none, since all votes are ties"
        return (
            f"{found['share']:.1%} (95% interval {found['interval'][0]:.1%} to {found['interval'][1]:.1%}), "
            f"{p(found['p'])} by voter"
        )

    completed = "" if report["completed"] is None else f", {report['completed']} completed questionnaires"
    lines = [f"{report['study'] or 'Votes'}: {_counted(report, 'votes')}, {_counted(report, 'voters')}{completed}"]
    for pair in report["pairs"]:
        lines += [
            "",
            "{a} against {b}: {a_votes} to {b_votes}, {ties} could not tell".format(**pair),
            f"  Share of {pair['a']}: {share(pair)}",
        ]
        lines.append(
            f"  Exact binomial {p(pair['binomial_p'])}; one-sample t {p(pair['one_sample_t_p'])}; "
            f"two-sample t {p(pair['two_sample_t_p'])}"
        )
        own = [row for row in report["questions"] if by_question and (row["a"], row["b"]) == (pair["a"], pair["b"])]
        lines += ["    {question}: {a_votes} to {b_votes}, {ties} could not tell".format(**row) for row in own]
    lines += ["", "Bradley-Terry ranking:"]
    lines += [f"  {n}. {row['method']} ({row['strength']:+.2f})" for n, row in enumerate(report["ranking"], 1)]
    return "\n".join([*lines, "", f"Share of the left side: {share(report['left_bias'])}"])
