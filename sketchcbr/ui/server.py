"""Start the app."""

import os
import shutil
import signal
import threading

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import Mount

from sketchcbr.settings import on_space
from sketchcbr.study.site import Site
from sketchcbr.ui.page import build_page
from sketchcbr.ui.privacy import close_routes
from sketchcbr.ui.studio import Studio
from sketchcbr.ui.vote_routes import STATIC, vote_routes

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
    color_accent="*primary_600",
)


def serve() -> None:
    """Serve until interrupted: on loopback, except on a Space or where GRADIO_SERVER_NAME says otherwise."""
    studio, site, stop = Studio(), Site(), threading.Event()
    threading.Thread(target=studio.warm, daemon=True).start()
    mirroring = threading.Thread(target=site.mirror.keep if site.mirror else None, args=[stop], daemon=True)
    mirroring.start()
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: stop.set())
    page = build_page(studio, site)
    try:
        page.launch(
            server_name=os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if on_space() else "127.0.0.1"),
            theme=THEME,
            css_paths=STATIC / "style.css",
            head='<script src="vote/static/vote.js"></script>',
            app_kwargs={
                "routes": [Mount("/vote", vote_routes(site, studio))],
                "middleware": [Middleware(close_routes)],
            },
            max_file_size=MAX_UPLOAD,
            max_threads=64,
            state_session_capacity=500,
            footer_links=["api"],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            prevent_thread_lock=True,
        )
        studio.sweep()
        while not stop.wait(15):
            studio.sweep()
    finally:
        page.close(verbose=False)
        stop.set()
        mirroring.join(25)
        shutil.rmtree(studio.scratch.folder, ignore_errors=True)
