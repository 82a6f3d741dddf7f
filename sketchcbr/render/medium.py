"""The ink and paper of a page."""

from dataclasses import dataclass
from typing import Annotated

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

    def indexed(self, light: np.ndarray) -> Image.Image:
        """Return (H, W) uint8, which is 0 on full ink and 255 on paper, as a picture with a palette."""
        picture = Image.fromarray(light)
        picture.putpalette(np.rint(np.linspace(self.ink, self.paper, 256)).astype(np.uint8).tobytes())
        return picture

    def coloured(self, light: np.ndarray) -> Image.Image:
        """Likewise in RGB, or in grey if ink and paper are."""
        return self.indexed(light).convert("L" if len(set(self.ink)) == len(set(self.paper)) == 1 else "RGB")
