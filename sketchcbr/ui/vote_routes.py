"""The voting page and its small JSON API. They bypass Gradio's queue, so votes never wait for sketches."""

import tempfile
import threading
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse, Response

from sketchcbr import PhotoError, SketchError
from sketchcbr.artist.catalogue import shipped_names
from sketchcbr.see.photo import MAX_BYTES
from sketchcbr.settings import on_space
from sketchcbr.study import voting
from sketchcbr.study.arena import deal_arena
from sketchcbr.study.site import Site, TooFastError
from sketchcbr.ui.privacy import disk_trouble
from sketchcbr.ui.studio import Studio

STATIC = Path(__file__).parent / "static"
Id = Annotated[str, Query(pattern="^v?[0-9a-f]{0,40}$")]


def address(request: Any) -> str:
    """Return who is asking, for rate limits only. A Space's proxy appends the true address to the header."""
    forwarded = request.headers.get("x-forwarded-for", "").rpartition(",")[2].strip()
    return forwarded if forwarded and on_space() else request.client.host


def vote_routes(site: Site, studio: Studio) -> FastAPI:
    app = FastAPI(openapi_url=None)
    waiting = threading.Semaphore(8)
    drawing = threading.Lock()

    @app.exception_handler(SketchError)
    def refuse(request: Request, error: SketchError) -> Response:
        return JSONResponse({"error": str(error)}, 429 if isinstance(error, TooFastError) else 400)

    @app.exception_handler(OSError)
    def no_room(request: Request, error: OSError) -> Response:
        return JSONResponse({"error": disk_trouble(error)}, 507)

    @app.post("/api/studies/{name}/join")
    def join(
        request: Request, name: str, participant: Annotated[str, Query(max_length=100, pattern=r"^[^\x00-\x1f]*$")] = ""
    ) -> dict:
        site.check_lasting()
        site.limit.spend(address(request), 5)
        voter = voting.enrol(site.store, name, participant)
        return voting.standing(site.store, name, voter) | {"voter": voter}

    @app.post("/api/studies/{name}/standing")
    def standing(name: str, voter: Id = "") -> dict:
        site.check_lasting()
        return voting.standing(site.store, name, voter)

    @app.post("/api/studies/{name}/vote")
    def vote(request: Request, name: str, voter: Id, token: Id, choice: str) -> dict:
        site.limit.spend(address(request), 1)
        if names := voting.vote(site.store, voter, token, choice):
            return {"stage": "revealed", "left": names[0], "right": names[1]}
        return voting.standing(site.store, name, voter)

    @app.get("/api/picture")
    def picture(token: Id, side: str) -> Response:
        return Response(
            voting.picture(site.store, token, side), media_type="image/png", headers={"Cache-Control": "no-store"}
        )

    @app.post("/api/arena")
    async def arena(request: Request, voter: Id = "") -> dict:
        site.limit.spend(address(request), 10)
        if not waiting.acquire(blocking=False):
            raise TooFastError("The queue is full; try again in a moment.")
        try:
            with tempfile.TemporaryDirectory(dir=studio.scratch.folder) as folder:
                with (photo := Path(folder, "photo")).open("wb") as file:
                    async for chunk in request.stream():
                        if file.write(chunk) and file.tell() > MAX_BYTES:
                            raise PhotoError(f"This file is over {MAX_BYTES // 10**6} MB; save it as a smaller JPEG.")

                def deal() -> dict:
                    with drawing:
                        artists = {name: studio.artist(name) for name in shipped_names()}
                        return deal_arena(site.store, artists, voter, photo if photo.stat().st_size else None)

                return await run_in_threadpool(deal)
        finally:
            waiting.release()

    @app.get("/static/vote.js")
    def script() -> Response:
        return FileResponse(STATIC / "vote.js", media_type="text/javascript")

    @app.get("/{name}")
    def page(name: str) -> Response:
        return FileResponse(STATIC / "vote.html", headers={"Referrer-Policy": "no-referrer"})

    return app
