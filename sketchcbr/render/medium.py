"""The ink and paper of a page."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from PIL import Image
from pydantic import Field

Channel = Annotated[int, Field(ge=0, le=255)]
Colour = tuple[Channel, Channel, Channel]


@dataclass(frozen=True)
class Medium:
    ink: Colour = (0, 0, 0)  # Where it is thickest
    paper: Colour = (255, 255, 255)

    @property
    def depth(self) -> float:
        """How much of the paper's light the thickest ink takes."""
        return max(0.1, 1 - sum(self.ink) / max(sum(self.paper), 1))

    @property
    def palette(self) -> np.ndarray:
        return np.rint(np.linspace(self.ink, self.paper, 256)).astype(np.uint8)

    def indexed(self, light: np.ndarray, alpha: np.ndarray | None = None) -> Image.Image:
        """Return (H, W) uint8, which is 0 on full ink and 255 on paper, as a picture with a palette."""
        picture = Image.fromarray(light if alpha is None else cv2.merge([light, alpha]))
        picture.putpalette(self.palette.tobytes())
        return picture

    def coloured(self, light: np.ndarray, alpha: np.ndarray | None = None) -> Image.Image:
        """Likewise in RGB, in grey if ink and paper are, or in RGBA if there is an `alpha`."""
        if alpha is not None:  # In place, since Pillow would hold a print twice
            layers, table = cv2.merge([light, light, light, alpha]), np.c_[self.palette, np.arange(256, dtype=np.uint8)]
            return Image.fromarray(cv2.LUT(layers, table[None], layers))
        if len(set(self.ink)) == len(set(self.paper)) == 1:
            return Image.fromarray(cv2.LUT(light, self.palette[:, 0].copy()))
        return self.indexed(light).convert("RGB")
