"""The strokes that each pen could lay in hair and in shade. The artist's network chooses among them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from sketchcbr.draw.hatch import Course
from sketchcbr.draw.plan import Plan
from sketchcbr.draw.strokes import NO_STROKES, USUAL, Strokes, Touch
from sketchcbr.geometry import blur, pixel_grid, remap, shrunk
from sketchcbr.imagine.guide import direction
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.places import places_of
from sketchcbr.marks.screens import ruled
from sketchcbr.marks.zones import zones_of


class Pen(NamedTuple):
    """Lengths are in canvas pixels."""

    spacing: float | None  # None is the artist's own.
    longest: float
    waver: float  # Radians by which its strokes stray from their course
    uneven: float  # How far their widths and gaps differ
    sweep: float = 0  # The span over which it smooths the turns of combed hair


IN_HAIR = {
    "fine": Pen(1.7, 90, 0.06, 0.6, sweep=1.7),
    "ruled": Pen(None, 170, 0.05, 0.35, sweep=3.8),
    "loose": Pen(3.4, 90, 0.15, 0.7, sweep=1.7),
    "broad": Pen(6.5, 150, 0.09, 0.6, sweep=3.8),
}
IN_SHADE = {
    "fine": Pen(1.9, 70, 0.025, 0.15),
    "ruled": Pen(None, 90, 0.025, 0.15),
    "loose": Pen(2.8, 36, 0.1, 0.5),
    "broad": Pen(5.5, 90, 0.06, 0.3),
    "crossing": Pen(None, 70, 0.04, 0.2),
}
WHISKERS, BROWS = Pen(2.4, 1.3, 0.25, 0.6), Pen(2, 12, 0, 0.5)  # The widest spacing. Whiskers' length is a factor.
UNCOMBED = 0.6  # The power that narrows the spacing in short or curly hair
CROSSED, CROSSING = (0.25, 0.55), 1.1  # The tone at which hatching starts and ends being crossed, and the angle
BULGE = 0.3  # How far hatching bends over the form
LEANING = 0.6  # How far loose shading turns towards the shapes, beside the artist's slant
STRAY, LIFT, STRAYS = 70, 0.09, 2.5  # A stray hair's length, its height beside that, and how many lie along it


def pitches(habits: Habits, touch: Touch = USUAL) -> np.ndarray:
    """Return about how many fine pixels lie between the strokes of each pen of `IN_SHADE`."""
    in_hair = [IN_HAIR[name].spacing or habits.strands if name in IN_HAIR else habits.hatching for name in IN_SHADE]
    in_shade = [pen.spacing or habits.hatching for pen in IN_SHADE.values()]
    return np.array(2 * touch.spacing * np.sqrt(np.multiply(in_hair, in_shade)), np.float32)


def hair_strokes(plan: Plan, habits: Habits) -> dict[str, Strokes]:
    """Return each pen's strokes in hair, beard and brows. They waver apart, and so cross at slight angles."""
    places, combed, found = places_of(plan.view), plan.manner.combed, {}
    head = _near(places.on_head)
    chin, brows = (_near(share) & ~head for share in (places.on_chin, zones_of(plan.view).brows))
    swept = {
        sweep: plan.hair._replace(field=np.stack([blur(part, 0.3 + sweep * combed) for part in plan.hair.field]))
        for sweep in {pen.sweep for pen in IN_HAIR.values()}
    }
    for n, (name, pen) in enumerate(IN_HAIR.items()):
        spacing, longest = pen.spacing or habits.strands, min(1.3 * plan.hair.longest, pen.longest)
        on_scalp = pen._replace(spacing=spacing ** np.interp(combed, (0, 1), (UNCOMBED, 1)), longest=longest)
        whiskers = WHISKERS._replace(spacing=min(spacing, 2.4), longest=WHISKERS.longest * plan.beard.longest)
        runs = [_run(plan, n, head, swept[pen.sweep], on_scalp, 27)]
        runs += [_run(plan, n, chin, plan.beard, whiskers, 6)]
        runs += [_run(plan, n, brows, plan.shade, BROWS, 27)] if name == "fine" else []
        found[name] = Strokes.join(*runs)
    return found


def shade_strokes(plan: Plan, tone: np.ndarray, habits: Habits) -> dict[str, Strokes]:
    """Return each pen's strokes on skin and cloth. They bend over the form, or lean towards the shapes in the tone."""
    seen, places = plan.seen, places_of(plan.view)
    shade = tone * places.bare

    def hatched(angle: float) -> np.ndarray:
        way = np.complex64(np.exp(1j * angle)) + math.copysign(BULGE, math.cos(angle)) * places.rounding
        return np.stack([way.real**2 - way.imag**2, 2 * way.real * way.imag])

    where, slanted = _near(shade), hatched(habits.slant)
    grained, plain = slanted + places.grained * (plan.shade.field - slanted), where & (places.delicate < 0.5)
    leaning = grained + LEANING * direction(tone + 0.3 * plan.lines, 8).transpose(2, 0, 1)
    runs = {
        "fine": (where, grained),
        "ruled": (plain, slanted),
        "loose": (where & (seen.skin * habits.inky < 0.5), leaning),
        "broad": (_near(shade * seen.cloth), slanted),
        "crossing": (plain & _near(shade - 0.7 * CROSSED[0], 5), hatched(habits.slant + CROSSING)),
    }
    pens = {name: pen._replace(spacing=pen.spacing or habits.hatching) for name, pen in IN_SHADE.items()}
    return {
        name: _run(plan, n, within, plan.shade._replace(field=field), pens[name], 36)
        for n, (name, (within, field)) in enumerate(runs.items())
    }


def strays(plan: Plan) -> Strokes:
    """Return hairs that leave the outline in an arc. Some come back to it."""
    rng, paths, longest = np.random.default_rng(plan.touch.seed), [], min(plan.hair.longest, STRAY)
    person = np.uint8(blur(plan.view.mask, 4) > 0.6)
    hairy = blur(places_of(plan.view).on_head, 4) * plan.view.inside > 0.3
    for ring in cv2.findContours(person, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        rim = gaussian_filter1d(ring[:, 0] @ (1.0, 1j), longest / 9, mode="wrap")
        outwards, free = 0.5j * (np.roll(rim, -1) - np.roll(rim, 1)), hairy[ring[:, 0, 1], ring[:, 0, 0]]
        for start, length, rise, arc, way in rng.random((min(int(STRAYS * len(rim) / longest), 80), 5)):
            along = np.linspace(0, 1, int(longest * (0.2 + 0.3 * length)) + 3)
            places = (int(start * len(rim)) + (2 if way < 0.5 else -2) * np.arange(len(along))) % len(rim)
            if free[places].all():
                lift = LIFT * longest * (0.15 + rise**2) * np.sin(np.pi * along * (0.4 + 0.6 * arc)) - 1.5
                path, fullness = rim[places] + lift * outwards[places], 2 * np.sqrt(along * (1 - along))
                paths.append(np.column_stack([path.real, path.imag, (1.8 - rise) * fullness - 0.6, np.ones_like(lift)]))
    return Strokes.of(paths)


def combed(image: np.ndarray, turn: np.ndarray | float, within: np.ndarray, reach: float) -> np.ndarray:
    """Average a picture along strokes, as each keeps its pressure. Their angle is given at half the resolution."""
    sums = [shrunk(image * within, 2), shrunk(within, 2)]  # OpenCV reads two channels slowly.
    grid = pixel_grid(sums[0].shape)
    step = cv2.merge(cv2.polarToCart(None, np.full(sums[0].shape, turn, np.float32)))
    for length in (reach / 14, reach / 7, 2 * reach / 7):
        ahead, behind = grid + length * step, grid - length * step
        sums = [own + remap(own, ahead) + remap(own, behind) for own in sums]
    return cv2.resize(sums[0] / (sums[1] + 1e-4), image.shape[::-1])


def _run(plan: Plan, number: int, where: np.ndarray, course: Course, pen: Pen, span: int) -> Strokes:
    """Rule strokes along a course, from which they stray this way and that every `span` of pixels."""
    if not where.any():
        return NO_STROKES
    (height, width), seed, (cosine, sine) = where.shape, len(IN_SHADE) * plan.touch.seed + number, course.field
    nodes = np.random.default_rng(seed).standard_normal((height // span + 1, width // span + 1), np.float32)
    whim = _cubic(len(nodes), height) @ (2 * pen.waver * nodes) @ _cubic(nodes.shape[1], width).T
    field = np.multiply(course.field[::-1], whim, order="C")
    np.subtract(cosine, field[0], out=field[0])
    field[1] += sine
    course = course._replace(field=field, longest=pen.longest, seed=seed)
    return ruled(where, course, (pen.spacing or 1) * plan.touch.spacing, pen.uneven)


def _cubic(nodes: int, length: int) -> np.ndarray:
    """Return the (length, nodes) matrix that enlarges as `cv2.resize` does. Two products with it are sooner done."""
    return cv2.resize(np.eye(nodes, dtype=np.float32), (nodes, length), interpolation=cv2.INTER_CUBIC)


def _near(share: np.ndarray, side: int = 3) -> np.ndarray:
    return cv2.dilate((share > 0.03).view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
