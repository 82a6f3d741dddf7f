"""A visitor's photo, who in it is drawn, and the portrait that their page shows."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from PIL import Image, ImageOps

from sketchcbr import Artist, Result, find_sitters, sketch
from sketchcbr.geometry import shrunk
from sketchcbr.memory import WORK
from sketchcbr.see.photo import Source
from sketchcbr.ui import needs
from sketchcbr.ui.markup import Picture

THUMBNAIL = 800  # The long side of the photo as the page shows it
PINNED_SHARE = 1.0  # A case that was picked is meant to be seen, whatever the artist's own share.


class Easel:
    def __init__(self, photo: Source) -> None:
        self.sitters = find_sitters(photo)
        self.photo = self.sitters[0].photo
        reduced = shrunk(self.photo, max(1, max(self.photo.shape) // THUMBNAIL))
        self.thumbnail = Picture(ImageOps.contain(Image.fromarray(reduced), (THUMBNAIL, THUMBNAIL)))
        self.chosen: int | None = 0  # Counting from the largest face; None is everyone.
        self.pins: WeakKeyDictionary[Artist, dict[int, int]] = WeakKeyDictionary()  # The case picked for a region
        self.region: int | None = None  # Whose cases the Steps tab lists, once it has been opened
        self.steps: deque[Picture] = deque(maxlen=3)  # Those that the Steps tab may be loading
        self._shown: dict[str, Any] = {}  # The options of the portrait on the page
        self._drawn: tuple[Hashable, Result] | None = None
        self._pictures: dict[Hashable, Picture] = {}
        self._earlier: dict[Hashable, Picture] = {}
        self.spare = 0  # The bytes that `lighten` would free

    @property
    def faces(self) -> int:
        return len(self.sitters) if self.chosen is None else 1

    @property
    def nbytes(self) -> int:
        """The memory that stays once it is lightened."""
        pictures = [self.thumbnail, *list(self.steps), *list(self._pictures.values()), *list(self._earlier.values())]
        return self.photo.nbytes + sum(len(picture.content) for picture in pictures)

    def choose(self, face: int | None) -> None:
        self.lighten()  # Only the face in use keeps its views.
        self.chosen = face if face is None else face % len(self.sitters)

    def draw(self, options: dict[str, Any], pinned: bool = True) -> Result:
        """Return a sketch by the keywords of `sketch`. The one on the page is not drawn again."""
        key, drawn = self.key(options, pinned), self._drawn
        if drawn and drawn[0] == key:
            return drawn[1]
        if pinned and (pins := self.pins.get(options["artist"])):
            options = options | {"artist": _with_pins(options["artist"], pins)}
        if self.chosen is None:  # There is no room for two crowds.
            self._drawn = drawn = None
        with WORK.taking(needs.drawing(options, self.faces)):
            self.spare = needs.kept(self.faces)
            return sketch(self.sitters if self.chosen is None else self.sitters[self.chosen], **options)

    def show(self, options: dict[str, Any]) -> None:
        """Draw the portrait that the page will show, and let go of the pictures that it no longer does."""
        if options["frame"] != self._shown.get("frame"):  # Only the frame in use keeps its view.
            self.lighten()
        self._drawn, self._shown = (self.key(options), self.draw(options)), options
        self._earlier, self._pictures = self._pictures, {}

    def shown(self) -> Result | None:
        if not self._shown:
            return None
        self._drawn = drawn = (self.key(self._shown), self.draw(self._shown))
        return drawn[1]

    def picture(self, options: dict[str, Any], part: Callable[[Result], Image.Image]) -> Picture:
        """Return a part of a sketch, at the address that it had before if it has not changed."""
        return self.kept((self.key(options), part), lambda: part(self.draw(options)))

    def kept(self, key: Hashable, make: Callable[[], Image.Image]) -> Picture:
        """Return a picture that is served for as long as each reply asks for it."""
        self._pictures[key] = self._pictures.get(key) or self._earlier.get(key) or Picture(make())
        return self._pictures[key]

    def lighten(self) -> None:
        """Free all that can be worked out again from the photo, which is most of a visit's memory."""
        self.sitters, self._drawn, self.spare = [replace(sitter) for sitter in self.sitters], None, 0

    def key(self, options: dict[str, Any], pinned: bool = True) -> Hashable:
        """Return all that a sketch depends on."""
        pins = self.pins.get(options["artist"], {}) if pinned else {}
        return self.chosen, frozenset(options.items()), frozenset(pins.items())


def _with_pins(artist: Artist, pins: dict[int, int]) -> Artist:
    mix = artist.mix.copy()
    mix[list(pins)] = PINNED_SHARE
    published, guided = (
        tuple(replace(own, pinned=pins.get(region)) for region, own in enumerate(models))
        for models in (artist.published, artist.guided)
    )
    return replace(artist, published=published, guided=guided, mix=mix)
