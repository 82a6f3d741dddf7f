"""Fit a whole artist, stage by stage."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sketchcbr import methods
from sketchcbr.artist.catalogue import PAIRED_ARTIST, shipped_artist
from sketchcbr.artist.model import Artist, Card
from sketchcbr.draw.lines import broad_prior
from sketchcbr.draw.strokes import Hand
from sketchcbr.errors import TrainingError, reason
from sketchcbr.imagine.guide import Guide, Imagined
from sketchcbr.learn import head, library
from sketchcbr.learn.flags import Flag, Look, flags_of, look_at
from sketchcbr.learn.marks.lesson import learn_marks
from sketchcbr.learn.mix import fit_mix
from sketchcbr.learn.pairs import DrawingFiles, Pair, align, alone
from sketchcbr.learn.prior import fit_prior
from sketchcbr.learn.progress import Progress, each, quiet
from sketchcbr.learn.retrieval import fit_region
from sketchcbr.recall.cases import MAX_CASES
from sketchcbr.recall.retrieve import face_of
from sketchcbr.settings import settings

MIN_PAIRS = 8  # With fewer, only their drawings are learned from.
# Later pairs add little to these parts, so their cost stays bounded.
FOR_FIRST_HEAD, FOR_RETRIEVAL, FOR_LINES, FOR_EVIDENCE = 16, 100, 120, 32
HEAD_SAMPLES = 400_000

Preview = Callable[[Artist], None]  # It is offered the artist as it stands, now and then.


def unseen(_: object) -> None:
    """A `Preview` that shows nothing."""


def read_pairs(
    files: Sequence[DrawingFiles], progress: Progress = quiet, keep_flagged: bool = True
) -> tuple[list[Pair], dict[str, str]]:
    """Return what is usable, and by name why the rest was left out. A drawing can outlast its flagged photo."""
    if len(files) > MAX_CASES:
        raise TrainingError(f"There are {len(files)} drawings; use at most {MAX_CASES}.")
    read = each("Reading the drawings", _read, files, progress)
    pairs, left_out = [], {}
    for (look, pair), flag in zip(read, flags_of([look for look, _ in read], keep_flagged), strict=True):
        if flag and flag.spoils == "photo":
            left_out[f"the photo of {pair.name}"] = flag.text
            pairs.append(alone(pair.original, look.marks[1]))
        elif flag:
            left_out[look.files.name] = flag.text
        else:
            pairs.append(pair)
    return pairs, left_out


def _read(files: DrawingFiles) -> tuple[Look, Pair | None]:
    look, sitter, scan = look_at(files)
    try:
        return look, align(files, sitter, scan) if scan and look.drawing else None
    except Exception as error:
        return Look(files, look.said, Flag(reason(error), sure=True)), None


def check_enough(count: int, merge: int) -> None:
    if merge and merge < library.MIN_GROUP:
        raise TrainingError(f"Merge at least {library.MIN_GROUP} drawings into each case, so that no sitter shows.")
    if not count:
        raise TrainingError("There is no usable drawing; add at least one that shows a face.")
    if count < merge:
        raise TrainingError(
            f"Merging needs {merge} usable drawings, not {count}; add more, or learn a full artist, "
            "which holds the faces in its drawings."
        )


def fit_guide(pairs: Sequence[Pair], progress: Progress = quiet) -> tuple[Guide, list[Pair]]:
    """Return the artist's guide, and the pairs tightened onto a first fit of it."""
    first = each("Looking at the drawings", partial(head.sample_pair, count=3000), pairs[:FOR_FIRST_HEAD], progress)
    guide = head.fit_head([samples for _, samples in first], epochs=0)
    sample = partial(head.sample_pair, count=min(3000, HEAD_SAMPLES // len(pairs)), guide=guide)
    fields, samples = zip(*each("Aligning the drawings", sample, pairs, progress), strict=True)
    tightened = [replace(pair, field=field) for pair, field in zip(pairs, fields, strict=True)]
    return head.fit_head(samples, epochs=8), tightened


def fit_artist(
    pairs: Sequence[Pair],
    card: Card,
    merge: int = 0,
    progress: Progress = quiet,
    preview: Preview = unseen,
    steps: int | None = None,
) -> Artist:
    """Return the artist of these pairs and lone drawings: full or, with `merge`, of means over at least that many.

    Its marks are practised for so many `steps`, or else for as many as the host has set.
    """
    artist = fit_unmarked(pairs, card, merge, progress)
    return learn_marks(artist, pairs, settings().steps if steps is None else steps, progress, preview)


def fit_unmarked(pairs: Sequence[Pair], card: Card, merge: int = 0, progress: Progress = quiet) -> Artist:
    """Return all of an artist but the marks, which take most of the time."""
    check_enough(len(pairs), merge)
    card = replace(card, fingerprints=tuple(sorted(pair.fingerprint for pair in pairs)))
    paired = [pair for pair in pairs if pair.paired]
    if len(paired) >= max(MIN_PAIRS, merge):
        return _from_pairs(paired, card, merge, progress)
    return _from_drawings(pairs, card, merge)


def _from_drawings(pairs: Sequence[Pair], card: Card, merge: int) -> Artist:
    """Return an artist with the cases of these drawings, which shift nothing. What only pairs teach is borrowed."""
    lender = shipped_artist(PAIRED_ARTIST)
    face, lone = lender.cases.face, [alone(own.original, own.fingerprint) if own.paired else own for own in pairs]
    examples = library.examples_of(lone, face)
    cases = library.build_cases(examples, face, [library.group(examples, region, merge) for region in face.regions])
    artist = replace(lender, card=card, cases=cases, trust=0.0, paired=False, marks=None)
    return replace(artist, mix=fit_mix(artist))


def _from_pairs(pairs: Sequence[Pair], card: Card, merge: int, progress: Progress) -> Artist:
    guide, pairs = fit_guide([pairs[n] for n in np.random.default_rng(0).permutation(len(pairs))], progress)
    face = library.mean_face([pair.view.points for pair in pairs], merge > 0)
    examples = library.examples_of(pairs, face)
    groups = [library.group(examples, region, merge) for region in face.regions]

    def imagine(pair: Pair) -> np.ndarray | None:
        return face_of(view := pair.view, face, guide.imagine(view).ink).imagined

    imagined = dict(enumerate(each("Imagining", imagine, pairs[:FOR_RETRIEVAL], progress)))
    jobs = [(region, own, merge > 0) for region, own in zip(face.regions, groups, strict=True)]
    fitted = each("Learning to recall", lambda job: fit_region(examples, imagined, *job), jobs, progress)
    published, guided = zip(*fitted, strict=True)
    cases, trust = library.build_cases(examples, face, groups), library.fit_trust(examples, face, groups, merge > 0)
    artist = Artist(card, guide, cases, published, guided, np.zeros(len(fitted)), trust, broad_prior(), Hand())
    artist = replace(artist, mix=fit_mix(artist))

    def expect(pair: Pair) -> Imagined:  # A full artist would recall this very pair, so the guide alone stands in.
        imagined = guide.imagine(view := pair.view)
        return methods.expect(view, artist, imagined)[1] if merge else imagined

    few = pairs[: min(FOR_EVIDENCE, max(10, len(pairs) // 6))]
    expected = each("Learning the lines", expect, few, progress)
    return replace(artist, lines=fit_prior(pairs[:FOR_LINES], [sketch.ink for sketch in expected]))
