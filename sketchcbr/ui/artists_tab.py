"""The Artists tab: teach an artist, look after one's own, pull one from the Hub or publish one there."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from sketchcbr.settings import settings
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.events import PRIVATE, Updates, bare, follow, send, slot
from sketchcbr.ui.host import CLOSED
from sketchcbr.ui.hub_forms import publish_form, pull_form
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
            pulled = pull_form(backend)
            to_publish = publish_form(backend)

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
