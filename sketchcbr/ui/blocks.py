"""Our changes to what Gradio does not document. requirements.txt bounds its version, and the tests try each."""

from typing import Any

import gradio as gr

from sketchcbr.errors import SketchError
from sketchcbr.ui.scratch import Scratch

QUEUE_LOOKS = 0.004  # Seconds between them. Gradio takes a thousand a second, and each takes the GIL from a sketch.


class PrivateBlocks(gr.Blocks):
    """Blocks whose events read uploaded files only."""

    def __init__(self, scratch: Scratch, **options: Any) -> None:
        super().__init__(analytics_enabled=False, **options)
        self._scratch = scratch
        self.space_id = None  # Else Gradio adds the Hub's header, which fetches fonts and more from outside hosts.

    def slow_the_queue(self) -> None:
        self._queue.sleep_when_free = max(self._queue.sleep_when_free, QUEUE_LOOKS)

    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *args: Any, **kwargs: Any) -> Any:
        try:
            inputs = self._admit(inputs)
        except SketchError as error:
            raise gr.Error(str(error), print_exception=False) from None
        return await super().preprocess_data(block_fn, inputs, *args, **kwargs)

    def _admit(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._admit(item) for item in value]
        if not isinstance(value, dict):
            return value
        if not {"path", "url"} & set(value):
            return {key: self._admit(item) for key, item in value.items()}
        path = self._scratch.upload(str(value.get("path")))
        return {"path": str(path), "orig_name": path.name, "meta": {"_type": "gradio.FileData"}}
