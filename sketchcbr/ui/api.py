"""The HTTP API."""

import html

import gradio as gr

from sketchcbr import PhotoError, SketchError, sketch
from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.ui.events import PRIVATE
from sketchcbr.ui.markup import explain
from sketchcbr.ui.studio import Studio


def endpoints(studio: Studio) -> None:
    async def portrait(photo: dict | None, artist: str = DEFAULT_ARTIST) -> str:
        """Draw the largest face in a photo in an artist's hand, and return a 1024 px PNG."""
        path = studio.scratch.path("portrait.png")
        try:
            if not isinstance(photo, dict) or "path" not in photo:
                raise PhotoError("Send a photo.")
            await studio.drawing.run(lambda: sketch(photo["path"], studio.gallery.artist(artist)).save(path))
        except (SketchError, OSError) as error:
            raise gr.Error(html.escape(explain(error), quote=False), print_exception=False) from None
        return str(path)

    # The photo stays the untouched file: Gradio's own decoding drops alpha and clips 16 bits.
    inputs = [gr.Image(label="photo", visible=False), gr.Textbox(DEFAULT_ARTIST, label="artist", visible=False)]
    output = gr.Image(label="portrait", visible=False)
    public = PRIVATE | {"api_visibility": "public", "concurrency_limit": 2}
    gr.Button(visible=False).click(portrait, inputs, output, api_name="sketch", **public)
