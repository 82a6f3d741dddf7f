"""Show each pair with its points, flag poor fits, and save the user's corrections (Jin et al., §4)."""

import json
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from sketchcbr.errors import reason
from sketchcbr.files import writing
from sketchcbr.geometry import similarity, transform
from sketchcbr.learn.pairs import PairFiles, read_corrections, read_scan, sitters_of
from sketchcbr.render.sheet import mark_points
from sketchcbr.see import landmarks

POOR_FIT = 0.11  # Mean distance between the two sets of points, in pupil distances
SIDE = 640


class Review(NamedTuple):
    files: PairFiles
    flag: str  # What looks wrong, if anything
    dropped: bool
    photo: Image.Image  # With its points
    scan: Image.Image  # Without them
    points: np.ndarray  # (67, 2) on `scan`

    @property
    def status(self) -> str:
        return "Dropped" if self.dropped else self.flag or "Good"


def review(files: PairFiles) -> Review:
    dropped = False
    try:
        dropped = bool(read_corrections(files).get("drop"))
        sitter, (scan, _, mesh, _) = sitters_of(files.photo, 1)[0], read_scan(files)
        drawn = None if mesh is None else mesh[landmarks.POINTS, :2]
    except Exception as error:
        blank = Image.new("RGB", (SIDE, SIDE), "white")
        return Review(files, reason(error), dropped, blank, blank, np.zeros((0, 2)))
    points, flag = sitter.mesh[landmarks.POINTS, :2], ""
    if drawn is None:
        flag = "No face was found in the drawing: place its points."
        drawn = (points - points.mean(0)) * min(scan.shape[:2]) / (5 * sitter.unit) + np.divide(scan.shape[1::-1], 2)
    elif np.linalg.norm(transform(similarity(drawn, points), drawn) - points, axis=1).mean() > POOR_FIT * sitter.unit:
        flag = "Poor fit: the points disagree with the photo's."
    scale = SIDE / max(scan.shape)
    shown = Image.fromarray(scan).resize((round(scan.shape[1] * scale), round(scan.shape[0] * scale)))
    photo = mark_points(Image.fromarray(sitter.head.detail), sitter.head.points * 2)
    return Review(files, flag, dropped, photo, shown, drawn * scale)


def correct(files: PairFiles, **changes: Any) -> None:
    """Save `drop`, or `points` as fractions of the scan's size, beside the pair. `None` forgets one."""
    said = {
        key: np.asarray(value).tolist()
        for key, value in (read_corrections(files) | changes).items()
        if value is not None
    }
    with writing(files.corrections) as draft:
        draft.write_text(json.dumps(said))
