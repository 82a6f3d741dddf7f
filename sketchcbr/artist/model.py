"""Everything that is known of one artist."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from sketchcbr.draw.lines import LinePrior
from sketchcbr.draw.strokes import USUAL, Hand, Touch
from sketchcbr.errors import ArtistError
from sketchcbr.imagine.guide import Guide
from sketchcbr.marks.model import Marks
from sketchcbr.recall.cases import MAX_CASES, Cases
from sketchcbr.recall.retrieve import Models, row_length
from sketchcbr.see.landmarks import REGIONS
from sketchcbr.stored import array, require

Text = Annotated[str, Field(max_length=1000)]


@dataclass(frozen=True)
class Card:
    """What an artist says of itself. It may come from a stranger, so its text is never markup."""

    name: Annotated[str, Field(min_length=1, max_length=80)]
    description: Text = ""
    credit: Text = ""
    terms: Text = ""
    fingerprints: Annotated[  # Of its photos and lone drawings. Only the owner's copy has them.
        tuple[Annotated[str, Field(pattern="^[0-9a-f]{64}$")], ...], Field(max_length=MAX_CASES)
    ] = ()
    scores: Annotated[dict[Text, float], Field(max_length=10)] | None = None
    held_out: bool = False  # Whether no part of the artist learned from the pairs that were scored

    def reworded(self, **texts: str) -> Card:
        """Return the card with other texts, which must be short enough to load again."""
        try:
            return TypeAdapter(Card).validate_python(vars(self) | texts)
        except ValidationError as error:
            raise ArtistError(
                "Give the artist a name of up to 80 characters, and other texts of up to 1000."
            ) from error


@dataclass(frozen=True, eq=False, repr=False)
class Artist:
    """One hand, as each stage needs it."""

    card: Card
    guide: Guide
    cases: Cases
    published: tuple[Models, ...]  # For each region, from the features of Jin et al.
    guided: tuple[Models, ...]  # Likewise, also from agreement with the imagined sketch
    mix: Annotated[np.ndarray, array("float64", len(REGIONS), within=(0, 1))]  # The cases' share beside the guide
    trust: Annotated[float, Field(ge=0, le=1)]  # In Eq. 7, against the mean exaggeration
    lines: LinePrior
    hand: Hand
    paired: bool = True  # Whether it learned from photos too. If not, what only pairs can teach is borrowed.
    marks: Marks | None = None  # Without them, as in version 1, it draws with the pencil alone.
    touch: Touch = USUAL  # It is not stored.

    def __post_init__(self) -> None:
        for guided, models in enumerate((self.published, self.guided)):
            require(len(models) == len(REGIONS), "a region has no models")
            for region, own in zip(self.cases.face.regions, models, strict=True):
                highest = max(own.gain.columns.max(), own.weight.columns.max())
                require(highest < row_length(region, bool(guided)), "a regressor reads a feature that does not exist")

    @property
    def name(self) -> str:
        return self.card.name

    def broader(self, times: float) -> Artist:
        """Return the same artist with a thicker pencil or pen."""
        return self._touched(replace(self.touch, breadth=times))

    def varied(self, detail: float = 1, seed: int = 0) -> Artist:
        """Return the same artist drawing with more or less detail, and with other strokes for another seed."""
        return self._touched(replace(self.touch, detail=detail, seed=seed))

    def _touched(self, touch: Touch) -> Artist:
        return self if touch == self.touch else replace(self, touch=touch)  # A copy is checked all over again.

    def __repr__(self) -> str:
        return f"<Artist {self.name!r}: {len(self.cases.photos)} {'merged' if self.cases.merged else 'full'} cases>"
