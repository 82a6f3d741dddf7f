"""The features in pen: a few sure lines and the irises, and then the darks that make the likeness."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from sketchcbr.draw.eyes import runs
from sketchcbr.draw.plan import Plan
from sketchcbr.geometry import blur, chain, fill, invert, local_mean, ramp, resample, transform, zoom
from sketchcbr.imagine.guide import direction
from sketchcbr.marks.tone import AROUND_MOUTH
from sketchcbr.marks.zones import zones_of
from sketchcbr.plot.inlay import inlay
from sketchcbr.plot.sheet import Sheet, along
from sketchcbr.plot.study import Study
from sketchcbr.see import landmarks

SURE = {"upper lid": 0.25, "mouth": 0.25, "open mouth": 0.45, "nose wing": 0.5, "lower lip": 0.55}
NIB = 2.5
INK, RELIEF, BAND, BARE, SPAN, TURN, LIP = 0.5, 0.35, 0.4, 0.5, 4, 2.0, 0.5


def sure_lines(study: Study, sheet: Sheet) -> list[np.ndarray]:
    paths = []
    for kind, needs in SURE.items():
        for line in (
            line for name, line in study.template.items() if name.endswith(kind) and (kind != "mouth" or name == kind)
        ):
            strength = gaussian_filter1d(along(study.plan.lines, line), 2.5)
            for part in runs(line, strength > needs, 6):
                paths += sheet.fit(part, 1.5 * sheet.pen, 4)
    return paths + irises(study.plan, study.open_eyes, sheet)


def irises(plan: Plan, open_eyes: np.ndarray, sheet: Sheet) -> list[np.ndarray]:
    view, pen, paths = plan.view, sheet.pen, []
    opening = cv2.dilate(open_eyes, np.ones((3, 1), np.uint8), anchor=(0, 0))
    for iris in landmarks.IRISES:
        centre, *rim = view.mesh[iris] @ (1, 1j)
        radius = max(0.95 * np.abs(np.array(rim) - centre).mean() - pen / 2, 0.3)
        ring = centre + 0.7 * radius * np.exp(1j * np.linspace(0, np.pi, 9))
        light = np.median(along(view.colour[..., 0].copy(), np.column_stack([ring.real, ring.imag])))
        pupil = radius * np.interp(light, (-0.9, -0.4), (0.8, 0.42))
        for own in (radius, *np.arange(pupil, 0, -max(0.75 * pen, 0.45))):
            circle = own * np.exp(1j * np.linspace(-np.pi / 2, 1.5 * np.pi, 41))
            path = np.column_stack([(centre + circle).real, (centre + circle).imag])
            glint = np.abs(circle - radius * (0.35 - 0.25j)) < 0.17 * radius + pen / 2
            paths += [sheet.put(part) for part in runs(path, (along(opening, path) > 0.5) & ~(glint & (own < radius)))]
    return paths


def darks(study: Study, sheet: Sheet, nib: float) -> list[np.ndarray]:
    plan = study.plan
    seen, view, zones = plan.seen, plan.view, zones_of(plan.view)
    face = seen.skin * np.maximum(seen.face, seen.parts.glasses) * view.inside
    band = local_mean(seen.texture.light, face**2, SPAN, 1e-6) - seen.texture.light
    band = np.tanh(0.5 * band / (np.sqrt(np.average(band**2, weights=face + 1e-9)) + 0.03)).clip(-0.2)
    near = ramp(blur(seen.features, 3), 0.1, 0.6)
    wanted = (
        INK * plan.ink * (1 - seen.hidden)
        + RELIEF * np.tanh(seen.relief.clip(0)) * (BARE + (1 - BARE) * near)
        + BAND * band
    )
    wanted *= 1 - LIP * blur(fill(face.shape, view.mesh[AROUND_MOUTH]), 2) * (1 - zones.lips) * (1 - zones.nose)
    wanted = (wanted * face * (1 - 0.7 * study.open_eyes)).astype(np.float32)
    left, top, width, height = cv2.boundingRect((face > 0.1).astype(np.uint8))
    scale = min(NIB / nib, 5)
    to_crop, shape = zoom((left - 2, top - 2), scale), (int(scale * (height + 4)) + 2, int(scale * (width + 4)) + 2)
    field = resample(direction(blur(wanted, 0.7), max(TURN, nib)), to_crop, shape).transpose(2, 0, 1).copy()
    gaps = resample(sheet.gaps, chain(np.eye(2, 3) / sheet.fine, to_crop), shape)
    owed = resample(wanted, to_crop, shape) - ramp(gaps, 0.75 * nib, 0.35 * nib)
    return [transform(invert(to_crop), path) for path in inlay(owed, field, scale * nib)]
