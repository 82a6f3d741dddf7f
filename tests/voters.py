"""A small study, and simulated voters for it."""

import numpy as np
from PIL import Image

from sketchcbr.study import voting
from sketchcbr.study.studies import MIDDLE, Study, add_study


def add_trial(store, name="trial", questions=10, **details):
    """Method "alpha" is blank and "beta" is noise, so that their compressed sizes differ most."""
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (50, 40), np.uint8))
    own = {"alpha": Image.new("L", (40, 50), 255), "beta": noise, MIDDLE: Image.new("L", (40, 50), 99)}
    add_study(store, Study(name, "Which?", length=questions, **details), {f"q{n}": own for n in range(questions)})


def answer(store, name="trial", count=10, voter=None, participant=""):
    voter = voter or voting.enrol(store, name, participant)
    for _ in range(count):
        voting.vote(store, voter, voting.standing(store, name, voter)["token"], "left")
    return voter


def answer_over_http(client, acknowledged, name="trial"):
    """Answer a whole questionnaire, adding each vote that the server acknowledges to a list."""
    state = client.post(f"/vote/api/studies/{name}/join").raise_for_status().json()
    voter = state["voter"]
    while state["stage"] == "ballot":
        vote = {"voter": voter, "token": state["token"], "choice": "right"}
        state = client.post(f"/vote/api/studies/{name}/vote", params=vote).raise_for_status().json()
        acknowledged.append(vote["token"])
