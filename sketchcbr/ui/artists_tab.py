"""The Artists tab: teach an artist, look after one's own, pull one from the Hub or publish one there."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr

from sketchcbr import ArtistError
from sketchcbr.artist import shelf
from sketchcbr.settings import settings
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.events import PRIVATE, Updates, answer, bare, follow, message_box, send, slot
from sketchcbr.ui.host import CLOSED
from sketchcbr.ui.lock import Lock
from sketchcbr.ui.markup import notice
from sketchcbr.ui.shelf_form import ShelfForm

_TEACH = (
    "### Teach your own artist\nGive your drawings of faces: one is enough to start, and 20 are plenty. If you drew "
    "8 or more from photos, add those under matching names, such as `anna.jpg` and `anna_sketch.png`, and it also "
    "learns how you exaggerate. Your files and corrections stay until you close this page."
)
_MERGED = "Keep only averages of 8 or more drawings, so that the artist is safe to publish"
_FEWER = "With fewer than 8, the artist holds the faces that were drawn: publish it only if their sitters agree."
_SITTERS = "It is a full artist, and its sitters agree to have their pictures uploaded"
_LOCKED = "Teaching, changing and publishing artists"
_ON_LEARNED = "document.addEventListener('learned', event => trigger('submit', {name: event.detail}))"


def artists_tab(backend: Backend, page: gr.Blocks, tab: gr.Tab) -> list[Callable[..., Any]]:
    """Lay out the tab, and return the triggers after which the gallery may have changed."""
    notes = bare(js_on_load=_ON_LEARNED, elem_classes="slot")
    lock = Lock(backend.secret, _LOCKED if settings().teaching is None else "Renaming and removing artists")
    with gr.Column(visible=False) as teaching:
        _teach_form(page)
    with gr.Column(visible=False, elem_id="shelf") as own:
        kept = ShelfForm(backend)
    with gr.Column(visible=False) as sharing:
        gr.Markdown("### Share through the Hugging Face Hub")
        with gr.Row(equal_height=False):
            pulled = _pull_form(backend)
            to_publish = _publish_form(backend)

    def opened(request: gr.Request, published: str | None) -> Updates:
        backend.gallery.refresh()
        host, updates = lock.check(request)
        teacher = host if settings().teaching is None else settings().teaching
        # Why an artist is left out may name the host's folders.
        said = [*backend.gallery.notes * host, *[CLOSED] * (settings().teaching is False)]
        names = list(backend.gallery.artists)
        moved = {} if published in names else {"value": backend.gallery.successor(published)}
        updates |= kept.choices(host)
        return updates | {
            notes: "".join(map(notice, said)),
            teaching: gr.update(visible=teacher),
            sharing: gr.update(visible=teacher),
            own: gr.update(visible=host),
            to_publish: gr.update(choices=names, **moved),
        }

    def learned(request: gr.Request, event: gr.EventData) -> Updates:
        updates = opened(request, event.name)
        return updates | {to_publish: updates[to_publish] | {"value": event.name}}

    shown = [notes, teaching, own, sharing, kept.chosen, to_publish, *lock.outputs]
    changes = [pulled.then, *kept.changes]
    for trigger in (tab.select, lock.tried, *changes):
        trigger(opened, to_publish, shown, **PRIVATE)
    taught = notes.submit(learned, None, shown, **PRIVATE)
    for event in (taught, pulled):  # Either may have replaced the artist whose texts the form holds.
        kept.refill(event.then)
    return [taught.then, *changes]


def _teach_form(page: gr.Blocks) -> None:
    """Lay out the form whose actions `teach_actions` answers."""
    gr.Markdown(_TEACH)
    box = {"height": 150, "min_width": 200}
    with gr.Row():
        controls = {
            "sketches": gr.File(label="Drawings", file_count="multiple", elem_id="drawings", **box),
            "photos": gr.File(label="Their photos, if any", file_count="multiple", elem_id="photos", **box),
            "archive": gr.File(label="Or a zip of them", elem_id="zip", **box),
        }
    send(gr.Button("Check the drawings", variant="primary").click, "teach", do="check", beside="check-problem")
    for name in ("check-problem", "found", "matched"):
        slot(name)
    with gr.Column(elem_id="reviewing"):
        with gr.Row(equal_height=False):
            with gr.Column(min_width=280):
                slot("pairs")
            with gr.Column(min_width=280):
                slot("scan")
                slot("pair-problem")
                controls["together"] = gr.Checkbox(label="Carry the other points along")
        with gr.Row():
            for name, label in (("name", "Artist's name"), ("credit", "Credit"), ("terms", "Terms of use")):
                controls[name] = gr.Textbox("", label=label, max_length=1000, min_width=180)
        controls["merged"] = gr.Checkbox(True, label=_MERGED, info=_FEWER)
        controls["replace"] = gr.Checkbox(label="Replace an artist of the same name")
        send(gr.Button("Learn this artist", variant="primary").click, "teach", do="learn", beside="learn-problem")
        slot("learn-problem")
        slot("report")
    follow(page, "teach", controls)


def _pull_form(backend: Backend) -> Any:
    with gr.Column(variant="panel", min_width=280):
        name = gr.Textbox("", label="Hub artist to use", placeholder="owner/name")
        button = gr.Button("Add to the gallery")
        message = message_box("pulled")

    def pull(request: gr.Request, name: str) -> Updates:
        backend.secret.check_teacher(request)
        shelf.pull(name := name.strip())
        return {message: notice(f"{name} is now in the Sketch tab's gallery.")}

    return answer(partial(gr.on, [button.click, name.submit]), pull, [name], [], message, "Asking the Hub…")


def _publish_form(backend: Backend) -> gr.Dropdown:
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
