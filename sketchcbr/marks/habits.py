"""What can be measured of an artist's drawings: how dark each zone is, how marks are spaced, and the colours."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from sketchcbr.render.medium import Medium
from sketchcbr.stored import array, require

RANKS = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87, 0.93, 0.98)  # Stored artists rely on these.
Toned = Literal["features", "eyes", "brows", "nose", "lips", "face", "body", "hair", "cloth"]
TONED: tuple[Toned, ...] = get_args(Toned)
Spacing = Annotated[float, Field(ge=2.2, le=16)]


@dataclass(frozen=True, eq=False)
class Habits:
    """Lengths are in canvas pixels, and ink runs from 0 to 1 at the medium's darkest."""

    # The ink at each of `RANKS` within a zone: in the artist's usual drawing, and in one of their darkest
    tones: dict[Toned, Annotated[np.ndarray, array("float32", 2, len(RANKS), within=(0, 1))]]
    strands: Spacing  # Between strokes in hair
    hatching: Spacing  # Between strokes in shade
    slant: Annotated[float, Field(ge=-2, le=2)]  # Of those, in radians clockwise from level
    dot: Annotated[float, Field(ge=0, le=4)]  # The radius of an artist's stipple, or 0 if they draw strokes
    hardness: Annotated[float, Field(ge=0, le=1)]  # From pencil's greys to a woodcut's black and white
    medium: Medium
    guided: Annotated[float, Field(ge=0, le=1)] = 0  # How far skin and clothes take the tone of their own guide

    def __post_init__(self) -> None:
        require(set(self.tones) == set(TONED), "a zone has no tones")

    @property
    def inky(self) -> float:
        """From 0 for pencil or chalk to 1 for ink, which has no greys but those that its marks make."""
        return 1.0 if self.dot else float(np.interp(self.hardness, (0.1, 0.38), (0, 1)))

    @property
    def carved(self) -> float:
        """From 0 to 1 for a woodcut, which has solid shapes and few strokes."""
        return 0.0 if self.dot else self.hardness**3

    def ink(self, zone: Toned, dark: float) -> np.ndarray:
        """Return a zone's ink at each rank, from the usual at `dark` = 0 to the darkest at 1."""
        usual, darkest = self.tones[zone]
        return usual + dark * (darkest - usual)
