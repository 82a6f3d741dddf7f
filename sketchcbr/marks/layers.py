"""Everything that an artist might put on the page for one sitter, as layers for their network to weigh."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.cores import both
from sketchcbr.draw.hatch import Course, hatch
from sketchcbr.draw.linework import contours
from sketchcbr.draw.plan import Plan
from sketchcbr.draw.portrait import LineWork, line_work, teeth
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.draw.tone import beard_share, hair_share, modelling
from sketchcbr.draw.trace import trace
from sketchcbr.geometry import blur, doubled, gradient, ramp, shrunk
from sketchcbr.imagine.guide import direction
from sketchcbr.marks import screens
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.screens import inked, ruled
from sketchcbr.marks.tone import wanted_tone
from sketchcbr.marks.zones import tone_of, zones_of

# Stored artists were trained on these, so a name's meaning must not change.
CUES = (
    "tone", "lines", "expected", "hair", "cloth", "face", "eyes", "brows", "nose", "lips", "jaw", "hollows",
    "person",
)  # fmt: skip
LAYERS = (
    "level", "tone", "lines", "broad lines", "outline", "expected", "creases", "relief",
    "pencil", "fibres", "strands", "locks", "hatching", "crossing", "dots", "grain",
)  # fmt: skip
PLANES = (*LAYERS, "rubbed")
PEN = Hand(width=1.15, line_pressure=1.4, line_threshold=0.33)  # For lines whose strong ones are 1
EVENER = 0.7  # The power that lifts faint lines
CALM = 0.75  # How far loose strokes and grain keep off eyes, nose and lips. Hatching keeps off altogether.
WIDE_SHADE = (0.025, 0.075)  # The mean tone around that gets no strokes, and all. A few ticks would look like stubble.
CROSSED, CROSSING = (0.25, 0.55), 1.1  # The tone at which hatching starts and ends being crossed, and the angle
RUBBED = (0.7, 0.4)  # What a pencil always keeps, for the likeness, of the skin's modelling and the expected features
FIBRE = Hand(width=0.6, length=60, spacing=1.5)  # Finer than most scans show
BULGE = 0.3  # How far hatching bends over the form
WIDEST_LOCK = 3  # Pixels by which locks lie farther apart than strands, at most
LEANING = 0.6  # How far loose shading turns towards the shapes, beside the artist's slant
WAVER = 0.25  # Radians, doubled, by which strokes stray from their course


class Layers(NamedTuple):
    work: LineWork
    tone: np.ndarray  # (H, W) float32, the ink that is wanted between the lines
    cues: dict[str, np.ndarray]  # (H, W) float32: what the network is told of each place
    planes: dict[str, np.ndarray]  # (2H, 2W) float32


def layers_of(plan: Plan, habits: Habits, breadth: float = 1) -> Layers:
    plan, view, seen, zones = _levelled(plan), plan.view, plan.seen, zones_of(plan.view)
    pen = PEN.broader(breadth)
    work = line_work(plan, pen)
    tone, shut = wanted_tone(plan, plan.ink, work.hollows, habits), 1 - work.hollows
    drawn = inked(Strokes.join(work.features, work.outlines), view.shape)
    lines, broad = np.maximum(drawn, teeth(plan, pen)), 1.6 * blur(np.minimum(3 * drawn, 1) * doubled(shut), 1.8)
    on_head, on_chin = hair_share(seen), beard_share(seen) * (1 - zones.lips)
    hair = (on_head + on_chin).clip(0, 1)
    hairy, lined = blur(np.maximum(hair, zones.brows**2), 1), shrunk(lines, 2)
    bare = ramp(blur(hairy, 1), 0.5, 0.15) * ramp(seen.skin + seen.cloth, 0.2, 0.6)
    (in_hair, strands, locks), (in_shade, hatching, crossing) = both(
        lambda: _hair_screens(plan, on_head, on_chin, habits.strands * breadth),
        lambda: _shade_screens(plan, tone * bare, tone + lined, habits.hatching * breadth, habits.slant),
    )
    pencil = inked(Strokes.join(in_hair, in_shade), view.shape)

    toned = ramp(blur(tone, 1), 0.005, 0.1) * shut
    delicate = np.maximum.reduce(
        [ramp(blur(zones.eyes + zones.nose, 2), 0.05, 0.5), ramp(blur(zones.lips, 5), 0.05, 0.35) * (1 - hair)]
    )
    wide = np.maximum(ramp(blur(tone * seen.skin, 6), *WIDE_SHADE), 1 - seen.skin)
    free = doubled(toned * wide * (1 - CALM * delicate)) * ramp(broad, 0.7, 0.1)
    with_hair, with_shade = free * doubled(ramp(hairy, 0, 0.4)), free * doubled(bare * (1 - delicate))
    smooth = min(1, plan.manner.combed + view.parsed.hair["cropped"])
    rim = trace(contours(seen, plan.hair.field, smooth, zones.jaw) * view.inside, blur(lined, 4) > 0.04, pen)
    expected = (plan.ink - 0.7 * tone_of(plan.ink)) * zones.features * shut * view.inside
    clear = np.maximum(seen.face, hair * np.maximum(seen.texture.order, 0.4))  # Not noise
    rubbed = RUBBED[0] * modelling(seen) * seen.face + RUBBED[1] * plan.ink.clip(0, 1) * zones.features * seen.skin
    fibres = inked(hatch(0.3 * on_head, plan.hair, FIBRE), view.shape)
    planes = {
        "level": doubled(toned),
        "tone": doubled(tone),
        "lines": lines,
        "broad lines": broad,
        "outline": 1.5 * blur(np.minimum(2 * inked(rim, view.shape), 1), 1.4),
        "expected": cv2.resize(expected, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
        "creases": seen.texture.creases * doubled(toned * clear),
        "relief": doubled(np.tanh(blur(seen.relief, 0.6)) * toned * seen.face),
        "pencil": 2.5 * (pencil - blur(pencil, 5)) * free,
        "fibres": 3 * (fibres - blur(fibres, 1.5)) * with_hair,
        "strands": strands * with_hair,
        "locks": locks * with_hair * (1 - view.parsed.hair["cropped"]),
        "hatching": hatching * with_shade,
        "crossing": crossing * with_shade * doubled(ramp(blur(tone, 2), *CROSSED)),
        "dots": screens.dots(habits.dot * breadth, lines.shape) * doubled(toned),
        "rubbed": doubled(rubbed * shut * view.inside * float(np.interp(habits.hardness, (0.1, 0.3), (1, 0))))
        * (1 + seen.texture.creases),
        "grain": screens.grain(lines.shape)
        * doubled(shut * (1 - CALM * np.maximum(delicate, ramp(blur(zones.brows, 3), 0.05, 0.5)))),
    }
    cues = {name: getattr(zones, name) for name in ("cloth", "eyes", "brows", "nose", "lips", "jaw")} | {
        "tone": 2 * tone,
        "lines": 3 * lined,
        "expected": 2 * expected,
        "hair": hair,
        "face": seen.face,
        "hollows": work.hollows,
        "person": view.mask * view.inside,
    }
    return Layers(work, tone, cues, planes)


def _levelled(plan: Plan) -> Plan:
    """Return the plan with its strong lines and darkest features at 1, however dark the guide draws."""
    seen = plan.seen
    strong = float(np.percentile(plan.lines[seen.face >= 0.5 * seen.face.max()], 97)) + 1e-3
    darkest = float(np.percentile(plan.ink[seen.features >= 0.5 * seen.features.max()], 98)) + 1e-3
    template = [np.column_stack([line[:, :2], (line[:, 2].clip(0) / strong) ** EVENER]) for line in plan.template]
    return plan._replace(ink=plan.ink / darkest, lines=(plan.lines.clip(0) / strong) ** EVENER, template=template)


def _hair_screens(
    plan: Plan, on_head: np.ndarray, on_chin: np.ndarray, spacing: float
) -> tuple[Strokes, np.ndarray, np.ndarray]:
    """Return loose pencil strokes, and screens of strands and of locks, for hair, beard and brows."""
    shape, head, brows = plan.view.shape, _near(on_head, 3), zones_of(plan.view).brows
    flow = plan.hair._replace(field=_wavering(_vectors(plan.hair), 7, 1))
    runs = (
        (head, flow._replace(longest=min(1.3 * flow.longest, 110))),
        (_near(on_chin, 3) & ~head, plan.beard._replace(longest=1.5 * plan.beard.longest)),
        (_near(brows, 3) & ~head, plan.shade._replace(longest=12)),
    )
    strands = screens.ridges(Strokes.join(*(ruled(where, course, spacing) for where, course in runs)), spacing, shape)
    apart = min(2 * spacing, spacing + WIDEST_LOCK)
    locks = screens.ridges(ruled(*runs[0], apart), apart, shape) * doubled(ramp(blur(on_head, 1), 0, 0.3))
    gathered = (0.45 * on_head * (1 + 0.7 * plan.locks)).clip(0, 0.9) * (plan.view.inside > 0.2)
    loose = hatch(gathered, flow, Hand(length=70, width=0.38 * spacing, spacing=0.9 * spacing))
    short = (hatch(0.4 * share, course, Hand()) for share, course in ((on_chin, plan.beard), (brows**2, runs[2][1])))
    return Strokes.join(loose, *short), strands, locks


def _shade_screens(
    plan: Plan, shade: np.ndarray, ink: np.ndarray, spacing: float, slant: float
) -> tuple[Strokes, np.ndarray, np.ndarray]:
    """Return loose strokes that lean towards the shapes in `ink`, and screens of hatching and of its crossing."""
    seen, zones, where = plan.seen, zones_of(plan.view), _near(shade, 3)
    body = 14 * (blur(seen.skin, 7) + blur(seen.cloth, 9))
    across, down = gradient(26 * blur(seen.skin * seen.face, 12) + body + 3 * blur(zones.nose, 5))  # A rough depth
    straight = Course(plan.shade.field, 45, np.zeros_like(shade), 1)

    def screen(angle: float, within: np.ndarray) -> np.ndarray:
        along = np.exp(1j * angle) + BULGE * np.sign(np.cos(angle)) * (down - 1j * across)
        course = straight._replace(field=_field(along**2))
        return screens.ridges(ruled(within, course, spacing), spacing, shade.shape)

    own = np.maximum(ramp(blur(zones.eyes + zones.brows, 4), 0.2, 0.5), zones.lips)  # These have their own grain.
    leaning = LEANING * direction(ink, 8) @ (1, 1j) + (1 - own) * np.exp(2j * slant) + own * _vectors(plan.shade)
    course = straight._replace(field=_wavering(leaning, 12, 2), longest=24)
    loose = hatch(np.float32(0.3) * where, course, replace(Hand(), width=0.3 * spacing, spacing=0.9 * spacing))
    return loose, screen(slant, where), screen(slant + CROSSING, _near(shade - 0.7 * CROSSED[0], 5))


def _near(share: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate((share > 0.03).astype(np.uint8), np.ones((side, side), np.uint8)) > 0


def _vectors(course: Course) -> np.ndarray:
    return course.field[0] + 1j * course.field[1]


def _field(vectors: np.ndarray) -> np.ndarray:
    return np.stack([vectors.real, vectors.imag], dtype=np.float32)


def _wavering(vectors: np.ndarray, span: int, seed: int) -> np.ndarray:
    """Return a field that strays from complex `vectors`, this way and that every few `span`s of pixels."""
    (height, width), cell = vectors.shape, 3 * span
    nodes = np.random.default_rng(seed).standard_normal((height // cell + 1, width // cell + 1), np.float32)
    whim = cv2.resize(nodes, None, fx=cell, fy=cell, interpolation=cv2.INTER_CUBIC)[:height, :width]
    return _field(vectors * (1 + 1j * WAVER * whim))
