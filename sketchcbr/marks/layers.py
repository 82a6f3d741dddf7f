"""Everything that an artist might put on the page for one sitter, as layers for their network to weigh."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.cores import both
from sketchcbr.draw.hatch import hatch
from sketchcbr.draw.linework import contours, strong
from sketchcbr.draw.plan import Plan
from sketchcbr.draw.portrait import LineWork, line_work, teeth
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.draw.tone import beard_share, hair_share, modelling
from sketchcbr.draw.trace import trace
from sketchcbr.geometry import blur, doubled, ramp, shrunk
from sketchcbr.marks import screens
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.screens import inked
from sketchcbr.marks.strokework import CROSSED, hair_screens, shade_screens
from sketchcbr.marks.tone import wanted_tone
from sketchcbr.marks.zones import tone_of, zones_of

# Stored artists were trained on these, so a name's meaning must not change.
CUES = (
    "tone", "lines", "expected", "hair", "cloth", "face", "eyes", "brows", "nose", "lips", "jaw", "hollows", "person",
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
RUBBED = (0.7, 0.4)  # What a pencil always keeps, for the likeness, of the skin's modelling and the expected features
PENCIL = (0.1, 0.3)  # The hardness that keeps all of that, and none
FIBRE = Hand(width=0.6, length=60, spacing=1.5)  # Finer than most scans show


class Layers(NamedTuple):
    work: LineWork
    tone: np.ndarray  # (H, W) float32, the ink that is wanted between the lines
    cues: dict[str, np.ndarray]  # (H, W) float32: what the network is told of each place
    planes: dict[str, np.ndarray]  # (2H, 2W) float32


class Places(NamedTuple):
    """Where marks may go, as (H, W) float32."""

    on_head: np.ndarray
    on_chin: np.ndarray
    hair: np.ndarray  # Both
    shut: np.ndarray  # All but open eyes and mouth
    toned: np.ndarray  # Where that has any tone
    delicate: np.ndarray  # Around eyes, nose and lips


def layers_of(plan: Plan, habits: Habits) -> Layers:
    plan, view, seen, zones = _levelled(plan), plan.view, plan.seen, zones_of(plan.view)
    pen = PEN.touched(plan.touch)
    work = line_work(plan, pen)
    tone, lines = both(lambda: wanted_tone(plan, work.hollows, habits), lambda: _lines(plan, work, pen, habits))
    places, lined = _places(plan, tone, 1 - work.hollows), shrunk(lines["lines"], 2)
    expected = (plan.ink - 0.7 * tone_of(plan.ink)) * zones.features * places.shut * view.inside
    planes = lines | _strokes(plan, habits, places, tone, lines) | _tones(plan, habits, places, tone, lined)
    planes["dots"] = (
        screens.dots(habits.dot * plan.touch.spacing, planes["level"].shape, plan.touch.seed) * planes["level"]
    )
    planes["expected"] = cv2.resize(expected, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    cues = {name: getattr(zones, name) for name in ("cloth", "eyes", "brows", "nose", "lips", "jaw")}
    cues |= {"tone": 2 * tone, "lines": 3 * lined, "expected": 2 * expected, "hair": places.hair, "face": seen.face}
    return Layers(work, tone, cues | {"hollows": work.hollows, "person": view.mask * view.inside}, planes)


def _levelled(plan: Plan) -> Plan:
    """Return the plan with its strong lines and darkest features at 1, however dark the guide draws."""
    seen = plan.seen
    usual = strong(plan.lines, seen) + 1e-3
    darkest = float(np.percentile(plan.ink[seen.features >= 0.5 * seen.features.max()], 98)) + 1e-3
    template = [np.column_stack([line[:, :2], (line[:, 2].clip(0) / usual) ** EVENER]) for line in plan.template]
    return plan._replace(ink=plan.ink / darkest, lines=(plan.lines.clip(0) / usual) ** EVENER, template=template)


def _places(plan: Plan, tone: np.ndarray, shut: np.ndarray) -> Places:
    zones = zones_of(plan.view)
    on_head, on_chin = hair_share(plan.seen), beard_share(plan.seen) * (1 - zones.lips)
    hair, toned = (on_head + on_chin).clip(0, 1), ramp(blur(tone, 1), 0.005, 0.1) * shut
    by_lips = ramp(blur(zones.lips, 5), 0.05, 0.35) * (1 - hair)
    delicate = np.maximum(ramp(blur(zones.eyes + zones.nose, 2), 0.05, 0.5), by_lips)
    return Places(on_head, on_chin, hair, shut, toned, delicate)


def _lines(plan: Plan, work: LineWork, pen: Hand, habits: Habits) -> dict[str, np.ndarray]:
    """The lines with the teeth, the same lines broad and of one pressure, and the outline where they leave a gap."""
    view = plan.view
    drawn = inked(Strokes.join(work.features, work.outlines), view.shape)
    lines, smooth = np.maximum(drawn, teeth(plan, pen)), min(1, plan.manner.combed + view.parsed.hair["cropped"])
    rims = (
        contours(plan.seen, plan.hair.field, smooth, zones_of(view).jaw * (1 - habits.guided), plan.touch.seed)
        * view.inside
    )
    outline = inked(trace(rims, blur(shrunk(lines, 2), 4) > 0.04, pen), view.shape)
    return {
        "lines": lines,
        "broad lines": 1.6 * blur(np.minimum(3 * drawn, 1) * doubled(1 - work.hollows), 1.8),
        "outline": 1.5 * blur(np.minimum(2 * outline, 1), 1.4),
    }


def _strokes(
    plan: Plan, habits: Habits, places: Places, tone: np.ndarray, lines: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Strokes and screens, which keep off the lines so as not to break them."""
    seen, shape, ink = plan.seen, plan.view.shape, tone + shrunk(lines["lines"], 2)
    hairy = blur(np.maximum(places.hair, zones_of(plan.view).brows ** 2), 1)
    bare = ramp(blur(hairy, 1), 0.5, 0.15) * ramp(seen.skin + seen.cloth, 0.2, 0.6)
    (in_hair, strands, locks), (in_shade, hatching, crossing) = both(
        lambda: hair_screens(plan, places.on_head, places.on_chin, habits.strands * plan.touch.spacing),
        lambda: shade_screens(plan, tone * bare, ink, habits.hatching * plan.touch.spacing, habits.slant),
    )
    pencil, fibres = both(
        lambda: inked(Strokes.join(in_hair, in_shade), shape),
        lambda: inked(hatch(0.3 * places.on_head, plan.hair, FIBRE), shape),
    )
    wide = np.maximum(ramp(blur(tone * seen.skin, 6), *WIDE_SHADE), 1 - seen.skin)
    free = doubled(places.toned * wide * (1 - CALM * places.delicate)) * ramp(lines["broad lines"], 0.7, 0.1)
    with_hair, with_shade = free * doubled(ramp(hairy, 0, 0.4)), free * doubled(bare * (1 - places.delicate))
    return {
        "pencil": 2.5 * (pencil - blur(pencil, 5)) * free,
        "fibres": 3 * (fibres - blur(fibres, 1.5)) * with_hair,
        "strands": strands * with_hair,
        "locks": locks * with_hair * (1 - plan.view.parsed.hair["cropped"]),
        "hatching": hatching * with_shade,
        "crossing": crossing * with_shade * doubled(ramp(blur(tone, 2), *CROSSED)),
    }


def _tones(plan: Plan, habits: Habits, places: Places, tone: np.ndarray, lined: np.ndarray) -> dict[str, np.ndarray]:
    """The wanted tone, the photo's own detail, and the paper's grain."""
    seen, zones, creases = plan.seen, zones_of(plan.view), plan.seen.texture.creases
    clear = np.maximum(seen.face, places.hair * np.maximum(seen.texture.order, 0.4))  # Other creases are noise.
    rubbed = RUBBED[0] * modelling(seen) * seen.face + RUBBED[1] * plan.ink.clip(0, 1) * zones.features * seen.skin
    by_line = habits.guided * seen.skin * ramp(blur(lined, 2.5), 0.01, 0.05)  # A faint hand would leave a halo there.
    rubbed = np.maximum(rubbed, by_line * (tone + 0.35 * blur(lined, 0.7)))
    rubbed *= places.shut * plan.view.inside * float(np.interp(habits.hardness, PENCIL, (1, 0)))
    smooth = np.maximum(places.delicate, ramp(blur(zones.brows, 3), 0.05, 0.5))
    return {
        "level": doubled(places.toned),
        "tone": doubled(tone),
        "creases": creases * doubled(places.toned * clear),
        "relief": doubled(np.tanh(blur(seen.relief, 0.6)) * places.toned * seen.face),
        "rubbed": doubled(rubbed) * (1 + creases),
        "grain": screens.grain(creases.shape, plan.touch.seed) * doubled(places.shut * (1 - CALM * smooth)),
    }
