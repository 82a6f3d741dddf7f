"""What the Sketch tab does. Each action comes with all the controls' values, and its reply holds all that is shown.

A download is made in the same step as the portrait that goes back with it, so the two cannot differ.
"""

from pathlib import Path
from typing import Annotated, Literal

from PIL import Image
from pydantic import BaseModel, Field

from sketchcbr import Result, SketchError
from sketchcbr.memory import WORK
from sketchcbr.options import MAX_POINTS, PLOT_PAGE, Options
from sketchcbr.pipeline import can_draw, default_artist
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.ui import casebook, needs
from sketchcbr.ui.controls import REFUSABLE, Controls, accepted
from sketchcbr.ui.easel import Easel, Order
from sketchcbr.ui.gallery import Gallery
from sketchcbr.ui.guard import MAX_DATA
from sketchcbr.ui.markup import explain, fragments, notice
from sketchcbr.ui.studio import Studio
from sketchcbr.ui.visit import Reply, Visit

ACTION_HEADER = "x-sketchcbr-action"
_BRUSHING = ("paint", "repaint", "undo")
_STAND_IN = "This method needs photos, and {} learned from drawings alone, so {} draws it."


class SketchAction(BaseModel):
    """The request's body holds the photo of an upload, or the strokes to paint or repaint."""

    turn: int
    controls: Controls
    do: Literal["redraw", "upload", "example", "remove", "choose", "save", "cases", "pin", "paint", "repaint", "undo"]
    example: Literal[EXAMPLES] = EXAMPLES[0]  # type: ignore[valid-type]
    faces: list[int] = []  # Counting from the largest
    suffix: Literal["png", "pdf", "svg", "gif"] = "png"
    region: Annotated[int, Field(ge=0, lt=len(casebook.NAMES))] | None = None  # Whose cases to list, or to pin
    case: int | None = None  # None goes back to those recalled.
    artist: str = ""  # Whose case it is. A page may send its pins again when another artist is chosen.


def act(
    studio: Studio, visit: Visit, action: SketchAction, body: Path, is_host: casebook.IsHost = lambda: False
) -> Reply:
    """Carry out an action. What is refused leaves the photo and the portrait as they were."""
    reply = Reply()
    with WORK.taking(visit.need):
        try:
            visit.easel = easel = _changed_photo(visit.easel, action, body)
            studio.visits.used(visit)
            reply.facts["empty"] = easel is None
            reply.slots = {"thumbnail": fragments.photo(easel), "people": fragments.people(easel)}
            if easel is None or action.do in ("upload", "example"):  # No other photo's portrait may stay.
                reply.slots |= {"stage": fragments.no_portrait(), "casebook": "", "avatars": ""}
            if easel is None:
                reply.slots["credit"] = fragments.credit(studio.gallery.artist(action.controls.artist).card)
                return reply
            if action.do in _BRUSHING:
                _change_brush(easel, action, body)
                reply.facts["brush"] = [stroke.model_dump() for stroke in easel.brush]
            _change_cases(easel, action, studio.gallery, is_host)
            refusals = _show(easel, action.controls, studio.gallery, is_host, reply.slots)
            if action.do == "save":
                reply.download = _saved(easel, refusals, studio.scratch.path(f"portrait.{action.suffix}"))
        except Exception as error:
            reply.problem = explain(error)
    return reply


def _changed_photo(easel: Easel | None, action: SketchAction, upload: Path) -> Easel | None:
    match action.do:
        case "upload":
            return Easel(upload)
        case "example":
            return Easel(example(action.example))
        case "remove":
            return None
        case "choose" if easel:
            easel.choose(action.faces)
    return easel


def _change_brush(easel: Easel, action: SketchAction, body: Path) -> None:
    if action.do == "undo":
        return easel.undo()
    with body.open("rb") as file:
        strokes = Options(brush=file.read(MAX_DATA)).brush  # type: ignore[arg-type]
    easel.paint(strokes) if action.do == "paint" else easel.repaint(strokes)


def _change_cases(easel: Easel, action: SketchAction, gallery: Gallery, is_host: casebook.IsHost) -> None:
    if action.region is not None:
        easel.region = action.region
    elif action.do == "cases" and easel.region is None:
        easel.region = casebook.FIRST
    if action.do == "pin" and action.region is None:
        easel.pins.pop(gallery.artist(action.artist), None)
    elif action.do == "pin" and action.region is not None and easel.order:
        order = easel.order.on_screen._replace(artist=gallery.artist(action.artist))
        casebook.pin(easel, order, action.region, action.case, is_host)


def _show(
    easel: Easel, controls: Controls, gallery: Gallery, is_host: casebook.IsHost, slots: dict[str, str]
) -> dict[str, str]:
    """Draw what the controls ask for, fill the slots with it, and return the refusals by their options' names."""

    def drawer(method: str) -> str:
        return controls.artist if can_draw(gallery.artist(controls.artist), method) else default_artist(method)

    def show(options: Options) -> None:
        easel.show(Order(gallery.artist(drawer(options.method)), options))

    last = easel.order.options if easel.order else Options()
    options, refusals = accepted(controls.values() | {"brush": easel.brush}, last, show)
    name = drawer(options.method)
    order = Order(gallery.artist(name), options).on_screen
    slots |= {f"{own}-problem": notice(refusals.get(own, ""), "problem") for own in REFUSABLE}
    slots |= {
        "credit": fragments.credit(order.artist.card),
        "stage": _stage(easel, order, name, controls, gallery),
        "strokes": fragments.strokes(len(easel.brush), easel.can_undo),
        "avatars": fragments.avatars(easel.picture(order, _portrait)) if controls.job == "colours" else "",
        "plot-time": fragments.plot_time(easel.draw(order).plot, options.page or PLOT_PAGE),
    }
    if name != controls.artist:
        slots["stage"] += fragments.notice(_STAND_IN.format(controls.artist, name))
    if easel.region is not None:
        slots["casebook"] = casebook.casebook(easel, order, name, easel.region, is_host)
    return refusals


def _stage(easel: Easel, order: Order, name: str, controls: Controls, gallery: Gallery) -> str:
    if controls.view == "styles":
        easel.picture(order, _tile)  # While it is at hand
        able = {name: own for name, own in gallery.artists.items() if can_draw(own, order.options.method)}
        return fragments.styles({n: easel.picture(order._replace(artist=own), _tile) for n, own in able.items()}, name)
    picture = easel.picture(order, _portrait)
    if controls.view == "slider":
        return fragments.slider(easel.picture(order, _framed_photo), picture)
    alt = f"Your {'plot' if order.options.plotted else 'portrait'} by {name}"
    return fragments.portrait(picture, alt, bool(order.options.sheet), MAX_POINTS * (controls.job == "brush"))


def _saved(easel: Easel, refusals: dict[str, str], path: Path) -> str:
    if refusals or not easel.order:
        raise SketchError(f"Nothing was saved. {' '.join(refusals.values())}")
    with WORK.taking(needs.drawing(easel.order.options, len(easel.chosen), path.suffix[1:])):
        easel.draw(easel.order).save(path)
    return str(path)


def _portrait(result: Result) -> Image.Image:
    return result.image


def _tile(result: Result) -> Image.Image:
    return result.image.reduce(2)


def _framed_photo(result: Result) -> Image.Image:
    return result.steps[0].image
