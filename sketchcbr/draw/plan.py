"""Decide what is to be drawn: the lines, each part's tone, and the way its strokes run."""

from typing import NamedTuple

import numpy as np

from sketchcbr.cores import both
from sketchcbr.draw import flow, linework
from sketchcbr.draw.hatch import Course
from sketchcbr.draw.lines import LinePrior
from sketchcbr.draw.strokes import USUAL, Touch
from sketchcbr.draw.trace import split
from sketchcbr.imagine.guide import Imagined
from sketchcbr.see.observe import Observed, observe
from sketchcbr.see.view import View, per_view

EMPHASIS = 0.9  # How far the photo's thin dark lines deepen the guide's ink, and its bright ones lift it
MOTTLE = 0.15  # Ridges under this share of the tone that they lie in are no lines.


class Plan(NamedTuple):
    """What is to be drawn, before the hand has its say. Pictures are (H, W) float32."""

    view: View
    seen: Observed
    ink: np.ndarray  # The expected sketch
    excess: np.ndarray  # Its ink on the features that is no tone, for lines to make up
    lines: np.ndarray
    template: list[np.ndarray]  # (n, 3) x, y and amount of ink
    tone: np.ndarray  # The expected sketch without its lines
    manner: flow.Manner
    locks: np.ndarray
    hair: Course
    beard: Course
    shade: Course
    touch: Touch


def prepare(view: View) -> None:
    """Work out all of a plan that is the same for every artist, so that it is at hand."""
    _beard(view)
    linework.guided_share(view)
    linework.other_lines(observe(view))


@per_view
def _beard(view: View) -> Course:
    return flow.beard_course(observe(view), view)


def plan(view: View, imagined: Imagined, prior: LinePrior | None, touch: Touch = USUAL) -> Plan:
    seen, manner = observe(view), flow.manner_of(view)
    ink = (imagined.ink * (1 + EMPHASIS * seen.creases * seen.face)).clip(0, 1)
    tone, guided = split(ink)

    def lined() -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        kept = (guided - MOTTLE * tone).clip(0) * linework.guided_share(view)
        others = linework.strong(guided, seen) * linework.other_lines(seen) * linework.wander(view.shape, touch.seed)
        excess = (ink - tone) * kept / (guided + 1e-3)
        template = [] if prior is None else linework.template_lines(kept * view.inside, view.mesh, prior)
        return excess, np.maximum(kept, others) * view.inside, template

    def hatched() -> tuple[np.ndarray, Course, Course, Course]:
        on_head, on_skin = (
            flow.hair_course(seen, imagined.direction, manner),
            flow.shade_course(seen, imagined.direction),
        )
        hair, beard, shade = (own._replace(seed=touch.seed) for own in (on_head, _beard(view), on_skin))
        return manner.combed * flow.locks(seen.parts.hair, hair), hair, beard, shade

    hatching, lines = both(hatched, lined)
    locks, hair, beard, shade = hatching
    return Plan(view, seen, ink, *lines, tone, manner, locks, hair, beard, shade, touch)
