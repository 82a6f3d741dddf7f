"""The HTTP API: `/sketch` for a quick portrait, and `/draw` for every option and format."""

import html
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

import gradio as gr

from sketchcbr import Options, PhotoError, SketchError, find_sitters, pipeline
from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.memory import WORK
from sketchcbr.result import checked_format, for_format
from sketchcbr.see.sitter import MAX_FACES
from sketchcbr.ui import needs
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.events import PRIVATE
from sketchcbr.ui.markup import explain

_PUBLIC = PRIVATE | {"api_visibility": "public", "concurrency_limit": 2, "concurrency_id": "api"}
_OWN = ("photo", "artist", "format", "face")  # The parameters of `/draw` that come before the options


def endpoints(backend: Backend) -> None:
    async def portrait(photo: dict | None, artist: str = DEFAULT_ARTIST) -> str:
        """Draw the largest face in a photo in an artist's hand, and return a 1024 px PNG."""
        return await _answer(backend, {"photo": photo, "artist": artist})

    async def draw(*values: Any) -> str:
        """Draw people in a photo with any of the library's options, and return a file of any format."""
        return await _answer(backend, dict(zip(names, values, strict=True)))

    names = [*_OWN, *Options.model_fields]
    optional = (Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None) for name in names[1:])
    draw.__signature__ = Signature([Parameter("photo", Parameter.POSITIONAL_OR_KEYWORD), *optional])  # type: ignore[attr-defined]
    # The photo stays the untouched file: Gradio's own decoding drops alpha and clips 16 bits.
    photo = gr.Image(label="photo", visible=False)
    artist = gr.Textbox(DEFAULT_ARTIST, label="artist", visible=False)
    _offer("sketch", portrait, [photo, artist], gr.Image(label="portrait", visible=False))
    _offer("draw", draw, [photo, *map(_parameter, names[1:])], gr.File(label="portrait", visible=False))


def _parameter(name: str) -> Any:
    """Return a component that tells clients of a value's type. The value itself reaches `Options` untouched."""
    field = Options.model_fields.get(name)
    if name in ("brush", "sampling"):
        return gr.JSON(label=name, visible=False)
    kind = gr.Number if field and field.annotation in (int, float, int | None, float | None) else gr.Textbox
    return kind(None, label=name, info=field and field.description, visible=False)


def _offer(name: str, function: Callable[..., Any], inputs: list[Any], output: Any) -> None:
    gr.Button(visible=False).click(function, inputs, output, api_name=name, **_PUBLIC)


async def _answer(backend: Backend, values: dict[str, Any]) -> str:
    """Return the path of the sketch that a caller's values ask for. Those that are None are left open."""
    given = {name: value for name, value in values.items() if value is not None}
    photo, artist, format, face = (given.pop(name, None) for name in _OWN)
    try:
        suffix, numbers = checked_format(str(format or "png")), pipeline.face_numbers(str(1 if face is None else face))
        options, path = for_format(Options(**given), suffix), backend.scratch.path(f"portrait{suffix}")
        needs.drawing(options, 1, suffix[1:])  # What can never fit is refused before it queues.
        if not isinstance(photo, dict) or "path" not in photo:
            raise PhotoError("Send a photo.")

        def work() -> None:
            hand = backend.gallery.artist(pipeline.default_artist(options.method) if artist is None else artist)
            pipeline.check_method(hand, options.method)
            chosen = pipeline.chosen_faces(find_sitters(photo["path"], max(numbers or [MAX_FACES])), numbers)
            with WORK.taking(needs.drawing(options, len(chosen), suffix[1:])):
                pipeline.draw(chosen, hand, options).save(path)

        await backend.drawing.run(work)
    except (SketchError, OSError) as error:
        raise gr.Error(html.escape(explain(error), quote=False), print_exception=False) from None
    return str(path)
