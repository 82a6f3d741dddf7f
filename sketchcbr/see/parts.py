"""Bring the parser's coarse scores onto a picture, with edges as fine as the picture's own."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import chain, invert, ramp, resample, zoom
from sketchcbr.see.matte import matted
from sketchcbr.see.parser import PARTS, Parsed, softmax

PRESENT = 0.25  # A part that is nowhere this likely is left out.
SURE = (0.2, 0.8)  # Chances of being the person below and above which there is no doubt


class Parts(NamedTuple):
    """Each pixel's share in each of `PARTS`, as (H, W) float32. They sum to 1."""

    background: np.ndarray
    skin: np.ndarray
    hair: np.ndarray
    beard: np.ndarray
    ear: np.ndarray
    glasses: np.ndarray
    headwear: np.ndarray
    clothes: np.ndarray
    hand: np.ndarray
    jewellery: np.ndarray
    mask: np.ndarray
    tongue: np.ndarray


def person_mask(parsed: Parsed, rgb: np.ndarray, from_photo: np.ndarray) -> np.ndarray:
    """Return the sitter's (H, W) float32 share of each pixel of `rgb`, which `from_photo` made of the photo."""
    rough = resample(parsed.person, chain(invert(parsed.from_photo), from_photo), rgb.shape)
    return matted(rgb, ramp(rough, *SURE))


def parts_of(parsed: Parsed, rgb: np.ndarray, from_photo: np.ndarray, person: np.ndarray) -> Parts:
    """Divide `person` among the parts. A wisp that the parser took for background goes to its next best guess."""
    scores = parsed.scores.astype(np.float32)
    to_picture, peaks = chain(invert(parsed.from_photo), from_photo), softmax(scores).max((1, 2))
    present = [n for n, name in enumerate(PARTS) if name == "skin" or (name != "background" and peaks[n] > PRESENT)]
    coarse = softmax(1.5 * scores[present])  # A little surer than it is, or faint parts would veil the rest.
    shares = {PARTS[n]: resample(own, to_picture, rgb.shape) for n, own in zip(present, coarse, strict=True)}
    if "hair" in shares:  # The hairline has wisps too.
        rough = shares.pop("hair")
        hair = rough + (matted(rgb, rough, person) - rough) * ramp(shares["skin"] + rough, 0.7, 0.9)
        rest = (1 - hair) / (sum(shares.values()) + 1e-4)
        shares = {name: (own + 1e-4 * (name == "skin")) * rest for name, own in shares.items()} | {"hair": hair}
    nothing = np.zeros_like(person)
    return Parts(1 - person, *(cv2.multiply(shares[name], person) if name in shares else nothing for name in PARTS[1:]))


def moved(parts: Parts, matrix: np.ndarray, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Return the parts by name, under a (2, 3) matrix onto a picture of `shape`. Beyond them is background."""
    covered = np.ones(np.add(parts.skin.shape, 2), np.float32)  # A pixel wider all round, so that edges stay whole
    within = resample(covered, chain(zoom((0.5, 0.5), 1), matrix), shape, outside=0)
    shares = {name: resample(own, matrix, shape) * within for name, own in parts._asdict().items()}
    shares["background"] += 1 - within
    return {name: own.clip(0, 1) for name, own in shares.items()}
