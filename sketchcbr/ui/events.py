"""Keywords that events share."""

from typing import Any

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "concurrency_limit": 4}
# Sketches take turns on the two cores, and nothing else waits for them.
DRAWING: dict[str, Any] = PRIVATE | {"concurrency_id": "drawing", "concurrency_limit": 2}
# Photos reach their handler as the untouched file: Gradio's own decoding drops alpha and clips 16 bits.
UNTOUCHED: dict[str, Any] = {"preprocess": False}
SAVE_FILE = """file => {
    if (file) Object.assign(document.createElement("a"), {href: file.url, download: file.orig_name}).click();
}"""
