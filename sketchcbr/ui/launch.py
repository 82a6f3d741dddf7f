"""Put the page on the network, with its theme, scripts and routes."""

import os

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import Mount

from sketchcbr.settings import on_space, settings
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.guard import MAX_UPLOAD, guard
from sketchcbr.ui.markup import STATIC
from sketchcbr.ui.page_routes import page_routes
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
