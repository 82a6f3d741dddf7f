"""The host's form for a taught or pulled artist: rename it, reword it, read its report again or remove it."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from sketchcbr import ArtistError
from sketchcbr.artist import shelf
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.events import Updates, answer, message_box
from sketchcbr.ui.markup import Picture, fragments, notice

TEXTS = {"description": "Its description", "credit": "Its credit", "terms": "Its terms"}


class ShelfForm:
    def __init__(self, backend: Backend) -> None:
        self._secret, self._gallery = backend.secret, backend.gallery
        self._sheet: Picture | None = None  # Of the report that was opened last
        gr.Markdown("### Your artists")
        self.chosen = gr.Dropdown([], value=None, label="Taught or pulled here")
        with gr.Column(visible=False) as self._details:
            with gr.Row():
                self._name = gr.Textbox("", label="Its name", max_length=1000, min_width=180)
                self._texts = [gr.Textbox("", label=label, max_length=1000, min_width=180) for label in TEXTS.values()]
            with gr.Row():
                save, report, remove = (
                    gr.Button(label, min_width=110) for label in ("Save changes", "Show its report", "Remove…")
                )
            with gr.Column(visible=False) as self._sure:
                gr.Markdown("Delete this artist and its report from this server? A copy on the Hub stays there.")
                with gr.Row():
                    keep, confirm = gr.Button("Keep it"), gr.Button("Delete it for good", variant="stop")
        self._message = message = message_box("shelf-message")
        self._shown = shown = [self.chosen, self._details, self._sure, self._name, *self._texts]
        self.refill(self.chosen.input)
        answer(report.click, self._report, [self.chosen], [], message)
        for button, asking in ((remove, "true"), (keep, "false")):
            button.click(None, None, self._sure, js=f"() => ({{__type__: 'update', visible: {asking}}})")
        saved = answer(save.click, self._save, [self.chosen, self._name, *self._texts], shown, message)
        removed = answer(confirm.click, self._remove, [self.chosen], shown, message)
        self.changes = [saved.then, removed.then]

    def choices(self, host: bool) -> Updates:
        names = shelf.names() * host
        info = "Choose one to rename, reword or remove." if names else "None yet: teach one above, or add one below."
        return {self.chosen: gr.update(choices=names, info=info)}

    def refill(self, trigger: Callable[..., Any]) -> None:
        answer(trigger, self._fill, [self.chosen], self._shown, self._message)

    def _fill(self, request: gr.Request, name: str | None) -> Updates:
        if not name:
            return {}
        self._secret.check(request)
        updates = {self._details: gr.update(visible=True), self._sure: gr.update(visible=False), self._name: name}
        try:
            card = shelf.load(name).card
        except ArtistError as error:  # It can still be removed.
            return updates | dict.fromkeys(self._texts, "") | {self._message: notice(error, "problem")}
        return updates | {box: getattr(card, field) for field, box in zip(TEXTS, self._texts, strict=True)}

    def _save(self, request: gr.Request, name: str, new_name: str, *texts: str) -> Updates:
        self._secret.check(request)
        if (new_name := new_name.strip()) != name:
            shelf.rename(name, new_name)
            self._gallery.renamed[name] = new_name
        card = shelf.load(new_name).card
        # Only what was changed, as a pulled artist goes on following the Hub in the rest.
        changed = {field: text for field, text in zip(TEXTS, texts, strict=True) if text != getattr(card, field)}
        shelf.edit(new_name, **changed)
        return {
            self.chosen: gr.update(choices=shelf.names(), value=new_name),
            self._message: notice(f"{new_name} is saved."),
        }

    def _report(self, request: gr.Request, name: str) -> Updates:
        self._secret.check(request)
        report = shelf.report(name)
        self._sheet = Picture(report.sheet)
        return {self._message: str(fragments.report(report, self._sheet.url))}

    def _remove(self, request: gr.Request, name: str) -> Updates:
        self._secret.check(request)
        shelf.remove(name)
        self._sheet = None
        return {
            self.chosen: gr.update(choices=shelf.names(), value=None),
            self._details: gr.update(visible=False),
            self._message: notice(f"{name} is removed."),
        }
