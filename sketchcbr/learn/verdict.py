"""What a report says: a plain verdict on a new artist, and the paper's tables."""

from collections.abc import Collection, Mapping, Sequence
from textwrap import shorten

import numpy as np

from sketchcbr.artist.model import Artist
from sketchcbr.learn.artist import MIN_PAIRS
from sketchcbr.learn.library import MIN_GROUP
from sketchcbr.learn.pairs import Pair
from sketchcbr.pipeline import NEED_PAIRS
from sketchcbr.see.landmarks import REGIONS, face_unit
from sketchcbr.wording import counted

PLENTY = 20  # Drawings
COARSE = 48  # Pixels between the pupils, under which a scan blurs the marks
GRADES = {  # By the greatest distance that earns each
    0.1: "Close. Its marks have much the same texture as the drawings",
    0.2: "Similar. Its marks are of the same kind, but can be told from the drawings",
    np.inf: "Not close. Its marks differ plainly from the drawings",
}


def summary(artist: Artist, pairs: Sequence[Pair], left_out: Collection[str]) -> str:
    """Return the report's paragraphs."""
    distance = artist.marks.distance if artist.marks else None
    photos = sum(pair.paired for pair in pairs) * artist.paired
    sources = [counted(n, what) for n, what in ((photos, "pair"), (len(pairs) - photos, "drawing")) if n]
    lines = [f"{artist.name}: learned from {' and '.join(sources)}.", _verdict(pairs, distance)]
    lines += [f"Left out: {shorten(', '.join(left_out), 300, placeholder=' …')}."] * bool(left_out)
    return "\n\n".join(lines + _limits(artist, pairs))


def _verdict(pairs: Sequence[Pair], distance: float | None) -> str:
    if distance is None:
        grade = "Judge it by eye: the picture sets the new style beside the artist's own drawings."
    else:
        words = next(words for most, words in GRADES.items() if distance <= most)
        grade = f"{words} (distance {distance:.2f}; lower is better). Judge it by the picture too."
    unit = np.median([face_unit(pair.original.mesh) for pair in pairs])
    advice = {
        f"More drawings would help; {PLENTY} are plenty.": len(pairs) < MIN_GROUP,
        f"Larger scans would help: these have {unit:.0f} pixels between the pupils, and 100 is good.": unit < COARSE,
    }
    return " ".join(["Verdict:", grade, *(text for text, applies in advice.items() if applies)])


def _limits(artist: Artist, pairs: Sequence[Pair]) -> list[str]:
    lines, photos = [], sum(pair.paired for pair in pairs)
    if not artist.paired:
        why = f"With just {counted(photos, 'pair')}, only the drawings were used. " if photos else ""
        lines.append(
            f"{why}With {MIN_PAIRS} or more pairs of a photo and its drawing, it would also learn the artist's "
            f"exaggeration, and could use the papers' methods ({', '.join(NEED_PAIRS)})."
        )
    if artist.cases.merged:
        return [*lines, f"It can be published: each face in it is a mean of at least {artist.cases.counts.min()}."]
    cure = "Learn it merged to publish it safely" if len(pairs) >= MIN_GROUP else f"Merging needs {MIN_GROUP} drawings"
    return [*lines, f"It holds the faces that it learned from, so publish it only if its sitters agree. {cure}."]


def tables(artist: Artist, means: Mapping[str, Mapping[str, float]], count: int) -> str:
    """Return the mean scores of each draft on `count` pairs, and each region's regressors."""
    lines = [
        f"Scores on {counted(count, 'pair')} (higher is better). They are not held out, and so flatter the artist:",
        "its guide and cases were fitted again without these pairs, but all else has learned from them.",
    ]
    for kind, found in means.items():
        lines.append(f"  {kind:7}" + "".join(f"  {name} {value:.3f}" for name, value in found.items()))
    lines += ["", f"{'Region':13}{'Fitness model':26}Weight model (features in brackets)"]
    for region, models in zip(REGIONS, artist.published, strict=True):
        gain, weight = (f"{model.name} ({len(model.columns)})" for model in (models.gain, models.weight))
        lines.append(f"{region:13}{gain:26}{weight}")
    return "\n".join(lines)
