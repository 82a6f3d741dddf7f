"""The features in pen: a few sure lines and the irises, and then the darks that make the likeness."""

import cv2
import numpy as np

from sketchcbr.draw.eyes import runs
from sketchcbr.geometry import blur, chain, fill, invert, local_mean, ramp, resample, transform, zoom
from sketchcbr.imagine.guide import direction
from sketchcbr.marks.places import AROUND_MOUTH
from sketchcbr.marks.zones import zones_of
from sketchcbr.plot.curves import Paths, along, stretches
from sketchcbr.plot.inlay import inlay
from sketchcbr.plot.sheet import Sheet
from sketchcbr.plot.study import Study
from sketchcbr.see import landmarks

# The lines of the line model that are drawn, in turn, and the strength that each needs
SURE = {"upper lid": 0.25, "mouth": 0.25, "open mouth": 0.45, "nose wing": 0.45, "lower lip": 0.42, "upper lip": 0.5}
PUPIL = ((-0.9, -0.4), (0.8, 0.42))  # The log lightness of a dark and a light iris, and the share that is blacked in
GLINT = (0.35 - 0.25j, 0.17)  # Its place and radius, in the iris's radii
# Weights in the face's ink: of the expected sketch, and of the photo's broad hollows and narrow ones
EXPECTED, BROAD, NARROW = 0.32, 0.42, 0.5
SPAN = 4  # Pixels over which a narrow hollow is darker than its surroundings
BARE, NOSE = 0.2, 0.3  # The share of broad hollows that is left out off the features, and on the nose
MOUSTACHE, BRIDGE = 0.25, 0.6  # The share of all ink that is left out around the mouth, and between the eyes
DEEPER, DARKEST = 0.5, (0.5, 1.25)  # How much the darks are deepened, and their limit off the features and on them
WORTH = (0.75, 0.125)  # Ink times pixels that a stroke must add: on bare skin, where a tick is dirt, and by a feature
NIB = 2.5  # The pixels across a pen at which the face is inked


def sure_lines(study: Study, sheet: Sheet) -> Paths:
    paths = []
    for kind, needs in SURE.items():
        for name in (name for name in (kind, f"left {kind}", f"right {kind}") if name in study.template):
            for part in stretches(study.template[name], study.plan.lines, needs, 6):
                paths += sheet.fit(part, 1.5 * sheet.pen, 4)
    return paths + [sheet.put(ring) for iris in landmarks.IRISES for ring in _iris(study, iris, sheet.pen)]


def _iris(study: Study, iris: list[int], pen: float) -> Paths:
    """Return a rim, and rings that fill the pupil but for a glint, as far as they show between the lids."""
    view, paths = study.plan.view, []
    opening = cv2.dilate(study.open_eyes, np.ones((3, 1), np.uint8), anchor=(0, 0))  # Up to the lid's line
    centre, *rim = view.mesh[iris]
    radius = max(0.95 * np.hypot(*(rim - centre).T).mean() - pen / 2, 0.3)
    turns = np.exp(1j * np.linspace(-np.pi / 2, 1.5 * np.pi, 41))
    circle = np.column_stack([turns.real, turns.imag])
    light = np.median(along(view.colour[..., 0].copy(), centre + 0.7 * radius * circle[10:31]))
    for size in (radius, *np.arange(radius * np.interp(light, *PUPIL), 0, -max(0.75 * pen, 0.45))):
        glint = (np.abs(size * turns - radius * GLINT[0]) < GLINT[1] * radius + pen / 2) & (size < radius)
        paths += runs(centre + size * circle, (along(opening, centre + size * circle) > 0.5) & ~glint)
    return paths


def _wanted(study: Study) -> np.ndarray:
    """Return the (H, W) float32 ink of the face. The photo's hollows count against its own contrast, not its tone."""
    seen, view, zones = study.plan.seen, study.plan.view, zones_of(study.plan.view)
    face = seen.skin * np.maximum(study.face, seen.parts.glasses) * view.inside
    narrow = local_mean(seen.texture.light, face**2, SPAN, 1e-6) - seen.texture.light
    narrow = np.tanh(0.5 * narrow / (np.sqrt(np.average(narrow**2, weights=face + 1e-9)) + 0.03)).clip(-0.2)
    broad = np.tanh(seen.relief.clip(0)) * (1 - BARE * ramp(blur(seen.features, 3), 0.6, 0.1)) * (1 - NOSE * zones.nose)
    ink = EXPECTED * study.plan.ink * (1 - seen.hidden) + BROAD * broad + NARROW * narrow
    around_mouth, bridge = (blur(fill(face.shape, view.mesh[own]), 2) for own in (AROUND_MOUTH, [8, 193, 197, 417]))
    ink *= face * (1 - MOUSTACHE * around_mouth * (1 - zones.lips) * (1 - zones.nose))
    ink *= 1 - BRIDGE * bridge * (1 - seen.parts.glasses)
    darkest = np.interp(np.maximum(seen.features**2, seen.parts.glasses), (0, 1), DARKEST)
    return np.minimum(ink + DEEPER * ink**2, darkest).astype(np.float32)


def darks(study: Study, sheet: Sheet, nib: float) -> Paths:
    """Return what a pen as wide as `nib` would add to the sheet to make up the face's ink, the most needed first."""
    wanted = _wanted(study)
    left, top, width, height = cv2.boundingRect((wanted > 0.1).astype(np.uint8))
    scale = min(NIB / nib, 5)
    to_crop, shape = zoom((left - 4, top - 4), scale), (int(scale * (height + 8)) + 2, int(scale * (width + 8)) + 2)
    field = resample(direction(blur(wanted, 0.7), max(2, nib)), to_crop, shape).transpose(2, 0, 1).copy()
    drawn = ramp(resample(sheet.gaps, chain(np.eye(2, 3) / sheet.fine, to_crop), shape), 0.75 * nib, 0.35 * nib)
    near = blur(study.plan.seen.features + study.plan.seen.parts.glasses, 4)
    worth = scale * resample(np.interp(near, (0.05, 0.4), WORTH).astype(np.float32), to_crop, shape)
    paths = inlay(resample(wanted, to_crop, shape) - drawn, worth, field, scale * nib)
    return [transform(invert(to_crop), path) for path in paths]
