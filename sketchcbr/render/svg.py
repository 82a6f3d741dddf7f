"""A page as vector strokes in millimetres, in layers that a pen plotter can pick."""

from collections.abc import Iterator, Sequence

import numpy as np

from sketchcbr.draw.strokes import Strokes
from sketchcbr.render.medium import Colour
from sketchcbr.render.page import Page
from sketchcbr.render.route import ordered
from sketchcbr.render.vectors import as_strokes

# A plotter has no pressure, so each layer gets a pen. It holds the pressures above one limit and up to the other.
_PENS = {"light": (0.01, 0.25), "medium": (0.25, 0.55), "dark": (0.55, np.inf)}
_NAMES = (
    'xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
    'xmlns:sodipodi="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd"'
)


def to_svg(page: Page, description: str = "") -> str:
    """Return an SVG with one path for each stroke, and the tone as hatching.

    AxiDraw picks a layer by the number that its label starts with, and skips one that starts with "%". vpype takes
    the first number in a label, and would plot a rectangle of paper, so the sheet's colour is no element.
    """
    pens: dict[str, list[str]] = {pen: [] for pen in _PENS}
    for figure in page.figures:  # One by one, as a crowd's points would take hundreds of megabytes as Python's floats
        strokes = as_strokes(figure).moved(figure.to_page)
        pressures = _means(strokes)[1]
        for pen, (lightest, darkest) in _PENS.items():
            pens[pen] += _paths(ordered(strokes, (lightest < pressures) & (pressures <= darkest)))
    (width, height), ink = page.on_paper, _hex(page.medium.ink)
    sheet = page.medium.paper if page.outline is None else page.ground
    size = f'width="{width:g}mm" height="{height:g}mm" viewBox="0 0 {width / page.mm:g} {height / page.mm:g}"'
    lines = [f"<svg {_NAMES} {size}" + (f' style="background-color:{_hex(sheet)}">' if sheet else ">")]
    if description:
        lines.append(f"<desc>{description}</desc>")
    if sheet:
        lines.append(f'<sodipodi:namedview pagecolor="{_hex(sheet)}" inkscape:pageopacity="1"/>')
    if page.outline is not None:
        rings = "".join(f"M{_points(ring)}Z" for ring in page.outline)
        style = f'fill="{_hex(page.medium.paper)}" fill-rule="evenodd"'
        lines += _layer("paper", "% 4", style, [f'<path d="{rings}"/>'])
    style = f'fill="none" stroke="{ink}" stroke-linecap="round" stroke-linejoin="round"'
    for number, (pen, paths) in enumerate(pens.items(), 1):
        lines += _layer(pen, str(number), style, paths)
    if page.caption:
        lines += _layer("caption", "% 5", "", [page.caption.svg(_hex(page.lettering))])
    return "\n".join([*lines, "</svg>\n"])


def _layer(name: str, number: str, style: str, elements: Sequence[str]) -> list[str]:
    return [f'<g id="{name}" inkscape:groupmode="layer" inkscape:label="{number} {name}" {style}>', *elements, "</g>"]


def _hex(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def _points(path: np.ndarray) -> str:
    return ("%.1f,%.1f " * len(path) % tuple((path[:, :2] + 0.5).ravel().tolist())).rstrip()


def _means(strokes: Strokes) -> tuple[np.ndarray, np.ndarray]:
    """Return each stroke's width and pressure."""
    widths, starts = strokes.points[:, 2] + 1e-6, np.r_[0, strokes.ends][:-1]
    spread, ink = (np.add.reduceat(values, starts) for values in (widths, widths * strokes.points[:, 3]))
    return spread / (strokes.ends - starts), ink / spread


def _paths(strokes: Strokes) -> Iterator[str]:
    for path, width, pressure in zip(strokes.paths(), *(own.tolist() for own in _means(strokes)), strict=True):
        yield f'<path d="M{_points(path)}" stroke-width="{width:.2f}" stroke-opacity="{pressure:.2f}"/>'
