"""A page as an animation of its strokes being drawn."""

from pathlib import Path

import numpy as np

from sketchcbr.draw.strokes import Strokes
from sketchcbr.render import raster
from sketchcbr.render.page import Page

FRAMES, RUBBING = 44, 6  # For the strokes, then for rubbing in the tone
MAX_SIDE = 1024


def save_replay(page: Page, path: Path) -> None:
    """Write a looping GIF. It starts slowly, on the features, and hurries through the hatching."""
    page = page.scaled(min(max(page.size), MAX_SIDE))
    strokes, tone = page.strokes(), page.toned()
    paths, light, frames = strokes.paths(), np.ones_like(tone), []
    cuts = np.searchsorted(strokes.ends, len(strokes.points) * np.linspace(0, 1, FRAMES + 1) ** 3, "right")
    for start, stop in zip(cuts[:-1], cuts[1:], strict=True):  # noqa: RUF007
        raster.lay(light, Strokes.of(paths[start:stop]))
        frames.append(page.finish(light))
    frames += [page.finish(light * (1 - (1 - tone) * np.float32(n / RUBBING))) for n in range(1, RUBBING + 1)]
    frames = [frame.point(lambda grey: round(grey / 8.5) * 17 // 2) for frame in frames]  # 31 greys pack smaller.
    durations = [90] * (len(frames) - 1) + [3000]
    frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=False)
