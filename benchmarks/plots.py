"""How long pen plots take, how often they are recognised, and how far the pen travels in an ordinary SVG.

    pip install dlib-bin face-recognition-models vpype resvg-py
    python benchmarks/plots.py PORTRAITS SHEET.png [ARTIST]

PORTRAITS holds photos and their SOURCES.csv. Each is plotted at A5 with a 0.5 mm pen in 5 minutes, and judged from
its SVG alone: vpype reads the paths, and resvg draws them solid black.
"""

import csv
import io
import sys
from pathlib import Path
from time import process_time

import numpy as np
import resvg_py
import vpype
from likeness import encode
from PIL import Image, ImageOps

import sketchcbr
from sketchcbr.render.svg import to_svg

PEN, MINUTES, MM = 0.5, 5, vpype.convert_length("1mm")


def read(svg: str) -> vpype.Document:
    return vpype.read_multilayer_svg(io.StringIO(svg), 1, crop=False)


def seconds(plot: vpype.Document) -> float:
    """50 mm/s with the pen down, 150 mm/s with it up, and 0.3 s for each path."""
    return (plot.length() / 50 + plot.pen_up_length() / 150) / MM + 0.3 * sum(map(len, plot.layers.values()))


def inked(plot: vpype.Document) -> Image.Image:
    paths = (" ".join(f"{z.real:.2f},{z.imag:.2f}" for z in line) for own in plot.layers.values() for line in own)
    style = f'fill="none" stroke="black" stroke-width="{PEN * MM}" stroke-linecap="round" stroke-linejoin="round"'
    size = 'width="{}" height="{}"'.format(*plot.page_size)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><path d="M{"M".join(paths)}" {style}/></svg>'
    return Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg, background="white", zoom=2)))).convert("L")


def cropped(page: Image.Image) -> Image.Image:
    """Return the drawing on a square, as a sketch is when it is not on a page."""
    drawing = ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), 20, 255)
    return ImageOps.pad(drawing, (max(drawing.size),) * 2, color=255)


def report(dark_skin: dict[Path, bool], sheet: Path, artist: str | None = None) -> None:
    photos, dark, pages, times, costs, travels = [], [], [], [], [], []
    for path, is_dark in dark_skin.items():
        sitter = sketchcbr.find_sitters(path, limit=1)[0]
        clock = [process_time()]
        portrait = sketchcbr.sketch(sitter, artist)
        _ = portrait.image, clock.append(process_time())
        svg = to_svg(portrait.changed(page="A5", pen=PEN, minutes=MINUTES).page)
        costs.append(np.diff([*clock, process_time()]))
        plot = read(svg)
        times.append(seconds(plot))
        photos.append(encode(Image.fromarray(sitter.photo), 500)), dark.append(is_dark), pages.append(inked(plot))
        if len(pages) % 10 == 1:  # They are slow to read.
            ordinary = read(to_svg(portrait.page))
            travels.append(ordinary.pen_up_length() / ordinary.length())
    print(f"{len(times)} plots take {min(times):.0f} to {max(times):.1f} s; median {np.median(times):.0f} s")
    print("Median CPU seconds: {:.2f} for a portrait, and {:.2f} more for its plot".format(*np.median(costs, 0)))
    print(f"Pen-up travel in {len(travels)} ordinary SVGs: {np.mean(travels):.2f} of the drawn length")
    known = [n for n, code in enumerate(photos) if code is not None]
    for name, framed in (("The drawing", cropped), ("The whole page", lambda page: page)):
        codes, line_up = [encode(framed(pages[n]), 320) for n in known], np.array([photos[n] for n in known])
        nearest = [-1 if code is None else np.linalg.norm(line_up - code, axis=1).argmin() for code in codes]
        hits, own = nearest == np.arange(len(known)), np.array(dark)[known]
        print(f"{name}: {hits.sum()} of {len(hits)} recognised; dark skin {hits[own].sum()} of {own.sum()}")
    contact = Image.new("L", (8 * 400, -(-len(pages) // 8) * 400), 255)
    for n, page in enumerate(pages):
        contact.paste(cropped(page).resize((400, 400), Image.Resampling.LANCZOS), (n % 8 * 400, n // 8 * 400))
    contact.save(sheet)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with (folder / "SOURCES.csv").open() as file:
        tags = {folder / row["file"]: row["model_labelled_tags"].split(";") for row in csv.DictReader(file)}
    single = {path: "skin-dark" in own for path, own in tags.items() if not {"group", "no-face", "profile"} & {*own}}
    report(single, Path(sys.argv[2]), *sys.argv[3:])
