"""The guide: a small U-Net trunk shared by all hands, and a head of the artist's own."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, doubled, fill, structure
from sketchcbr.network.layout import Network
from sketchcbr.see import landmarks
from sketchcbr.see.view import View, per_view
from sketchcbr.stored import require

INPUTS = ("light", "red", "yellow", "contrast", "mask", "chart")
OUTPUTS = ("ink 0", "ink 1", "ink 2", "ink 3", "cosine", "sine")  # A 2×2 block's pixels, and its stroke direction


class Imagined(NamedTuple):
    """The sketch in the artist's mind, on a view's canvas."""

    ink: np.ndarray  # (H, W) float32
    direction: np.ndarray  # (2, H, W) float32, the two parts of what `direction` returns


@dataclass(frozen=True, eq=False)
class Guide:
    """A copy of the trunk, which gives features for each 2×2 block, and the artist's head, which reads them."""

    trunk: Network
    head: Network

    def __post_init__(self) -> None:
        trunk, head = self.trunk, self.head
        named = set(trunk.inputs) <= set(INPUTS) and trunk.outputs == head.inputs and set(OUTPUTS) <= set(head.outputs)
        require(named and (trunk.shapes[-1].stride, head.shapes[-1].stride) == (2, 1), "the guide is malformed")

    def imagine(self, view: View) -> Imagined:
        """Return the sketch that the artist has in mind."""
        out = self.head(features(self.trunk, view))[[self.head.outputs.index(name) for name in OUTPUTS]]
        out = np.nan_to_num(out, copy=False).clip(-1, 1)
        height, width = view.shape
        ink = unfold(out[:4], view.shape).clip(0, 1) * near_person(view.mask)
        return Imagined(ink, np.stack([doubled(part)[:height, :width] for part in out[4:]]))


def features(trunk: Network, view: View) -> np.ndarray:
    """Return what a trunk makes of a view. It is kept, since artists mostly share one trunk."""
    if trunk.digest not in (kept := _features(view)):
        kept[trunk.digest] = trunk(trunk.pick(inputs(view.colour, view.mask, view.mesh)))
    return kept[trunk.digest]


@per_view
def _features(view: View) -> dict[bytes, np.ndarray]:
    return {}


def near_person(mask: np.ndarray) -> np.ndarray:
    """Return 1 where ink may be; smudges on the paper beyond are no part of a style."""
    return np.minimum(4 * blur(mask, 5), 1)


def inputs(colour: np.ndarray, mask: np.ndarray, mesh: np.ndarray) -> dict[str, np.ndarray]:
    """Return the (H, W) float32 `INPUTS`: masked colour, local contrast, the mask and a drawing of the mesh.

    Stored artists were trained on these, so a name's meaning must not change.
    """
    keep = np.minimum(2.5 * blur(mask, 2), 1)  # A little wide, so that the true outline is in sight.
    light, red, yellow = cv2.split(colour)
    detail = light - blur(light, 3)
    contrast = detail / (blur(np.abs(detail), 6) + 0.04)
    chart = 0.4 * fill(mask.shape, mesh[landmarks.OVAL])
    chart += 0.5 * fill(mask.shape, mesh[landmarks.LIPS], *mesh[list(landmarks.BROWS)])
    chart -= 1.4 * fill(mask.shape, mesh[landmarks.MOUTH], *mesh[list(landmarks.EYES)])
    chart += fill(mask.shape, mesh[[*landmarks.NOSE_BASE, 4]]) * 0.8
    masked = {"light": light, "red": red, "yellow": yellow, "contrast": 0.5 * contrast}
    return {name: plane * keep for name, plane in masked.items()} | {"mask": mask, "chart": chart}


def direction(ink: np.ndarray, sigma: float = 2.5) -> np.ndarray:
    """Return (H, W, 2): along which way lines run, as cosine and sine of twice their angle.

    The vector is as long as the lines are parallel and strong, at most 1.
    """
    cosine, sine, energy = (blur(part, sigma) for part in structure(ink))
    return cv2.merge([cosine / (energy + 4e-4), sine / (energy + 4e-4)])


def unfold(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Turn (4, H, W) into a (2H, 2W) picture, cut to `shape`."""
    _, height, width = blocks.shape
    pixels = blocks.reshape(2, 2, height, width).transpose(2, 0, 3, 1).reshape(2 * height, 2 * width)
    return np.ascontiguousarray(pixels[: shape[0], : shape[1]], np.float32)
