"""The Live tab: the webcam, sketched as it runs."""

import threading

import gradio as gr

from sketchcbr import SketchError
from sketchcbr.see.photo import load_photo
from sketchcbr.ui.events import PRIVATE, UNTOUCHED
from sketchcbr.ui.picker import artist_picker
from sketchcbr.ui.sketch_tab import SketchTab
from sketchcbr.ui.sketching import Changes, Sketching
from sketchcbr.ui.studio import Studio, notice

STREAM_EVERY = 0.15  # Seconds between frames


def live_tab(studio: Studio, sketching: SketchTab, tabs: gr.Tabs) -> gr.Radio:
    """Lay out the tab, and return its artist picker."""
    turn = threading.Lock()  # One preview at a time leaves a core free. Frames that find it busy are dropped.

    def preview(request: gr.Request, frame: dict | None, name: str) -> tuple:
        visit = studio.visit(request)
        if frame is None or not turn.acquire(timeout=STREAM_EVERY):
            return gr.skip(), gr.skip()
        try:
            visit.frame = load_photo(frame["path"])
            image = visit.preview(visit.frame, studio.artist(name))
            return (studio.scratch.put(image), "") if image else (gr.skip(), notice("Looking for your face…"))
        except SketchError as error:
            return gr.skip(), notice(error, "problem")
        finally:
            turn.release()

    def finish(own: Sketching, _: gr.EventData) -> Changes:
        if own.visit.frame is None:
            raise SketchError("Start the webcam first.")
        return own.take(own.visit.frame)

    message = gr.HTML(notice("Allow the webcam, then press Record. Frames are deleted within minutes."), padding=False)
    with gr.Row(equal_height=False):
        with gr.Column(scale=2, min_width=300):
            camera = gr.Image(
                label="Webcam",
                sources=["webcam"],
                streaming=True,
                height=300,
                webcam_options=gr.WebcamOptions(mirror=False),
                elem_id="camera",
            )
            artist = artist_picker(studio)
        with gr.Column(scale=3, min_width=300):
            picture = gr.Image(
                label="Live preview", interactive=False, buttons=[], elem_id="preview", elem_classes="paper"
            )
            button = gr.Button("Draw the full portrait", variant="primary")
    camera.stream(
        preview,
        [camera, artist],
        [picture, message],
        stream_every=STREAM_EVERY,
        time_limit=60,
        **PRIVATE | {"concurrency_limit": 24},
        **UNTOUCHED,
    )
    sketching.on(button.click, finish).success(lambda: gr.Tabs(selected="sketch"), None, tabs, **PRIVATE)
    for source, target in ((artist, sketching.artist), (sketching.artist, artist)):
        source.input(None, source, target, js="name => name")
    return artist
