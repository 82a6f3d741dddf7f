"""The Sketch tab: a photo in, a portrait out, without a further click."""

from dataclasses import replace
from typing import Any, NamedTuple

import gradio as gr
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sketchcbr import Result, SketchError, find_sitters, sketch
from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.pipeline import MAX_EXAGGERATION
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.see.photo import Source
from sketchcbr.ui.events import DRAWING, PRIVATE, SAVE_FILE, UNTOUCHED
from sketchcbr.ui.picker import artist_picker
from sketchcbr.ui.studio import Studio, Visit, notice, told

METHODS = {
    "Whole portrait": "portrait",
    "Blended cases (Jin, Xu and Geng)": "cbr",
    "Fitted lines (Chen et al.)": "lines",
    "One case alone": "single-case",
    "Plain pencil filter": "filter",
}
DOWNLOADS = {"Save PNG": "png", "Save SVG": "svg", "Save animation": "gif"}
SHOWN = 800  # The long side of the photo as the page shows it
_EMPTY = "Add a photo, and your portrait appears here."
_FORGOTTEN = "Add a photo first. One that was left idle for 20 minutes has been deleted."


class Settings(NamedTuple):
    """The values of `SketchTab.controls`."""

    artist: str
    exaggeration: float
    method: str
    frame: str
    size: int
    everyone: bool


class SketchTab:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        with gr.Row(equal_height=False, elem_id="studio"):
            with gr.Column(scale=2, min_width=300, elem_id="inputs"):
                self._inputs()
            with gr.Column(scale=3, min_width=300, elem_id="outputs"):
                self._outputs()
        self.controls = [self.artist, self.exaggeration, self.method, self.frame, self.size, self.everyone]
        self.shown = [self.picture, self.message, self.downloads]
        self.taken = [self.photo, *self.shown]
        self.busy = DRAWING | {"show_progress": "full", "show_progress_on": self.picture}
        self._wire()

    def _inputs(self) -> None:
        self.photo = gr.Image(
            label="Your photo",
            sources=["upload", "webcam", "clipboard"],
            height=300,
            buttons=[],
            elem_id="photo",
            webcam_options=gr.WebcamOptions(mirror=False),
            placeholder="# Drop a photo here\nor click to choose one",
        )
        with gr.Row(elem_id="examples"):
            self.examples = {name: gr.Button(f"Try {name}", size="sm", min_width=120) for name in EXAMPLES}
        with gr.Column(visible=False) as self.group:
            self.faces = gr.Image(label="Click a face to draw it", interactive=False, buttons=[], elem_id="faces")
            self.everyone = gr.Checkbox(label="Draw everyone")
        self.artist = artist_picker(self.studio)
        self.credit = gr.HTML(self._credit(DEFAULT_ARTIST), padding=False)
        self.exaggeration = gr.Slider(
            0,
            MAX_EXAGGERATION,
            1,
            step=0.25,
            label="Exaggeration",
            info="0 is none, 1 is the artist's own, 4 is caricature.",
        )
        with gr.Accordion("Advanced: the papers' methods, frame and size", open=False):
            self.method = gr.Radio(list(METHODS.items()), value="portrait", label="Method")
            self.frame = gr.Radio(
                [("Head and shoulders", "head"), ("As in the photo", "photo")], value="head", label="Frame"
            )
            self.size = gr.Radio([1024, 2048, 4096], value=1024, label="Size of the download, in pixels")

    def _outputs(self) -> None:
        self.message = gr.HTML(notice(_EMPTY), padding=False, elem_id="message")
        self.view = gr.State("")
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
        self.views = {"": plain, "slider": compared, "styles": styled}
        with gr.Row(visible=False) as self.downloads:
            self.buttons = {
                suffix: gr.Button(label, variant="primary" if suffix == "png" else "secondary", min_width=120)
                for label, suffix in DOWNLOADS.items()
            }
        self.file = gr.File(visible="hidden")

    def _wire(self) -> None:
        events = [
            self.photo.input(
                self.upload,
                [self.photo, *self.controls],
                self.taken,
                **self.busy,
                **UNTOUCHED,
                trigger_mode="always_last",
            )
        ]
        for name, button in self.examples.items():
            events.append(button.click(self.example, [gr.State(name), *self.controls], self.taken, **self.busy))
        events = [self.then_show_photo(event) for event in events]
        events.append(
            self.faces.select(self.pick, self.controls, [self.faces, self.everyone, *self.shown], **self.busy)
        )
        changes = [control.change for control in (self.artist, self.exaggeration, self.method, self.frame)] + [
            self.everyone.input
        ]
        events.append(gr.on(changes, self.redraw, self.controls, self.shown, **self.busy, trigger_mode="always_last"))
        events += [
            tab.select(lambda name: name, gr.State(name), self.view, **PRIVATE) for name, tab in self.views.items()
        ]
        for event in events:
            self.then_compare(event)
        self.artist.change(self._credit, self.artist, self.credit, **PRIVATE)
        for suffix, button in self.buttons.items():
            button.click(self.download, [gr.State(suffix), *self.controls], self.file, **self.busy).success(
                None, self.file, js=SAVE_FILE
            )

    def then_show_photo(self, event: Any) -> Any:
        """The portrait goes to the page first, and the rest follows."""
        return event.then(self.show_photo, None, [self.photo, self.group, self.faces, self.everyone], **PRIVATE)

    def then_compare(self, event: Any) -> None:
        event.then(self.compare, [self.view, *self.controls], [self.slider, self.styles], **DRAWING)

    def _credit(self, name: str) -> str:
        card = self.studio.artist(name).card
        return notice(card.description, "about") + notice(f"{card.credit} {card.terms}".strip(), "credit")

    def upload(self, request: gr.Request, file: dict | None, *controls: Any) -> tuple:
        return self.take(request, file["path"] if file else None, *controls)

    def example(self, request: gr.Request, name: str, *controls: Any) -> tuple:
        return self.take(request, example(name), *controls)

    def take(self, request: gr.Request, photo: Source | None, *controls: Any) -> tuple:
        """Find the faces in a new photo and draw the largest."""
        visit = self.studio.visit(request)
        visit.sitters, visit.chosen, visit.result = [], 0, None
        try:
            if photo is None:
                return None, None, notice(_EMPTY), gr.update(visible=False)
            visit.sitters = find_sitters(photo)
            return gr.skip(), *self.redraw(request, *controls[:-1], False)
        except SketchError as error:
            return None, None, notice(error, "problem"), gr.update(visible=False)

    def show_photo(self, request: gr.Request) -> tuple:
        """Show the photo as it was decoded, which a browser cannot do for HEIC, and its faces if there are several."""
        visit = self.studio.visit(request)
        if not (sitters := visit.sitters):
            return gr.skip(), gr.update(visible=False), None, False
        shown, several = (
            Image.fromarray(sitters[0].photo).reduce(-(-max(sitters[0].photo.shape) // SHOWN)),
            len(sitters) > 1,
        )
        with told():
            return (
                self.studio.scratch.put(shown),
                gr.update(visible=several),
                self._faces(visit) if several else None,
                False,
            )

    def _faces(self, visit: Visit) -> str:
        photo = Image.fromarray(visit.sitters[0].photo)
        shown = ImageOps.contain(photo, (SHOWN, SHOWN))
        for n, sitter in enumerate(visit.sitters):
            box = [edge * shown.width / photo.width for edge in sitter.box]
            ImageDraw.Draw(shown).rounded_rectangle(
                box, 6, outline="#ff7a1a" if n == visit.chosen else "white", width=6 if n == visit.chosen else 3
            )
        return self.studio.scratch.put(shown)

    def pick(self, request: gr.Request, click: gr.SelectData, *controls: Any) -> tuple:
        visit = self.studio.visit(request)
        if not visit.sitters:
            return gr.skip(), False, gr.skip(), notice(_FORGOTTEN, "problem"), gr.skip()
        place = np.array(click.index) * max(visit.sitters[0].photo.shape) / SHOWN
        visit.sitters = [replace(sitter) for sitter in visit.sitters]  # Only the face in use keeps its views.
        visit.chosen = int(np.argmin([np.hypot(*(sitter.mesh[:, :2].mean(0) - place)) for sitter in visit.sitters]))
        return self._faces(visit), False, *self.redraw(request, *controls[:-1], False)

    def _sketch(self, visit: Visit, controls: tuple, **changes: Any) -> Result:
        artist, exaggeration, method, frame, size, everyone = Settings(*controls)._replace(**changes)
        if not visit.sitters:
            raise SketchError(_FORGOTTEN)
        sitters = visit.sitters if everyone else visit.sitters[visit.chosen]
        return sketch(
            sitters, self.studio.artist(artist), method=method, size=size, exaggeration=exaggeration, frame=frame
        )

    def redraw(self, request: gr.Request, *controls: Any) -> tuple:
        visit = self.studio.visit(request)
        try:
            visit.result = self._sketch(visit, controls, size=1024)
            return self.studio.scratch.put(visit.result.image), "", gr.update(visible=True)
        except SketchError as error:
            return None, notice(error, "problem" if visit.sitters else "note"), gr.update(visible=False)

    def compare(self, request: gr.Request, view: str, *controls: Any) -> tuple:
        """Fill whichever of the slider and the styles is in view."""
        visit, put = self.studio.visit(request), self.studio.scratch.put
        if visit.result is None or not view:
            return None, None
        with told():
            if view == "slider":
                return (put(visit.result.steps[0].image), put(visit.result.image)), None
            return None, [
                (put(self._sketch(visit, controls, artist=name, size=1024).image), name) for name in self.studio.artists
            ]

    def download(self, request: gr.Request, suffix: str, *controls: Any) -> str:
        with told():
            self._sketch(self.studio.visit(request), controls).save(
                path := self.studio.scratch.path(f"portrait.{suffix}")
            )
        return str(path)
