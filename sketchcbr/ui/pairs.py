"""The drawings and photos of one check in the Artists tab: a private copy of the files, and the review of each."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sketchcbr.errors import TrainingError
from sketchcbr.learn.matching import gather, unzip
from sketchcbr.learn.pairs import DrawingFiles
from sketchcbr.learn.progress import Progress, each
from sketchcbr.learn.review import Review, correct, review, together
from sketchcbr.render.sheet import contact_sheet
from sketchcbr.ui.markup import Picture

MAX_PAIRS = 200
CELL = 200  # The side of each half of a thumbnail
Uploads = dict[str, list[Path]]  # By box: "photos", "sketches" and "archive"
# The contents of corrections files, by the name and digest of their drawing. They so outlast any copy of it.
Corrections = dict[tuple[str, bytes], bytes]


class CheckedPairs:
    """Its `scratch` folder is deleted with it."""

    def __init__(
        self, uploads: Uploads, corrections: Corrections, scratch: tempfile.TemporaryDirectory, progress: Progress
    ) -> None:
        self._scratch, self.folder, self.uploads = scratch, Path(scratch.name), uploads
        _copy(uploads, self.folder)
        pairs, self.problems = gather(self.folder)
        if len(pairs) > MAX_PAIRS:
            raise TrainingError(f"The page takes up to {MAX_PAIRS} drawings, not {len(pairs)}; leave some out.")
        self._corrections = corrections
        for files in pairs:
            if said := corrections.get(_identity(files)):
                files.corrections.write_bytes(said)
        reviewed = each("Finding points", _review, pairs, progress)
        self.reviews: list[Review] = together([row for row, _ in reviewed])
        self.thumbnails: list[Picture] = [thumbnail for _, thumbnail in reviewed]

    def correct(self, number: int, **changes: object) -> None:
        files = self.reviews[number].files
        correct(files, **changes)
        self._corrections[_identity(files)] = files.corrections.read_bytes()
        self.reviews[number], self.thumbnails[number] = _review(files)
        self.reviews = together(self.reviews)

    def pack(self, path: Path) -> str:
        """Write the files and their corrections as a zip."""
        return shutil.make_archive(str(path.with_suffix("")), "zip", self.folder)


def _copy(uploads: Uploads, folder: Path) -> None:
    """Unpack the zip, and put the loose files beside its own, so that either may supply what the other lacks."""
    sides = {"photos": folder / "photos", "sketches": folder / "sketches"}
    for archive in uploads["archive"]:
        unzip(archive, folder)
        with suppress(TrainingError, IndexError):  # The zip may hold no drawing by itself.
            found = gather(folder).files
            if found[0].photo:
                sides = {"photos": found[0].photo.parent, "sketches": found[0].sketch.parent}
            elif uploads["photos"]:  # Its drawings go where those photos can be matched with them.
                _bring(found, sides["sketches"])
    for box, side in sides.items():
        for n, file in enumerate(uploads[box], 1):
            side.mkdir(exist_ok=True)
            target = side / file.name
            if target.is_file() and target.read_bytes() != file.read_bytes():  # Both stay, to be called ambiguous.
                target = side / f"{file.stem}{'_' * n}{file.suffix}"
            shutil.copy(file, target)


def _bring(drawings: Sequence[DrawingFiles], side: Path) -> None:
    side.mkdir(exist_ok=True)
    for path in (path for own in drawings for path in (own.sketch, own.corrections)):
        if path.exists() and not (side / path.name).exists():
            path.rename(side / path.name)


def _identity(files: DrawingFiles) -> tuple[str, bytes]:
    return files.sketch.name, hashlib.sha256(files.sketch.read_bytes()).digest()


def _review(files: DrawingFiles) -> tuple[Review, Picture]:
    row = review(files)
    return row._replace(photo=None), Picture(contact_sheet([row.pictures], cell=CELL))  # No more of the photo is shown.
