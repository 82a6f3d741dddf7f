"""What a table of votes says."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from sketchcbr.study import statistics
from sketchcbr.study.studies import ARENA
from sketchcbr.study.voting import code
from sketchcbr.wording import counted

QUICK = 1.0  # Seconds. A voter whose median answer comes sooner has not looked; the page itself takes 0.3.
ONE_SIDED = 6  # So many choices fall on one side by chance for 3% of those who guess.
MOST_GROUPS = 500  # More voters than this are left out of the ranking's jackknife in groups.
_COUNTS = ["a_votes", "b_votes", "ties"]
Report = dict[str, Any]  # JSON-ready, as docs/studies.md describes


def analyse(votes: pd.DataFrame, quick: float = QUICK) -> Report:
    """Return the report of a table of votes, which is in the order of answering."""
    table, notes = _one_voice_each(votes)
    flagged = _flagged(table, quick)
    kept = table[~table["voter"].isin(list(flagged))]
    report = _results(table)
    return report | {
        "study": ", ".join(sorted(table["study"].unique())),
        "notes": [*votes.attrs.get("notes", ()), *notes, *report["notes"]],
        "flagged": sorted(flagged.values(), key=lambda row: row["voter"]),
        "without_flagged": _results(kept) if flagged else None,
    }


def _one_voice_each(votes: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Number the people, of whom each participant code is one, and keep each one's first answer to a question."""
    blank = {"study": "", "participant": "", "questions": np.nan, "seconds": np.nan}
    table = votes.assign(**{column: value for column, value in blank.items() if column not in votes})
    table = table.assign(
        id=table["voter"], **{c: pd.to_numeric(table[c], errors="coerce") for c in ("questions", "seconds")}
    )
    browser, ids = pd.factorize(table["id"], sort=True)
    codes = table["participant"].map({text: code(text).casefold() for text in table["participant"].unique()})
    own_codes = codes.to_numpy(object)[np.unique(browser, return_index=True)[1]]
    names = [f"code {own}" if own else f"id {voter}" for own, voter in zip(own_codes, ids, strict=True)]
    people = np.unique(np.array(names, object), return_inverse=True)[1]
    table = table.assign(voter=people[browser], browser=browser).reset_index(drop=True)
    shared = int((np.bincount(people) > 1).sum())
    if not shared:
        return table, []
    again = table["browser"] != table.groupby(["voter", "study", "question"])["browser"].transform("first")
    note = (
        f"{counted(shared, 'participant code')} came from several browsers or studies. Each code counts as one voter, "
        f"and only its first answer to a question counts, which leaves out {counted(again.sum(), 'answer')}."
    )
    return table[~again], [note]


def _flagged(table: pd.DataFrame, quick: float) -> dict[int, dict[str, Any]]:
    sides = table.assign(left=table["choice"] == "left", right=table["choice"] == "right").groupby("voter")
    left, right, pace = sides["left"].sum(), sides["right"].sum(), sides["seconds"].median()
    flags = pd.DataFrame(
        {
            "too quick": pace < quick,
            "always left": (left >= ONE_SIDED) & (right == 0),
            "always right": (right >= ONE_SIDED) & (left == 0),
        }
    )
    flags = flags[flags.any(axis=1)]
    who = table.drop_duplicates("voter").set_index("voter").loc[flags.index]
    return {
        number: {"voter": str(voter), "participant": participant, "flags": flags.columns[own].tolist()}
        for number, voter, participant, own in zip(
            flags.index, who["id"], who["participant"], flags.to_numpy(), strict=True
        )
    }


def _results(votes: pd.DataFrame) -> Report:
    sides, methods = pd.factorize(pd.concat([votes["left"], votes["right"]]), sort=True)
    (left, right), choice = sides.reshape(2, -1), votes["choice"].to_numpy(object)
    tie, voter = choice == "tie", pd.factorize(votes["voter"], sort=True)[0]
    a_won = ~tie & ((choice == "left") == (left < right))
    table = pd.DataFrame({"a": np.minimum(left, right), "b": np.maximum(left, right), "voter": voter})
    table = table.assign(a_votes=a_won, b_votes=~tie & ~a_won, ties=tie, question=votes["question"].array)
    by_voter = table.groupby(["a", "b", "voter"], as_index=False)[_COUNTS].sum()
    pairs = [
        {"a": methods[a], "b": methods[b], "ties": int(own["ties"].sum())}
        | statistics.compare(own["a_votes"].to_numpy(), own["b_votes"].to_numpy())
        for (a, b), own in by_voter.groupby(["a", "b"])
    ]
    questions = table.groupby(["a", "b", "question"], as_index=False)[_COUNTS].sum()
    bias = statistics.compare(*(np.bincount(voter, choice == side) for side in ("left", "right")))
    ranking, connected = _ranking(by_voter, list(methods))
    voters = len(np.unique(voter))
    notes = _too_few(voters, pairs)
    if not connected:
        notes.append("Some methods never met, even through others, so the ranking cannot order those.")
    return {
        "votes": len(table),
        "voters": voters,
        "completed": _completed(votes),
        "pairs": statistics.with_holm(pairs),
        "questions": questions.assign(a=methods[questions["a"]], b=methods[questions["b"]]).to_dict("records"),
        "ranking": ranking,
        "left_bias": {key: bias[key] for key in ("share", "interval", "p")},
        "notes": notes,
    }


def _completed(votes: pd.DataFrame) -> int | None:
    """Count the whole questionnaires, each study's by its own length. The arena has none."""
    own = votes[votes["study"] != ARENA].groupby(["study", "voter"])["questions"].agg(["size", "max"])
    dealt = own["max"].fillna(own["size"].groupby("study").transform("max"))
    return int(((own["size"] >= dealt) & (dealt > 0)).sum()) if (dealt > 0).any() else None


def _ranking(by_voter: pd.DataFrame, methods: list[str]) -> tuple[list[dict[str, Any]], bool]:
    """Return the methods, best first, and whether all are linked by votes. A tie is half a win."""
    if not methods:
        return [], True
    a, b, voter, won, lost, ties = by_voter.to_numpy().T
    wins = np.zeros((min(voter.max() + 1, MOST_GROUPS), len(methods), len(methods)))
    np.add.at(wins, (voter % MOST_GROUPS, a, b), won + ties / 2)
    np.add.at(wins, (voter % MOST_GROUPS, b, a), lost + ties / 2)
    fitted = statistics.strengths(wins.sum(0))
    connected = connected_components(wins.sum(0), directed=False)[0] == 1
    margins = statistics.strength_margins(wins, fitted) if len(wins) > 1 and connected else [None] * len(methods)
    rows = [
        {"method": method, "strength": own, "interval": margin and [own - float(margin), own + float(margin)]}
        for method, own, margin in zip(methods, fitted.tolist(), margins, strict=True)
    ]
    return sorted(rows, key=lambda row: -round(row["strength"], 6)), connected


def _too_few(voters: int, pairs: list[dict[str, Any]]) -> list[str]:
    thin = sum(pair["voters"] < statistics.FEW for pair in pairs)
    why = f"with under {statistics.FEW} the intervals are rough, and with under 6 no p can be below 0.05."
    if 0 < voters < statistics.FEW:
        return [f"Too few voters for a claim ({voters}): {why}"]
    return [f"Too few voters chose a side in {thin} of the {counted(len(pairs), 'comparison')}: {why}"] if thin else []


def leaderboard(tally: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each method's wins, losses and ties, best first, from `votes` counted by left, right and choice."""
    sides, methods = pd.factorize(pd.concat([tally["left"], tally["right"]]), sort=True)
    counts = {choice: np.zeros((len(methods), len(methods)), int) for choice in ("left", "right", "tie")}
    for left, right, choice, votes in zip(*sides.reshape(2, -1), tally["choice"], tally["votes"], strict=True):
        counts[choice][left, right] += votes
    wins, ties = counts["left"] + counts["right"].T, counts["tie"] + counts["tie"].T
    order: Any = np.argsort(-statistics.strengths(wins + ties / 2).round(6), kind="stable") if len(methods) else []
    return [
        {"method": methods[n], "wins": wins[n].sum(), "losses": wins[:, n].sum(), "ties": ties[n].sum()} for n in order
    ]
