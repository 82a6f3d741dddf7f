"""Show each drawing or pair with its points and its flag, and save the user's corrections (Jin et al., §4)."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from sketchcbr.files import writing
from sketchcbr.learn.flags import DROPPED, Flag, Look, flags_of, look_at
from sketchcbr.learn.pairs import DrawingFiles, read_corrections
from sketchcbr.render.sheet import mark_points
from sketchcbr.see import landmarks

SIDE = 640


class Review(NamedTuple):
    look: Look
    flag: Flag | None  # What stands against it
    photo: Image.Image | None  # With its points
    scan: Image.Image  # Without them
    points: np.ndarray  # (67, 2) on `scan`, or none if it has no face

    @property
    def files(self) -> DrawingFiles:
        return self.look.files

    @property
    def dropped(self) -> bool:
        return self.flag is DROPPED

    @property
    def usable(self) -> bool:
        """Whether its drawing will be learned from."""
        return self.flag is None or self.flag.spoils == "photo"

    @property
    def status(self) -> str:
        if self.flag is None:
            return "Kept as it is" if self.look.said.get("keep") else "Good"
        return "Dropped" if self.dropped else self.flag.text

    @property
    def pictures(self) -> list[Image.Image]:
        """Any photo, and the drawing, each with its points."""
        return [*filter(None, [self.photo]), mark_points(self.scan, self.points)]


def review(files: DrawingFiles) -> Review:
    """Return the review of one drawing or pair by itself. `together` finds more."""
    look, sitter, scan = look_at(files)
    photo = mark_points(Image.fromarray(sitter.head.detail), sitter.head.points * 2) if sitter else None
    shown, points = Image.new("RGB", (SIDE, SIDE), "white"), np.zeros((0, 2))
    if scan:
        shown = ImageOps.contain(Image.fromarray(scan.rgb), (SIDE, SIDE))
        if scan.mesh is not None:
            points = scan.mesh[landmarks.POINTS, :2] * shown.size / scan.ink.shape[::-1]
    return Review(look, flags_of([look])[0], photo, shown, points)


def together(reviews: Sequence[Review]) -> list[Review]:
    """Return the reviews with the flags that training will go by."""
    return [row._replace(flag=flag) for row, flag in zip(reviews, flags_of([row.look for row in reviews]), strict=True)]


def correct(files: DrawingFiles, **changes: Any) -> None:
    """Save `drop`, `keep`, or `points` as fractions of the scan's size, beside the drawing. `None` forgets one."""
    said = {
        key: np.asarray(value).tolist()
        for key, value in (read_corrections(files) | changes).items()
        if value is not None
    }
    with writing(files.corrections) as draft:
        draft.write_text(json.dumps(said))
