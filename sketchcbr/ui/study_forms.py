"""The host's part of the Results tab: create a study, read and export its votes, close and reopen it."""

import base64
import io
import zipfile
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from sketchcbr.compare.contenders import Unpacked, read_contenders
from sketchcbr.errors import ArtistError, StudyError
from sketchcbr.files import writing
from sketchcbr.learn.matching import match_folder, unzip
from sketchcbr.memory import WORK
from sketchcbr.settings import on_space
from sketchcbr.study import build, studies, table
from sketchcbr.ui import needs
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.events import Updates, answer, bare, message_box
from sketchcbr.ui.lock import Lock
from sketchcbr.ui.markup import TEMPLATES, notice
from sketchcbr.ui.visit import VISIT_HEADER

PREVIEWED = 20  # Questions
_NEW = (
    "### A new study\nAdd a zip that holds `photos/` and `sketches/` which the artists were not trained on. "
    "To compare another method, put its results in a folder of that zip, named like the photos."
)
_CONTENDERS = "bold, bold:lines, results/pix2pix"
_SHOWN = {"faces, if hair would tell": None, "faces only": True, "whole pictures": False}
_SAVE = "path => { if (path) sketchcbr.download(path); return '' }"
_html: Any = TEMPLATES.get_template("results.html").module

# The handlers import `analysis`, `report` and `charts` themselves, since scipy.stats and matplotlib are slow to load.


def _link(name: str) -> str:
    return str(_html.link(name, on_space()))


def _inline(figure: Any, kind: str = "png") -> tuple[str, int]:
    """Return a figure as an address that holds it, and its width on the page."""
    from sketchcbr.study import charts

    content = charts.rendered(figure, kind, dpi=200)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}", Image.open(io.BytesIO(content)).width // 2


class StudyForms:
    """The host's tools. The server checks the secret on every request."""

    def __init__(self, backend: Backend, section: gr.Accordion) -> None:
        self._backend, self._secret, self._box = backend, backend.secret, backend.ballot_box
        self._store = self._box.store
        self._lock = Lock(backend.secret, "Studies")
        self._safety = message_box("studies")
        with gr.Column(visible=False) as self._tools:
            self._study_form()
            self._new_study_form()
        for trigger in (section.expand, self._lock.tried):
            answer(trigger, self._open, [self._chosen], [self._tools, *self._panel, *self._lock.outputs], self._message)

    def _study_form(self) -> None:
        self._chosen = chosen = gr.Dropdown([], value=None, label="Study", filterable=False)
        self._standing = message_box("study-standing")
        with gr.Row(equal_height=True):
            labels = "Read results", "Export CSV", "Export figures", "Preview ballots", "Close the study…", "Reopen"
            read, export, figures, *self._buttons = (gr.Button(label, size="md", min_width=130) for label in labels)
        preview, close, reopen = self._buttons
        self._message = message = message_box("study-message")
        with gr.Row(visible=False) as self._sure:
            keep, self._confirm = gr.Button("Keep it open"), gr.Button(variant="stop")
        self._shown = bare(elem_id="study-report", elem_classes="results")
        self._asked, self._shown_of, self._file = (gr.Textbox(visible=False) for _ in range(3))
        self._panel = panel = [self._safety, chosen, self._standing, *self._buttons, self._sure, self._shown]
        answer(chosen.input, self._choose, [chosen], panel, message)
        for button, handler in ((read, self._results), (preview, self._preview)):
            shown = answer(button.click, handler, [chosen], [self._shown, self._shown_of], message, "Drawing…")
            answer(shown.then, self._refresh, [chosen, self._shown_of], panel[1:], self._safety)
        for button, handler in ((export, self._export), (figures, self._figures)):
            exported = answer(button.click, handler, [chosen], [self._file], message, "Exporting…")
            exported.then(None, self._file, self._file, js=_SAVE)
        answer(close.click, self._ask, [chosen], [self._sure, self._confirm, self._asked], message)
        answer(keep.click, self._choose, [chosen], panel, message)
        answer(self._confirm.click, self._close, [self._asked], panel, message)  # The study that the button names
        answer(reopen.click, self._reopen, [chosen], panel, message)

    def _new_study_form(self) -> None:
        gr.Markdown(_NEW)
        archive = gr.File(label="The zip", height=140, elem_id="study-zip")
        with gr.Row():
            fields = [
                gr.Textbox("", label="Study name"),
                gr.Textbox("", label="What to compare, with commas between", placeholder=_CONTENDERS, scale=2),
                gr.Number(10, label="Questions", precision=0),
            ]
        with gr.Row():
            fields += [
                gr.Radio(list(build.QUESTIONS), value="drawing", label="To compare with", min_width=280),
                gr.Radio(list(_SHOWN), value=next(iter(_SHOWN)), label="Show", min_width=280),
            ]
        fields += [
            gr.Textbox("", label="Question (optional)"),
            gr.Textbox(studies.CONSENT, label="Consent note", lines=2),
            gr.Textbox("", label="Completion link (optional)"),
        ]
        create = gr.Button("Create the study", variant="primary")
        self._created = message = bare(elem_id="study-created", elem_classes="results")
        answer(archive.change, self._hold, [archive], [], message)
        answer(create.click, self._create, [archive, *fields], self._panel, message, "Drawing…")

    def _open(self, request: gr.Request, chosen: str | None) -> Updates:
        host, updates = self._lock.check(request)
        return updates | {self._tools: gr.update(visible=host)} | (self._overview(chosen) if host else {})

    def _overview(self, name: str | None, choose: bool = True) -> Updates:
        """Show one study, and where its votes are. Only `choose` sets the Study box: the host may have moved on."""
        try:
            updates = {self._safety: notice(self._box.safety())}
        except StudyError as error:
            updates = {self._safety: notice(error, "problem")}
        closed = studies.list_studies(self._store)
        names = [*closed, studies.ARENA]
        name = name if name in names else names[0]
        shown = name in closed, closed.get(name) is False, closed.get(name) is True
        updates |= {button: gr.update(visible=own) for button, own in zip(self._buttons, shown, strict=True)}
        standing = notice(studies.standing_of(self._store, name)) + ("" if closed.get(name) else _link(name))
        updates |= {self._standing: standing, self._sure: gr.update(visible=False)}
        return updates | {self._shown: "", self._chosen: gr.update(choices=names, **{"value": name} if choose else {})}

    def _ballots(self, name: str) -> str:
        picture = _inline(build.preview(self._store, name, PREVIEWED), "jpeg")
        return str(_html.pictures({f"The pictures of {name}, for up to {PREVIEWED} questions": picture}))

    def _votes(self, request: gr.Request, name: str | None) -> Any:
        self._secret.check(request)
        self._box.check_restored()
        return table.stored_votes(self._store, name or "")

    def _choose(self, request: gr.Request, name: str) -> Updates:
        self._secret.check(request)
        return self._overview(name, choose=False)

    def _refresh(self, request: gr.Request, name: str, shown_of: str) -> Updates:
        """Keep what was just drawn, unless the host has chosen another study meanwhile."""
        kept = [self._sure, *[self._shown] * (name == shown_of)]
        return self._choose(request, name) | {part: gr.skip() for part in kept}

    def _preview(self, request: gr.Request, name: str) -> Updates:
        self._secret.check(request)
        return {self._shown: self._ballots(name or ""), self._shown_of: name}

    def _results(self, request: gr.Request, name: str) -> Updates:
        from sketchcbr.study import analysis, charts, report

        found, shown = analysis.analyse(self._votes(request, name)), notice(report.NO_VOTES)
        if found["votes"]:
            drawn = {f"Chart of the {what}": _inline(own) for what, own in charts.of_study(report.views(found)).items()}
            words = report.headline(found), report.remarks(found)
            shown = str(_html.report(*words, drawn, report.results(found), report.checks(found)))
        return {self._shown: shown, self._shown_of: name}

    def _export(self, request: gr.Request, name: str) -> Updates:
        table.export(self._votes(request, name), path := self._backend.scratch.path(f"{name}.csv"))
        return {self._file: str(path)}

    def _figures(self, request: gr.Request, name: str) -> Updates:
        from sketchcbr.study import analysis, report

        files = report.paper_files(analysis.analyse(self._votes(request, name)), name)
        with (
            writing(path := self._backend.scratch.path(f"{name}-figures.zip")) as draft,
            zipfile.ZipFile(draft, "w") as packed,
        ):
            for file, content in files.items():
                packed.writestr(file, content)
        return {self._file: str(path)}

    def _ask(self, request: gr.Request, name: str) -> Updates:
        self._secret.check(request)
        asking = notice(f"Close {name}? Its voters are turned away, even halfway through, until you reopen it.")
        return {
            self._message: asking,
            self._asked: name,
            self._confirm: f"Close {name}",
            self._sure: gr.update(visible=True),
        }

    def _close(self, request: gr.Request, name: str) -> Updates:
        self._secret.check(request)
        studies.close_study(self._store, name or "")
        return self._overview(name)

    def _reopen(self, request: gr.Request, name: str) -> Updates:
        self._secret.check(request)
        studies.reopen_study(self._store, name or "")
        return self._overview(name)

    def _hold(self, request: gr.Request, archive: dict | None) -> Updates:
        self._secret.check(request)
        visit = self._backend.visits.open(request.headers.get(VISIT_HEADER, ""))
        visit.boxes["study"] = [archive["path"]] if archive else []
        return {}

    def _create(self, request: gr.Request, archive: dict | None, *fields: Any) -> Updates:
        self._secret.check(request)
        self._box.check_lasting()
        name, specs, count, middle, shown, question, consent, completion = fields
        study = build.worded(name, middle, question, consent, completion, int(count or 0))
        if not archive:
            raise StudyError("Add a zip of held-out pairs.")
        with self._backend.scratch.private() as scratch, WORK.taking(needs.SKETCH):
            pairs, inside = match_folder(root := unzip(Path(archive["path"]), Path(scratch))).pairs, Unpacked(root)
            wanted = list(filter(None, map(str.strip, specs.split(","))))
            try:
                contenders = read_contenders(wanted, folder=inside.find, load=self._backend.gallery.artist)
            except ArtistError as error:
                raise StudyError(f"{error} The zip's folders are {', '.join(list(inside.folders)[:20])}.") from error
            notes = build.create_study(self._store, study, pairs, contenders, middle, _SHOWN[shown])
        created = "".join(map(notice, notes)) + _link(study.name) + self._ballots(study.name)
        return self._overview(study.name) | {self._created: created}
