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
