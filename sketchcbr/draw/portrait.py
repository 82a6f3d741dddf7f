"""Draw a plan in an artist's hand: template lines, traced lines, hatching and tone."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.cores import both
from sketchcbr.draw.eyes import eyes, runs
from sketchcbr.draw.hatch import hatch
from sketchcbr.draw.lay import lay
from sketchcbr.draw.plan import Plan
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.draw.tone import Tones, tones
from sketchcbr.draw.trace import claim, press, trace
from sketchcbr.geometry import blur, doubled, percentile, ramp

BLACKEST = 0.95  # Graphite is never quite black.
CLOTH_RELIEF, CLOTH_RUBBED = 0.9, 0.6  # How far cloth follows the photo's light and dark, and shows no strokes
FAINT_RUBBED = 0.6  # The share of the skin's shade that is too faint for strokes and is still rubbed in
BROAD_SHADE = (0.04, 0.09)  # The ink of shade that is only rubbed in, and of shade that is hatched too
LIGHT_HAIR_RUBBED, DARK_HAIR_RUBBED = 0.4, 1.6  # Beside the artist's usual share
SAME_LINE = 0.6  # A line that lies this much on an earlier one is left out: a closed mouth has two.
ON_FACE = 0.25  # How much of its usual hatching the face gets: more would hide the likeness.
STRANDS = 1.3  # How far the photo's finest lines show in rubbed tone
TEETH = (0.12, 1.2)  # How far below the brightest tooth, in log lightness, the mouth is still white and quite dark
LEAST_TEETH = 40  # Fine pixels between the lips, below which no tooth shows
THROAT, GAPS = (0.35, 0.95), 0.4  # Its ink in the lightest and darkest hand, and the share of that between teeth


class Pencilled(NamedTuple):
    """A portrait in pencil, on a view's canvas."""

    features: Strokes
    outlines: Strokes
    hatching: Strokes
    tone: np.ndarray  # (2H, 2W) float32 ink that is rubbed in, not drawn


class LineWork(NamedTuple):
    features: Strokes
    outlines: Strokes
    hollows: np.ndarray  # (H, W) float32: open eyes and the inside of the mouth, which get no shade


class Shading(NamedTuple):
    """A part's (H, W) float32 ink, divided between strokes and what is rubbed in under them."""

    hatched: np.ndarray
    rubbed: np.ndarray


def draw(plan: Plan, hand: Hand) -> Pencilled:
    """Each layer makes up for the ink that the earlier ones left owing."""
    (features, outlines, hollows), wanted = line_work(plan, hand), tones(plan.seen, plan.ink, plan.tone)
    skin = _skin(plan, wanted, hand, Strokes.join(features, outlines), hollows)
    hair, beard = _hair(plan, hand, wanted.hair, plan.locks), _hair(plan, hand, wanted.beard, 0 * plan.locks)
    cloth = _cloth(plan, hand, wanted.cloth)

    def the_rest() -> tuple[Strokes, Strokes, np.ndarray]:
        rubbed = skin.rubbed + hair.rubbed + beard.rubbed + cloth.rubbed
        shade = hatch(skin.hatched + cloth.hatched, plan.shade, hand)
        return hatch(beard.hatched, plan.beard, hand), shade, _refined(plan, rubbed, hand)

    on_head, rest = both(lambda: hatch(hair.hatched, plan.hair, hand), the_rest)
    on_chin, shade, tone = rest
    return Pencilled(features, outlines, Strokes.join(on_head, on_chin, shade), tone)


def line_work(plan: Plan, hand: Hand) -> LineWork:
    taken = np.zeros(plan.view.shape, bool)
    irises, open_eyes = eyes(plan.view, plan.ink, hand)
    features = Strokes.join(_template(plan, hand, taken), irises)
    hollows = np.maximum(open_eyes, plan.seen.mouth)
    return LineWork(features, trace(plan.lines, taken | (hollows > 0.3), hand), hollows)


def _template(plan: Plan, hand: Hand, taken: np.ndarray) -> Strokes:
    """Draw the line model's lines where there is ink for them, and mark their pixels as `taken`."""
    paths = []
    for line in plan.template:
        rows, columns = np.rint(line[:, 1::-1]).astype(int).clip(0, np.subtract(taken.shape, 1)).T
        if taken[rows, columns].mean() < SAME_LINE:
            for part in runs(line, line[:, 2] > 0.3 * hand.line_threshold, shortest=5):
                paths.append(press(part[:, :2], part[:, 2], hand))
                claim(taken, paths[-1])
    return Strokes.of(paths)


def _skin(plan: Plan, wanted: Tones, hand: Hand, lines: Strokes, hollows: np.ndarray) -> Shading:
    light = np.ones(plan.view.shape, np.float32)
    lay(light, lines)
    owed = np.maximum(plan.excess - blur(1 - light, 1.0), 0)
    ink = hand.darkness * (wanted.skin + owed) * (1 - hollows) * plan.view.inside
    shown = _without_faint(ink, hand.highlights)
    stroked = np.maximum(plan.seen.features, ramp(blur(shown, 5), *BROAD_SHADE))  # A few ticks would look like dirt.
    stroked *= (1 - (1 - ON_FACE) * plan.seen.face) * (1 - plan.seen.parts.glasses)
    hatched, rubbed = _divided(shown, 1 - hand.shading * stroked)
    modelling = wanted.modelling * (1 - np.maximum(0.7 * hollows, plan.seen.mouth)) * plan.view.inside
    return Shading(hatched, rubbed + (1 - rubbed) * (FAINT_RUBBED * (ink - shown) + modelling))


def _hair(plan: Plan, hand: Hand, density: np.ndarray, locks: np.ndarray) -> Shading:
    relief = max(hand.relief, plan.manner.relief) * np.tanh(plan.seen.relief)
    even = 1 - np.exp(-hand.darkness * density * (1 + relief).clip(0) * plan.view.inside**2)
    gathered = even * (1 + hand.clumping * locks * (1 - even))
    ink = _without_faint(gathered.clip(0), hand.highlights)
    within = ramp(blur(plan.seen.parts.background, 2), 0.5, 0.05)  # The outline is left to the ends of strokes.
    rubbed = LIGHT_HAIR_RUBBED + (DARK_HAIR_RUBBED - LIGHT_HAIR_RUBBED) * ink
    return _divided(ink, hand.smudge * rubbed * within)


def _cloth(plan: Plan, hand: Hand, wanted: np.ndarray) -> Shading:
    density = hand.darkness * wanted * (1 + CLOTH_RELIEF * np.tanh(plan.seen.relief))
    faint = hand.highlights + hand.clothes * plan.seen.parts.clothes
    return _divided(_without_faint(1 - np.exp(-density * plan.view.inside), faint), CLOTH_RUBBED)


def _without_faint(ink: np.ndarray, faint: np.ndarray | float) -> np.ndarray:
    """Leave as paper, softly, what is lighter than `faint`."""
    square = ink * ink
    return (ink * square / (square + faint * faint)).clip(0, BLACKEST)


def _divided(ink: np.ndarray, share: np.ndarray | float) -> Shading:
    rubbed = ink * np.minimum(share, BLACKEST, dtype=np.float32)
    return Shading((ink - rubbed) / (1 - rubbed), rubbed)


def _refined(plan: Plan, rubbed: np.ndarray, hand: Hand) -> np.ndarray:
    """Return rubbed tone at the photo's finer resolution, with its strands and creases, and teeth as they are."""
    tone = doubled(rubbed) + doubled(STRANDS * rubbed * (1 - 0.6 * rubbed)) * plan.seen.texture.creases
    return (tone + teeth(plan, hand)).clip(0, BLACKEST)


def teeth(plan: Plan, hand: Hand) -> np.ndarray:
    """Return (2H, 2W) ink between the lips: none on the brightest tooth, and the artist's darkest in the throat."""
    texture, ink = plan.seen.texture, np.zeros_like(plan.seen.texture.fine_light)
    left, top, width, height = cv2.boundingRect((plan.seen.mouth > 0.01).astype(np.uint8))
    if not width:
        return ink
    box = np.s_[2 * top : 2 * (top + height), 2 * left : 2 * (left + width)]
    mouth = doubled(plan.seen.mouth[top : top + height, left : left + width])
    light, wide_open = texture.fine_light[box], mouth > 0.8
    skin = np.average(texture.light, weights=plan.seen.face + 1e-9)
    brightest = percentile(light[wide_open], 85) if wide_open.sum() > LEAST_TEETH else max(light.max(), skin)
    darkest = np.interp(hand.darkness * percentile(plan.ink[::3, ::3], 99.5), (0, 1), THROAT)
    ink[box] = mouth * darkest * (ramp(brightest - light, *TEETH) + GAPS * texture.creases[box].clip(0))
    return ink
