"""Add, list, close and reopen studies."""

import io
import re
import secrets
from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sql
from PIL import Image

from sketchcbr.errors import StudyError
from sketchcbr.study.store import Store, ballots, images, reopenings, studies
from sketchcbr.wording import counted

ARENA = "arena"
MIDDLE = ""  # In place of a method's name: the picture that the two sketches are compared with
CONSENT = (
    "We keep your answers, the time each took, a random id, and your participant code if your link has one. "
    "We keep no address and nothing about your browser. The results may be published. You may stop at any time."
)
Pictures = dict[str, dict[str, Image.Image]]  # By question, then by method


@dataclass(frozen=True)
class Study:
    name: str
    question: str
    consent: str = CONSENT
    completion: str = ""
    length: int = 10

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]{0,59}", self.name, re.ASCII) or self.name == ARENA:
            raise StudyError(f"Name a study with up to 60 letters, digits and dashes, and not {ARENA!r}.")
        if self.completion and not re.fullmatch(r"https?://\S+", self.completion):
            raise StudyError("A completion link must start with https:// or http://.")
        if not 1 <= self.length <= 200:
            raise StudyError("Ask each voter 1 to 200 questions.")


def check_new(store: Store, name: str) -> None:
    """Refuse a name that is taken, before the pictures are drawn. Exports are named for it, in any letter case."""
    if name.lower() in map(str.lower, list_studies(store)):
        raise _taken(name)


def _taken(name: str) -> StudyError:
    return StudyError(f"There is already a study named {name}; choose another name.")


def add_study(store: Store, study: Study, pictures: Pictures) -> None:
    rows = [
        {"study": study.name, "question": question, "method": method, "png": png(image)}
        for question, own in pictures.items()
        for method, image in own.items()
    ]
    with store.begin() as db:
        insert = store.insert(studies).values(**vars(study), seed=secrets.token_hex(16))
        if db.scalar(insert.on_conflict_do_nothing().returning(studies.c.name)) is None:
            raise _taken(study.name)
        db.execute(images.insert(), rows)


def middle_name(grey: bool) -> str:
    """Return what the picture to compare with is. A photo is stored in RGB, even a grey one."""
    return "The artist's drawing" if grey else "The photo"


def png(image: Image.Image, compress_level: int = 6) -> bytes:
    """Return the pixels alone, with no metadata."""
    packed = io.BytesIO()
    Image.frombytes(image.mode, image.size, image.tobytes()).save(packed, "PNG", compress_level=compress_level)
    return packed.getvalue()


def find_study(db: sql.Connection, name: str) -> sql.Row:
    study = db.execute(studies.select().where(studies.c.name == name.replace("\0", " "))).first()
    if study is None:
        raise StudyError("There is no study of that name; check the name or the link.")
    return study


def list_studies(store: Store) -> dict[str, bool]:
    """Return whether each study is closed, by name."""
    with store.begin() as db:
        return {row.name: row.closed for row in db.execute(studies.select().order_by(studies.c.name))}


def standing_of(store: Store, name: str) -> str:
    """Return a line on a study: whether it is open, and how far it has come."""
    votes = sql.select(sql.func.count(ballots.c.choice)).where(ballots.c.study == name)
    with store.begin() as db:
        state = "closed" if name != ARENA and find_study(db, name).closed else "open"
        count = db.scalar(votes) or 0
    return f"{name} is {state}, with {counted(count, 'vote')}."


def stored_pictures(store: Store, name: str, count: int) -> Pictures:
    """Return a study's first questions."""
    pictures: Pictures = defaultdict(dict)
    own = images.c.study == name
    first = sql.select(images.c.question).where(own).distinct().order_by(images.c.question).limit(count)
    with store.begin() as db:
        find_study(db, name)
        rows = db.execute(images.select().where(own, images.c.question.in_(first))).all()
    for row in sorted(rows):
        pictures[row.question][row.method] = Image.open(io.BytesIO(row.png))
    return pictures


def close_study(store: Store, name: str) -> None:
    with store.begin() as db:
        find_study(db, name)
        db.execute(studies.update().where(studies.c.name == name).values(closed=True))


def reopen_study(store: Store, name: str) -> None:
    with store.begin() as db:
        find_study(db, name)
        if db.execute(studies.update().where(studies.c.name == name, studies.c.closed).values(closed=False)).rowcount:
            times = db.scalar(sql.select(reopenings.c.times).where(reopenings.c.study == name)) or 0
            store.put(db, reopenings, {"study": name, "times": times + 1}, "times")
