"""Where an artist's drawings are, so that it can be trained again with more. It is never published."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from sketchcbr.artist.model import Card
from sketchcbr.errors import TakenError, TrainingError
from sketchcbr.files import writing
from sketchcbr.learn.pairs import DrawingFiles, fingerprints_of, same_photo

SOURCES = "sources.json"


class Sources(BaseModel):
    sources: list[Path]  # Folders and zips
    merge: int
    keep_flagged: bool = False

    def save(self, folder: Path) -> None:
        with writing(folder / SOURCES) as draft:
            draft.write_text(json.dumps(vars(self), default=str))


def read_sources(folder: Path) -> Sources:
    try:
        return Sources.model_validate(json.loads((folder / SOURCES).read_bytes()))
    except ValueError as error:
        raise TrainingError(f"{folder / SOURCES} is damaged; mend its JSON, or train on all the pairs.") from error
    except OSError as error:
        raise TrainingError(
            f"{folder} has no record of its earlier pairs; train it on one folder with all its pairs."
        ) from error


def check_none_lost(card: Card, files: Sequence[DrawingFiles], places: Sequence[Path]) -> None:
    """Refuse to train an artist again without a picture that it learned from. One dropped in review is no loss."""
    present = [mark for own in files for mark in fingerprints_of(own)]
    lost = sum(not any(same_photo(known, other) for other in present) for known in card.fingerprints)
    if lost:
        raise TakenError(
            f"{lost} of the {len(card.fingerprints)} pairs or drawings that {card.name} learned from are no longer in "
            f"{', '.join(map(str, places))}, and would be forgotten; put them back."
        )
