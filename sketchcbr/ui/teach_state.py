"""One visitor's work in the Artists tab: the runs that check drawings and learn an artist, and their results."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image

from sketchcbr.artist import shelf
from sketchcbr.artist.model import Card
from sketchcbr.errors import TrainingError
from sketchcbr.learn.library import MIN_GROUP
from sketchcbr.learn.progress import Progress
from sketchcbr.teach import Lesson, teach
from sketchcbr.ui.markup import Picture, explain, fragments
from sketchcbr.ui.pairs import CheckedPairs, Corrections
from sketchcbr.ui.point_editor import PointEditor
from sketchcbr.ui.run import Run
from sketchcbr.ui.scratch import Scratch


class TeachState:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._corrections: Corrections = {}
        self._pairs: CheckedPairs | None = None
        self._editor: PointEditor | None = None  # Of those pairs, if there are any
        self.folders: list[Path] = []  # The copies of the pairs. Each goes when it is no longer used.
        self._sheet: Picture | None = None
        self._previews: list[Picture] = []  # Of the latest run. The page may still be loading the last but one.
        self.run: Run | None = None
        self._finish: Callable[[Any], None] = self._take_pairs
        self._slot = "found"  # Where the latest run speaks: under Check, or in the "report" under Learn
        self._said = {"found": "", "report": ""}
        self.learned = ""  # The name of the artist that was saved last

    @property
    def editor(self) -> PointEditor:
        if not self._editor:
            raise TrainingError("Add drawings and check them first.")
        return self._editor

    def check(self, boxes: dict[str, list[str]]) -> None:
        """Start matching and reviewing the files. The pairs on the page stay until that has ended well."""
        self.check_idle()
        uploads = {box: list(map(self._scratch.upload, names)) for box, names in boxes.items()}
        if not (uploads["archive"] or uploads["sketches"]):
            raise TrainingError("Add at least one drawing, or a zip of them. Photos alone teach nothing.")
        copy = self._scratch.private()
        self.folders = [*filter(Path.exists, self.folders), Path(copy.name)]

        def work(progress: Progress) -> CheckedPairs:
            return CheckedPairs(uploads, self._corrections, copy, progress)

        self._start("found", Run("Checking the drawings", work), self._take_pairs)

    def _take_pairs(self, pairs: CheckedPairs) -> None:
        highlighted = self._editor.current.files.name if self._editor else ""
        self._pairs, self._editor, self._said["report"] = pairs, None, ""
        if names := [row.files.name for row in pairs.reviews]:
            flagged = next((n for n, row in enumerate(pairs.reviews) if row.flag), 0)
            self._editor = PointEditor(pairs, names.index(highlighted) if highlighted in names else flagged)

    def learn(self, boxes: dict[str, list[str]], texts: dict[str, str], merged: bool, replace: bool) -> None:
        """Start teaching an artist. `settle` saves it."""
        self.check_idle()
        self._said["report"], pairs = "", self.editor.pairs
        if any(Path(name) not in pairs.uploads[box] for box, names in boxes.items() for name in names):
            raise TrainingError("Files were added since the last check; check them again.")
        shelf.check_name(texts["name"], replace)
        if not (usable := sum(row.usable for row in pairs.reviews)):
            raise TrainingError("Every drawing is flagged or dropped; mend one, keep one anyway, or add another.")
        card, merge = Card("").reworded(**texts), MIN_GROUP * (merged and usable >= MIN_GROUP)
        self._previews = previews = list[Picture]()

        def show(image: Image.Image) -> None:
            previews[:] = [*previews[-1:], Picture(image)]

        def work(progress: Progress) -> Lesson:
            return teach([row.files for row in pairs.reviews], card, merge, progress, show)

        def save(lesson: Lesson) -> None:
            shelf.save(lesson.artist, lesson.report, replace)
            self.learned, self._sheet = card.name, Picture(lesson.report.sheet)
            self._said["report"] = fragments.learned(card.name, lesson.left_out, lesson.report, self._sheet.url)

        self._start("report", Run(f"Learning {card.name}", work), save)

    def check_idle(self) -> None:
        if self.run:
            raise TrainingError(f"{self.run.title} is under way; wait for it, or cancel it.")

    def _start(self, slot: str, run: Run, finish: Callable[[Any], None]) -> None:
        self._slot, self._said[slot], self.run, self._finish = slot, "", run, finish

    def cancel(self) -> None:
        if run := self.run:
            run.cancel()
            self.run, self._said[self._slot] = None, fragments.notice("Cancelled. Nothing was changed.")

    def close(self) -> None:
        """Stop any run, and let go of every face."""
        self.cancel()
        self._pairs = self._editor = self._sheet = None
        self._previews = []
        for folder in self.folders:
            shutil.rmtree(folder, ignore_errors=True)

    def settle(self) -> None:
        """Take in the result of a run that has ended. Only its own page asks for this, so none takes effect unseen."""
        if (run := self.run) and run.result.done():
            self.run = None
            try:
                self._finish(run.result.result())
            except Exception as error:
                self._said[self._slot] = fragments.notice(explain(error), "problem")

    def slots(self) -> dict[str, str]:
        """Return the tab's changing parts."""
        previews = self._previews[-1:] if self._slot == "report" else []
        said = self._said | ({self._slot: fragments.run(self.run, previews)} if self.run else {})
        pairs, editor = self._pairs, self._editor
        return {
            "found": said["found"],
            "matched": fragments.matched(pairs) if pairs else "",
            "pairs": fragments.pairs(pairs, editor.number) if editor else "",
            "scan": editor.html() if editor else "",
            "report": said["report"],
            "running": fragments.running(self.run),
        }
