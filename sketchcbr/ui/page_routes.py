"""The routes behind the page's script.

They bypass Gradio's events, of which the last to finish wins, and which reload the page when a connection breaks.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated
from urllib.parse import unquote

from fastapi import FastAPI, Header, Request
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException

from sketchcbr import SketchError
from sketchcbr.preview import Preview
from sketchcbr.see.photo import load_photo
from sketchcbr.ui import needs, sketch_actions, teach_actions
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.limits import TooFastError
from sketchcbr.ui.markup import Picture, explain, jpeg
from sketchcbr.ui.visit import VISIT_HEADER, Reply

VisitId = Annotated[str, Header(alias=VISIT_HEADER, pattern="^[0-9a-f]{32}$")]


def small_api() -> FastAPI:
    """Return an app that answers a refusal, or a full disk, with a sentence under "error"."""
    app = FastAPI(openapi_url=None)

    def refusal(status: int) -> Callable[[Request, Exception], Response]:
        return lambda _, error: JSONResponse({"error": explain(error)}, status)

    for kind, status in ((TooFastError, 429), (SketchError, 400), (OSError, 507)):
        app.add_exception_handler(kind, refusal(status))
    app.add_exception_handler(ValidationError, lambda *_: JSONResponse({}, 422))

    @app.exception_handler(HTTPException)
    def past_a_limit(_: Request, error: HTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    return app


def page_routes(backend: Backend) -> FastAPI:
    app, visits = small_api(), backend.visits

    @app.post("/sketch")
    async def sketch(
        request: Request, key: VisitId, action: Annotated[str, Header(alias=sketch_actions.ACTION_HEADER)]
    ) -> Reply:
        asked, visit = sketch_actions.SketchAction.model_validate_json(unquote(action)), visits.open(key)
        async with backend.scratch.received(request) as body:
            act = partial(sketch_actions.act, backend, visit, asked, body, partial(backend.secret.shown_by, request))
            return await backend.drawing.run(
                lambda: visit.sketch_channel.answer(asked.turn, act),
                need=0,  # It takes its memory once it is this action's turn.
            )

    @app.post("/teach")
    def teach(request: Request, key: VisitId, action: teach_actions.TeachAction) -> Reply:
        if action.do not in ("look", "cancel"):
            backend.secret.check_teacher(request)
        visit = visits.open(key)
        return visit.teach_channel.answer(action.turn, lambda: teach_actions.act(backend, visit, action))

    @app.post("/frame")
    async def frame(request: Request, key: VisitId, artist: str) -> Response:
        """Answer a webcam frame with its portrait, or with nothing if it shows no face."""
        visit = visits.open(key)
        visit.preview = preview = visit.preview or Preview()
        visits.used(visit)

        def show() -> Response:
            options = state.order.options if (state := visit.sketch_state) and state.order else None  # The Sketch tab's
            if not (image := preview(load_photo(path), backend.gallery.artist(artist), options)):
                return Response(status_code=204)
            afterwards = BackgroundTask(catch_up) if preview.behind else None
            return Response(jpeg(image), media_type="image/jpeg", background=afterwards)

        async def catch_up() -> None:
            with suppress(TooFastError):  # The next frame asks again.
                await backend.key_frames.run(preview.catch_up, need=0)

        async with backend.scratch.received(request) as path:
            return await backend.frames.run(show, needs.FRAME)

    @app.get("/picture/{name}")
    async def picture(name: str) -> Response:
        if found := Picture.served.get(name):
            return Response(found.content, 200, {"Cache-Control": "private, max-age=3600"}, f"image/{found.kind}")
        return Response(status_code=404)

    @app.post("/stay")
    async def stay(key: VisitId) -> None:
        visits.open(key)

    @app.post("/leave")
    async def leave(key: VisitId) -> None:
        visits.leave(key)

    return app
