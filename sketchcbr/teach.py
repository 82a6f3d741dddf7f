"""From files to an artist and a report on it: the one entry point of the command `train` and the Artists tab."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from sketchcbr.artist.model import Artist, Card
from sketchcbr.artist.report import Report
from sketchcbr.compare.evaluate import evaluate, mean_scores
from sketchcbr.errors import FlaggedError, TrainingError
from sketchcbr.learn import library
from sketchcbr.learn.artist import check_enough, fit_artist, fit_guide, read_pairs
from sketchcbr.learn.drawings import head_picture
from sketchcbr.learn.pairs import DrawingFiles, Pair, PairFiles, sitters_of
from sketchcbr.learn.progress import Progress, quiet
from sketchcbr.learn.verdict import summary, tables
from sketchcbr.pipeline import sketch
from sketchcbr.render.sheet import contact_sheet
from sketchcbr.see.examples import EXAMPLES, example

HELD_OUT = 4
MOST_FOR_DRAFT = 48
CELL = 480  # Half the width of the report's sheet


class Lesson(NamedTuple):
    artist: Artist
    left_out: dict[str, str]
    report: Report


def teach(
    files: Sequence[DrawingFiles],
    card: Card,
    merge: int = 0,
    progress: Progress = quiet,
    show: Callable[[Image.Image], None] | None = None,
    keep_flagged: bool = False,
    steps: int | None = None,
) -> Lesson:
    """Train on all that the review passes, and report on it. `show` is now and then given the style so far."""
    check_enough(len(files), merge)
    pairs, left_out = read_pairs(files, progress, keep_flagged)
    try:
        check_enough(len(pairs), merge)
    except TrainingError as error:
        name, why = next(iter(left_out.items()))
        raise FlaggedError(f"{error} Of the {len(left_out)} left out, the first is {name}: {why}") from error

    def preview(artist: Artist) -> None:
        if show:
            show(_beside(artist, pairs, EXAMPLES[:1]))

    artist = fit_artist(pairs, replace(card, scores=None, held_out=False), merge, progress, preview, steps)
    progress("Drawing the report", 0, 1)
    report = Report.of(summary(artist, pairs, left_out), "", _beside(artist, pairs, EXAMPLES))
    progress("Drawing the report", 1, 1)
    if not artist.paired:
        return Lesson(artist, left_out, report)
    means, count, tried = _try_drafts(artist, [pair for pair in pairs if pair.paired], files, merge, progress)
    artist = replace(artist, card=replace(artist.card, scores=means["merged" if merge else "full"]))
    sheet = Image.fromarray(np.vstack([np.asarray(report.sheet), np.asarray(tried)]))
    return Lesson(artist, left_out, Report.of(report.summary, tables(artist, means, count), sheet))


def _beside(artist: Artist, pairs: Sequence[Pair], sitters: Sequence[str]) -> Image.Image:
    """Return a row for each example photo: one of the artist's drawings, and the photo in the new style."""
    pictures, labels = [], []
    for n, sitter in enumerate(sitters):
        drawing = pairs[n * len(pairs) // len(sitters)].original
        pictures += [[head_picture(drawing.rgb, drawing.mesh)], [sketch(example(sitter), artist, size=2 * CELL).image]]
        labels += [f"The artist's own drawing, {drawing.name}", f"The new style, from a photo of {sitter}"]
    return contact_sheet(pictures, labels, CELL, across=2)


def _try_drafts(
    artist: Artist, pairs: Sequence[Pair], files: Sequence[DrawingFiles], merge: int, progress: Progress
) -> tuple[dict[str, dict[str, float]], int, Image.Image]:
    """Sketch a few sitters with drafts whose guide and cases leave them out. Return scores, count and pictures."""
    held_out = {pair.name: pair.original for pair in pairs[:: max(6, len(pairs) // HELD_OUT)][:HELD_OUT]}
    chosen = [own for own in files if isinstance(own, PairFiles) and own.name in held_out]
    drafts = _drafts(artist, [pair for pair in pairs if pair.name not in held_out][:MOST_FOR_DRAFT], merge, progress)
    scored = {kind: evaluate(partial(sketch, artist=draft), chosen, progress)[0] for kind, draft in drafts.items()}
    rows = []
    for own in chosen:
        sitter, drawing = sitters_of(own.photo, 1)[0], held_out[own.name]
        theirs = [head_picture(sitter.photo, sitter.mesh), head_picture(drawing.rgb, drawing.mesh)]
        rows.append(theirs + [sketch(sitter, draft, size=CELL).image for draft in drafts.values()])
    labels = [f"{own.name}: photo, the artist's drawing, the new style ({', then '.join(drafts)})" for own in chosen]
    means = {kind: mean_scores(own) for kind, own in scored.items()}
    return means, len(chosen), contact_sheet(rows, labels, 2 * CELL // len(rows[0]))


def _drafts(artist: Artist, pairs: Sequence[Pair], merge: int, progress: Progress) -> dict[str, Artist]:
    guide, pairs = fit_guide(pairs, progress)
    face, drafts = artist.cases.face, {}
    examples = library.examples_of(pairs, face)
    sizes = {"merged": merge} if merge else {"full": 0, "merged": library.MIN_GROUP}
    for kind, size in sizes.items():
        groups = [library.group(examples, region, min(size, len(pairs))) for region in face.regions]
        drafts[kind] = replace(artist, guide=guide, cases=library.build_cases(examples, face, groups))
    return drafts
