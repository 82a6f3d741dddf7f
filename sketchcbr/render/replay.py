"""A page as an animation of its strokes being drawn."""

from pathlib import Path
from typing import Any

import numpy as np

from sketchcbr.draw.lay import lay
from sketchcbr.draw.strokes import Strokes
from sketchcbr.render.page import Figure, Page
from sketchcbr.render.vectors import as_strokes

FRAMES, RUBBING = 44, 6  # For the strokes, then for rubbing in the tone
MAX_SIDE = 1024
CLEAR = 1  # The level of light that a cut-out gives up to transparency
UNCOVERS = 1.8  # How many times as wide as itself a stroke uncovers the portrait
ROUND, PIECE = 55, 24  # Canvas pixels between the hand's rounds, and the points that it draws without lifting


def save_replay(page: Page, path: Path) -> None:
    """Write a looping GIF in which the strokes uncover the portrait. It starts slowly, on the features."""
    page = page.scaled(min(max(page.size), MAX_SIDE))
    portrait, strokes = page.light(), Strokes.join(*(_in_order(own).moved(own.to_page) for own in page.figures))
    strokes.points[:, 2:] = strokes.points[:, 2:] * (UNCOVERS, 0) + (1, 1)
    covered, frames, ends = np.ones_like(portrait), [], np.r_[0, strokes.ends]
    cuts = np.searchsorted(strokes.ends, len(strokes.points) * np.linspace(0, 1, FRAMES + 1) ** 3, "right")
    for start, stop in zip(cuts[:-1], cuts[1:], strict=True):  # noqa: RUF007
        lay(covered, Strokes(strokes.points[ends[start] : ends[stop]], strokes.ends[start:stop] - ends[start]))
        frames.append(page.finish(portrait + covered * (1 - portrait)))
    frames += [page.finish(portrait + covered * (n / RUBBING) * (1 - portrait)) for n in reversed(range(RUBBING))]
    frames[:-1] = [frame // 8 * 8 + frame // 32 for frame in frames[:-1]]  # 32 greys pack smaller.
    alpha = page.alpha()
    if alpha is not None:
        frames = [np.where(alpha < 128, CLEAR, frame - (frame == CLEAR)) for frame in frames]
    first, *rest = map(page.medium.indexed, frames)
    clear: dict[str, Any] = {} if alpha is None else {"transparency": CLEAR}
    durations = [90] * len(rest) + [3000]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False, **clear)


def _in_order(figure: Figure) -> Strokes:
    """The lines that the marks were made from go first. Then the hand works round the face, and outwards."""
    if not figure.marked:
        return figure.strokes
    marks, lines = as_strokes(figure), figure.strokes.points[:, :2]
    pieces = [path[n : n + PIECE + 1] for path in marks.paths() for n in range(0, len(path) - 1, PIECE)]
    places = np.array([piece[0, :2] for piece in pieces]).reshape(-1, 2) - lines.sum(0) / max(len(lines), 1)
    turns = np.arctan2(places[:, 0], places[:, 1]) / (2 * np.pi)
    order = np.argsort(np.floor(np.hypot(*places.T) / ROUND + turns) - turns, kind="stable")
    return Strokes.join(figure.strokes, Strokes.of([pieces[n] for n in order]))
