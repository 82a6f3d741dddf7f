"""The Sketch tab: a photo in, a portrait out, without a further click. `sketch_actions` answers its actions."""

from typing import Any

import gradio as gr

from sketchcbr.see.examples import EXAMPLES
from sketchcbr.see.photo import MAX_BYTES
from sketchcbr.ui.controls import CONTROLS, JOBS, SHEETS, VIEWS
from sketchcbr.ui.events import bare, send, slot
from sketchcbr.ui.gallery import Gallery
from sketchcbr.ui.markup import TEMPLATES, fragments
from sketchcbr.ui.picker import artist_picker

_html: Any = TEMPLATES.get_template("options.html").module


def sketch_tab(gallery: Gallery) -> gr.Radio:
    """Lay out the tab, and return its artist picker. The page's own script looks after the other controls."""
    with gr.Row(equal_height=False, elem_id="sketch"):
        with gr.Column(scale=2, min_width=280, elem_id="inputs"):
            _photo()
            bare(_html.strip("job", "What to change", {job: job.capitalize() for job in JOBS}), elem_id="jobs")
            with gr.Column(elem_id="gallery"):
                artist = artist_picker(gallery)
                slot("credit")
            bare(_html.panels(CONTROLS, SHEETS), elem_id="options")
        with gr.Column(scale=3, min_width=280, elem_id="outputs"):
            bare(_html.strip("view", "View", VIEWS), elem_id="views")
            slot("stage-problem")
            slot("stage")
            bare(_html.downloads(), elem_id="downloads")
            slot("save-problem")
    return artist


def _photo() -> None:
    bare(fragments.photo_box(MAX_BYTES), elem_id="photo")
    slot("people")
    slot("people-problem")
    with gr.Row(elem_id="examples"):
        for name in EXAMPLES:
            button = gr.Button(f"Try {name}", size="sm", min_width=120)
            send(button.click, "sketch", do="example", example=name, beside="photo-problem")
