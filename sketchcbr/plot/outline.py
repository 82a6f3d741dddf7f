"""The outline in pen: the jaw, the silhouette and the borders of parts, and then ears, collars and folds."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from sketchcbr.draw.strokes import Hand
from sketchcbr.draw.trace import trace
from sketchcbr.geometry import blur
from sketchcbr.plot.curves import Paths, along, around, looped, stretches
from sketchcbr.plot.sheet import Sheet
from sketchcbr.plot.study import Study

SHORTEST = 10  # Pixels
FAINTEST, WORTH = 0.36, 9  # A fold's least strength, and the least sum of that along it


def outlines(study: Study, sheet: Sheet) -> Paths:
    view, seen, parts = study.plan.view, study.plan.seen, study.plan.seen.parts
    inside = cv2.erode(view.inside, np.ones((7, 7), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0) > 0.3
    hair, beard = blur(parts.hair, 3), blur(parts.beard, 3)
    bare_jaw = (blur(parts.skin, 3) > 0.25) & (beard < 0.3) & (seen.hidden < 0.5) & (blur(parts.ear, 2) < 0.3)
    bare_jaw &= blur(study.face, 5) < 0.85  # Its far side may be behind the nose and lips.
    wanted = (
        ([study.template["jaw"]], bare_jaw),
        (around(view.mask), hair * bool(study.curls) + beard < 0.5 * blur(view.mask, 3)),  # These make their own edge.
        (around(seen.skin + parts.beard), (beard < 0.2) & ((hair < 0.2) | ~study.above_eyes)),
        *((around(thing), inside) for thing in (parts.headwear, parts.hand, parts.mask, seen.lenses, parts.tongue)),
    )

    def shown(lines: Paths, where: np.ndarray) -> Paths:
        return [part for line in lines for part in stretches(line, where & inside, 0.5, SHORTEST)]

    paths = [part for own in wanted for line in shown(*own) for part in sheet.fit(line, 2 * sheet.pen + 1.5, SHORTEST)]
    if study.curls:
        rng, edges = np.random.default_rng(study.plan.touch.seed), shown(around(blur(parts.hair, 2) ** 3), inside)
        paths += [looped(sheet.put(edge), study.curls, sheet.pen, rng) for edge in edges]
    return paths


def folds(study: Study, sheet: Sheet) -> Paths:
    """Return the other lines off the face and scalp, the strongest first."""
    seen, lines = study.plan.seen, study.plan.lines
    scalp = (blur(seen.parts.skin, 2) > 0.8) & study.above_eyes
    face = (np.maximum(study.face, seen.parts.glasses) > 0.7) & (seen.hidden < 0.5)
    traced = trace(lines, face | scalp, Hand(line_threshold=FAINTEST)).paths()
    smooth = [gaussian_filter1d(line[:, :2], 2, 0, mode="nearest") for line in traced]
    worths = np.array([along(lines, line).sum() for line in smooth]) * study.plan.touch.detail
    kept = (smooth[n] for n in np.argsort(-worths) if worths[n] > WORTH)
    return [part for line in kept for part in sheet.fit(line, 2 * sheet.pen + 1, SHORTEST)]
