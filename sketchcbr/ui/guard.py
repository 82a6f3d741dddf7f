"""What the server does not take: Gradio's risky routes, and slow or huge requests."""

import re

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchcbr.see.photo import MAX_BYTES
from sketchcbr.ui.markup import explain

PATIENCE = 20  # Seconds by which a request's body may fall behind the slowest pace
SLOWEST = 5_000  # Bytes a second
MAX_UPLOAD = 200_000_000  # Bytes in one file of a form, such as a zip of pairs
MAX_DATA = 1_000_000  # Bytes in a body that is read into memory
# These bodies go to disk. The decoder refuses a photo that is too large, in its own words.
_LARGE_BODIES = {"/upload": 10 * MAX_UPLOAD, "/page/sketch": MAX_BYTES + 1, "/api/arena": MAX_BYTES + 1}
# Gradio would fetch any address after file= or proxy=, save a session for a deep link, and run ffmpeg.
_CLOSED = re.compile(r"/gradio_api/(proxy=|file[=/]\s*\w+:/|deep_link|process_recording|run-history)", re.I)


def guard(app: ASGIApp) -> ASGIApp:
    """Middleware that turns off the routes in `_CLOSED`, bounds each body, and says why an upload was not kept."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        path = scope["path"]
        if _CLOSED.search(path):
            return await PlainTextResponse("This app has no such route.", 403)(scope, receive, send)
        limit = next((size for ending, size in _LARGE_BODIES.items() if path.endswith(ending)), MAX_DATA)
        try:
            await app(scope, _bounded(receive, limit), send)
        except ClientDisconnect:  # There is nobody left to tell.
            pass
        except OSError as error:
            if not path.endswith("/upload"):
                raise
            await PlainTextResponse(explain(error), 507)(scope, receive, send)

    return guarded


def _bounded(receive: Receive, limit: int) -> Receive:
    """Return a `receive` that gives up on a body which stalls, trickles or runs past `limit` bytes."""
    size, credit, whole = 0, float(PATIENCE), False

    async def bounded() -> Message:
        nonlocal size, credit, whole
        if whole:  # What follows is the wait for a disconnection, which may take any time.
            return await receive()
        start = anyio.current_time()
        try:
            with anyio.fail_after(credit):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "The upload stalled; send it again.", {"Connection": "close"}) from None
        length, whole = len(message.get("body", b"")), not message.get("more_body")
        credit = min(PATIENCE, credit - (anyio.current_time() - start) + length / SLOWEST)
        if (size := size + length) > limit:
            raise HTTPException(413, f"This is over {limit // 10**6} MB; send a smaller file.")
        return message

    return bounded
