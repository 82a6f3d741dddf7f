"""Pictures for looking things over: contact sheets, marked points and parts."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageOps

from sketchcbr.see.landmarks import REGION_OF_POINT

_HUES = (0, 0, 215, 215, 130, 310, 35, 35, 180)  # Of the nine regions
_PART_COLOURS = {
    "background": "#ffffff",
    "skin": "#ffc9a3",
    "hair": "#8c4a14",
    "beard": "#8e44ad",
    "ear": "#e5342a",
    "glasses": "#20242c",
    "headwear": "#2fa84f",
    "clothes": "#3f74e0",
    "hand": "#f5d312",
    "jewellery": "#1fd1d1",
    "mask": "#e858c8",
    "tongue": "#ff6f91",
}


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


def mark_points(image: Image.Image, points: np.ndarray, picked: int | None = None, least: float = 1) -> Image.Image:
    """Return a copy of a picture with the 67 points, coloured by region, with a radius of at `least` so much."""
    marked = image.convert("RGB")
    for n, point in enumerate(points.tolist()):
        radius = max(least, np.ptp(points[:, 1]) / 90) * (2.5 if n == picked else 1)
        ImageDraw.Draw(marked).circle(point, radius, f"hsl({_HUES[REGION_OF_POINT[n]]}, 100%, 45%)", "white")
    return marked


def mark_parts(image: Image.Image, parts: Mapping[str, np.ndarray]) -> Image.Image:
    """Return a picture washed with the colour of each part, and a key to those that show."""
    colours = np.array([ImageColor.getrgb(_PART_COLOURS[name]) for name in parts], np.float32)
    wash = Image.fromarray((np.dstack(list(parts.values())) @ colours).clip(0, 255).astype(np.uint8)).resize(image.size)
    marked = Image.blend(image.convert("L").convert("RGB"), wash, 0.65)
    draw, size = ImageDraw.Draw(marked), max(4, max(image.size) // 42)
    shown = [name for name, share in parts.items() if name != "background" and share.max() > 0.6]
    for row, name in enumerate(shown):
        top = size * (0.5 + 1.3 * row)
        draw.rectangle((0.5 * size, top, 1.5 * size, top + size), _PART_COLOURS[name], "white")
        draw.text((1.9 * size, top - 0.1 * size), name, "black", font_size=size, stroke_width=2, stroke_fill="white")
    return marked
