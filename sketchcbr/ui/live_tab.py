"""The Live tab: the webcam, sketched as it runs. `static/live.js` sends its frames."""

import gradio as gr

from sketchcbr.ui.events import bare
from sketchcbr.ui.gallery import Gallery
from sketchcbr.ui.markup import fragments
from sketchcbr.ui.picker import artist_picker

STREAM_EVERY = 0.1  # Seconds between frames


def live_tab(gallery: Gallery, twin: gr.Radio) -> gr.Radio:
    """Lay out the tab, and return its artist picker, which always agrees with its `twin` in the Sketch tab."""
    with gr.Row(equal_height=False, elem_id="live"):
        with gr.Column(scale=2, min_width=300, elem_id="live-inputs"):
            bare(fragments.camera(STREAM_EVERY), elem_id="camera")
            artist = artist_picker(gallery)
        with gr.Column(scale=3, min_width=300, elem_id="live-outputs"):
            bare(fragments.preview(), elem_id="preview")
    artist.input(None, artist, twin, js="name => name")
    twin.change(None, twin, artist, js="name => name")
    return artist
