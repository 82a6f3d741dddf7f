"""The open arena: two blind sketches of one photo. Neither the photo nor the sketches are stored."""

import base64
import secrets
import time
from collections.abc import Mapping
from typing import Any

from sketchcbr.artist.model import Artist
from sketchcbr.pipeline import can_draw, sketch
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.see.photo import Source
from sketchcbr.see.sitter import find_sitters
from sketchcbr.study.store import Store, ballots
from sketchcbr.study.studies import ARENA, middle_name
from sketchcbr.study.voting import ballot, blind, new_voter

SIZE = 640
ABANDONED = 24 * 3600  # Seconds after which an unanswered ballot is deleted


def deal_arena(store: Store, artists: Mapping[str, Artist], voter: str, photo: Source | None) -> dict[str, Any]:
    """Return a ballot, with its pictures inline, on the visitor's photo or else an example."""
    chance = secrets.SystemRandom()
    contenders = [(name, "portrait") for name in artists]
    for method in ("lines", "filter"):
        if able := [name for name, artist in artists.items() if can_draw(artist, method)]:
            contenders.append((chance.choice(able), method))
    question = chance.choice(EXAMPLES) if photo is None else "own photo"
    sitter = find_sitters(example(question) if photo is None else photo, limit=1)[0]
    sides = chance.sample(contenders, 2)
    results = [sketch(sitter, artists[name], method=method, size=SIZE) for name, method in sides]
    names = [{"portrait": name, "filter": method}.get(method, f"{name}:{method}") for name, method in sides]
    row = ballot(ARENA, voter or new_voter(), question, *names, shown=time.time())
    with store.begin() as db:
        unanswered = (ballots.c.study == ARENA, ballots.c.choice.is_(None))
        db.execute(ballots.delete().where(*unanswered, ballots.c.shown < time.time() - ABANDONED))
        db.execute(ballots.insert(), row)
    shown = {"left": results[0].image, "middle": results[0].steps[0].image.reduce(2), "right": results[1].image}
    pictures = {
        side: "data:image/png;base64," + base64.b64encode(blind(image)).decode() for side, image in shown.items()
    }
    return {
        "stage": "ballot",
        "question": "Which is the better portrait?",
        "token": row["token"],
        "voter": row["voter"],
        "middle": middle_name(grey=False),
        "pictures": pictures,
    }
