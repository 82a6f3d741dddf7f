"""Turn the expected sketch into the artist's strokes: template lines, traced lines, hatching and tone."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.draw.eyes import eyes, runs
from sketchcbr.draw.hatch import hatch
from sketchcbr.draw.lines import TEMPLATE, LinePrior, evenly, fit_lines
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.draw.trace import claim, press, split, trace
from sketchcbr.geometry import blur, fill, ramp
from sketchcbr.imagine.guide import Imagined
from sketchcbr.see import landmarks
from sketchcbr.see.view import View


class Plan(NamedTuple):
    """What is to be drawn, before the hand has its say. Pictures are (H, W) float32."""

    view: View
    ink: np.ndarray
    tone: np.ndarray
    lines: np.ndarray
    template: list[np.ndarray]  # (n, 3) x, y and amount of ink
    field: np.ndarray  # (2, H, W) doubled angles for hatching
    curl: np.ndarray
    face: np.ndarray  # 1 on the face
    hair: np.ndarray  # 1 on dense tone off the face


class Drawing(NamedTuple):
    """A portrait on a view's canvas."""

    features: Strokes
    outlines: Strokes
    hatching: Strokes
    tone: np.ndarray  # (H, W) float32 ink that is rubbed in, not drawn


def plan(view: View, imagined: Imagined, prior: LinePrior | None) -> Plan:
    """Split the expected sketch into lines and tone, and decide which way the hatching runs."""
    ink = imagined.ink
    tone, lines = split(ink)
    face = blur(fill(view.shape, view.mesh[landmarks.OVAL]), 2)
    hair = ramp(blur(tone, 2) / (np.percentile(tone[::4, ::4], 97) + 0.02), 0.15, 0.45) * (1 - 0.6 * face)
    flow, curl, locks = view.texture
    tone = tone * (1 + 0.4 * locks * hair)
    lines = np.maximum(lines - 0.35 * tone * (1 - face), 0) * view.inside  # Mottled hair is no line.
    field = blur(imagined.direction, 2) + flow * (0.1 + hair)[..., None]
    template = []
    if prior is not None:
        fitted = fit_lines(lines, view.mesh, prior)
        for name, path, amounts, on in zip(
            TEMPLATE, fitted.paths, fitted.amounts, prior.switches(fitted), strict=True
        ):
            if on and "brow" not in name:  # A brow is hairs, not a line.
                template.append(evenly(np.column_stack([path, amounts])))
    field = np.ascontiguousarray(field.transpose(2, 0, 1))
    return Plan(view, ink, tone, lines, template, field, curl * ramp(hair, 0.5, 0.9), face, hair)


def draw(plan: Plan, hand: Hand) -> Drawing:
    """Draw a plan in an artist's hand."""
    view = plan.view
    irises, open_eyes = eyes(view, plan.ink, hand)
    taken, features = np.zeros(view.shape, bool), []
    for line in plan.template:
        free = ~taken[tuple(np.rint(line[:, 1::-1]).astype(int).clip(0, np.subtract(view.shape, 1)).T)]
        if free.mean() > 0.4:  # The two lines of a closed mouth are one.
            for part in runs(line, line[:, 2] > 0.3 * hand.line_threshold, 5):
                features.append(press(part[:, :2], part[:, 2], hand))
                claim(taken, features[-1])
    outlines = trace(plan.lines, taken | (open_eyes > 0.3), hand)
    claim(taken, outlines.points)
    undrawn = 1 - np.minimum(2 * blur(np.float32(taken), 1.2), 1)
    excess = np.maximum(plan.ink - plan.tone, 0)
    tone = plan.tone + excess * undrawn * (1 - 0.6 * plan.hair)
    tone = (
        hand.darkness
        * tone**3
        / (tone**2 + np.float32(hand.highlights) ** 2)
        * (1 - 0.75 * open_eyes)
        * view.inside
    )
    tone = tone.clip(0, 0.95)
    mouth = view.mesh[landmarks.MOUTH_TOP + landmarks.MOUTH_BOTTOM[::-1]]
    smooth = cv2.dilate(np.maximum(fill(view.shape, mouth), open_eyes), np.ones((3, 3), np.uint8))
    smudge = tone * np.maximum(hand.smudge + (1 - hand.smudge) * 0.3 * plan.face, smooth)
    hatching = hatch(1 - (1 - tone) / (1 - smudge), plan.field, plan.curl, hand)
    smudge += hand.smudge * excess * (1 - undrawn) * (1 - open_eyes) * view.inside * 0.5
    return Drawing(Strokes.join(Strokes.of(features), irises), outlines, hatching, smudge)
