"""What one visitor is working on."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sketchcbr import Result, Sitter, SketchError, sketch
from sketchcbr.preview import Preview

if TYPE_CHECKING:  # It brings scikit-learn, which is slow to import.
    from sketchcbr.learn.workshop import Workshop

FORGOTTEN = "Add a photo first. One that was left idle for 20 minutes has been deleted."


@dataclass
class Visit:
    """One open page. It lives in memory only."""

    sitters: list[Sitter] = field(default_factory=list)
    chosen: int = 0
    frame: np.ndarray | None = None  # The webcam's latest
    preview: Preview = field(default_factory=Preview)
    workshop: "Workshop | None" = None
    held: set[Path] = field(default_factory=set)  # Uploads that wait in a form
    seen: float = 0.0
    _options: dict[str, Any] = field(default_factory=dict)  # Of the sketch on the page
    _result: Result | None = None

    def draw(self, **options: Any) -> Result:
        """Return a sketch by `everyone` and the keywords of `sketch`. The one on the page is not drawn again."""
        if not (sitters := self.sitters):
            raise SketchError(FORGOTTEN)
        if (result := self._result) and options == self._options:
            return result
        return sketch(sitters if options.pop("everyone") else sitters[self.chosen], **options)

    def show(self, **options: Any) -> Result:
        """Draw the sketch that the page will show."""
        self._result = result = self.draw(**options)
        self._options = options
        return result

    def shown(self) -> Result | None:
        return self.show(**self._options) if self._options else None

    def forget_photo(self) -> None:
        self.sitters, self.chosen, self._options, self._result = [], 0, {}, None

    def lighten(self) -> None:
        """Free all that can be worked out again from the photo, which is most of a visit's memory."""
        self.sitters, self._result = [replace(sitter) for sitter in self.sitters], None

    @property
    def empty(self) -> bool:
        return not (self.sitters or self.workshop or self.frame is not None)
