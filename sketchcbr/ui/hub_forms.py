"""The Artists tab's forms for pulling an artist from the Hub and for publishing one there."""

from functools import partial
from typing import Any

import gradio as gr

from sketchcbr import ArtistError
from sketchcbr.artist import shelf
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.events import Updates, answer, message_box
from sketchcbr.ui.markup import notice

_SITTERS = "It is a full artist, and its sitters agree to have their pictures uploaded"


def pull_form(backend: Backend) -> Any:
    """Lay out the form, and return the event of a pull."""
    with gr.Column(variant="panel", min_width=280):
        name = gr.Textbox("", label="Hub artist to use", placeholder="owner/name")
        button = gr.Button("Add to the gallery")
        message = message_box("pulled")

    def pull(request: gr.Request, name: str) -> Updates:
        backend.secret.check_teacher(request)
        shelf.pull(name := name.strip())
        return {message: notice(f"{name} is now in the Sketch tab's gallery.")}

    return answer(partial(gr.on, [button.click, name.submit]), pull, [name], [], message, "Asking the Hub…")


def publish_form(backend: Backend) -> gr.Dropdown:
    """Lay out the form, and return its list of artists, which the tab keeps up to date."""
    with gr.Column(variant="panel", min_width=280):
        which = gr.Dropdown([], value=None, label="Artist to publish")
        repo = gr.Textbox("", label="Publish as", placeholder="owner/name")
        public, sitters = gr.Checkbox(label="Make it public"), gr.Checkbox(label=_SITTERS)
        button = gr.Button("Publish")
        message = message_box("published")

    def publish(request: gr.Request, which: str | None, repo: str, public: bool, sitters: bool) -> Updates:
        from sketchcbr import publishing

        backend.secret.check_teacher(request)
        if not which:
            raise ArtistError("Choose the artist to publish.")
        artist = backend.gallery.artist(which)
        if not artist.cases.merged and sitters is not True:
            raise ArtistError(
                f"{which} holds its sitters' faces; learn it again from averages of 8 or more drawings, "
                "or tick that its sitters agree."
            )
        address = publishing.publish(artist, repo.strip(), public is True, sitters is True)
        whom = "for everyone" if public is True else "in private"
        return {message: notice(f"Published {which}, {whom}: {address.rpartition('/commit/')[0] or address}")}

    answer(button.click, publish, [which, repo, public, sitters], [], message, "Uploading to the Hub…")
    return which
