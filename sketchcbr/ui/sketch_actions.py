"""What the Sketch tab does. Each action comes with all the controls' values, and its reply holds all that is shown.

A download is made in the same step as the portrait that goes back with it, so the two cannot differ.
"""

from pathlib import Path
from typing import Annotated, Literal

from PIL import Image
from pydantic import BaseModel, Field

from sketchcbr import Result, SketchError
from sketchcbr.memory import WORK
from sketchcbr.options import MAX_POINTS, Options
from sketchcbr.pipeline import can_draw, default_artist
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.ui import casebook, needs
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.controls import REFUSABLE, Controls, accepted
from sketchcbr.ui.gallery import Gallery
from sketchcbr.ui.guard import MAX_DATA
from sketchcbr.ui.markup import explain, fragments, notice
from sketchcbr.ui.sketch_state import Order, SketchState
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
    backend: Backend, visit: Visit, action: SketchAction, body: Path, is_host: casebook.IsHost = lambda: False
) -> Reply:
    """Carry out an action. What is refused leaves the photo and the portrait as they were."""
    reply = Reply()
    with WORK.taking(visit.need):
        try:
            visit.sketch_state = state = _changed_photo(visit.sketch_state, action, body)
            backend.visits.used(visit)
            reply.facts["empty"] = state is None
            reply.slots = {"thumbnail": fragments.photo(state), "people": fragments.people(state)}
            if state is None or action.do in ("upload", "example"):  # No other photo's portrait may stay.
                reply.slots |= {"stage": fragments.no_portrait(), "casebook": "", "avatars": ""}
            if state is None:
                reply.slots["credit"] = fragments.credit(backend.gallery.artist(action.controls.artist).card)
                return reply
            if action.do in _BRUSHING:
                _change_brush(state, action, body)
                reply.facts["brush"] = [stroke.model_dump() for stroke in state.brush]
            _change_cases(state, action, backend.gallery, is_host)
            refusals = _show(state, action.controls, backend.gallery, is_host, reply.slots)
            if action.do == "save":
                reply.download = _saved(state, refusals, backend.scratch.path(f"portrait.{action.suffix}"))
        except Exception as error:
            reply.problem = explain(error)
    return reply


def _changed_photo(state: SketchState | None, action: SketchAction, upload: Path) -> SketchState | None:
    match action.do:
        case "upload":
            return SketchState(upload)
        case "example":
            return SketchState(example(action.example))
        case "remove":
            return None
        case "choose" if state:
            state.choose(action.faces)
    return state


def _change_brush(state: SketchState, action: SketchAction, body: Path) -> None:
    if action.do == "undo":
        return state.undo()
    with body.open("rb") as file:
        strokes = Options(brush=file.read(MAX_DATA)).brush  # type: ignore[arg-type]
    state.paint(strokes) if action.do == "paint" else state.repaint(strokes)


def _change_cases(state: SketchState, action: SketchAction, gallery: Gallery, is_host: casebook.IsHost) -> None:
    if action.region is not None:
        state.region = action.region
    elif action.do == "cases" and state.region is None:
        state.region = casebook.FIRST
    if action.do == "pin" and action.region is None:
        state.pins.pop(gallery.artist(action.artist), None)
    elif action.do == "pin" and action.region is not None and state.order:
        order = state.order.on_screen._replace(artist=gallery.artist(action.artist))
        casebook.pin(state, order, action.region, action.case, is_host)


def _show(
    state: SketchState, controls: Controls, gallery: Gallery, is_host: casebook.IsHost, slots: dict[str, str]
) -> dict[str, str]:
    """Draw what the controls ask for, fill the slots with it, and return the refusals by their options' names."""

    def drawer(method: str) -> str:
        return controls.artist if can_draw(gallery.artist(controls.artist), method) else default_artist(method)

    def show(options: Options) -> None:
        state.show(Order(gallery.artist(drawer(options.method)), options))

    last = state.order.options if state.order else Options()
    options, refusals = accepted(controls.values() | {"brush": state.brush}, last, show)
    name = drawer(options.method)
    order = Order(gallery.artist(name), options).on_screen
    slots |= {f"{own}-problem": notice(refusals.get(own, ""), "problem") for own in REFUSABLE}
    slots |= {
        "credit": fragments.credit(order.artist.card),
        "stage": _stage(state, order, name, controls, gallery),
        "strokes": fragments.strokes(len(state.brush), state.can_undo),
        "avatars": fragments.avatars(state.picture(order, _portrait)) if controls.job == "colours" else "",
        "plot-time": fragments.plot_time(state.draw(order).plot, options.page),
    }
    if name != controls.artist:
        slots["stage"] += fragments.notice(_STAND_IN.format(controls.artist, name))
    if state.region is not None:
        slots["casebook"] = casebook.casebook(state, order, name, state.region, is_host)
    return refusals


def _stage(state: SketchState, order: Order, name: str, controls: Controls, gallery: Gallery) -> str:
    if controls.view == "styles":
        state.picture(order, _tile)  # While it is at hand
        able = {name: own for name, own in gallery.artists.items() if can_draw(own, order.options.method)}
        return fragments.styles({n: state.picture(order._replace(artist=own), _tile) for n, own in able.items()}, name)
    picture = state.picture(order, _portrait)
    if controls.view == "slider":
        return fragments.slider(state.picture(order, _framed_photo), picture)
    alt = f"Your {'plot' if order.options.plotted else 'portrait'} by {name}"
    return fragments.portrait(picture, alt, bool(order.options.sheet), MAX_POINTS * (controls.job == "brush"))


def _saved(state: SketchState, refusals: dict[str, str], path: Path) -> str:
    if refusals or not state.order:
        raise SketchError(f"Nothing was saved. {' '.join(refusals.values())}")
    with WORK.taking(needs.drawing(state.order.options, len(state.chosen), path.suffix[1:])):
        state.draw(state.order).save(path)
    return str(path)


def _portrait(result: Result) -> Image.Image:
    return result.image


def _tile(result: Result) -> Image.Image:
    return result.image.reduce(2)


def _framed_photo(result: Result) -> Image.Image:
    return result.steps[0].image
