"""Everything that an artist might put on the page for one sitter, as layers for their network to weigh."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.cores import both
from sketchcbr.draw.linework import contours, strong
from sketchcbr.draw.plan import Plan
from sketchcbr.draw.portrait import LineWork, line_work, teeth
from sketchcbr.draw.strokes import NO_STROKES, Hand, Strokes
from sketchcbr.draw.trace import trace
from sketchcbr.geometry import blur, doubled, gradient, magnitude, percentile, ramp, shrunk
from sketchcbr.marks import screens
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.places import places_of
from sketchcbr.marks.strokework import IN_SHADE, combed, hair_strokes, pitches, shade_strokes, strays
from sketchcbr.marks.tone import wanted_tone
from sketchcbr.marks.zones import zones_of

# Stored artists were trained on these, so a name's meaning must not change.
CUES = (
    "tone", "lines", "expected", "hair", "cloth", "face", "eyes", "brows", "nose", "lips", "jaw", "hollows", "person",
    "gleam", "locks", "stroked",
)  # fmt: skip
RUBS = ("tone", "halo", "creases", "relief")  # Ink that is rubbed in. The halo is the tone beside lines.
LINERS, SHADERS = ("broad lines", "outline", "strays", "expected", "solid"), tuple(IN_SHADE)
PENS = (*LINERS, *SHADERS)  # Fine pixels of depth within a mark
PLANES = (*RUBS, *PENS, "lines", "grain", "rubbed")

PEN = Hand(width=1.15, line_pressure=1.4, line_threshold=0.33)  # For lines whose strong ones are 1
EVENER = 0.7  # The power that lifts faint lines
FIRM, SCRAP = (6, 40), 0.45  # The points in a scrap of a line and in one that is drawn with the arm; the scrap's width
CALM = 0.75  # How far strokes and grain keep off eyes, nose and lips
WIDE_SHADE = (0.025, 0.075)  # The mean tone around that gets no strokes, and all. A few ticks would look like stubble.
CURLED = 1.0  # How much more tone the strokes of curls are given, since they leave gaps
STEADY = 7  # Pixels over which a stroke in shade keeps its pressure
DARK_FEATURE, SOLID = 0.75, 0.6  # The ink above which they are shapes with an edge
THROAT = (0.5, 0.75)  # The ink between the lips that is a shaded tooth, and a gap
RUBBED = (0.8, 0.3, 0.8)  # What is always kept, for the likeness: a pencil's modelling and features, and dark frames
UNCARVED = 0.2  # Only a harder medium has solid shapes. A pen would leave them as flat greys.
Planes = dict[str, np.ndarray]
Ruled = dict[str, Strokes]


class Layers(NamedTuple):
    work: LineWork
    tone: np.ndarray  # (H, W) float32, the ink that is wanted between the lines
    cues: dict[str, np.ndarray]  # (H, W) float32: what the network is told of each place
    planes: dict[str, np.ndarray]  # (2H, 2W) float32
    pitches: np.ndarray  # Fine pixels between the strokes of each of `SHADERS`


def layers_of(plan: Plan, habits: Habits) -> Layers:
    plan, pen = levelled(plan), PEN.touched(plan.touch)
    work = line_work(plan, pen)
    shut = 1 - work.hollows

    def toned() -> tuple[np.ndarray, np.ndarray, Ruled]:
        tone = wanted_tone(plan, work.hollows, habits)
        return tone, _stroked(plan, habits, shut, tone), {} if habits.dot else shade_strokes(plan, tone, habits)

    def lined() -> tuple[Planes, Ruled]:
        return _lines(plan, work, pen), {} if habits.dot else hair_strokes(plan, habits)

    (tone, stroked, in_shade), (planes, in_hair) = both(toned, lined)
    zones = zones_of(plan.view)
    on_features = zones.features * shut * plan.view.inside * (1 - habits.carved * zones.lips)
    expected = (plan.ink - 0.7 * plan.tone) * on_features
    pens, rubs = both(
        lambda: _pens(plan, habits, shut, tone, (in_hair, in_shade)),
        lambda: _rubs(plan, habits, shut, tone, planes["broad lines"]),
    )
    planes |= pens | rubs | {"expected": _shapes(plan.ink * on_features + expected / 2, DARK_FEATURE)}
    cues = {"tone": 2 * np.sqrt(tone), "stroked": 2 * np.sqrt(stroked), "lines": 3 * shrunk(planes["lines"], 2)}
    cues |= {"expected": 2 * expected, "hollows": work.hollows}
    return Layers(work, tone, cues | _seen(plan), planes, pitches(habits, plan.touch))


def _seen(plan: Plan) -> Planes:
    """The cues that tell which part of the sitter a place is."""
    view, zones, places = plan.view, zones_of(plan.view), places_of(plan.view)
    cues = {name: getattr(zones, name) for name in ("cloth", "eyes", "brows", "nose", "lips", "jaw")}
    cues |= {"person": view.mask * view.inside, "hair": places.hair, "face": plan.seen.face}
    cues["glasses"] = plan.seen.parts.glasses - plan.seen.lenses  # For the restraint alone
    return cues | {"gleam": blur(plan.seen.relief, 1.5) * places.hair, "locks": plan.locks * places.on_head}


def levelled(plan: Plan) -> Plan:
    """Return the plan with its strong lines and darkest features at 1, however dark the guide draws."""
    seen = plan.seen
    usual = strong(plan.lines, seen) + 1e-3
    darkest = percentile(plan.ink[seen.features >= 0.5 * seen.features.max()], 98) + 1e-3
    template = [np.column_stack([line[:, :2], (line[:, 2].clip(0) / usual) ** EVENER]) for line in plan.template]
    return plan._replace(ink=plan.ink / darkest, lines=(plan.lines.clip(0) / usual) ** EVENER, template=template)


def _lines(plan: Plan, work: LineWork, pen: Hand) -> Planes:
    """The lines with the teeth, the same lines for a broader pen, and the outline where they leave a gap."""
    view, strokes, mouth = plan.view, Strokes.join(work.features, work.outlines), teeth(plan, pen)
    if (rows := np.flatnonzero(mouth.any(1))).size:
        mouth[rows] += 0.45 * (ramp(cv2.blur(mouth[rows], (5, 1)), *THROAT) - mouth[rows])
    lines = np.maximum(screens.inked(strokes, view.shape), mouth)
    smooth = min(1, plan.manner.combed + view.parsed.hair["cropped"])
    rims = contours(plan.seen, plan.hair.field, smooth, zones_of(view).jaw, plan.touch.seed) * view.inside
    traced = trace(rims, blur(shrunk(lines, 2), 3) > 0.06, pen)
    broad, outline = (screens.depth(_firm(own, pen), view.shape) for own in (strokes, traced))
    return {"lines": lines, "broad lines": broad + screens.FAR * doubled(work.hollows), "outline": outline}


def _firm(lines: Strokes, pen: Hand) -> Strokes:
    """Give lines a width for their ink and their length. The faintest start below nothing, and show only if swelled."""
    lengths, points = np.diff(lines.ends, prepend=0), lines.points.copy()
    firmness = np.repeat(SCRAP + (1 - SCRAP) * ramp(lengths, *FIRM), lengths)
    points[:, 2] = 1.85 * pen.width * firmness * np.sqrt(points[:, 2] * points[:, 3]) - 0.6
    return Strokes(points, lines.ends)


def _stroked(plan: Plan, habits: Habits, shut: np.ndarray, tone: np.ndarray) -> np.ndarray:
    """Return the tone that strokes are to make. A woodcut has them in light hair alone."""
    places = places_of(plan.view)
    skin, plain = plan.seen.skin * places.bare, places.bare * (1 - places.delicate) + 0.01
    even = tone + places.bare * (combed(tone, habits.slant, plain, STEADY) - tone)
    even += CURLED * (1 - plan.manner.combed) * places.on_head * tone * (1 - tone)
    narrow = skin * ramp(blur(tone * skin, 6), *WIDE_SHADE[::-1])
    uncut = 1 - habits.carved * np.maximum(places.bare, ramp(tone, SOLID, SOLID + 0.15))
    return (even * uncut * shut * (1 - narrow) * (1 - CALM * places.delicate)).clip(0)


def _pens(plan: Plan, habits: Habits, shut: np.ndarray, tone: np.ndarray, ruled: tuple[Ruled, Ruled]) -> Planes:
    """A stippler's dots take the place of solid shapes."""
    shape, hollows, planes = plan.view.shape, doubled(-4 * (1 - shut)), {}
    for name, pitch in zip(SHADERS, pitches(habits, plan.touch), strict=True):
        planes[name] = screens.depth(Strokes.join(*(own.get(name, NO_STROKES) for own in ruled)), shape, pitch)
        planes[name] += hollows
    tidy = plan.view.parsed.hair["cropped"] > 0.5 or habits.carved > UNCARVED or habits.dot
    planes["strays"] = screens.depth(NO_STROKES if tidy else strays(plan), shape)
    if habits.carved > UNCARVED:
        return planes | {"solid": _solid(plan, tone, planes["broad"])}
    dots = screens.dots(tone, habits.dot * plan.touch.spacing, plan.touch.seed) if habits.dot else NO_STROKES
    return planes | {"solid": screens.depth(dots, shape)}


def _shapes(ink: np.ndarray, level: float) -> np.ndarray:
    """Return about how many fine pixels each lies within the shapes that are darker than `level`."""
    fine = cv2.resize(ink - level, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return fine / (magnitude(*gradient(fine)) + 0.09)


def _solid(plan: Plan, tone: np.ndarray, broad: np.ndarray) -> np.ndarray:
    """Solid ink, from which the middles of broad strokes are cut where the hair gleams."""
    gleam = ramp(blur(plan.seen.relief, 2.5), 0.35, -0.5) * places_of(plan.view).on_head
    return np.minimum(_shapes(blur(tone, 0.8), SOLID), 2 * (doubled(5.5 - 4.2 * gleam) - broad))


def _rubs(plan: Plan, habits: Habits, shut: np.ndarray, tone: np.ndarray, lines: np.ndarray) -> Planes:
    """The wanted tone, the photo's own detail, and the paper's grain."""
    seen, zones, places, creases = plan.seen, zones_of(plan.view), places_of(plan.view), plan.seen.texture.creases
    toned, fine = ramp(blur(tone, 1), 0.005, 0.1) * shut, doubled(tone)
    halo = fine * ramp(lines, -screens.REACH, -1)
    clear = np.maximum(seen.face, places.hair * np.maximum(seen.texture.order, 0.4))  # Other creases are noise.
    rubbed = RUBBED[0] * places.modelling * seen.face + RUBBED[1] * plan.ink.clip(0, 1) * zones.features * seen.skin
    frames = RUBBED[2] * tone * seen.parts.glasses * ramp(tone, 0.3, 0.6) * (1 - seen.lenses)
    smooth = np.maximum.reduce([places.delicate, ramp(blur(zones.brows, 4), 0.05, 0.5), 0.4 * zones.face])
    return {
        "tone": fine - halo,
        "halo": halo,
        "creases": creases * doubled(toned * clear),
        "relief": doubled(np.tanh(blur(seen.relief, 0.6)) * toned * seen.face),
        "rubbed": doubled((rubbed * (1 - habits.inky) + frames) * shut * plan.view.inside),
        "grain": screens.grain(creases.shape, plan.touch.seed) * doubled(shut * (1 - CALM * smooth)),
    }
