"""The outline in pen: the jaw, the silhouette, the borders of parts, and ears, collars and folds."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from sketchcbr.draw.eyes import runs
from sketchcbr.draw.strokes import Hand
from sketchcbr.draw.trace import trace
from sketchcbr.geometry import blur
from sketchcbr.plot.sheet import Sheet, along
from sketchcbr.plot.study import Study

OTHER_T, WORTH = 0.36, 7


def rim(share: np.ndarray, steady: float = 3) -> list[np.ndarray]:
    found = cv2.findContours((blur(share, 2) > 0.5).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    rings = [np.roll(ring[:, 0], -ring[:, 0, 1].argmax(), 0) for ring in found if len(ring) > 30]
    return [gaussian_filter1d(ring.astype(float), steady, axis=0, mode="wrap") for ring in rings]


def outline(study: Study, sheet: Sheet) -> list[np.ndarray]:
    plan = study.plan
    view, seen, pen, parts = plan.view, plan.seen, sheet.pen, plan.seen.parts
    paths: list[np.ndarray] = []
    inside = cv2.erode(view.inside, np.ones((7, 7), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0)

    def add(lines: list[np.ndarray], where: np.ndarray, shortest: int = 10) -> None:
        for line in lines:
            shown = gaussian_filter1d(along((where * (inside > 0.3)).astype(np.float32), line), 2) > 0.5
            for part in runs(line, shown, shortest):
                paths.extend(sheet.fit(part, 2 * pen + 1.5, shortest))

    add(
        [study.template["jaw"]],
        (blur(parts.skin, 3) > 0.25) & (blur(parts.beard, 2) < 0.3) & (seen.hidden < 0.5) & (blur(parts.ear, 2) < 0.3),
    )
    hairy = blur(parts.hair + parts.beard, 3) / (blur(view.mask, 3) + 0.01)
    add(rim(view.mask), (hairy < 0.5) | (plan.manner.combed + view.parsed.hair["cropped"] > 0.5))
    add(
        rim(seen.skin + parts.beard),
        (blur(parts.beard, 3) < 0.2)
        & ((blur(parts.hair, 3) < 0.2) | (np.arange(view.shape[0])[:, None] > view.mesh[168, 1])),
    )
    for thing in (parts.headwear, parts.hand, parts.mask, seen.lenses, parts.tongue):
        add(rim(thing), inside > 0)
    near = (np.maximum(seen.face, seen.parts.glasses) > 0.7) & (seen.hidden < 0.5)
    for line in trace(plan.lines, near, Hand(line_threshold=OTHER_T)).paths():
        if along(plan.lines, line[:, :2]).sum() > WORTH:
            paths += sheet.fit(line[:, :2], 2 * pen + 1, 8)
    return paths
