"""The Results tab: the arena's results for all, and studies for the host alone."""

from collections.abc import Callable
from pathlib import Path

import gradio as gr
import pandas as pd

from sketchcbr import SketchError
from sketchcbr.errors import StudyError
from sketchcbr.learn.matching import listing, match_folder, unzip
from sketchcbr.study import build, studies, table
from sketchcbr.study.site import Site
from sketchcbr.ui.events import PRIVATE, SAVE_FILE
from sketchcbr.ui.studio import Studio, notice, told
from sketchcbr.ui.vote_routes import address


def _report(site: Site, key: str) -> tuple[list, Callable[[str], tuple]]:
    """Lay out a report, and return its components and the function that fills them for a study."""
    with gr.Row():
        ranking = gr.BarPlot(
            x="Method", y="Strength", sort="-y", label="Ranking (Bradley–Terry)", visible=False, min_width=280
        )
        questions = gr.BarPlot(
            x="Question", y="Votes", color="For", label="Votes by question", visible=False, min_width=280
        )
    text = gr.HTML(padding=False, elem_id=key)

    def fill(name: str) -> tuple:
        from sketchcbr.study.analysis import analyse, describe  # scipy.stats is slow to import.

        found = analyse(table.stored_votes(site.store, name))
        rows = [
            (row["question"], row.get(side, "can't tell"), row[count])
            for row in found["questions"]
            for side, count in (("a", "a_votes"), ("b", "b_votes"), ("", "ties"))
        ]
        votes = (
            pd.DataFrame(rows, columns=["Question", "For", "Votes"]).groupby(["Question", "For"], as_index=False).sum()
        )
        strengths = pd.DataFrame([row.values() for row in found["ranking"]], columns=["Method", "Strength"])
        return notice(describe(found, by_question=False), "report" if rows else "note"), *(
            gr.update(value=plot, visible=bool(rows)) for plot in (strengths, votes)
        )

    return [text, ranking, questions], fill


def results_tab(site: Site, studio: Studio, tab: gr.Tab) -> None:
    gr.Markdown(
        "### The arena\nVotes from the Vote tab. A name alone is that artist's whole portrait, "
        "`:lines` is their fitted lines, and `filter` is a plain pencil filter."
    )
    arena, fill = _report(site, "arena-report")
    with gr.Accordion("For the host: studies", open=False):
        secret = gr.Textbox(label="Host secret", type="password")
        unlock = gr.Button("Show the studies")
        listed = gr.HTML(padding=False, elem_id="studies")
        with gr.Column(visible=False) as tools:
            chosen = gr.Dropdown([], label="Study", allow_custom_value=True)
            with gr.Row():
                read, export, close = (
                    gr.Button(label, min_width=110) for label in ("Read results", "Export CSV", "Close the study")
                )
            report, _ = _report(site, "study-report")
            gr.Markdown("### A new study")
            archive = gr.File(
                label="A zip with held-out photos/ and sketches/, and a folder for each other method's results",
                height=140,
                elem_id="study-zip",
            )
            with gr.Row():
                fields = [
                    gr.Textbox(label="Study name"),
                    gr.Textbox(
                        label="What to compare, with commas between",
                        placeholder="bold, bold:lines, a folder in the zip",
                    ),
                    gr.Radio(list(build.QUESTIONS), value="drawing", label="In the middle"),
                    gr.Number(10, label="Questions", precision=0),
                ]
            fields += [
                gr.Textbox(label="Question (optional)"),
                gr.Textbox(studies.CONSENT, label="Consent note", lines=2),
                gr.Textbox(label="Completion link (optional)"),
            ]
            create = gr.Button("Create the study", variant="primary")
    file = gr.File(visible="hidden")

    def arena_results() -> tuple:
        try:
            return fill(studies.ARENA)
        except SketchError as error:
            return notice(error, "problem"), gr.skip(), gr.skip()

    def show(request: gr.Request, secret: str) -> tuple:
        with told():
            site.check_host(secret, address(request))
            site.check_lasting()
            known = studies.list_studies(site.store)
        lines = [f"{name}: {'closed' if closed else f'open at /vote/{name}'}" for name, closed in known.items()]
        return (
            "".join(map(notice, lines or ["There are no studies yet."])),
            gr.update(visible=True),
            gr.update(choices=[*known, studies.ARENA], value=next(iter(known), studies.ARENA)),
        )

    def results(request: gr.Request, secret: str, name: str) -> tuple:
        with told():
            site.check_host(secret, address(request))
            return fill(name or "")

    def exported(request: gr.Request, secret: str, name: str) -> str:
        with told():
            site.check_host(secret, address(request))
            table.export(table.stored_votes(site.store, name or ""), path := studio.scratch.path("votes.csv"))
        return str(path)

    def closed(request: gr.Request, secret: str, name: str) -> tuple:
        with told():
            site.check_host(secret, address(request))
            studies.close_study(site.store, name or "")
        return show(request, secret)

    def created(
        request: gr.Request,
        secret: str,
        archive: str | None,
        name: str,
        specs: str,
        middle: str,
        count: int,
        question: str,
        consent: str,
        completion: str,
    ) -> tuple:
        with told(), studio.scratch.private() as scratch:
            site.check_host(secret, address(request))
            site.check_lasting()
            study = studies.Study(
                name.strip(),
                question or build.QUESTIONS[middle],
                consent or studies.CONSENT,
                completion.strip(),
                count or 0,
            )
            if not archive:
                raise StudyError("Add a zip of held-out pairs.")
            pairs = match_folder(unzip(Path(archive), Path(scratch))).pairs
            folders = {
                path.name: path for pair in pairs[:1] for path in listing(pair.photo.parents[1]) if path.is_dir()
            }
            contenders = [
                build.contender(spec.strip(), folders.get, studio.artist) for spec in specs.split(",") if spec.strip()
            ]
            studies.add_study(site.store, study, build.make_pictures(pairs, contenders, middle, count))
        return show(request, secret)

    overview, slow = [listed, tools, chosen], PRIVATE | {"show_progress": "full"}
    archive.upload(studio.hold, archive, **PRIVATE)
    tab.select(arena_results, None, arena, **PRIVATE)
    gr.on([unlock.click, secret.submit], show, secret, overview, **PRIVATE)
    read.click(results, [secret, chosen], report, **slow)
    export.click(exported, [secret, chosen], file, **PRIVATE).success(None, file, js=SAVE_FILE)
    close.click(closed, [secret, chosen], overview, **PRIVATE)
    create.click(created, [secret, archive, *fields], overview, **slow)
