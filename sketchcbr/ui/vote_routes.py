"""The voting page and its small JSON API. They bypass Gradio's queue, so votes never wait for sketches."""

import re
from typing import Annotated

from fastapi import FastAPI, Query, Request
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from sketchcbr.artist.catalogue import shipped_artist, shipped_names
from sketchcbr.study import voting
from sketchcbr.study.arena import deal_arena
from sketchcbr.study.studies import ARENA
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.host import address
from sketchcbr.ui.markup import STATIC, TEMPLATES
from sketchcbr.ui.page_routes import small_api

Id = Annotated[str, Query(pattern="^v?[0-9a-f]{0,40}$")]


def vote_routes(backend: Backend) -> FastAPI:
    app, box = small_api(), backend.ballot_box

    @app.post("/api/studies/{name}/join")
    def join(
        request: Request, name: str, participant: Annotated[str, Query(max_length=100, pattern=r"^[^\x00-\x1f]*$")] = ""
    ) -> dict:
        box.check_lasting()
        backend.voting_rate.spend(address(request), 5)
        voter = voting.enrol(box.store, name, participant)
        return voting.standing(box.store, name, voter) | {"voter": voter}

    @app.post("/api/studies/{name}/standing")
    def standing(name: str, voter: Id = "") -> dict:
        box.check_lasting()
        return voting.standing(box.store, name, voter)

    @app.post("/api/studies/{name}/vote")
    def vote(request: Request, name: str, voter: Id, token: Id, choice: str) -> dict:
        if name != ARENA:
            box.check_restored()
        backend.voting_rate.spend(address(request), 1)
        if names := voting.vote(box.store, voter, token, choice):
            return {"stage": "revealed", "left": names[0], "right": names[1]}
        return voting.standing(box.store, name, voter)

    @app.get("/api/picture")
    def picture(token: Id, side: str) -> Response:
        return Response(
            voting.picture(box.store, token, side), media_type="image/png", headers={"Cache-Control": "no-store"}
        )

    @app.post("/api/arena")
    async def arena(request: Request, voter: Id = "") -> dict:
        backend.voting_rate.spend(address(request), 10)
        artists = {name: shipped_artist(name) for name in shipped_names()}
        async with backend.scratch.received(request) as upload:  # It joins the queue only once it has arrived.
            photo = upload if upload.stat().st_size else None
            return await backend.drawing.run(lambda: deal_arena(box.store, artists, voter, photo))

    @app.get("/static/vote.js")
    def script() -> Response:
        return FileResponse(STATIC / "vote.js", media_type="text/javascript")

    @app.get("/{name}")
    def page() -> Response:
        return HTMLResponse(TEMPLATES.get_template("vote.html").render(), headers={"Referrer-Policy": "no-referrer"})

    @app.get("/{path:path}")
    def elsewhere(request: Request, path: str) -> Response:
        """Addresses are relative, as the app may be under any prefix of a proxy's."""
        if re.fullmatch(r"[\w-]+/", path):
            return RedirectResponse(f"../{path[:-1]}?{request.url.query}")
        return HTMLResponse(
            TEMPLATES.get_template("no-study.html").render(up="../" * path.count("/")), 404 if path else 200
        )

    return app


def vote_mounts(backend: Backend) -> list[BaseRoute]:
    return [Route("/vote", lambda _: RedirectResponse("vote/")), Mount("/vote", vote_routes(backend))]
