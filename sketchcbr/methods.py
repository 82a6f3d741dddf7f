"""The methods, each as the states that one sitter's canvas goes through before exaggeration."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sketchcbr import narration
from sketchcbr.artist.model import Artist
from sketchcbr.cores import both
from sketchcbr.draw.contours import line_drawing
from sketchcbr.draw.lines import fit_lines
from sketchcbr.draw.linework import closable
from sketchcbr.draw.plan import Plan, plan, prepare
from sketchcbr.draw.portrait import draw
from sketchcbr.draw.strokes import NO_STROKES, Hand, Strokes
from sketchcbr.draw.trace import split
from sketchcbr.imagine.guide import Imagined
from sketchcbr.marks.layers import layers_of
from sketchcbr.marks.model import Marks
from sketchcbr.marks.places import places_of
from sketchcbr.recall.adapt import ROUNDS, adapt, openings, sitting_of
from sketchcbr.recall.retrieve import MAX_ITERATIONS, Choice, compose, face_of, recall, shares
from sketchcbr.recall.sampling import Sampling, expected_sketch, sharpen
from sketchcbr.see.complexion import complexion
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View


class State(NamedTuple):
    words: narration.Words
    tone: Callable[[], np.ndarray]  # Most states are never looked at.
    strokes: Strokes = NO_STROKES
    choices: Sequence[Sequence[Choice]] = ()
    marked: bool = False  # As in a `Figure`


def case_based(view: View, artist: Artist, limit: int = MAX_ITERATIONS) -> Iterator[State]:
    """Jin, Xu and Geng, §7.1; with a `limit` of 1, their single-case comparison."""
    cases = artist.cases
    choices = recall(face_of(view, cases.face), cases, artist.published, limit)
    paste = partial(cases.face.paste, points=view.points, shape=view.shape)
    yield from _iterations(choices, lambda so_far: paste(compose(cases, so_far)))
    if limit > 1:
        sharp = paste(sharpen(compose(cases, choices), cases.sketches[_most_used(choices, len(cases.sketches), 32)]))
        yield State(narration.SHARPEN, lambda: sharp, choices=choices)


def line_based(view: View, artist: Artist, sampling: Sampling) -> Iterator[State]:
    """Chen et al., §2.3."""
    cases = artist.cases
    expected = expected_sketch(face_of(view, cases.face).photo, cases.photos, cases.sketches, sampling)
    expected = cases.face.paste(expected, view.points, view.shape)
    yield State(narration.SAMPLE, lambda: expected)
    strokes = line_drawing(
        view, expected, fit_lines(split(expected)[1], view.mesh, artist.lines), artist.lines, artist.hand
    )
    yield State(narration.FIT_LINES, partial(np.zeros_like, expected), strokes)


def portrait(view: View, artist: Artist, without: Collection[str] = ()) -> Iterator[State]:
    """The whole pipeline. Ablations run it `without` the "guide", "cases", "sharpening", "lines" or "marks"."""
    recalled, _ = both(lambda: expect(view, artist, artist.guide.imagine(view), without), partial(_prepare, view))
    states, expected = recalled
    yield from states
    planned = plan(view, expected, None if "lines" in without else artist.lines, artist.touch)
    if artist.marks is None or "marks" in without:
        yield from _in_pencil(planned, artist.hand.touched(artist.touch))
    else:
        yield from _in_marks(planned, artist.marks)


def _prepare(view: View) -> None:
    """Work out, beside the guide, all that later stages need of the view alone."""
    openings(view)
    prepare(view)
    closable(observe(view))
    places_of(view)
    complexion(view)


def _in_marks(planned: Plan, marks: Marks) -> Iterator[State]:
    layers = layers_of(planned, marks.habits)
    (features, outlines, _), tone, relief = layers.work, layers.tone, marks.relief(layers)
    yield from _lined(features, outlines, tone)
    lines = Strokes.join(features, outlines)
    yield State(narration.WEIGH, lambda: tone, lines)
    yield State(narration.MARKS, lambda: relief, lines, marked=True)


def _in_pencil(planned: Plan, hand: Hand) -> Iterator[State]:
    features, outlines, hatching, tone = draw(planned, hand)
    yield from _lined(features, outlines, tone)
    strokes, blank = Strokes.join(features, outlines, hatching), partial(np.zeros_like, tone)
    yield State(narration.HATCH, blank, strokes)
    yield State(narration.RUB, lambda: tone, strokes)


def _lined(features: Strokes, outlines: Strokes, tone: np.ndarray) -> Iterator[State]:
    blank = partial(np.zeros_like, tone)
    yield State(narration.FEATURES, blank, features)
    yield State(narration.TRACE, blank, Strokes.join(features, outlines))


def expect(
    view: View, artist: Artist, imagined: Imagined, without: Collection[str] = ()
) -> tuple[list[State], Imagined]:
    """Return the states of imagining, recalling and sharpening, and the sketch that they lead to expect."""
    cases, guided = artist.cases, "guide" not in without
    if not guided:
        imagined = Imagined(np.zeros_like(imagined.ink), np.zeros_like(imagined.direction))
    states = [State(narration.IMAGINE, lambda: imagined.ink)]
    if "cases" in without:
        return states, imagined
    face = face_of(view, cases.face, imagined.ink if guided else None)
    models = artist.guided if guided else artist.published
    choices = recall(face, cases, models, ROUNDS if guided else MAX_ITERATIONS)
    sitting = sitting_of(view, cases.face, imagined.ink)
    in_mind, share = sitting.imagined, cases.face.spread(artist.mix) * sitting.free
    if guided:
        realised = zip(choices, sitting.realised(cases.face, artist.mix), strict=True)
        choices = [[choice._replace(share=found) for choice in own] for own, found in realised]

    def mixed(so_far: Sequence[Sequence[Choice]]) -> np.ndarray:
        return in_mind + share * (adapt(cases, so_far, sitting) - in_mind) if guided else compose(cases, so_far)

    def pasted(ink: np.ndarray) -> np.ndarray:  # Only the change is warped, so the guide's detail stays crisp.
        return (imagined.ink + cases.face.paste(ink - in_mind, view.points, view.shape)).clip(0, 1)

    states += _iterations(choices, lambda so_far: pasted(mixed(so_far)))
    if "sharpening" in without:
        return states, imagined._replace(ink=states[-1].tone())
    soft, examples = mixed(choices), cases.sketches[_most_used(choices, len(cases.sketches), 4)]
    sharp = pasted(soft + sitting.free * (sharpen(soft, examples, levels=2, search=3) - soft))
    return [*states, State(narration.SHARPEN, lambda: sharp, choices=choices)], imagined._replace(ink=sharp)


def _iterations(choices: list[list[Choice]], tone: Callable[[list[list[Choice]]], np.ndarray]) -> Iterator[State]:
    for count in range(1, max(map(len, choices)) + 1):
        so_far, busy = [own[:count] for own in choices], sum(len(own) >= count for own in choices)
        yield State(narration.recall(count, busy), partial(tone, so_far), choices=so_far)


def _most_used(choices: list[list[Choice]], total: int, count: int) -> np.ndarray:
    use = np.zeros(total)
    for own in choices:
        left = shares(own)
        use[list(left)] += list(left.values())
    return np.argsort(-use, kind="stable")[:count]
