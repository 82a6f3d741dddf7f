"""Pairs made from the two public-domain examples, by a pretend artist."""

import cv2
import numpy as np
from PIL import Image

from sketchcbr import find_sitters
from sketchcbr.geometry import blur, pixel_grid, remap
from sketchcbr.see.examples import EXAMPLES, example


def make_pairs(folder, count, seed=0):
    rng, views = np.random.default_rng(seed), [find_sitters(example(name))[0].head for name in EXAMPLES]
    for side in ("photos", "sketches"):
        (folder / side).mkdir(parents=True)
    for n in range(count):
        view = views[n % 2]
        wobble = blur(rng.standard_normal((250, 220, 2), np.float32), 25) * 220
        places = (
            (pixel_grid((250, 220)) - (110, 135)) * rng.uniform(1.1, 1.35) + view.points.mean(0) + rng.normal(0, 9, 2)
        )
        photo, mask = (remap(image, places + wobble) for image in (view.rgb, view.mask))
        grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) / np.float32(255)
        ink = (4 * (blur(grey, 2.5) - grey)).clip(0) + 0.9 * (0.6 - grey).clip(0)
        Image.fromarray(photo).save(folder / "photos" / f"s{n:02}.png")
        Image.fromarray(np.uint8(255 * (1 - (ink * mask).clip(0, 1)))).save(folder / "sketches" / f"s{n:02}.png")
    return folder


def drawn_by_rule(name, rule, ink=(0, 0, 0), paper=(255, 255, 255)):
    """Return an example's drawing at twice its canvas's size, and its mesh. `rule` turns tone into ink."""
    view = find_sitters(example(name), 1)[0].head
    grey, mask = (cv2.resize(own, None, fx=2, fy=2) for own in (view.grey, view.mask * view.inside))
    tone = (0.15 + 0.8 * (np.percentile(grey[mask > 0.5], 85) - grey)).clip(0.12, 0.8) * mask
    lines = (25 * (blur(grey, 4) - blur(grey, 1)) - 0.2).clip(0, 1) * mask
    marks = np.float32(rule(tone, lines))[..., None]
    return np.uint8(paper + marks * np.subtract(ink, paper)), 2 * np.column_stack([view.mesh, view.depth])


def stipple(tone, lines):
    rng, page = np.random.default_rng(0), np.uint8(255 * (lines > 0.5))
    for row, column in 8 * np.argwhere(rng.random(tone[::8, ::8].shape) < 3 * tone[::8, ::8] - 0.2):
        cv2.circle(page, np.add((column, row), rng.integers(-1, 2, 2)).tolist(), 2, 255, -1)
    return page / 255


def hatching(spacing, slant):
    """Lines so many canvas pixels apart, which swell with the tone."""

    def rule(tone, lines):
        across = pixel_grid(tone.shape) @ (-np.sin(slant), np.cos(slant)) / (2 * spacing)
        return np.maximum(lines, (2 * spacing * (tone / 2 - np.abs(across % 1 - 0.5)) + 0.5).clip(0, 1) * (tone > 0.05))

    return rule


def woodcut(tone, lines):
    return blur(tone + lines, 1.5) > 0.45


def pencil(tone, lines):
    return np.maximum(0.7 * tone, 0.8 * lines)
