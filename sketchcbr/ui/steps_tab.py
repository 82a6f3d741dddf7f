"""The Steps tab: how the visitor's sketch came about."""

from collections.abc import Sequence

import gradio as gr
import numpy as np
import pandas as pd
from PIL import Image

from sketchcbr.recall.cases import Cases
from sketchcbr.recall.retrieve import Choice
from sketchcbr.see.landmarks import REGIONS
from sketchcbr.ui.events import PRIVATE
from sketchcbr.ui.picker import data_url
from sketchcbr.ui.studio import Studio, notice, told

_ABOUT = (
    "The app keeps examples of how this artist drew each part of a face: its cases. Each round it recalls "
    "the case that should help most. Fitness, from 0 to 1, is how like the artist's own drawing it expects "
    "the part to be; weight is how much of the new case goes into the blend."
)


_COLOURS = {name: f"hsl({40 * n}, 70%, {(38, 55)[n % 2]}%)" for n, name in enumerate(REGIONS)}


def steps_tab(studio: Studio, tab: gr.Tab) -> None:
    @told()
    def show(request: gr.Request, number: float) -> tuple:
        result = studio.visit(request).shown()
        if result is None:
            return (
                notice("Make a portrait in the Sketch tab, then come back to see how it was drawn."),
                None,
                "",
                gr.update(visible=False),
            )
        number = int(np.clip(number, 1, len(result.steps)))
        step = result.steps[number - 1]
        choices = next((earlier.choices for earlier in reversed(result.steps[:number]) if earlier.choices), ())
        rows = [
            (region, f"{n:2}", choice.fitness)
            for region, own in zip(REGIONS, choices, strict=False)
            for n, choice in enumerate(own, 1)
        ]
        plot = gr.update(value=pd.DataFrame(rows, columns=["Part", "Round", "Fitness"]), visible=bool(rows))
        title = f"<h3>Step {number} of {len(result.steps)}: {step.title}</h3><p>{step.text}</p>"
        return (
            title,
            studio.scratch.put(step.render()),
            notice(_ABOUT, "about") + _recalled(result.artist.cases, choices) if choices else "",
            plot,
        )

    def count(request: gr.Request) -> int:
        result = studio.visit(request).shown()
        return len(result.steps) if result else 2

    def start(request: gr.Request) -> tuple:
        return gr.update(value=1, maximum=count(request)), gr.Timer(active=False), "Play"

    def toggle(request: gr.Request, label: str, number: int) -> tuple:
        playing = label == "Play"
        return (
            1 if playing and number >= count(request) else number,
            gr.Timer(active=playing),
            "Pause" if playing else "Play",
        )

    def advance(request: gr.Request, number: int) -> tuple:
        more = number + 1 < count(request)
        return min(number + 1, count(request)), *((gr.skip(), gr.skip()) if more else (gr.Timer(active=False), "Play"))

    with gr.Row(equal_height=True):
        play = gr.Button("Play", variant="primary", scale=0, min_width=90)
        slider = gr.Slider(1, 2, 1, step=1, label="Step", scale=1, min_width=180)
    title = gr.HTML(padding=False, elem_id="step-title")
    with gr.Row(equal_height=False):
        with gr.Column(min_width=300):
            picture = gr.Image(
                label="This step", show_label=False, interactive=False, buttons=[], elem_id="step", elem_classes="paper"
            )
        with gr.Column(min_width=300):
            table = gr.HTML(padding=False)
            plot = gr.LinePlot(
                x="Round",
                y="Fitness",
                color="Part",
                color_map=_COLOURS,
                colors_in_legend=[],  # Nine do not fit. The cases above wear the colours instead.
                color_title="",
                label="Fitness by round",
                visible=False,
                elem_id="fitness",
            )
    timer = gr.Timer(1.1, active=False)
    shown, player = [title, picture, table, plot], [slider, timer, play]
    tab.select(start, None, player, **PRIVATE).then(show, slider, shown, **PRIVATE)
    slider.change(show, slider, shown, trigger_mode="always_last", **PRIVATE)
    play.click(toggle, [play, slider], player, **PRIVATE)
    timer.tick(advance, slider, player, **PRIVATE)


def _recalled(cases: Cases, choices: Sequence[Sequence[Choice]]) -> str:
    cells = []
    for name, region, own in zip(REGIONS, cases.face.regions, choices, strict=False):
        case, fitness, weight = own[-1]
        picture = data_url(Image.fromarray(255 - cases.sketches[case][region.box] * region.inside))
        cells.append(
            f'<figure style="--own: {_COLOURS[name]}"><img src="{picture}" alt="The case recalled for the {name}">'
            f"<figcaption><b>{name.capitalize()}</b><br>case {case + 1}, round&nbsp;{len(own)}<br>"
            f"fitness {fitness:.3f}<br>weight {weight:.0%}</figcaption></figure>"
        )
    return f'<div class="cases">{"".join(cells)}</div>'
