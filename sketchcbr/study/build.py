"""Make a study's pictures from held-out pairs."""

import random
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sketchcbr.artist.model import Artist
from sketchcbr.compare.contenders import Contender, only_some_have_hair
from sketchcbr.compare.lineup import Lineup
from sketchcbr.errors import StudyError, reason
from sketchcbr.learn.pairs import PairFiles, trained_on
from sketchcbr.see.sitter import find_sitters
from sketchcbr.study.store import Store
from sketchcbr.study.studies import CONSENT, MIDDLE, Pictures, Study, add_study, check_new, middle_name, stored_pictures
from sketchcbr.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTIONS = {  # By what stands in the middle
    "drawing": "Which sketch is more like the artist's drawing?",
    "photo": "Which sketch looks more like the person in the photo?",
    "none": "Which sketch do you prefer?",
}
MAX_SIDE = 640


def worded(name: str, middle: str, question: str, consent: str, completion: str, length: int) -> Study:
    """Return a study in a host's words, and in the usual ones where those are blank."""
    if middle not in QUESTIONS:
        raise StudyError(f"Put one of {', '.join(QUESTIONS)} in the middle.")
    texts = question.strip() or QUESTIONS[middle], consent.strip() or CONSENT, completion.strip()
    return Study(name.strip(), *texts, length)


def create_study(
    store: Store,
    study: Study,
    files: Sequence[PairFiles],
    contenders: Sequence[Contender],
    middle: str,
    face_only: bool | None = None,
) -> list[str]:
    """Add a study, and return what its host should know. By default, hair is cut off if it would tell."""
    if len(contenders) < 2:
        raise StudyError("Compare at least two methods.")
    check_new(store, study.name)
    for hand in {own.source for own in contenders if isinstance(own.source, Artist)}:
        if seen := hand.card.fingerprints and trained_on(hand.card.fingerprints, files):
            raise StudyError(
                f"{hand.name} was trained on {len(seen)} of these pairs, such as {seen[0]}; use held-out pairs."
            )
    hairless = only_some_have_hair(contenders)
    face_only = bool(hairless) if face_only is None else face_only
    lineup = Lineup(files, {own.name: own.maker for own in contenders}, face_only)
    add_study(store, study, _pictures(lineup, middle, study.length))
    names, outcome = (
        ", ".join(own.name for own in contenders),
        "only faces are shown" if face_only else "voters can tell",
    )
    notes = [f"Created {study.name}: {counted(study.length, 'question')} on {names}.", *lineup.notes]
    return notes + [f"No hair is drawn by {' or '.join(hairless)}, so {outcome}."] * bool(hairless)


def _pictures(lineup: Lineup, middle: str, count: int) -> Pictures:
    """Return `count` questions, from pairs taken at random."""
    pictures: Pictures = {}
    left_out = dict(lineup.missing)
    for pair in random.Random(0).sample(lineup.files, len(lineup.files)) if len(lineup.files) >= count else ():
        try:
            row = lineup.row(pair, find_sitters(pair.photo, limit=1)[0], blind_at=MAX_SIDE)
        except Exception as error:  # Whatever is wrong with one pair, another can take its place.
            left_out[pair.name] = reason(error)
            continue
        pictures[pair.name] = row.sketches | ({} if middle == "none" else {MIDDLE: getattr(row, middle)})
        if len(pictures) == count:
            return pictures
    usable = len(lineup.files) + len(lineup.missing) - len(left_out)
    example = "".join(f" Left out, for one, is {name}: {why}" for name, why in list(left_out.items())[-1:])
    raise StudyError(
        f"{counted(count, 'question')} need as many pairs with a clear face and a sketch by every method, "
        f"and there are {usable}; ask fewer or add pairs.{example}"
    )


def preview(store: Store, name: str, count: int) -> Figure:
    """Return the pictures of a study's first questions, as voters will see them but with their names."""
    from sketchcbr.study import charts

    pictures = stored_pictures(store, name, count)
    first = next(iter(pictures.values()))
    columns = [method or middle_name(grey=image.mode == "L") for method, image in first.items()]
    return charts.grid([list(own.values()) for own in pictures.values()], columns, list(pictures))
