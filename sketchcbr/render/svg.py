"""A page as vector strokes that a pen plotter can draw."""

from collections.abc import Iterator

import numpy as np

from sketchcbr.draw.strokes import Strokes
from sketchcbr.render.page import Page
from sketchcbr.render.vectors import as_strokes

_PENS = {"light": 0.25, "medium": 0.55, "dark": 1.01}  # A plotter has no pressure: each layer gets a pen.


def to_svg(page: Page) -> str:
    """Return an SVG with one path for each stroke, and the tone as hatching."""
    layers: dict[str, list[str]] = {pen: [] for pen in _PENS}
    for figure in page.figures:  # One by one, as a crowd's points would take hundreds of megabytes as Python's floats
        for pen, path in _paths(as_strokes(figure).moved(figure.to_page)):
            layers[pen].append(path)
    ink, paper = ("#" + bytes(colour).hex() for colour in (page.medium.ink, page.medium.paper))
    style = f'fill="none" stroke="{ink}" stroke-linecap="round" stroke-linejoin="round"'
    lines = [line for pen, paths in layers.items() for line in (f'<g id="{pen}" {style}>', *(paths or [""]), "</g>")]
    size = 'width="{0}" height="{1}" viewBox="0 0 {0} {1}"'.format(*page.size)
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="background-color:{paper}">'
    return "\n".join([opening, *lines, "</svg>\n"])


def _paths(strokes: Strokes) -> Iterator[tuple[str, str]]:
    """Yield the pen and the element of each stroke that leaves a mark."""
    widths, starts = strokes.points[:, 2] + 1e-6, np.r_[0, strokes.ends][:-1]
    spread, ink = (np.add.reduceat(values, starts) for values in (widths, widths * strokes.points[:, 3]))
    places = tuple((strokes.points[:, :2] + 0.5).ravel().tolist())
    columns = (starts, strokes.ends, spread / (strokes.ends - starts), ink / spread)
    for start, end, width, pressure in zip(*(column.tolist() for column in columns), strict=True):
        if pressure > 0.01:
            points = ("%.1f,%.1f " * (end - start) % places[2 * start : 2 * end]).rstrip()
            pen = next(pen for pen, limit in _PENS.items() if pressure < limit)
            yield pen, f'<path d="M{points}" stroke-width="{width:.2f}" stroke-opacity="{pressure:.2f}"/>'
