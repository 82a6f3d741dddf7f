"""The whole page."""

from collections.abc import Iterator

import gradio as gr

from sketchcbr.ui.api import endpoints
from sketchcbr.ui.artists_tab import artists_tab
from sketchcbr.ui.backend import MAX_QUEUE, Backend
from sketchcbr.ui.blocks import PrivateBlocks
from sketchcbr.ui.events import PRIVATE, follow, send, slot
from sketchcbr.ui.live_tab import live_tab
from sketchcbr.ui.markup import notice
from sketchcbr.ui.picker import refreshed
from sketchcbr.ui.results_tab import results_tab
from sketchcbr.ui.sketch_tab import sketch_tab
from sketchcbr.ui.steps_tab import steps_tab

_HEADER = (
    "<h1>sketchcbr</h1><p>Your portrait, in an artist's own hand. Photos stay on this server and are soon deleted.</p>"
)
_WARMING = "Sharpening the pencils. The very first start compiles the drawing code, which takes about 20 seconds."


def build_page(backend: Backend) -> gr.Blocks:
    gallery = backend.gallery
    with PrivateBlocks(backend.scratch, title="sketchcbr", fill_width=True) as page:
        gr.HTML(_HEADER, elem_id="header", padding=False)
        samples = gr.HTML(padding=False, elem_id="samples")
        slot("connection")
        slot("running")
        with gr.Tabs(elem_id="tabs") as tabs:
            with gr.Tab("Sketch", id="sketch", elem_id="sketch-tab") as first:
                artist = sketch_tab(gallery)
            with gr.Tab("Live", id="live"):
                live = live_tab(gallery, artist)
            with gr.Tab("Steps", id="steps") as tab:
                steps_tab(backend, tab)
            with gr.Tab("Artists", id="artists") as tab:
                changes = artists_tab(backend, page, tab)
            with gr.Tab("Vote", id="vote"):
                gr.HTML('<sketch-vote arena api="vote/api/"></sketch-vote>', padding=False)
            with gr.Tab("Results", id="results") as tab:
                results_tab(backend, tab)

        def artists(chosen: str) -> Iterator[tuple]:
            if not gallery.ready.is_set():
                yield notice(_WARMING), gr.skip(), gr.skip()
                gallery.ready.wait()
            if not gallery.complete.is_set():
                yield refreshed(gallery, chosen)
                gallery.complete.wait(60)
            yield refreshed(gallery, chosen)

        restored = follow(page, "sketch", {"artist": artist})
        for trigger in (restored.then, *changes):
            listed = trigger(artists, artist, [samples, artist, live], **PRIVATE)
            send(listed.then, "sketch", do="redraw")  # The artist may have been replaced.
        send(first.select, "sketch", do="redraw")
        _keep_tab(page, tabs)
        endpoints(backend)
    page.queue(max_size=MAX_QUEUE, api_open=False)
    page.slow_the_queue()
    return page


def _keep_tab(page: gr.Blocks, tabs: gr.Tabs) -> None:
    """Have a reload come back to the same tab."""
    for tab in tabs.children:
        tab.select(None, js=f"() => {{ sketchcbr.kept.set('tab', '{tab.id}') }}")
    page.load(None, None, tabs, js="() => ({__type__: 'update', selected: sketchcbr.firstTab})")
