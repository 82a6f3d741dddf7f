"""The Sketch tab: a photo in, a portrait out, without a further click."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr

from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.pipeline import MAX_EXAGGERATION
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.ui.events import DRAWING, PRIVATE, SAVE_FILE, UNTOUCHED
from sketchcbr.ui.picker import artist_picker
from sketchcbr.ui.sketching import EMPTY, Changes, Settings, Sketching
from sketchcbr.ui.studio import Studio, notice, told

METHODS = {
    "Whole portrait": "portrait",
    "Blended cases (Jin, Xu and Geng)": "cbr",
    "Fitted lines (Chen et al.)": "lines",
    "One case alone": "single-case",
    "Plain pencil filter": "filter",
}
_METHODS_INFO = "As published, cases draw the face without hair. Only whole portraits and lines have strokes to save."
DOWNLOADS = {"Save PNG": "png", "Save SVG": "svg", "Save animation": "gif"}
_CHANGING = ("photo", "faces", "everyone", "message", "picture", "slider", "styles", "file")


class SketchTab:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        with gr.Row(equal_height=False, elem_id="studio"):
            with gr.Column(scale=2, min_width=300, elem_id="inputs"):
                self._inputs()
            with gr.Column(scale=3, min_width=300, elem_id="outputs"):
                self._outputs()
        self._wire()

    def _inputs(self) -> None:
        self.photo = gr.Image(
            label="Your photo",
            sources=["upload", "webcam", "clipboard"],
            height=300,
            buttons=[],
            elem_id="photo",
            webcam_options=gr.WebcamOptions(mirror=False),
            placeholder="# Drop a photo here\nor click to choose one, or paste it",
        )
        with gr.Row(elem_id="examples"):
            self.examples = {name: gr.Button(f"Try {name}", size="sm", min_width=120) for name in EXAMPLES}
        with gr.Column(elem_id="group"):
            self.faces = gr.Image(label="Click a face to draw it", interactive=False, buttons=[], elem_id="faces")
            self.everyone = gr.Checkbox(label="Draw everyone")
        self.artist = artist_picker(self.studio)
        self.exaggeration = gr.Slider(
            0,
            MAX_EXAGGERATION,
            1,
            step=0.25,
            label="Exaggeration",
            info="0 is none, 1 is the artist's own, 4 is caricature.",
        )
        self.credit = gr.HTML(self._credit(DEFAULT_ARTIST), padding=False)
        with gr.Accordion("Advanced: the papers' methods, frame and size", open=False):
            self.method = gr.Radio(list(METHODS.items()), value="portrait", label="Method", info=_METHODS_INFO)
            self.frame = gr.Radio(
                [("Head and shoulders", "head"), ("As in the photo", "photo")], value="head", label="Frame"
            )
            self.size = gr.Radio([1024, 2048, 4096], value=1024, label="Size of the download, in pixels")

    def _outputs(self) -> None:
        self.message = gr.HTML(notice(EMPTY), padding=False, elem_id="message")
        self.view = gr.State("picture")
        with gr.Tabs():
            with gr.Tab("Portrait") as plain:
                self.picture = gr.Image(
                    label="Portrait",
                    show_label=False,
                    interactive=False,
                    buttons=["fullscreen"],
                    elem_id="sketch",
                    elem_classes="paper",
                )
            with gr.Tab("Before and after") as compared:
                self.slider = gr.ImageSlider(
                    label="Before and after",
                    show_label=False,
                    interactive=False,
                    buttons=[],
                    max_height=620,
                    elem_id="slider",
                    elem_classes="paper",
                )
            with gr.Tab("All styles") as styled:
                self.styles = gr.Gallery(
                    label="All styles",
                    show_label=False,
                    columns=2,
                    height="auto",
                    object_fit="contain",
                    interactive=False,
                    buttons=["fullscreen"],
                    elem_id="styles",
                )
        self.views = {"picture": plain, "slider": compared, "styles": styled}
        with gr.Row(elem_id="downloads"):
            self.buttons = {
                suffix: gr.Button(label, variant="primary" if suffix == "png" else "secondary", min_width=120)
                for label, suffix in DOWNLOADS.items()
            }
        self.file = gr.File(visible="hidden")

    def on(self, trigger: Callable[..., Any], action: Callable[..., Changes], *inputs: Any, **options: Any) -> Any:
        """Wire `action(sketching, event, *inputs)`, which takes its turn with other visitors' sketches."""

        def handle(request: gr.Request, event: gr.EventData, *values: Any) -> list:
            own = Sketching(self.studio, self.studio.visit(request), Settings(*values[len(inputs) :]))
            with told():
                changes = action(own, event, *values[: len(inputs)])
            return [changes.get(name, gr.skip()) for name in _CHANGING]

        controls, outputs = ([getattr(self, name) for name in names] for names in (Settings._fields, _CHANGING))
        options |= DRAWING | {"show_progress": "full", "show_progress_on": self.picture}
        return trigger(handle, [*inputs, *controls], outputs, **options)

    def _wire(self) -> None:
        latest = {"trigger_mode": "always_last"}
        upload = partial(self.photo.input, **latest, **UNTOUCHED)
        self.on(upload, lambda own, _, file: own.take(file and file["path"]), self.photo)
        for name, button in self.examples.items():
            self.on(button.click, lambda own, _, name=name: own.take(example(name)))
        self.on(self.faces.select, lambda own, click: own.pick(click.index))
        changes = [control.change for control in (self.artist, self.exaggeration, self.method, self.frame)]
        self.on(partial(gr.on, [*changes, self.everyone.input]), lambda own, _: own.redraw(), **latest)
        for name, tab in self.views.items():
            self.on(tab.select(lambda name=name: name, None, self.view, **PRIVATE).then, lambda own, _: own.compare())
        self.artist.change(self._credit, self.artist, self.credit, **PRIVATE)
        for suffix, button in self.buttons.items():
            saved = self.on(button.click, lambda own, _, suffix=suffix: own.download(suffix))
            saved.success(None, self.file, js=SAVE_FILE)

    def _credit(self, name: str) -> str:
        card = self.studio.artist(name).card
        return notice(card.description, "about") + notice(f"{card.credit} {card.terms}".strip(), "credit")
