"""The Steps tab: how the visitor's sketch came about."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import gradio as gr
import numpy as np
import pandas as pd
from PIL import Image

from sketchcbr import Result
from sketchcbr.memory import WORK
from sketchcbr.recall.cases import Cases
from sketchcbr.recall.retrieve import Choice
from sketchcbr.see.landmarks import REGIONS
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.casebook import latest_choices
from sketchcbr.ui.events import PRIVATE, bare, send, slot
from sketchcbr.ui.markup import Picture, data_url, fragments, notice
from sketchcbr.ui.sketch_state import SketchState
from sketchcbr.ui.visit import VISIT_HEADER, Visits

_ABOUT = (
    "Each round recalls the case that should help most. Fitness, from 0 to 1, is how like the artist's own drawing "
    "the part is expected to be; weight is how much of the new case goes into the blend."
)
_NOTHING_YET = "Make a portrait in the Sketch tab, then come back to see how it was drawn."
_HIDDEN = "hidden"  # A plot that is taken out of the page makes Gradio's script fail at the next resize.
_COLOURS = {name: f"hsl({40 * n}, 70%, {(38, 55)[n % 2]}%)" for n, name in enumerate(REGIONS)}


def steps_tab(backend: Backend, tab: gr.Tab) -> None:
    player = Player(backend.visits)
    with gr.Row(equal_height=True):
        play = gr.Button("Play", variant="primary", scale=0, min_width=90)
        slider = gr.Slider(1, 2, 1, step=1, label="Step", buttons=[], scale=1, min_width=180)
    title = gr.HTML(padding=False, elem_id="step-title")
    with gr.Row(equal_height=False):
        with gr.Column(min_width=300):
            picture = bare(elem_id="step")
        with gr.Column(min_width=300):
            slot("cases-problem")
            slot("casebook")
    with gr.Row(equal_height=False):
        with gr.Column(min_width=300):
            table = gr.HTML(padding=False)
        with gr.Column(min_width=300):
            plot = gr.LinePlot(
                x="Round",
                y="Fitness",
                color="Part",
                color_map=_COLOURS,
                colors_in_legend=[],  # Nine do not fit. The cases beside it wear the colours instead.
                color_title="",
                label="Fitness by round",
                visible=False,
                elem_id="fitness",
            )
    timer = gr.Timer(1.1, active=False)
    shown, controls = [title, picture, table, plot], [slider, timer, play]
    drawn = send(tab.select, "sketch", do="cases")  # The portrait may still be on its way.
    drawn.then(player.start, None, controls, **PRIVATE).then(player.show, slider, shown, **PRIVATE)
    again = gr.Button(elem_id="step-again")  # The page's script presses it once a picked case is drawn.
    again.click(player.finish, None, [*controls, *shown], trigger_mode="always_last", **PRIVATE)
    slider.change(player.show, slider, shown, trigger_mode="always_last", **PRIVATE)
    play.click(player.toggle, [play, slider], controls, **PRIVATE)
    timer.tick(player.advance, slider, controls, **PRIVATE)


class Player:
    """The tab's handlers. They return the controls (slider, timer, button), or what is shown, or both."""

    def __init__(self, visits: Visits) -> None:
        self._visits = visits

    @contextmanager
    def _sketch(self, request: gr.Request) -> Iterator[tuple[SketchState | None, Result | None]]:
        visit = self._visits.open(request.headers.get(VISIT_HEADER, ""))
        with visit.sketch_channel.acting, WORK.taking(visit.need):
            state = visit.sketch_state
            yield state, state.shown() if state else None

    def _count(self, request: gr.Request) -> int:
        with self._sketch(request) as (_, result):
            return len(result.steps) if result else 2

    def show(self, request: gr.Request, number: float | None) -> tuple:
        with self._sketch(request) as (state, result):
            if state is None or result is None:
                return notice(_NOTHING_YET), "", "", gr.update(visible=_HIDDEN)
            return _step(state, result, int(np.clip(number or 1, 1, len(result.steps))))

    def start(self, request: gr.Request) -> tuple:
        return gr.update(value=1, maximum=self._count(request)), *_playing(False)

    def finish(self, request: gr.Request) -> tuple:
        last = self._count(request)
        return gr.update(value=last, maximum=last), *_playing(False), *self.show(request, last)

    def toggle(self, request: gr.Request, label: str, number: int | None) -> tuple:
        playing, number = label == "Play", number or 1
        return 1 if playing and number >= self._count(request) else number, *_playing(playing)

    def advance(self, request: gr.Request, number: int | None) -> tuple:
        following, last = (number or 0) + 1, self._count(request)
        return (following, gr.skip(), gr.skip()) if following < last else (last, *_playing(False))


def _playing(playing: bool) -> tuple[gr.Timer, str]:
    return gr.Timer(active=playing), "Pause" if playing else "Play"


def _step(state: SketchState, result: Result, number: int) -> tuple[str, str, str, dict]:
    """Return a step's title and picture, and the cases recalled up to it, as a table and as a plot."""
    step = result.steps[number - 1]
    choices = latest_choices(result.steps[:number])
    rows = [
        (region, f"{n:2}", choice.fitness)
        for region, own in zip(REGIONS, choices, strict=False)
        for n, choice in enumerate(own, 1)
    ]
    plot = gr.update(value=pd.DataFrame(rows, columns=["Part", "Round", "Fitness"]), visible=bool(rows) or _HIDDEN)
    title = f"<h3>Step {number} of {len(result.steps)}: {step.title}</h3><p>{step.text}</p>"
    state.steps.append(picture := Picture(step.render()))
    cases = notice(_ABOUT, "about") + _recalled(result.artist.cases, choices) if choices else ""
    return title, str(fragments.paper(picture.url, step.title)), cases, plot


def _recalled(cases: Cases, choices: Sequence[Sequence[Choice]]) -> str:
    cells = []
    for name, region, own in zip(REGIONS, cases.face.regions, choices, strict=False):
        case, fitness, weight, _ = own[-1]
        picture = data_url(Image.fromarray(255 - cases.sketches[case][region.box] * region.inside))
        cells.append(
            f'<figure style="--own: {_COLOURS[name]}"><img src="{picture}" alt="The case recalled for the {name}">'
            f"<figcaption><b>{name.capitalize()}</b><br>case {case + 1}, round&nbsp;{len(own)}<br>"
            f"fitness {fitness:.3f}<br>weight {weight:.0%}</figcaption></figure>"
        )
    return f'<div class="cases">{"".join(cells)}</div>'
