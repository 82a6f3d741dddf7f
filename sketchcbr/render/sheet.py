"""Lay pictures out as a contact sheet."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageOps


def contact_sheet(
    rows: Sequence[Sequence[Image.Image]], labels: Sequence[str] = (), cell: int = 256, across: int = 1
) -> Image.Image:
    """Return the rows, `across` of them side by side, each under its label."""
    width, height = cell * max(map(len, rows)), cell + 18 * bool(labels)
    sheet = Image.new("RGB", (width * across, height * -(-len(rows) // across)), "white")
    for n, row in enumerate(rows):
        left, top = n % across * width, n // across * height
        if labels:
            ImageDraw.Draw(sheet).text((left + 4, top + 2), labels[n], "black", font_size=13)
        for column, image in enumerate(row):
            fitted = ImageOps.pad(image.convert("RGB"), (cell, cell), Image.Resampling.LANCZOS, "white")
            sheet.paste(fitted, (left + column * cell, top + height - cell))
    return sheet
