"""Pictures for looking things over: contact sheets and marked points."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sketchcbr.see.landmarks import REGION_OF_POINT

_HUES = (0, 0, 215, 215, 130, 310, 35, 35, 180)  # Of the nine regions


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


def mark_points(image: Image.Image, points: np.ndarray, picked: int | None = None) -> Image.Image:
    """Return a copy of a picture with the 67 points, coloured by region."""
    marked = image.convert("RGB")
    for n, point in enumerate(points.tolist()):
        radius = max(1, np.ptp(points[:, 1]) / 90) * (2.5 if n == picked else 1)
        ImageDraw.Draw(marked).circle(point, radius, f"hsl({_HUES[REGION_OF_POINT[n]]}, 100%, 45%)", "white")
    return marked
