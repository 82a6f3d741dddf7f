"""How well an artist was learned. It shows sitters, so it stays in the owner's folder and is never published."""

from pathlib import Path
from typing import NamedTuple

from PIL import Image

from sketchcbr.errors import ArtistError
from sketchcbr.files import writing

TEXT, SHEET = "report.txt", "report.png"
_TABLES = "\n\nThe paper's tables\n\n"


class Report(NamedTuple):
    text: str  # Plain
    sheet: Image.Image  # The new style beside the artist's drawings

    @staticmethod
    def of(summary: str, tables: str, sheet: Image.Image) -> Report:
        return Report(summary + (tables and _TABLES + tables), sheet)

    @property
    def summary(self) -> str:
        """The verdict, and what the artist can be used for."""
        return self.text.partition(_TABLES)[0]

    @property
    def tables(self) -> str:
        return self.text.partition(_TABLES)[2]


def save_report(report: Report, folder: Path) -> None:
    with writing(folder / SHEET) as draft:
        report.sheet.save(draft)
    with writing(folder / TEXT) as draft:
        draft.write_text(report.text + "\n", "utf-8")


def read_report(folder: Path) -> Report:
    try:
        with Image.open(folder / SHEET, formats=["PNG"]) as sheet:
            return Report((folder / TEXT).read_text("utf-8", "replace").removesuffix("\n"), sheet.copy())
    except OSError as error:
        raise ArtistError("This artist has no report here; a report stays where its artist was taught.") from error
