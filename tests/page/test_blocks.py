"""What we change inside Gradio still takes effect. test_server.py tries that events read no path."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import gradio as gr

from sketchcbr.ui.blocks import QUEUE_LOOKS, PrivateBlocks


def test_an_idle_queue_rests_between_its_looks(monkeypatch):
    page, rests = PrivateBlocks(None).queue(), []
    page.slow_the_queue()

    async def rest(seconds):
        rests.append(seconds)
        page._queue.stopped = True

    monkeypatch.setattr(asyncio, "sleep", rest)
    with ThreadPoolExecutor() as pool:  # Playwright may be running a loop in this thread.
        pool.submit(asyncio.run, page._queue.start_processing()).result()
    assert min(rests) >= QUEUE_LOOKS


def test_a_space_s_page_gets_no_header_from_the_hub(monkeypatch):
    for name, value in {"SYSTEM": "spaces", "SPACE_ID": "ada/app"}.items():
        monkeypatch.setenv(name, value)
    assert gr.Blocks(analytics_enabled=False).get_config_file()["space_id"] == "ada/app"
    assert PrivateBlocks(None).get_config_file()["space_id"] is None
