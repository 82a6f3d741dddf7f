"""What the Sketch tab does. Each action comes with all the controls' values, and its reply holds all that is shown.

A download is made in the same step as the portrait that goes back with it, so the two cannot differ.
"""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import BaseModel, Field

from sketchcbr import Result
from sketchcbr.memory import WORK
from sketchcbr.pipeline import SIZES, can_draw, default_artist
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.ui import casebook, needs
from sketchcbr.ui.easel import Easel
from sketchcbr.ui.gallery import Gallery
from sketchcbr.ui.markup import explain, fragments
from sketchcbr.ui.studio import Studio
from sketchcbr.ui.visit import Reply, Visit

SHOWN = 1024  # The portrait's long side on the page
_STAND_IN = "This method needs photos, and {} learned from drawings alone, so {} draws it."


class Controls(BaseModel):
    """The values of the tab's controls, under their names in `SketchTab.controls`."""

    artist: str
    exaggeration: float | None  # Its box may be empty.
    method: str
    frame: str
    size: Annotated[int, Field(le=SIZES[-1])]
    view: Literal["portrait", "slider", "styles"]

    def able(self, gallery: Gallery) -> "Controls":
        """Return the controls with an artist that can draw by their method."""
        if can_draw(gallery.artist(self.artist), self.method):
            return self
        return self.model_copy(update={"artist": default_artist(self.method)})

    def options(self, gallery: Gallery) -> dict[str, Any]:
        """Return the keywords of `sketch` for the portrait on the page."""
        exaggeration = math.nan if self.exaggeration is None else self.exaggeration
        own = {"artist": gallery.artist(self.artist), "exaggeration": exaggeration, "size": SHOWN}
        return self.model_dump(exclude={"view"}) | own


class SketchAction(BaseModel):
    turn: int
    controls: Controls
    do: Literal["redraw", "upload", "example", "remove", "choose", "save", "cases", "pin"]
    example: Literal[EXAMPLES] = EXAMPLES[0]  # type: ignore[valid-type]
    face: int | None = 0
    suffix: Literal["png", "svg", "gif"] = "png"
    region: Annotated[int, Field(ge=0, lt=len(casebook.NAMES))] | None = None  # Whose cases to list, or to pin
    case: int | None = None  # None goes back to those recalled.
    artist: str = ""  # Whose case it is. A page may send its pins again when another artist is chosen.


def act(
    studio: Studio, visit: Visit, action: SketchAction, upload: Path, is_host: casebook.IsHost = lambda: False
) -> Reply:
    """Carry out an action. What is refused leaves the photo and the portrait as they were."""
    with WORK.taking(visit.need):
        return _reply(studio, visit, action, upload, is_host)


def _reply(studio: Studio, visit: Visit, action: SketchAction, upload: Path, is_host: casebook.IsHost) -> Reply:
    reply = Reply()
    try:
        easel = _change_photo(visit, action, upload)
        studio.visits.used(visit)
        reply.facts["empty"] = easel is None
        reply.slots["thumbnail"] = fragments.photo(easel)
        if easel is None or action.do in ("upload", "example"):  # No other photo's portrait may stay.
            reply.slots |= {"stage": fragments.no_portrait(), "casebook": ""}
        controls = action.controls.able(studio.gallery)
        options = controls.options(studio.gallery)
        reply.slots["credit"] = fragments.credit(options["artist"].card)
        if easel:
            _change_cases(easel, action, options, studio.gallery, is_host)
            reply.slots["stage"] = _stage(easel, options, controls, studio.gallery)
        if easel and controls != action.controls:
            reply.slots["stage"] += fragments.notice(_STAND_IN.format(action.controls.artist, controls.artist))
        if easel and easel.region is not None:
            reply.slots["casebook"] = casebook.casebook(easel, options, controls.artist, easel.region, is_host)
        if easel and action.do == "save":
            path = studio.scratch.path(f"portrait.{action.suffix}")
            _save(easel, options | {"size": action.controls.size}, path)
            reply.download = str(path)
    except Exception as error:
        reply.problem = explain(error)
    return reply


def _change_photo(visit: Visit, action: SketchAction, upload: Path) -> Easel | None:
    easel = visit.easel
    match action.do:
        case "upload":
            easel = Easel(upload)
        case "example":
            easel = Easel(example(action.example))
        case "remove":
            easel = None
        case "choose" if easel:
            easel.choose(action.face)
    visit.easel = easel
    return easel


def _change_cases(
    easel: Easel, action: SketchAction, options: dict[str, Any], gallery: Gallery, is_host: casebook.IsHost
) -> None:
    if action.region is not None:
        easel.region = action.region
    elif action.do == "cases" and easel.region is None:
        easel.region = casebook.FIRST
    if action.do == "pin" and action.region is None:
        easel.pins.pop(gallery.artist(action.artist), None)
    elif action.do == "pin" and action.region is not None:
        casebook.pin(easel, options | {"artist": gallery.artist(action.artist)}, action.region, action.case, is_host)


def _stage(easel: Easel, options: dict[str, Any], controls: Controls, gallery: Gallery) -> str:
    easel.show(options)
    if controls.view == "styles":
        easel.picture(options, _tile)  # While it is at hand
        able = {name: own for name, own in gallery.artists.items() if can_draw(own, options["method"])}
        styles = {name: easel.picture(options | {"artist": own}, _tile) for name, own in able.items()}
        return fragments.styles(styles, controls.artist)
    if controls.view == "slider":
        return fragments.slider(easel.picture(options, _framed_photo), easel.picture(options, _portrait))
    return fragments.portrait(easel.picture(options, _portrait), controls.artist)


def _save(easel: Easel, options: dict[str, Any], path: Path) -> None:
    with WORK.taking(needs.drawing(options, easel.faces, path.suffix[1:])):
        easel.draw(options).save(path)


def _portrait(result: Result) -> Image.Image:
    return result.image


def _tile(result: Result) -> Image.Image:
    return result.image.reduce(2)


def _framed_photo(result: Result) -> Image.Image:
    return result.steps[0].image
