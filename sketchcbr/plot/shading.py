"""Hair and shade in pen, as dense as the time allows."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from sketchcbr.draw.eyes import runs
from sketchcbr.draw.tone import beard_share, hair_share
from sketchcbr.geometry import blur, local_mean, remap
from sketchcbr.imagine.guide import direction
from sketchcbr.marks.zones import zones_of
from sketchcbr.plot.sheet import Sheet
from sketchcbr.plot.study import Study


def spaced(tone: np.ndarray, pen: float, faintest: float) -> np.ndarray:
    return np.where(tone > faintest, pen / np.maximum(tone, faintest), 0).astype(np.float32)


def hair(study: Study, sheet: Sheet, gain: float) -> list[np.ndarray]:
    plan, tone = study.plan, study.tone
    seen, pen = plan.seen, sheet.pen
    share = blur(hair_share(seen), 1.5)
    field = np.stack([blur(part * share, 3.5) for part in plan.hair.field])
    field /= np.hypot(*field) + 0.02
    field += 2 * direction(blur(plan.view.mask, 3), 3).transpose(2, 0, 1) * plan.manner.combed
    t = local_mean(tone, share, 1.5, 1e-3)
    t = (gain * (0.1 + t**1.7)).clip(0, 0.7) * (share > 0.4) * (plan.view.inside > 0.3)
    paths = sheet.comb(spaced(t, pen, 0.01), field, 12, max(plan.manner.longest, 30), 0.45)
    b = beard_share(seen) * (1 - zones_of(plan.view).lips)
    t = (0.7 * gain * blur(tone, 1.5)).clip(0, 0.5) * (b > 0.3)
    return paths + sheet.comb(spaced(t, pen, 0.03), plan.beard.field, 5, 2 * plan.beard.longest)


def ruled(
    tone: np.ndarray, sheet: Sheet, gap: float, slant: float, levels: np.ndarray, shortest: int
) -> list[np.ndarray]:
    side = np.hypot(*tone.shape) / 2
    t, rows = np.arange(-side, side), np.arange(-side, side, gap)
    z = (t + 1j * (rows[:, None] + t * t / 1500)) * np.exp(1j * slant) + complex(*tone.shape[::-1]) / 2
    lines = np.dstack([z.real, z.imag])
    values = gaussian_filter1d(remap(tone, lines, 0), 1.5, axis=1)
    paths = []
    for n, (line, value) in enumerate(zip(lines, values, strict=True)):
        paths += runs(line, (value > levels[n % len(levels)]) & sheet.clear(line, 0.8 * sheet.pen), shortest)
    return paths


def shade(study: Study, sheet: Sheet, gain: float) -> list[np.ndarray]:
    seen, tone = study.plan.seen, study.tone
    skin = tone * (seen.skin > 0.6) * (1 - seen.face)
    gap = 2.6 * sheet.pen / min(gain, 1) ** 0.5
    paths = ruled(skin, sheet, gap, study.slant, np.array([0.2]), 9)
    return paths + ruled(tone * seen.cloth, sheet, gap, study.slant, np.array([0.15, 0.7, 0.35, 0.7]) / gain, 14)
