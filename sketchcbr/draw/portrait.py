"""Draw a plan in an artist's hand: template lines, traced lines, hatching and tone."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.cores import both
from sketchcbr.draw.eyes import eyes, runs
from sketchcbr.draw.hatch import hatch
from sketchcbr.draw.plan import Plan
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.draw.trace import claim, press, trace
from sketchcbr.geometry import blur, doubled, ramp
from sketchcbr.render.raster import lay


class Drawing(NamedTuple):
    """A portrait on a view's canvas."""

    features: Strokes
    outlines: Strokes
    hatching: Strokes
    tone: np.ndarray  # (2H, 2W) float32 ink that is rubbed in, not drawn


def draw(plan: Plan, hand: Hand) -> Drawing:
    """Each layer makes up for the ink that the earlier ones left owing."""
    view, zones, face = plan.view, plan.seen.zones, plan.seen.zones.face
    irises, open_eyes = eyes(view, plan.ink, hand)
    taken, paths = np.zeros(view.shape, bool), []
    for line in plan.template:
        free = ~taken[tuple(np.rint(line[:, 1::-1]).astype(int).clip(0, np.subtract(view.shape, 1)).T)]
        if free.mean() > 0.4:  # The two lines of a closed mouth are one.
            for part in runs(line, line[:, 2] > 0.3 * hand.line_threshold, 5):
                paths.append(press(part[:, :2], part[:, 2], hand))
                claim(taken, paths[-1])
    features, hollows = Strokes.join(Strokes.of(paths), irises), np.maximum(open_eyes, zones.mouth)
    outlines = trace(plan.lines, taken | (hollows > 0.3), hand)
    light = np.ones(view.shape, np.float32)
    lay(light, Strokes.join(features, outlines))
    excess = np.maximum(plan.ink - plan.tone - blur(1 - light, 1.0), 0)

    tone = plan.tone * (1 + np.maximum(hand.relief, zones.cloth) * plan.relief)
    tone = hand.darkness * (
        tone * (1 + hand.clumping * plan.locks * (1 - tone).clip(0)) + excess * (1 - 0.6 * plan.hair)
    )
    drawn = tone * tone * tone / (tone**2 + (hand.highlights + hand.clothes * (1 - zones.head)) ** 2)
    drawn = (drawn * (1 - hollows) * view.inside).clip(0, 0.95)
    rubbed = np.maximum(hand.smudge * (0.4 + 1.2 * drawn), 0.8 * zones.cloth * zones.head).clip(0, 0.95)
    smudge = drawn * (rubbed + face * (1 - hand.shading - rubbed))
    owed = 1 - (1 - drawn) / (1 - smudge)
    smudge += (1 - smudge) * (0.6 * (tone - drawn).clip(0, 1) * face + plan.seen.modelling) * view.inside
    shading = both(partial(hatch, owed, plan.field, plan.curl, hand), partial(_refine, plan, smudge, hollows, hand))
    return Drawing(features, outlines, *shading)


def _refine(plan: Plan, smudge: np.ndarray, hollows: np.ndarray, hand: Hand) -> np.ndarray:
    """Return the tone at the photo's finer resolution, with teeth shaded as they are and eyes left white."""
    texture, zones = plan.seen.texture, plan.seen.zones
    kept = smudge * (1 - 0.7 * hollows - 0.3 * zones.mouth)
    tone, gain = doubled(kept), doubled(kept * (0.6 + 0.7 * zones.face))
    tone += gain * texture.creases
    left, top, width, height = cv2.boundingRect((zones.mouth > 0.01).astype(np.uint8))
    if width:
        box = np.s_[2 * top : 2 * (top + height), 2 * left : 2 * (left + width)]
        mouth = doubled(zones.mouth[top : top + height, left : left + width])
        light = texture.light[box]
        brightest = np.percentile(light[mouth > 0.8], 85) if (mouth > 0.8).sum() > 40 else max(light.max(), 0)
        depth = 0.35 + 0.6 * min(1.0, hand.darkness * float(np.percentile(plan.ink[::3, ::3], 99.5)))
        tone[box] += mouth * depth * (ramp(brightest - light, 0.12, 1.2) + 0.4 * texture.creases[box].clip(0))
    return tone.clip(0, 0.95, out=tone)
