"""A visitor's photo, who in it is drawn, their brush's strokes, and the portrait that their page shows."""

from collections import deque
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image, ImageOps

from sketchcbr import Artist, Result, SketchError, find_sitters
from sketchcbr.geometry import shrunk
from sketchcbr.memory import WORK
from sketchcbr.options import INCH, MAX_STROKES, Options, Stroke
from sketchcbr.pipeline import draw
from sketchcbr.see.photo import Source
from sketchcbr.ui import needs
from sketchcbr.ui.markup import Picture

SHOWN, THUMBNAIL = 1024, 800  # The long sides of the portrait and the photo on the page
PINNED_SHARE = 1.0  # A case that was picked is meant to be seen, whatever the artist's own share.
Brush = tuple[Stroke, ...]


class Order(NamedTuple):
    """Who is to draw, and how."""

    artist: Artist
    options: Options

    @property
    def on_screen(self) -> Order:
        """The same at the page's size. A print that is coarser than that shows its own pixels."""
        sheet, dots = self.options.sheet, self.options.dots
        if sheet and dots and sheet[1] / INCH * dots < SHOWN:
            return self
        return self._replace(options=self.options.changed(size=SHOWN, dpi=None))


class SketchState:
    def __init__(self, photo: Source) -> None:
        self.sitters = find_sitters(photo)
        self.photo = self.sitters[0].photo
        reduced = shrunk(self.photo, max(1, max(self.photo.shape) // THUMBNAIL))
        self.thumbnail = Picture(ImageOps.contain(Image.fromarray(reduced), (THUMBNAIL, THUMBNAIL)))
        self.chosen: tuple[int, ...] = (0,)  # Counting from the largest face
        self.order: Order | None = None  # Of the portrait on the page, as it would be saved
        self._brushes: deque[Brush] = deque([()], maxlen=MAX_STROKES + 1)  # The last is in force; undo goes back.
        self.pins: WeakKeyDictionary[Artist, dict[int, int]] = WeakKeyDictionary()  # The case picked for a region
        self.region: int | None = None  # Whose cases the Steps tab lists, once it has been opened
        self.steps: deque[Picture] = deque(maxlen=3)  # Those that the Steps tab may be loading
        self._drawn: tuple[Hashable, Result] | None = None
        self._pictures: dict[Hashable, Picture] = {}
        self._earlier: dict[Hashable, Picture] = {}
        self.spare = 0  # The bytes that `lighten` would free

    @property
    def boxes(self) -> dict[int, list[float]]:
        """Each face's left, top, width and height in hundredths of the photo's, from left to right."""
        corners = np.array([sitter.box for sitter in self.sitters]) * 100 / np.tile(self.photo.shape[1::-1], 2)
        boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).round(2)
        return {int(face): boxes[face].tolist() for face in boxes[:, 0].argsort()}

    @property
    def nbytes(self) -> int:
        """The memory that stays once it is lightened."""
        pictures = [self.thumbnail, *list(self.steps), *list(self._pictures.values()), *list(self._earlier.values())]
        return self.photo.nbytes + sum(len(picture.content) for picture in pictures)

    def choose(self, faces: Collection[int]) -> None:
        if not (chosen := tuple(face for face in range(len(self.sitters)) if face in faces)):
            raise SketchError("Keep at least one person ticked.")
        self.lighten()  # Only the faces in use keep their views.
        self.chosen = chosen

    @property
    def brush(self) -> Brush:
        return self._brushes[-1]

    @property
    def can_undo(self) -> bool:
        return len(self._brushes) > 1

    def paint(self, strokes: Brush) -> None:
        """Add strokes whose places are shares of the portrait on the page, and not yet of the photo."""
        if len(self.brush) + len(strokes) > MAX_STROKES:
            raise SketchError(f"A portrait takes {MAX_STROKES} strokes; undo or clear some.")
        if result := self.shown():
            size = result.image.size
            added = [result.stroke(np.multiply(s.points, size) - 0.5, s.radius * max(size), s.paint) for s in strokes]
            self.repaint(result.options.changed(brush=(*self.brush, *added)).brush)

    def repaint(self, brush: Brush) -> None:
        if brush != self.brush:
            self._brushes.append(brush)

    def undo(self) -> None:
        if self.can_undo:
            self._brushes.pop()

    def draw(self, order: Order, pinned: bool = True) -> Result:
        """Return a sketch. If it differs from the one on the page only in its finish, that is not drawn again."""
        (artist, options), drawn = order, self._drawn
        same = drawn[1] if drawn and drawn[0] == self._drawing(order, pinned) else None
        if same and same.options == options:
            return same
        if pinned and (pins := self.pins.get(artist)):
            artist = _with_pins(artist, pins)
        if not same and len(self.chosen) > 1:  # There is no room for two crowds.
            self._drawn = drawn = None
        with WORK.taking(needs.drawing(options, len(self.chosen))):
            self.spare = needs.kept(len(self.chosen))
            if same:
                return same.changed(**dict(options))
            return draw([self.sitters[face] for face in self.chosen], artist, options)

    def show(self, order: Order) -> None:
        """Draw the portrait that the page will show, and let go of the pictures that it no longer does."""
        needs.drawing(order.options, len(self.chosen))  # It refuses what could never be saved.
        if self.order and order.options.frame != self.order.options.frame:  # Only the frame in use keeps its view.
            self.lighten()
        self._drawn, self.order = (self._drawing(order.on_screen), self.draw(order.on_screen)), order
        self._earlier, self._pictures = self._pictures, {}

    def shown(self) -> Result | None:
        if not self.order:
            return None
        self._drawn = drawn = (self._drawing(self.order.on_screen), self.draw(self.order.on_screen))
        return drawn[1]

    def picture(self, order: Order, part: Callable[[Result], Image.Image]) -> Picture:
        """Return a part of a sketch, at the address that it had before if it has not changed."""
        return self.kept((self.key(order), part), lambda: part(self.draw(order)))

    def kept(self, key: Hashable, make: Callable[[], Image.Image]) -> Picture:
        """Return a picture that is served for as long as each reply asks for it."""
        self._pictures[key] = self._pictures.get(key) or self._earlier.get(key) or Picture(make())
        return self._pictures[key]

    def lighten(self) -> None:
        """Free all that can be worked out again from the photo, which is most of a visit's memory."""
        self.sitters, self._drawn, self.spare = [replace(sitter) for sitter in self.sitters], None, 0

    def key(self, order: Order, pinned: bool = True) -> Hashable:
        """Return all that a sketch depends on."""
        return self.chosen, order, frozenset(self.pins.get(order.artist, {}).items() if pinned else ())

    def _drawing(self, order: Order, pinned: bool = True) -> Hashable:
        """Likewise, but for its finish."""
        return self.key(order._replace(options=order.options.drawn), pinned)


def _with_pins(artist: Artist, pins: dict[int, int]) -> Artist:
    mix = artist.mix.copy()
    mix[list(pins)] = PINNED_SHARE
    published, guided = (
        tuple(replace(own, pinned=pins.get(region)) for region, own in enumerate(models))
        for models in (artist.published, artist.guided)
    )
    return replace(artist, published=published, guided=guided, mix=mix)
