"""Hair, beard and shade in pen. Each is a coat of evenly spaced strokes, which can be thinned to save time."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, fill, local_mean
from sketchcbr.imagine.guide import direction
from sketchcbr.marks.places import AROUND_MOUTH, places_of
from sketchcbr.plot.curves import LOOPS, Paths, along, looped
from sketchcbr.plot.sheet import Sheet
from sketchcbr.plot.study import Study

DENSEST = 0.68  # The share of the paper that strokes may cover. With more they would run together.
FAIREST, CONTRAST, LOCKS = 0.1, 1.6, 0.35  # White hair's ink, the power that deepens its shadows, and its clumping
INK = {"hair": 1.15, "curls": 1, "beard": 0.95, "cloth": 1.5, "body": 1.7, "face": 1.1}  # Beside the artist's
WIDEST = {"hair": 30, "curls": 40, "beard": 12, "cloth": 5.5, "body": 4.2, "face": 4.6}  # Pixels between strokes
USUAL_PEN = 1.4  # Pixels. A broader pen, as on the smaller heads of a group, may be spaced wider.
FOLDED, TANGLED = 2.5, 25  # Weights in the strokes' direction: of folds in cloth, and of blurred noise in curls
PATCH = {"cloth": 7, "body": 9, "face": 13}  # Pixels across the least shadow. A few ticks would look like stubble.
ISLAND = {"face": 800, "body": 150}  # Square pixels in the least shadow. On a cheek a smaller one is a bruise.
SHADOW = (0.05, 0.3), (0.7, 2)  # How much darker than the face a place is, in log lightness, and its tone's gain
MUZZLE = [*AROUND_MOUTH[:5], 378, 152, 149, *AROUND_MOUTH[-4:]]  # Hatching here is taken for a beard.


class Coat(NamedTuple):
    name: str
    tone: np.ndarray  # (H, W) float32, 0 where it has no strokes
    field: np.ndarray  # (2, H, W) float32 doubled angles
    shortest: float  # Pixels in a stroke
    longest: float
    radius: float = 0  # Of the strokes' loops, if they make any

    def strokes(self, sheet: Sheet, gain: float, seed: int) -> Paths:
        """Put down strokes that give `gain` times the tone. A tone that is too faint for the pen is left as paper."""
        rng, tone = np.random.default_rng(seed), np.minimum(gain * INK[self.name] * self.tone, DENSEST)
        spacing = (sheet.pen * (LOOPS if self.radius else 1) / (tone + 1e-9)).astype(np.float32)
        spacing[spacing > WIDEST[self.name] * (max(sheet.pen / USUAL_PEN, 1) / min(gain, 1)) ** 0.5] = 0
        if self.name in ISLAND:
            pieces = cv2.connectedComponents(np.uint8(spacing > 0))[1]
            spacing[np.bincount(pieces.ravel())[pieces] < ISLAND[self.name]] = 0
        paths = sheet.comb(spacing, self.field, max(self.shortest, 3 * sheet.pen), self.longest, rng)
        if not self.radius:
            return paths
        radii = np.clip([0.45 * np.median(along(spacing, path)) for path in paths], self.radius, 2 * self.radius)
        return [looped(path, radius, sheet.pen, rng) for path, radius in zip(paths, radii, strict=True)]


def coats(study: Study) -> list[Coat]:
    """Return the coats, the most needed first."""
    return [_hair(study), _beard(study), *_shades(study)]


def _hair(study: Study) -> Coat:
    plan, manner, view = study.plan, study.plan.manner, study.plan.view
    share = blur(places_of(plan.view).on_head, 1.5)
    # A stroke cannot fade, so the tone is carried to the hair's edge, where locks end at different lengths.
    tone = local_mean(study.tone / (view.inside**2 + 1e-3), share**4 * view.inside, 2, 1e-5).clip(0, 1) ** CONTRAST
    shown = (share > 0.35) & (view.inside > 0.35 - 0.25 * plan.locks.clip(-1, 1))
    field = np.stack([blur(part * share, 3.5) for part in plan.hair.field])
    field /= np.hypot(*field) + 0.02
    outline = 2 * direction(blur(view.mask, 3), 3).transpose(2, 0, 1)  # Strokes that are near it follow it.
    if study.curls:
        noise = np.random.default_rng(plan.touch.seed).standard_normal(field.shape, np.float32)
        field += outline + manner.curl * (TANGLED * np.stack([blur(part, 7) for part in noise]) - field)
        return Coat("curls", (2 * FAIREST + tone) * shown, field, 3, 70, study.curls)
    tone = (FAIREST + tone) * (1 + LOCKS * blur(plan.locks, 1.5)) * shown
    shortest, longest = np.clip(manner.longest / 8, 5, 16), max(1.5 * manner.longest, 12)
    return Coat("hair", tone, field + manner.combed * outline, shortest, longest)


def _beard(study: Study) -> Coat:
    plan = study.plan
    shown = np.float32(1) * (places_of(plan.view).on_chin * plan.view.inside > 0.25)
    tone = local_mean(study.tone, shown, 1.5, 1e-3) * shown
    return Coat("beard", tone, plan.beard.field, 5, 2.5 * plan.beard.longest)


def _shades(study: Study) -> Iterator[Coat]:
    """Hatching lies on the artist's slant, and on cloth it leans with the folds."""
    seen, view = study.plan.seen, study.plan.view
    tone = np.maximum(blur(study.tone, 1.5), seen.lenses * seen.texture.darkness)
    slant = np.stack([np.full_like(tone, part(2 * study.slant)) for part in (np.cos, np.sin)])
    field = slant + FOLDED * seen.texture.sweep * (seen.cloth - seen.lenses)
    bare = (seen.skin > 0.6) & (blur(np.maximum(seen.features, fill(view.shape, view.mesh[MUZZLE])), 2) < 0.3)
    head = (study.face > 0.5) | study.above_eyes
    lit = np.float32(1) * (bare & head) + 1e-6
    away = np.average(seen.texture.light, weights=lit) - local_mean(seen.texture.light, lit, 6)
    shadow = tone * np.interp(away, *SHADOW).astype(np.float32)
    shades = {"cloth": tone * (seen.cloth > 0.5), "body": tone * (bare & ~head), "face": shadow * (bare & head)}
    for name, shade in shades.items():
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (PATCH[name],) * 2)
        yield Coat(name, cv2.morphologyEx(shade, cv2.MORPH_OPEN, disc), field, 9, 70)
