"""Votes as a table: from the store, to CSV, and back from a spreadsheet's CSV."""

import csv
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sql

from sketchcbr.errors import StudyError
from sketchcbr.study.sheets import write_csv
from sketchcbr.study.store import Store, ballots
from sketchcbr.study.studies import ARENA, find_study
from sketchcbr.study.voting import CHOICES
from sketchcbr.wording import counted

NEEDED = ["question", "voter", "left", "right", "choice"]
COLUMNS = ["study", *NEEDED, "time", "seconds", "position", "questions", "participant"]
MAX_CSV_BYTES = 500_000_000


def stored_votes(store: Store, name: str) -> pd.DataFrame:
    """Return a row for each vote, in the order of answering. `questions` is how many its voter was dealt."""
    kept = ballots.c["study", *NEEDED, "answered", "shown", "position", "participant"]
    own = sql.select(*kept).where(ballots.c.study == name, ballots.c.choice.is_not(None)).order_by(ballots.c.answered)
    with store.begin() as db:
        length = 0 if name == ARENA else find_study(db, name).length
        votes = pd.DataFrame(list(map(tuple, db.execute(own))), columns=kept.keys())
    seconds = (votes["answered"].to_numpy(float) - votes["shown"].to_numpy(float)).clip(0).round(2)
    return votes.assign(seconds=seconds, questions=length)


def tally(store: Store, name: str) -> pd.DataFrame:
    """Return how many votes there are of each left, right and choice."""
    kind = ballots.c["left", "right", "choice"]
    counts = sql.select(*kind, sql.func.count()).where(ballots.c.study == name, kind.choice.is_not(None))
    with store.begin() as db:
        return pd.DataFrame(list(map(tuple, db.execute(counts.group_by(*kind)))), columns=[*kind.keys(), "votes"])


def export(votes: pd.DataFrame, path: Path, force: bool = False) -> None:
    """Write stored votes as CSV."""
    time = np.datetime_as_string((votes["answered"].to_numpy(float) * 1000).astype("datetime64[ms]"), timezone="UTC")
    write_csv(votes.assign(time=time, position=votes["position"] + 1)[COLUMNS], path, force)


def read_votes(path: Path) -> pd.DataFrame:
    """Return the votes in one or more exports, also after a spreadsheet has joined or saved them."""
    if not path.is_file() or path.stat().st_size > MAX_CSV_BYTES:
        raise StudyError(f"{path.name} is missing or over {MAX_CSV_BYTES // 10**6} MB; name an exported CSV.")
    no_header = StudyError(f"{path.name} has no header row with {', '.join(NEEDED)}; name an exported CSV.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            start, header = next(
                ((n, line) for n, line in enumerate(file) if all(c in line.lower() for c in NEEDED)), (0, "")
            )
        separator = csv.Sniffer().sniff(header, ",;\t|").delimiter
        table = pd.read_csv(
            path,
            sep=separator,
            skiprows=start,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
            encoding="utf-8-sig",
        )
    except UnicodeError as error:
        raise StudyError(f"{path.name} is not UTF-8 text; save it as “CSV UTF-8”.") from error
    except csv.Error as error:
        raise no_header from error
    except pd.errors.ParserError as error:
        raise StudyError(f"{path.name} is not a table ({str(error).strip()}); export it again.") from error
    table = table.rename(columns=lambda name: name.strip().lower())
    if not set(NEEDED) <= set(table.columns) or table.columns.duplicated().any():
        raise no_header
    table.index += start + 2  # Now the numbers of the lines
    return _once_each(_checked(_tidied(table), path.name), path.name)


def _tidied(table: pd.DataFrame) -> pd.DataFrame:
    """Undo what spreadsheets and joining do to cells and rows."""
    table = table[[column for column in COLUMNS if column in table]].fillna("")
    for column in table:
        cells = table[column].unique().tolist()
        if column == "time":
            table[column] = table[column].str.strip()
            continue
        tidy = [" ".join(cell.split()).lstrip("\ufeff").removeprefix("'") for cell in cells]
        if column in ("seconds", "position", "questions"):
            tidy = pd.to_numeric([cell.replace(",", ".") for cell in tidy], errors="coerce")
        elif column == "choice":
            tidy = [cell.lower() for cell in tidy]
        elif column not in ("left", "right"):  # An id is the same in any letter case, and 07 comes back as 7.
            first: dict[str, str] = {}
            tidy = [first.setdefault(re.sub(r"^0+(?=\d+$)", "", _folded(cell)), cell) for cell in tidy]
        table[column] = table[column].map(dict(zip(cells, tidy, strict=True)))
    return table[(table[NEEDED] != "").any(axis=1) & (table["choice"] != "choice")]  # Less blank rows and headers


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def _checked(table: pd.DataFrame, file: str) -> pd.DataFrame:
    wrong = ~table["choice"].isin(CHOICES) | (table[NEEDED] == "").any(axis=1) | (table["left"] == table["right"])
    if wrong.any():
        row = table[wrong].iloc[0]
        found = ", ".join(f"{column} {row[column]!r}" for column in NEEDED)
        raise StudyError(
            f"Line {row.name} of {file} is no vote ({found}); a vote has a question, "
            "a voter, two different methods and a choice of left, right or tie."
        )
    spellings: dict[str, str] = {}
    for name in sorted({*table["left"].unique(), *table["right"].unique()}):
        if (other := spellings.setdefault(_folded(name), name)) != name:
            raise StudyError(f"{file} names both {name!r} and {other!r}; spell each method one way.")
    return table


def _once_each(table: pd.DataFrame, file: str) -> pd.DataFrame:
    """Keep one row of each vote. A study's ballot is known by its position, and any other by its time."""
    placed = table["questions"].gt(0) & table["position"].notna() if {"questions", "position"} <= {*table} else False
    keys = table[[column for column in ("study", *NEEDED, "position", "time", "seconds") if column in table]]
    keys = keys.assign(placed=placed)
    keys.loc[keys["placed"], keys.columns.intersection(["time", "seconds"])] = None
    again = keys.duplicated()
    clashes = keys[keys["placed"] & ~again].drop(columns="choice").duplicated()
    if clashes.any():
        raise StudyError(
            f"Line {clashes.idxmax()} of {file} gives another answer to an earlier line's ballot; keep one."
        )
    table = table[~again].sort_values("time", kind="stable") if "time" in table else table[~again]
    table.attrs["notes"] = [f"Left out as repeats of earlier rows: {counted(again.sum(), 'row')}."] * bool(again.any())
    return table
