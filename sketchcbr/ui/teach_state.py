"""One visitor's work in the Artists tab: checking drawings, correcting them and learning an artist from them."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sketchcbr.artist import shelf
from sketchcbr.artist.model import Card
from sketchcbr.errors import TrainingError
from sketchcbr.geometry import deform
from sketchcbr.learn.flags import NO_FACE
from sketchcbr.learn.library import MIN_GROUP
from sketchcbr.learn.pairs import read_scan
from sketchcbr.learn.placing import from_clicks
from sketchcbr.learn.progress import Progress
from sketchcbr.learn.review import Review
from sketchcbr.render.sheet import mark_points
from sketchcbr.teach import Lesson, teach
from sketchcbr.ui.markup import Picture, explain, fragments
from sketchcbr.ui.pairs import CheckedPairs, Corrections
from sketchcbr.ui.run import Run
from sketchcbr.ui.scratch import Scratch


class TeachState:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._corrections: Corrections = {}
        self._pairs: CheckedPairs | None = None
        self.folders: list[Path] = []  # The copies of the pairs. Each goes when it is no longer used.
        self._number = 0  # Of the highlighted pair
        self._picked: int | None = None  # The point that the next click places
        self._pins: dict[int, np.ndarray] = {}  # The points that were placed
        self._clicks: list[np.ndarray] | None = None  # While the whole face is placed: its pupils and mouth so far
        self._scan: Picture | None = None
        self._sheet: Picture | None = None
        self._previews: list[Picture] = []  # Of the latest run. The page may still be loading the last but one.
        self.run: Run | None = None
        self._finish: Callable[[Any], None] = self._take_pairs
        self._slot = "found"  # Where the latest run speaks: under Check, or in the "report" under Learn
        self._said = {"found": "", "report": ""}
        self.learned = ""  # The name of the artist that was saved last

    @property
    def pairs(self) -> CheckedPairs:
        if self._pairs is None or not self._pairs.reviews:
            raise TrainingError("Add drawings and check them first.")
        return self._pairs

    @property
    def current(self) -> Review:
        return self.pairs.reviews[self._number]

    def check(self, boxes: dict[str, list[str]]) -> None:
        """Start matching and reviewing the files. The pairs on the page stay until that has ended well."""
        self._check_idle()
        uploads = {box: list(map(self._scratch.upload, names)) for box, names in boxes.items()}
        if not (uploads["archive"] or uploads["sketches"]):
            raise TrainingError("Add at least one drawing, or a zip of them. Photos alone teach nothing.")
        copy = self._scratch.private()
        self.folders = [*filter(Path.exists, self.folders), Path(copy.name)]

        def work(progress: Progress) -> CheckedPairs:
            return CheckedPairs(uploads, self._corrections, copy, progress)

        self._start("found", Run("Checking the drawings", work), self._take_pairs)

    def _take_pairs(self, pairs: CheckedPairs) -> None:
        highlighted = self.current.files.name if self._pairs and self._pairs.reviews else ""
        self._pairs, self._scan, self._said["report"] = pairs, None, ""
        if names := [row.files.name for row in pairs.reviews]:
            flagged = next((n for n, row in enumerate(pairs.reviews) if row.flag), 0)
            self.select(names.index(highlighted) if highlighted in names else flagged)

    def select(self, number: int) -> None:
        self._number, self._picked, self._pins = number % len(self.pairs.reviews), None, {}
        self._clicks = [] if self.current.flag is NO_FACE else None
        self._mark()

    def place(self) -> None:
        """Start placing the whole face by three clicks, or give that up."""
        self._picked, self._clicks = None, [] if self._clicks is None or self.current.flag is NO_FACE else None
        self._mark()

    def click(self, fractions: tuple[float, float], together: bool) -> None:
        """Pick the nearest point, or put the picked one here. `together` carries the unplaced points along."""
        self._check_idle()
        points, place = self.current.points.copy(), np.multiply(fractions, self.current.scan.size)
        if self._clicks is not None:
            return self._place([*self._clicks, place])
        if not len(points):
            raise TrainingError("This drawing has no points to move; replace its file, or drop it.")
        if self._picked is None:
            self._picked = int(np.linalg.norm(points - place, axis=1).argmin())
            return self._mark()
        self._pins[self._picked] = place
        pinned, places = list(self._pins), np.array(list(self._pins.values()))
        if together and len(pinned) > 1:
            points = deform(points, points[pinned], places)
        elif together:
            points += place - points[self._picked]
        points[pinned] = places
        self._correct(points=points / self.current.scan.size)

    def _place(self, clicks: list[np.ndarray]) -> None:
        if len(clicks) == 3:
            self._clicks, self._pins, ink = [], {}, read_scan(self.current.files).ink
            self._mark()  # If these clicks are refused, the next three start afresh.
            size = np.array(ink.shape[::-1])
            return self._correct(points=from_clicks(ink, np.array(clicks) / self.current.scan.size * size) / size)
        self._clicks = clicks
        return self._mark()

    def keep(self) -> None:
        """Overrule the highlighted drawing's flag."""
        self._correct(keep=True)

    def drop(self) -> None:
        """Drop the highlighted pair, or keep it again."""
        self._correct(drop=not self.current.dropped)

    def undo(self) -> None:
        self._correct(drop=None, keep=None, points=None)
        self._pins = {}

    def _correct(self, **changes: object) -> None:
        self._check_idle()
        self.pairs.correct(self._number, **changes)
        self._picked, self._clicks = None, [] if self.current.flag is NO_FACE else None
        self._mark()

    def _mark(self) -> None:
        points = self.current.points if self._clicks is None else np.zeros((0, 2))
        marked = mark_points(self.current.scan, points, self._picked, least=3.5)
        for click in self._clicks or ():
            ImageDraw.Draw(marked).circle(click.tolist(), 6, "red", "white", 2)
        self._scan = Picture(marked)

    def learn(self, boxes: dict[str, list[str]], texts: dict[str, str], merged: bool, replace: bool) -> None:
        """Start teaching an artist. `settle` saves it."""
        self._check_idle()
        self._said["report"], pairs = "", self.pairs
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

    def _check_idle(self) -> None:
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
        self._pairs = self._scan = self._sheet = None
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
        pairs = self._pairs
        return {
            "found": said["found"],
            "matched": fragments.matched(pairs) if pairs else "",
            "pairs": fragments.pairs(pairs, self._number) if pairs else "",
            "scan": fragments.scan(self._scan, self.current, self._picked, self._clicks) if self._scan else "",
            "report": said["report"],
            "running": fragments.running(self.run),
        }
