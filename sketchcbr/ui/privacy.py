"""Keep visitors' photos short-lived and theirs, where Gradio's defaults would not."""

import base64
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sketchcbr.errors import SketchError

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

    def put(self, image: Image.Image) -> str:
        with self._writing("picture.jpg") as path:
            image.save(path, quality=92)
        return str(path)

    @contextmanager
    def _writing(self, name: str) -> Iterator[Path]:
        try:
            (path := self.path(name)).parent.mkdir(parents=True)
            yield path
        except OSError as error:
            raise SketchError(disk_trouble(error)) from error

    def sweep(self) -> None:
        """Delete what is old, then the oldest beyond the size limit, and what a killed process left behind."""
        with suppress(OSError):  # A full disk is when it matters most to go on.
            self.folder.mkdir(mode=0o700, exist_ok=True)
            os.utime(self.folder)
        entries = []
        for entry in [*self.folder.glob("*"), *set(self._parent.glob("sketchcbr-scratch-*")) - {self.folder}]:
            with suppress(OSError):
                facts = [path.stat() for path in (entry, *entry.glob("*"))]
                entries.append((max(fact.st_mtime for fact in facts), sum(fact.st_size for fact in facts), entry))
        kept = 0
        for changed, size, entry in sorted(entries, reverse=True):
            kept += size
            if time.time() - changed > LIFETIME or (kept > MAX_SCRATCH_BYTES and entry.parent == self.folder):
                with suppress(OSError):  # An upload that broke off is a bare file.
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    def admit(self, value: Any) -> Any:
        """Return an event's input with inline pictures written out; refuse any file that was not uploaded."""
        if isinstance(value, list):
            return [self.admit(item) for item in value]
        if not isinstance(value, dict):
            return value
        if not {"path", "url"} & set(value):
            return {key: self.admit(item) for key, item in value.items()}
        if str(value.get("url")).startswith("data:"):  # A webcam frame. Gradio would keep it in the session.
            with self._writing("frame") as path, suppress(ValueError):
                path.touch()
                path.write_bytes(base64.b64decode(value["url"].partition(",")[2]))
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


def disk_trouble(error: OSError) -> str:
    return f"The server cannot use its disk ({error.strerror}); try again in a few minutes, or tell its host."


def guard_routes(app: ASGIApp) -> ASGIApp:
    """Middleware that turns off the routes in `_CLOSED`, and says why an upload could not be kept."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        closed = scope["type"] == "http" and _CLOSED.search(scope["path"])
        try:
            await (PlainTextResponse("This app has no such route.", 403) if closed else app)(scope, receive, send)
        except OSError as error:
            if not scope.get("path", "").endswith("/upload"):
                raise
            await PlainTextResponse(disk_trouble(error), 507)(scope, receive, send)

    return guarded
