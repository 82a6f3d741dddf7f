"""Add, list and close studies."""

import io
import re
import secrets
from dataclasses import dataclass

import sqlalchemy as sql
from PIL import Image

from sketchcbr.errors import StudyError
from sketchcbr.study.store import Store, images, studies

ARENA = "arena"
MIDDLE = ""  # In place of a method's name: the picture that the two sketches are compared with
CONSENT = (
    "We keep your answers, the time each took and a random id. We keep no address and nothing about "
    "your browser. The results may be published. You may stop at any time."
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


def add_study(store: Store, study: Study, pictures: Pictures) -> None:
    rows = [
        {"study": study.name, "question": question, "method": method, "png": png(image)}
        for question, own in pictures.items()
        for method, image in own.items()
    ]
    with store.begin() as db:
        insert = store.insert(studies).values(**vars(study), seed=secrets.token_hex(16))
        if db.scalar(insert.on_conflict_do_nothing().returning(studies.c.name)) is None:
            raise StudyError(f"There is already a study named {study.name}; choose another name.")
        db.execute(images.insert(), rows)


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


def close_study(store: Store, name: str) -> None:
    with store.begin() as db:
        find_study(db, name)
        db.execute(studies.update().where(studies.c.name == name).values(closed=True))
