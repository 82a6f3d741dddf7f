"""The strokes that could fill hair and shade: loose ones as a pencil lays them, and evenly ruled screens."""

import cv2
import numpy as np

from sketchcbr.draw.hatch import Course, hatch
from sketchcbr.draw.plan import Plan
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.geometry import blur, doubled, gradient, ramp
from sketchcbr.imagine.guide import direction
from sketchcbr.marks import screens
from sketchcbr.marks.screens import ruled
from sketchcbr.marks.zones import zones_of

CROSSED, CROSSING = (0.25, 0.55), 1.1  # The tone at which hatching starts and ends being crossed, and the angle
BULGE = 0.3  # How far hatching bends over the form
WIDEST_LOCK = 3  # Pixels by which locks lie farther apart than strands, at most
LEANING = 0.6  # How far loose shading turns towards the shapes, beside the artist's slant
WAVER = 0.25  # Radians, doubled, by which strokes stray from their course


def hair_screens(
    plan: Plan, on_head: np.ndarray, on_chin: np.ndarray, spacing: float
) -> tuple[Strokes, np.ndarray, np.ndarray]:
    """Return loose pencil strokes, and screens of strands and of locks, for hair, beard and brows."""
    shape, head, brows = plan.view.shape, _near(on_head, 3), zones_of(plan.view).brows
    flow = plan.hair._replace(field=_wavering(_vectors(plan.hair), 7, 1 + plan.touch.seed))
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


def shade_screens(
    plan: Plan, shade: np.ndarray, ink: np.ndarray, spacing: float, slant: float
) -> tuple[Strokes, np.ndarray, np.ndarray]:
    """Return loose strokes that lean towards the shapes in `ink`, and screens of hatching and of its crossing."""
    seen, zones, where = plan.seen, zones_of(plan.view), _near(shade, 3)
    body = 14 * (blur(seen.skin, 7) + blur(seen.cloth, 9))
    across, down = gradient(26 * blur(seen.skin * seen.face, 12) + body + 3 * blur(zones.nose, 5))  # A rough depth
    straight = Course(plan.shade.field, 45, np.zeros_like(shade), 1, seed=plan.touch.seed)

    def screen(angle: float, within: np.ndarray) -> np.ndarray:
        along = np.exp(1j * angle) + BULGE * np.sign(np.cos(angle)) * (down - 1j * across)
        course = straight._replace(field=_field(along**2))
        return screens.ridges(ruled(within, course, spacing), spacing, shade.shape)

    own = np.maximum(ramp(blur(zones.eyes + zones.brows, 4), 0.2, 0.5), zones.lips)  # These have their own grain.
    leaning = LEANING * direction(ink, 8) @ (1, 1j) + (1 - own) * np.exp(2j * slant) + own * _vectors(plan.shade)
    course = straight._replace(field=_wavering(leaning, 12, 2 + plan.touch.seed), longest=24)
    loose = hatch(np.float32(0.3) * where, course, Hand(width=0.3 * spacing, spacing=0.9 * spacing))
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
