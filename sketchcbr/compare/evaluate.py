"""Score artists, and other methods' results, against real drawings."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchcbr.artist.model import Artist, Card
from sketchcbr.compare.contenders import Contender
from sketchcbr.compare.lineup import Lineup, sitter_of
from sketchcbr.errors import TrainingError, reason
from sketchcbr.learn.artist import MIN_PAIRS, fit_artist, fit_unmarked, read_pairs
from sketchcbr.learn.library import MIN_GROUP, fold_of
from sketchcbr.learn.pairs import Pair, PairFiles, alone
from sketchcbr.learn.progress import Progress, each, quiet
from sketchcbr.metrics import scores
from sketchcbr.result import Result

LARGEST = 640  # Pixels along a picture that is kept


class Scored(NamedTuple):
    name: str
    scores: dict[str, float]
    pictures: tuple[Image.Image, ...]  # Photo, sketch and the artist's drawing, if they were to be kept


class Comparison(NamedTuple):
    rows: list[dict[str, Scored]]  # For each pair that every contender has a picture of, by contender
    left_out: dict[str, str]  # Why, by each other pair's name
    notes: list[str]


class Kind(NamedTuple):
    """How an artist was trained."""

    merged: bool
    paired: bool

    @staticmethod
    def of(artist: Artist) -> Kind:
        return Kind(artist.cases.merged, artist.paired)

    def fitted(self, fit: Callable[[Sequence[Pair], Card, int], Artist], pairs: Sequence[Pair]) -> Artist:
        given = pairs if self.paired else [alone(pair.original, pair.fingerprint) for pair in pairs]
        return fit(given, Card("fold"), MIN_GROUP * self.merged)


def compare(lineup: Lineup, progress: Progress = quiet, shown: Collection[str] | None = None) -> Comparison:
    """Score at the drawing's own size, in the photo's frame. Keep the pictures of the pairs `shown`, or else of all."""

    def attempt(pair: PairFiles) -> dict[str, Scored] | str:
        try:
            photo, drawing, sketches, face = lineup.row(pair, sitter_of(pair))
            found = {name: scores(np.asarray(image), np.asarray(drawing), face) for name, image in sketches.items()}
        except Exception as error:
            return reason(error)
        keep = shown is None or pair.name in shown
        for picture in (photo, drawing, *sketches.values()) * keep:
            picture.thumbnail((LARGEST, LARGEST))
        return {name: Scored(pair.name, found[name], (photo, sketches[name], drawing) * keep) for name in found}

    found = each("Scoring", attempt, lineup.files, progress)
    failed = {pair.name: why for pair, why in zip(lineup.files, found, strict=True) if isinstance(why, str)}
    return Comparison([row for row in found if isinstance(row, dict)], lineup.missing | failed, lineup.notes)


def evaluate(
    draw: Callable[..., Result], files: Sequence[PairFiles], progress: Progress = quiet
) -> tuple[list[Scored], dict[str, str]]:
    """Return each pair's scores, and by name why any could not be scored. `draw` is `sketch` with its artist given."""
    rows, left_out, _ = compare(Lineup(files, {"": draw}), progress)
    return [row[""] for row in rows], left_out


def leave_out(
    lineup: Lineup,
    contenders: Sequence[Contender],
    files: Sequence[PairFiles],
    folds: bool,
    progress: Progress = quiet,
    shown: Collection[str] | None = None,
) -> Comparison:
    """Score each pair by artists of the same kinds, trained without it or, with `folds`, without its tenth.

    Marks take minutes. So they are learned only for the method that draws with them, and once for each tenth.
    """
    pairs, left_out = read_pairs(files, progress)
    tenths = fold_of(len(pairs))
    parts = tenths if folds else np.arange(len(pairs))
    hands = {own: Kind.of(own.source) for own in contenders if isinstance(own.source, Artist)}
    marked = {kind for own, kind in hands.items() if own.method == "portrait"}
    if any(kind.paired for kind in hands.values()):
        check_pairs(len(pairs) - int(np.bincount(tenths if marked else parts, minlength=1).max()))

    @cache
    def without_tenth(kind: Kind, tenth: int) -> Artist:
        return kind.fitted(fit_artist, list(compress(pairs, tenths != tenth)))

    def without(kind: Kind, left: np.ndarray) -> Artist:
        tenth = tenths[left][0]
        if kind in marked and np.array_equal(left, tenths == tenth):
            return without_tenth(kind, tenth)
        artist = kind.fitted(fit_unmarked, list(compress(pairs, ~left)))
        return replace(artist, marks=without_tenth(kind, tenth).marks) if kind in marked else artist

    rows: list[dict[str, Scored]] = []
    for done, part in enumerate(np.unique(parts)):
        progress("Retraining", done, int(parts.max()) + 1)
        kinds = {kind: without(kind, parts == part) for kind in set(hands.values())}
        fresh = {own.name: own._replace(source=kinds[kind]).maker for own, kind in hands.items()}
        found = compare(lineup.part({pair.name for pair in compress(pairs, parts == part)}, fresh), shown=shown)
        rows, left_out = rows + found.rows, left_out | found.left_out
    return Comparison(sorted(rows, key=lambda row: next(iter(row.values())).name), left_out, lineup.notes)


def check_pairs(count: int) -> None:
    """Refuse so few pairs that an artist would learn from their drawings alone."""
    if count < MIN_PAIRS:
        raise TrainingError(f"That leaves {count} pairs to train on, and {MIN_PAIRS} are needed; add more.")


def mean_scores(scored: Sequence[Scored]) -> dict[str, float]:
    if not scored:
        raise TrainingError("No pair could be scored; check that the photos show faces.")
    return {name: round(float(np.mean([row.scores[name] for row in scored])), 4) for name in scored[0].scores}
