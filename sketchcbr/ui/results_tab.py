"""The Results tab: the arena's leaderboard for all, and studies for the host alone."""

from typing import Any

import gradio as gr

from sketchcbr.study import studies, table
from sketchcbr.study.typeset import Table
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.events import Updates, answer, bare
from sketchcbr.ui.markup import TEMPLATES, notice
from sketchcbr.ui.study_forms import StudyForms

_ARENA = (
    "### The arena\nVotes from the Vote tab. A name alone is that artist's whole portrait, "
    "`:lines` is their fitted lines, and `filter` is a plain pencil filter."
)
_html: Any = TEMPLATES.get_template("results.html").module


def results_tab(backend: Backend, tab: gr.Tab) -> None:
    bare(_html.style(), elem_classes="slot")
    gr.Markdown(_ARENA)
    board = bare(elem_id="arena-report", elem_classes="results")

    def leaderboard(request: gr.Request) -> Updates:
        from sketchcbr.study import analysis, report  # They bring scipy.stats and matplotlib, which are slow to load.

        tally = table.tally(backend.ballot_box.store, studies.ARENA)
        rows = [[f"{n}.", *map(str, row.values())] for n, row in enumerate(analysis.leaderboard(tally), 1)]
        caption = f"Best first, after {studies.counted(tally['votes'].sum(), 'vote')}."
        shown = Table(caption, ["Rank", "Drawn by", "Won", "Lost", "Tied"], rows, 2)
        return {board: str(_html.table(shown)) if rows else notice(report.NO_VOTES)}

    answer(tab.select, leaderboard, [], [], board, "Counting…")
    with gr.Accordion("For the host: studies", open=False) as section:
        StudyForms(backend, section)
