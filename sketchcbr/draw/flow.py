"""Which way strokes run, and how long and curly they are, on hair, beard and shade."""

from typing import NamedTuple

import numpy as np

from sketchcbr.draw.hatch import SLANT, Course, hatch
from sketchcbr.draw.lay import lay
from sketchcbr.draw.strokes import Hand
from sketchcbr.geometry import blur, local_mean, ramp
from sketchcbr.see.observe import Observed
from sketchcbr.see.view import UNIT, View


class Manner(NamedTuple):
    """How a kind of hair is drawn."""

    longest: float  # Pixels in a stroke
    curl: float  # The share of strokes that wind
    radius: float  # Pixels, of their windings
    combed: float  # How far it lies in the long locks that the guide imagines, and not as the photo has it
    relief: float  # How much of the photo's light and dark it shows, whatever the artist
    weight: float  # Of the pencil, beside the artist's usual


MANNERS = {
    "flowing": Manner(longest=240, curl=0, radius=5, combed=1, relief=0.25, weight=1),
    "curly": Manner(longest=26, curl=0.55, radius=4.5, combed=0.2, relief=0.8, weight=0.9),
    "coiled": Manner(longest=7, curl=1, radius=1.6, combed=0, relief=0.6, weight=0.75),
    "braided": Manner(longest=12, curl=0.15, radius=2.5, combed=0.1, relief=1.1, weight=0.8),
    "cropped": Manner(longest=4, curl=0.5, radius=1.5, combed=0, relief=0.3, weight=0.6),
}
# Weights in the hair's direction: of the guide's on uncombed hair, of unclear strands, and of whole locks
GUIDED, UNCLEAR, SWEEP = 0.15, 0.3, 1.5
HAIRLINE = (0.3, 0.04)  # The share of skin nearby that hides the hair's direction, and that does not
DECISIVE = 3  # The power of each kind's chance by which the manners are mixed
STUBBLE, LONG_BEARD, SHADE = (6, 0.6), (20, 0.9), (34, 0.75)  # Pixels in a stroke, and the pencil's weight
HANGS = (0.3, 1.8)  # Square units of beard below the face, from none to speak of to a long one
_LOCK_INK = 0.42  # The tone that `_BROAD` lays, which leaves as much paper as it covers
_BROAD = Hand(width=3.2, hatch_pressure=1.3, length=80.0, spacing=5.0)


def manner_of(view: View) -> Manner:
    weights = [view.parsed.hair[kind] ** DECISIVE for kind in MANNERS]
    typical = np.average(np.log([manner.longest for manner in MANNERS.values()]), weights=weights)
    return Manner(float(np.exp(typical)), *np.average(list(MANNERS.values()), 0, weights)[1:].tolist())


def hair_course(seen: Observed, imagined: np.ndarray, manner: Manner) -> Course:
    """Hair runs as its strands do in the photo and, where they are unclear, as the guide imagines."""
    texture, within = seen.texture, ramp(blur(seen.skin, 2.5), *HAIRLINE)  # The hairline is an edge, but no strand.
    near, far, sweep = (
        np.stack([blur(part * within, sigma) for part in field])
        for field, sigma in ((imagined, 2), (imagined, 8), (texture.flow, 7))
    )
    guided = (GUIDED + manner.combed) * (near + far) / 2
    shown = (UNCLEAR + texture.order) * (texture.flow * (0.15 + 0.85 * within) + SWEEP * manner.combed * sweep)
    curl = manner.curl * (1 - 0.6 * manner.combed * texture.order)  # Even curly hair has stretches that lie straight.
    return Course(guided + shown + 0.1 * SLANT, manner.longest, curl, manner.radius, manner.weight)


def beard_course(seen: Observed, view: View) -> Course:
    """A beard grows away from the top of the nose and then hangs. Only a short one coils, if the hair does."""
    rows, columns = np.indices(view.shape, np.float32, sparse=True)
    texture, down = seen.texture, rows - np.float32(view.mesh[168, 1])
    across = (columns - np.float32(view.mesh[168, 0])) * ramp(down, 2.2 * UNIT, 0.4 * UNIT)
    growth = np.stack([across**2 - down**2, 2 * across * down]) / (across**2 + down**2 + 1)
    hanging = float(ramp((seen.parts.beard * (1 - seen.face)).sum() / UNIT**2, *HANGS))
    longest, weight = np.add(STUBBLE, hanging * np.subtract(LONG_BEARD, STUBBLE)).tolist()
    curl = np.full(view.shape, view.parsed.hair["coiled"] * 0.6 * (1 - hanging), np.float32)
    field = (0.4 - 0.15 * hanging) * growth + (0.5 * hanging + texture.order) * (texture.flow + texture.sweep)
    return Course(field, longest, curl, MANNERS["coiled"].radius, weight)


def shade_course(seen: Observed, imagined: np.ndarray) -> Course:
    """Shade is straight and on a slant, so that it is not taken for hair. Brows and lips have their own grain."""
    own = ramp(blur(seen.features * seen.face, 4), 0.1, 0.5)
    field = np.stack([own * blur(part, 4) for part in imagined]) + (1.05 - own) * SLANT
    return Course(field, SHADE[0], np.zeros_like(own), 1.0, SHADE[1])


def locks(hair: np.ndarray, course: Course) -> np.ndarray:
    """Return above 0 on a lock and down to −1 between: a very broad pencil's strokes, for finer ones to gather on."""
    light = np.ones_like(hair)
    lay(light, hatch(_LOCK_INK * (hair > 0.2).astype(np.float32), course, _BROAD))
    ink = blur(1 - light, 0.6)
    usual = local_mean(ink, hair, 8, 1e-3)
    return ((ink + 0.02) / (usual + 0.02) - 1).clip(-1, 1.2)
