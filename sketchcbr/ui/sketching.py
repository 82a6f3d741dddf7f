"""What the Sketch tab does for a visitor. Each action returns only the parts of the page that change."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sketchcbr import SketchError, find_sitters
from sketchcbr.geometry import shrunk
from sketchcbr.ui.studio import Studio, notice
from sketchcbr.ui.visit import FORGOTTEN, Visit

SHOWN = 800  # The long side of the photo as the page shows it
EMPTY = "Add a photo, and your portrait appears here."
Changes = dict[str, Any]  # By the name of the component in `SketchTab`


class Settings(NamedTuple):
    """The values of the tab's controls, under their names."""

    artist: str
    exaggeration: float
    method: str
    frame: str
    size: int
    everyone: bool
    view: str  # "picture", "slider" or "styles"


class Sketching(NamedTuple):
    studio: Studio
    visit: Visit
    settings: Settings

    def take(self, photo: str | np.ndarray | None) -> Changes:
        """Find the faces in a new photo and draw the largest."""
        visit, alone = self.visit, dict[str, Any](faces=None, everyone=False)
        visit.forget_photo()
        if photo is None:
            return alone | _blank(notice(EMPTY))
        try:
            visit.sitters = find_sitters(photo)
            if not _browser_shows(photo):
                rgb = visit.sitters[0].photo
                alone["photo"] = self.studio.scratch.put(Image.fromarray(shrunk(rgb, -(-max(rgb.shape) // SHOWN))))
            return alone | self._choose(0)
        except SketchError as error:
            return alone | {"photo": None} | _blank(notice(error, "problem"))

    def pick(self, place: tuple[float, float]) -> Changes:
        """Draw the face nearest a place in the picture of the group."""
        if not (sitters := self.visit.sitters):
            return {"message": notice(FORGOTTEN, "problem")}
        there = np.array(place) * max(sitters[0].photo.shape) / SHOWN
        self.visit.lighten()  # Only the face in use keeps its views.
        return self._choose(int(np.argmin([np.hypot(*(sitter.mesh[:, :2].mean(0) - there)) for sitter in sitters])))

    def _choose(self, chosen: int) -> Changes:
        self.visit.chosen, sitters = chosen, self.visit.sitters
        drawn = self._replace(settings=self.settings._replace(everyone=False)).redraw()
        if len(sitters) == 1:
            return drawn
        photo = Image.fromarray(sitters[0].photo)
        shown = ImageOps.contain(photo, (SHOWN, SHOWN))
        for n, sitter in enumerate(sitters):
            box = [edge * shown.width / photo.width for edge in sitter.box]
            colour, width = ("#ff7a1a", 6) if n == chosen else ("white", 3)
            ImageDraw.Draw(shown).rounded_rectangle(box, 6, outline=colour, width=width)
        return drawn | {"faces": self.studio.scratch.put(shown), "everyone": False}

    def redraw(self) -> Changes:
        try:
            picture = self.studio.scratch.put(self.visit.show(**self._options(size=1024)).image)
            return {"picture": picture, "message": ""} | self.compare()
        except SketchError as error:
            return _blank(notice(error, "problem" if self.visit.sitters else "note"))

    def compare(self) -> Changes:
        """Fill whichever of the slider and the styles is in view."""
        visit, view, put = self.visit, self.settings.view, self.studio.scratch.put
        if view == "slider" and (result := visit.shown()):
            return {view: (put(result.steps[0].image), put(result.image))}
        if view == "styles" and visit.sitters:
            options = {name: self._options(artist=name, size=1024) for name in self.studio.artists}
            return {view: [(put(visit.draw(**own).image), name) for name, own in options.items()]}
        return {}

    def download(self, suffix: str) -> Changes:
        self.visit.draw(**self._options()).save(path := self.studio.scratch.path(f"portrait.{suffix}"))
        return {"file": str(path)}

    def _options(self, **changes: Any) -> dict[str, Any]:
        options = self.settings._asdict() | changes
        del options["view"]
        return options | {"artist": self.studio.artist(options["artist"])}


def _browser_shows(photo: str | np.ndarray) -> bool:
    """Tell whether the page already shows a photo: an upload, and no HEIC or TIFF, whatever its name."""
    if not isinstance(photo, str):
        return False
    with Image.open(photo) as image:
        return image.format in ("JPEG", "MPO", "PNG", "WEBP")


def _blank(message: str) -> Changes:
    return {"message": message, "picture": None, "slider": None, "styles": None}
