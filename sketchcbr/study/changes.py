"""The rows of a store as the mirror's files hold them. They may be applied in any order, and more than once."""

import base64
from collections.abc import Collection, Mapping
from itertools import batched
from typing import Any

import sqlalchemy as sql

from sketchcbr.errors import StudyError
from sketchcbr.study.store import SCHEMA, Store, ballots, images, reopenings, studies
from sketchcbr.study.studies import ARENA

Changes = dict[str, Any]  # "schema"; rows of "studies", "images" and "ballots"; and by study how often "reopened"
_TOKENS_A_QUERY = 10_000
_UNSAVED = (~ballots.c.mirrored, (ballots.c.study != ARENA) | ballots.c.choice.is_not(None))


def turn(found: Changes, study: Mapping[str, Any]) -> int:
    """Return how often a study was closed or reopened. Of two copies of it, the later has the higher turn."""
    return 2 * found.get("reopened", {}).get(study["name"], 0) + study["closed"]


def _rows(db: sql.Connection, query: sql.Select) -> list[dict[str, Any]]:
    return [dict(row) for row in db.execute(query).mappings()]


def _studies(db: sql.Connection) -> Changes:
    reopened = {row.study: row.times for row in db.execute(reopenings.select())}
    return {"schema": SCHEMA, "studies": _rows(db, studies.select()), "reopened": reopened}


def collect(store: Store, saved: Mapping[str, int], tokens: Collection[str]) -> Changes:
    """Return the studies that are past their `saved` turn, the ballots not yet uploaded, and those with `tokens`."""
    with store.begin() as db:
        found = _studies(db)
        changed = [study for study in found["studies"] if turn(found, study) > saved.get(study["name"], -1)]
        new = [study["name"] for study in changed if study["name"] not in saved]
        pictures = _rows(db, images.select().where(images.c.study.in_(new))) if new else []
        dealt = _rows(db, ballots.select().where(*_UNSAVED))
        for some in batched(tokens, _TOKENS_A_QUERY, strict=False):
            dealt += _rows(db, ballots.select().where(ballots.c.token.in_(some)))
    return found | {
        "studies": changed,
        "images": [row | {"png": base64.b64encode(row["png"]).decode()} for row in pictures],
        "ballots": list({row["token"]: row for row in dealt}.values()),
    }


def apply(store: Store, found: Changes) -> None:
    if found["schema"] > SCHEMA:
        raise StudyError("The votes' dataset was written by a newer sketchcbr; upgrade sketchcbr.")
    with store.begin() as db:
        own = _studies(db) if found["studies"] else {"studies": []}
        turns = {study["name"]: turn(own, study) for study in own["studies"]}
        for study in found["studies"]:
            if (theirs := turn(found, study)) > turns.get(study["name"], -1):
                store.put(db, studies, study, "closed")
                store.put(db, reopenings, {"study": study["name"], "times": theirs // 2}, "times")
        for row in found["images"]:
            db.execute(store.insert(images).on_conflict_do_nothing(), row | {"png": base64.b64decode(row["png"])})
        if found["ballots"]:
            insert = store.insert(ballots)
            answer = {column: insert.excluded[column] for column in ("shown", "choice", "answered")}
            unanswered = ballots.c.choice.is_(None) & insert.excluded.choice.is_not(None)
            answering = insert.on_conflict_do_update(index_elements=["token"], set_=answer, where=unanswered)
            db.execute(answering, found["ballots"])
            _mark(db, found["ballots"])


def mark_uploaded(store: Store, rows: list[dict[str, Any]]) -> None:
    if rows:
        with store.begin() as db:
            _mark(db, rows)


def _mark(db: sql.Connection, rows: list[dict[str, Any]]) -> None:
    """A ballot that has been answered since stays unmarked."""
    answer = sql.func.coalesce(ballots.c.choice, "")
    same = ballots.c.token == sql.bindparam("which"), answer == sql.bindparam("answer")
    marks = [{"which": row["token"], "answer": row["choice"] or ""} for row in rows]
    db.execute(ballots.update().where(*same).values(mirrored=True), marks)


def forget_uploads(store: Store) -> None:
    with store.begin() as db:
        db.execute(ballots.update().where(ballots.c.mirrored).values(mirrored=False))


def unsaved_votes(store: Store) -> int:
    with store.begin() as db:
        return db.scalar(sql.select(sql.func.count(ballots.c.choice)).where(*_UNSAVED)) or 0


def recount(store: Store) -> None:
    """Let the balancing of sides and order go on from where it stopped."""
    dealt = sql.select(sql.func.count()).where(ballots.c.study == studies.c.name, ballots.c.position == 0)
    with store.begin() as db:
        db.execute(studies.update().values(voters=dealt.scalar_subquery()))
