"""The whole page, and the `/sketch` endpoint."""

import os
from collections.abc import Iterator

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import Mount

from sketchcbr import PhotoError, sketch
from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.settings import on_space
from sketchcbr.study.site import Site
from sketchcbr.ui.artists_tab import artists_tab
from sketchcbr.ui.events import DRAWING, PRIVATE, UNTOUCHED
from sketchcbr.ui.live_tab import live_tab
from sketchcbr.ui.picker import refreshed
from sketchcbr.ui.privacy import PrivateBlocks, guard_routes
from sketchcbr.ui.results_tab import results_tab
from sketchcbr.ui.sketch_tab import SketchTab
from sketchcbr.ui.steps_tab import steps_tab
from sketchcbr.ui.studio import Studio, notice, told
from sketchcbr.ui.vote_routes import STATIC, vote_routes

MAX_QUEUE = 64
MAX_UPLOAD = "200mb"  # For zips of pairs. Photos have a lower limit, with a clearer message.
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
    checkbox_border_color_dark="*neutral_400",
    checkbox_border_width="1px",
    color_accent="*primary_600",
)
_HEADER = (
    "<h1>sketchcbr</h1><p>Your portrait, in an artist's own hand. Photos stay on this server and are soon deleted.</p>"
)
_WARMING = "Sharpening the pencils. The very first start compiles the drawing code, which takes about 20 seconds."


def build_page(studio: Studio, site: Site) -> gr.Blocks:
    with PrivateBlocks(title="sketchcbr", analytics_enabled=False, fill_width=True) as page:
        page.scratch = studio.scratch
        gr.HTML(_HEADER, elem_id="header", padding=False)
        samples = gr.HTML(padding=False, elem_id="samples")
        with gr.Tabs(elem_id="tabs") as tabs:
            with gr.Tab("Sketch", id="sketch"):
                sketching = SketchTab(studio)
            with gr.Tab("Live"):
                live = live_tab(studio, sketching, tabs)
            with gr.Tab("Steps") as tab:
                steps_tab(studio, tab)
            with gr.Tab("Artists") as tab:
                additions = artists_tab(studio, tab)
            with gr.Tab("Vote"):
                gr.HTML('<sketch-vote arena api="vote/api/"></sketch-vote>', padding=False)
            with gr.Tab("Results") as tab:
                results_tab(site, studio, tab)

        def gallery() -> Iterator[tuple]:
            if not studio.ready.is_set():
                yield notice(_WARMING), gr.skip(), gr.skip()
                studio.ready.wait()
            if not studio.complete.is_set():
                yield refreshed(studio)
                studio.complete.wait(60)
            yield refreshed(studio)

        for trigger in (page.load, *(event.success for event in additions)):
            trigger(gallery, None, [samples, sketching.artist, live], **PRIVATE)
        page.unload(studio.leave)
        _endpoint(studio)
    page.queue(max_size=MAX_QUEUE, api_open=False)
    # Gradio looks into its queue a thousand times a second, and each look takes the GIL from a sketch.
    page._queue.sleep_when_free = max(page._queue.sleep_when_free, 0.004)
    return page


def launch(page: gr.Blocks, studio: Studio, site: Site) -> None:
    """Start listening: on loopback, except on a Space or where GRADIO_SERVER_NAME says otherwise."""
    page.launch(
        server_name=os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if on_space() else "127.0.0.1"),
        theme=THEME,
        css_paths=STATIC / "style.css",
        head=f'<script src="vote/static/vote.js"></script><script>{(STATIC / "paste.js").read_text()}</script>',
        app_kwargs={"routes": [Mount("/vote", vote_routes(site, studio))], "middleware": [Middleware(guard_routes)]},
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
    print(f"sketchcbr is running at {page.share_url or page.local_url}", flush=True)


def _endpoint(studio: Studio) -> None:
    def portrait(photo: dict | None, artist: str = DEFAULT_ARTIST) -> str:
        """Draw the largest face in a photo in an artist's hand, and return a 1024 px PNG."""
        with told():
            if not isinstance(photo, dict) or "path" not in photo:
                raise PhotoError("Send a photo.")
            sketch(photo["path"], studio.artist(artist)).save(path := studio.scratch.path("portrait.png"))
        return str(path)

    inputs = [gr.Image(label="photo", visible=False), gr.Textbox(DEFAULT_ARTIST, label="artist", visible=False)]
    output = gr.Image(label="portrait", visible=False)
    gr.Button(visible=False).click(
        portrait, inputs, output, api_name="sketch", **DRAWING | {"api_visibility": "public"}, **UNTOUCHED
    )
