"""The whole page."""

import os
from collections.abc import Iterator

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import Mount

from sketchcbr.settings import on_space, settings
from sketchcbr.ui.api import endpoints
from sketchcbr.ui.artists_tab import artists_tab
from sketchcbr.ui.backend import MAX_QUEUE, Backend
from sketchcbr.ui.events import PRIVATE, follow, send, slot
from sketchcbr.ui.guard import MAX_UPLOAD, PrivateBlocks, guard
from sketchcbr.ui.live_tab import live_tab
from sketchcbr.ui.markup import STATIC, notice
from sketchcbr.ui.page_routes import page_routes
from sketchcbr.ui.picker import refreshed
from sketchcbr.ui.results_tab import results_tab
from sketchcbr.ui.sketch_tab import sketch_tab
from sketchcbr.ui.steps_tab import steps_tab
from sketchcbr.ui.vote_routes import vote_mounts

SCRIPTS = ("visit", "channel", "saving", "camera", "sketch", "options", "brush", "live", "teach")  # In order of need
THEME = gr.themes.Base(
    primary_hue="orange",
    neutral_hue="stone",
    radius_size="lg",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    body_background_fill="#faf7f2",
    body_background_fill_dark="#171412",
    body_text_color_subdued="*neutral_500",
    block_info_text_color="*neutral_500",
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_dark="*primary_700",
    button_cancel_background_fill="#b91c1c",
    button_cancel_background_fill_dark="#b91c1c",
    button_cancel_background_fill_hover="#991b1b",
    button_cancel_text_color="white",
    button_cancel_text_color_hover="white",
    checkbox_border_color_dark="*neutral_400",
    checkbox_border_width="1px",
    color_accent="*primary_600",
)
_HEADER = (
    "<h1>sketchcbr</h1><p>Your portrait, in an artist's own hand. Photos stay on this server and are soon deleted.</p>"
)
_WARMING = "Sharpening the pencils. The very first start compiles the drawing code, which takes about 20 seconds."


def build_page(backend: Backend) -> gr.Blocks:
    gallery = backend.gallery
    with PrivateBlocks(title="sketchcbr", analytics_enabled=False, fill_width=True) as page:
        page.scratch = backend.scratch
        page.space_id = None  # Else Gradio adds the Hub's header, which fetches fonts and more from outside hosts.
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
    # Gradio looks into its queue a thousand times a second, and each look takes the GIL from a sketch.
    page._queue.sleep_when_free = max(page._queue.sleep_when_free, 0.004)
    return page


def _keep_tab(page: gr.Blocks, tabs: gr.Tabs) -> None:
    """Have a reload come back to the same tab."""
    for tab in tabs.children:
        tab.select(None, js=f"() => {{ sketchcbr.kept.set('tab', '{tab.id}') }}")
    page.load(None, None, tabs, js="() => ({__type__: 'update', selected: sketchcbr.firstTab})")


def launch(page: gr.Blocks, backend: Backend) -> None:
    """Start listening: on loopback, except on a Space or where GRADIO_SERVER_NAME says otherwise."""
    script = "".join((STATIC / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    page.launch(
        server_name=os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if on_space() else "127.0.0.1"),
        theme=THEME,
        css_paths=[STATIC / "style.css", STATIC / "options.css"],
        head=f'<script src="vote/static/vote.js"></script><script>{{{script}}}</script>',
        app_kwargs={
            "routes": [*vote_mounts(backend), Mount("/page", page_routes(backend))],
            "middleware": [Middleware(guard)],
        },
        max_file_size=MAX_UPLOAD,
        max_threads=64,
        state_session_capacity=500,
        footer_links=[],  # Gradio's page on the API would suggest sending a URL, which is refused.
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        prevent_thread_lock=True,
        quiet=True,
    )
    space = os.environ.get("SPACE_HOST", "").partition(",")[0]
    url = f"https://{space}/" if space else page.share_url or page.local_url
    lines = [f"sketchcbr is running at {url}"]
    if not settings().host_secret:
        lines.append(f"To teach artists and run studies too, open your private link: {backend.secret.link(url)}")
    print("\n".join(lines), flush=True)
