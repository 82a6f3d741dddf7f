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
from sketchcbr.render.raster import lay
from sketchcbr.see import landmarks
from sketchcbr.see.view import UNIT, View

K = dict(crease=0.6, shade=0.25, face_smudge=0.5, halo=0.6, fine=0.7, locks=0.45)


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
    mouth: np.ndarray  # 1 between the lips


class Drawing(NamedTuple):
    """A portrait on a view's canvas."""

    features: Strokes
    outlines: Strokes
    hatching: Strokes
    tone: np.ndarray  # (2H, 2W) float32 ink that is rubbed in, not drawn


def plan(view: View, imagined: Imagined, prior: LinePrior | None) -> Plan:
    """Split the expected sketch into lines and tone, and decide which way the hatching runs."""
    texture, mesh = view.texture, view.mesh
    face = blur(fill(view.shape, mesh[landmarks.OVAL]), 2)
    mouth = blur(fill(view.shape, mesh[landmarks.MOUTH_TOP + landmarks.MOUTH_BOTTOM[::-1]]), 0.7) ** 2
    # The guide says where there is ink and how much; the photo says exactly where.
    creases = cv2.resize(texture.creases, view.shape[::-1], interpolation=cv2.INTER_AREA)
    ink = (imagined.ink * (1 + K["crease"] * creases * (0.3 + 0.7 * face))).clip(0, 1)
    tone, lines = split(ink)
    hair = ramp(blur(tone, 2) / (np.percentile(tone[::4, ::4], 97) + 0.02), 0.15, 0.45) * (1 - 0.6 * face)
    lines = np.maximum(lines - 0.5 * tone * (1 - 0.7 * face), 0) * view.inside  # Mottled hair is no line.
    lines *= 1 + 1.6 * (1 - face) * np.minimum(blur(view.mask, 3), 0.5) * ramp(
        blur(view.mask, 3), 0.95, 0.7
    )  # The silhouette
    tone = tone * (1 + K["locks"] * texture.locks * hair)
    above_chin = ramp(
        np.arange(view.shape[0], dtype=np.float32) - np.float32(mesh[landmarks.CHIN, 1]),
        0.2 * UNIT,
        -0.4 * UNIT,
    )[:, None]
    strands = (hair * (0.4 + 0.6 * above_chin))[..., None]
    near, far = blur(imagined.direction, 2), blur(imagined.direction, 8)
    field = far + strands * (near - far + texture.flow)  # Shade runs straight; hair bends.
    field = np.ascontiguousarray(
        (field + np.float32([-0.04, -0.1])).transpose(2, 0, 1)
    )  # Else, a right hand's slant.
    template = []
    if prior is not None:
        fitted = fit_lines(lines, mesh, prior)
        for name, path, amounts, on in zip(
            TEMPLATE, fitted.paths, fitted.amounts, prior.switches(fitted), strict=True
        ):
            if on and "brow" not in name:  # A brow is hairs, not a line.
                template.append(evenly(np.column_stack([path, amounts])))
    return Plan(
        view,
        ink,
        tone,
        lines,
        template,
        field,
        texture.curl * ramp(hair, 0.5, 0.9) * above_chin,
        face,
        hair,
        mouth,
    )


def draw(plan: Plan, hand: Hand) -> Drawing:
    """Draw a plan in an artist's hand. Each layer makes up for the ink that the earlier ones left owing."""
    view, face = plan.view, plan.face
    irises, open_eyes = eyes(view, plan.ink, hand)
    taken, paths = np.zeros(view.shape, bool), []
    for line in plan.template:
        free = ~taken[tuple(np.rint(line[:, 1::-1]).astype(int).clip(0, np.subtract(view.shape, 1)).T)]
        if free.mean() > 0.4:  # The two lines of a closed mouth are one.
            for part in runs(line, line[:, 2] > 0.3 * hand.line_threshold, 5):
                paths.append(press(part[:, :2], part[:, 2], hand))
                claim(taken, paths[-1])
    features, hollows = Strokes.join(Strokes.of(paths), irises), np.maximum(open_eyes, plan.mouth)
    outlines = trace(plan.lines, taken | (hollows > 0.3), hand)
    light = np.ones(view.shape, np.float32)
    lay(light, Strokes.join(features, outlines))
    excess = np.maximum(plan.ink - plan.tone - blur(1 - light, 1.0), 0)

    tone = hand.darkness * (plan.tone + excess * (1 - 0.6 * plan.hair))
    drawn = (tone**3 / (tone**2 + (hand.highlights * (1 + face)) ** 2) * (1 - hollows) * view.inside).clip(
        0, 0.95
    )
    smudge = drawn * (hand.smudge + (1 - hand.smudge) * K["face_smudge"] * face)
    hatching = hatch(1 - (1 - drawn) / (1 - smudge), plan.field, plan.curl, hand)
    modelling = (
        K["halo"] * (tone - drawn).clip(0) + K["shade"] * np.tanh(2 * view.texture.shade.clip(0)) * 0.5
    )
    smudge += (1 - smudge) * modelling * face * view.inside
    return Drawing(features, outlines, hatching, _refine(plan, smudge, hollows, hand))


def _refine(plan: Plan, smudge: np.ndarray, hollows: np.ndarray, hand: Hand) -> np.ndarray:
    """Return the tone at the photo's finer resolution, with teeth and the whites of eyes shaded as they are."""
    texture, size = plan.view.texture, plan.view.detail.shape[1::-1]
    tone = cv2.resize(smudge, size)
    left, top, width, height = cv2.boundingRect(np.uint8(plan.face > 0.01))
    box, small = (
        np.s_[2 * top : 2 * (top + height), 2 * left : 2 * (left + width)],
        np.s_[top : top + height, left : left + width],
    )
    face, hollows, mouth = (
        cv2.resize(mask[small], None, fx=2, fy=2) for mask in (plan.face, hollows, plan.mouth)
    )
    creases, light, part = texture.creases[box], texture.light[box], tone[box]
    part += face * K["fine"] * creases * (part + 0.03 * (creases > 0))
    depth = 0.35 + 0.6 * min(1.0, hand.darkness * float(np.percentile(plan.ink[small], 99)))
    brightest = np.percentile(light[mouth > 0.8], 85) if (mouth > 0.8).sum() > 40 else light.max()
    inside = (
        mouth * depth * (ramp(brightest - light, 0.1, 1.2) + 0.35 * creases.clip(0))
        + (hollows - mouth) * 0.3 * part
    )
    tone[box] = (part * (1 - hollows) + inside).clip(0, 0.95)
    return tone
