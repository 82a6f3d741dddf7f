"""Keep visitors' photos short-lived and theirs, where Gradio's defaults would not."""

import base64
import os
import re
import shutil
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sketchcbr.errors import SketchError
from sketchcbr.files import writing

LIFETIME = 180  # Seconds that an upload or a result stays on disk
MAX_SCRATCH_BYTES = 2_000_000_000
# Gradio would fetch any address after file= or proxy=, save a session for a deep link, and run ffmpeg.
_CLOSED = re.compile(r"/gradio_api/(proxy=|file[=/]\s*\w+:/|deep_link|process_recording|run-history)", re.I)


class Scratch:
    """This process's folder of uploads and results, inside Gradio's usual one."""

    def __init__(self) -> None:
        self._parent = Path(os.environ.get("GRADIO_TEMP_DIR") or tempfile.gettempdir()).resolve()
        self._parent.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="sketchcbr-scratch-", dir=self._parent))
        os.environ["GRADIO_TEMP_DIR"] = str(self.folder)

    def path(self, name: str) -> Path:
        """Return a new path that nobody can guess."""
        return self.folder / uuid.uuid4().hex / name

    def private(self) -> tempfile.TemporaryDirectory:
        """Return a folder that Gradio does not serve. It is swept like the rest unless it is kept fresh."""
        return tempfile.TemporaryDirectory(prefix="sketchcbr-scratch-", dir=self._parent)

    def put(self, image: Image.Image, name: str = "picture.jpg") -> str:
        with writing(path := self.path(name), durable=False) as draft:
            image.save(draft, quality=92)
        return str(path)

    def sweep(self) -> None:
        """Delete what is old, then the oldest beyond the size limit, and what a killed process left behind."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        os.utime(self.folder)
        entries = []
        for entry in [*self.folder.iterdir(), *set(self._parent.glob("sketchcbr-scratch-*")) - {self.folder}]:
            with suppress(OSError):
                facts = [path.stat() for path in (entry, *entry.glob("*"))]
                entries.append((max(fact.st_mtime for fact in facts), sum(fact.st_size for fact in facts), entry))
        kept = 0
        for changed, size, entry in sorted(entries, reverse=True):
            kept += size
            if time.time() - changed > LIFETIME or (kept > MAX_SCRATCH_BYTES and entry.parent == self.folder):
                shutil.rmtree(entry, ignore_errors=True)

    def admit(self, value: Any) -> Any:
        """Return an event's input with inline pictures written out; refuse any file that was not uploaded."""
        if isinstance(value, list):
            return [self.admit(item) for item in value]
        if not isinstance(value, dict):
            return value
        if not {"path", "url"} & set(value):
            return {key: self.admit(item) for key, item in value.items()}
        if str(value.get("url")).startswith("data:"):  # A webcam frame. Gradio would keep it in the session.
            with writing(path := self.path("frame"), durable=False) as draft, suppress(ValueError):
                draft.touch()
                draft.write_bytes(base64.b64decode(value["url"].partition(",")[2]))
        else:
            path = Path(os.path.realpath(str(value.get("path")).replace("\0", "")))
        if self.folder not in path.parents:
            raise SketchError("Upload the file itself; this app reads no path or address.")
        if not path.is_file():
            raise SketchError("That upload was deleted after a few minutes; please send it again.")
        return {"path": str(path), "orig_name": path.name, "meta": {"_type": "gradio.FileData"}}


class PrivateBlocks(gr.Blocks):
    """Blocks whose events read uploaded files only."""

    scratch: Scratch

    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *args: Any, **kwargs: Any) -> Any:
        try:
            inputs = self.scratch.admit(inputs)
        except SketchError as error:
            raise gr.Error(str(error), print_exception=False) from None
        return await super().preprocess_data(block_fn, inputs, *args, **kwargs)


def close_routes(app: ASGIApp) -> ASGIApp:
    """Middleware that turns off the routes in `_CLOSED`."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        closed = scope["type"] == "http" and _CLOSED.search(scope["path"])
        await (PlainTextResponse("This app has no such route.", 403) if closed else app)(scope, receive, send)

    return guarded
