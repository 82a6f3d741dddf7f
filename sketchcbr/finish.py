"""All that is done to a drawing without drawing it again: erasing, darkness, colours, the cut-out and the page."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import ImageColor

from sketchcbr.brush import rubbed_out
from sketchcbr.drawing import Drawing
from sketchcbr.errors import OptionError
from sketchcbr.options import Options
from sketchcbr.render.cutout import cut_out
from sketchcbr.render.layout import laid_out
from sketchcbr.render.medium import Colour, Medium
from sketchcbr.render.page import Page
from sketchcbr.render.retouch import darkened

LEAST_CONTRAST = 20  # Between ink and paper, in CIE lightness from 0 to 100


def finished(drawing: Drawing, options: Options) -> tuple[Page, np.ndarray]:
    """Return the page that the options make of a drawing, and the (2, 3) matrix from the one to the other."""
    page = _coloured(drawing.page, options)
    cut = page.ground or options.paper == "none"
    whole = replace(drawing.cut, medium=page.medium, ground=page.ground) if cut else page
    if erasing := [stroke for stroke in options.brush if stroke.paint == "erase"]:
        page = replace(page, figures=[rubbed_out(figure, erasing) for figure in page.figures])
        page = cut_out(page) if cut else page
    else:
        page = whole
    page, matrix = laid_out(page, options, like=whole)  # The portrait stays still under the eraser.
    return replace(page, figures=[darkened(figure, options.darkness) for figure in page.figures]), matrix


def _coloured(drawing: Page, options: Options) -> Page:
    """On a dark paper, an artist whose ink is left open takes a light one."""
    own = drawing.medium
    paper = own.paper if options.paper in (None, "none") else _rgb(options.paper)
    if paper == own.paper and not options.ink:
        return drawing
    shows = _lightness(paper) - _lightness(own.ink) > 2 * LEAST_CONTRAST
    ink = _rgb(options.ink) if options.ink else own.ink if shows else Medium().paper
    contrast = _lightness(paper) - _lightness(ink)
    if contrast >= LEAST_CONTRAST:
        return replace(drawing, medium=Medium(ink, paper))
    if contrast > -LEAST_CONTRAST or options.paper == "none":
        raise OptionError("That ink would hardly show on that paper; make one of them darker or lighter.", "ink")
    if options.plotted or options.method == "filter":
        who = "A pen" if options.plotted else "The plain filter"
        raise OptionError(f"{who} would draw a negative on so dark a paper; choose a lighter one.", "paper")
    # Lines in chalk would make a negative. As an artist does, chalk the lights and leave the paper for the darks.
    return replace(drawing, medium=Medium(paper, ink), ground=paper)


def _rgb(colour: str | None) -> Colour:
    return ImageColor.getrgb(str(colour))[:3]


def _lightness(colour: Colour) -> float:
    return float(cv2.cvtColor(np.array([[colour]], np.float32) / 255, cv2.COLOR_RGB2Lab)[0, 0, 0])
