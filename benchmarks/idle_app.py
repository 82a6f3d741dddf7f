"""A Gradio app that does nothing: the baseline of the page, the API and the webcam stream."""

import sys

import gradio as gr

from sketchcbr.ui.live_tab import STREAM_EVERY

with gr.Blocks() as page:
    photo, camera = gr.Image(elem_id="photo"), gr.Image(sources=["webcam"], streaming=True, elem_id="camera")
    sketch, preview = (gr.Image(elem_id="sketch", interactive=False), gr.Image(elem_id="preview", interactive=False))
    ready = iter(sys.argv[1:] * 10_000)  # Finished sketches, in turn
    photo.input(lambda _: next(ready), photo, sketch, api_name="sketch", preprocess=False)
    camera.stream(
        lambda _: next(ready), camera, preview, stream_every=STREAM_EVERY, preprocess=False, show_progress="hidden"
    )
page.launch(allowed_paths=sys.argv[1:])
