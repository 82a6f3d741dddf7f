"""Place a drawing on its sheet, within margins and over a caption."""

from dataclasses import replace

import cv2
import numpy as np

from sketchcbr.geometry import fill, invert, transform, zoom
from sketchcbr.options import INCH, SIZE, Options
from sketchcbr.render.caption import Caption
from sketchcbr.render.page import Figure, Page
from sketchcbr.render.retouch import erased

# As shares of the sheet's short side
MARGIN, BARE_MARGIN = 1 / 12, 0.02  # On a page, and around a cut-out or caption without one
TYPE, BARE_TYPE = 0.034, 0.045  # The caption's em, likewise
LEADING, DESCENT = 2.2, 0.5  # Ems from the drawing to the caption's baseline, and below that
ABOVE = 0.45  # The share of the spare height that goes on top. In the very middle a picture seems to sag.
WIDE = 1.1  # A drawing this much wider than high turns the page, unless it is a lone head.
CLOSEST = 1.2  # How far a narrow head is enlarged past the frame that it was drawn in
FAINT = 0.03  # Ink that does not count towards a drawing's extent


def laid_out(drawing: Page, options: Options, like: Page) -> tuple[Page, np.ndarray]:
    """Return the page that the options ask for, and the (2, 3) matrix that puts the drawing where `like` would go."""
    side = options.size or SIZE
    if not (options.sheet or options.caption or (drawing.outline and options.frame == "head")):
        page = drawing.scaled(side) if side != max(drawing.size) else drawing
        return replace(page, mm=INCH / (options.dots or 96)), zoom((-0.5, -0.5), side / max(drawing.size))
    corner, extent = _extent(like, options)
    if options.sheet and options.dots:
        lone = len(drawing.figures) == 1 and options.frame == "head"
        wide = options.orientation == "landscape" or (
            options.orientation == "auto" and not lone and extent[0] > WIDE * extent[1]
        )
        sheet = options.sheet[::-1] if wide else options.sheet
        size = np.array(sheet) * options.dots / INCH
        margin = MARGIN * size.min() if options.margin is None else options.margin * options.dots / INCH
        em = TYPE * size.min()
    else:
        sheet, size = None, np.array(drawing.size) * side / max(drawing.size)
        margin, em = BARE_MARGIN * size.min(), BARE_TYPE * size.min()
    band = (LEADING + DESCENT) * em * bool(options.caption)
    room = size - 2 * margin - (0, band)
    scale = min((room / extent).min(), CLOSEST * (room / drawing.size).min())
    place = margin + (room - scale * extent) * (0.5, ABOVE)
    matrix = zoom(corner - place / scale, scale)
    trimmed = replace(drawing, figures=[_within(figure, drawing) for figure in drawing.figures])
    page = replace(trimmed.moved(matrix, size), mm=INCH / (options.dots or 96), sheet=sheet)
    if options.caption:
        baseline = place[1] + scale * extent[1] + LEADING * em
        page = _captioned(page, Caption.fitted(options.caption, size[0] / 2, baseline, em, room[0] - 2 * em), options)
    return page, matrix


def _extent(drawing: Page, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """Return the top left corner and the size of what is to fill the sheet."""
    if options.frame == "photo":
        points = np.vstack([drawing.corners, *(drawing.outline or ())])
    elif drawing.outline:
        points = np.vstack(drawing.outline)
    else:
        points = np.vstack([_inked(figure) for figure in drawing.figures]).clip(*drawing.corners[::2])
    points = points if len(points) > 1 else drawing.corners
    return points.min(0), np.ptp(points, axis=0).clip(1)


def _inked(figure: Figure) -> np.ndarray:
    """Return points on the page that span a figure's ink."""
    left, top, width, height = cv2.boundingRect(np.uint8(figure.tone > FAINT))
    box = np.array([(left, top), (left + width, top + height)][: 2 * bool(width)]).reshape(-1, 2)
    lines = figure.strokes.points[: 0 if figure.marked else None, :2]
    return transform(figure.to_page, np.vstack([box * figure.shape[0] / len(figure.tone) - 0.5, lines]))


def _within(figure: Figure, drawing: Page) -> Figure:
    """Erase what the drawing's edges had hidden, or it would show in the margins."""
    corners = transform(invert(figure.to_page), drawing.corners)
    if (corners[0] < 1).all() and (corners[2] > np.subtract(figure.shape[::-1], 2)).all():
        return figure
    return erased(figure, 1 - fill(figure.shape, corners))


def _captioned(page: Page, caption: Caption, options: Options) -> Page:
    """On a transparent ground the caption gets a label of its own, so that it reads on any colour."""
    if options.paper != "none":
        return replace(page, caption=caption)
    turns = np.linspace(-np.pi / 2, np.pi / 2, 40)
    end = 0.8 * caption.size * np.column_stack([np.cos(turns), np.sin(turns)]) + (caption.length / 2, 0)
    label = np.add(np.vstack([end, -end]), (caption.x - 0.5, caption.y - 0.3 * caption.size))
    return replace(page, caption=caption, outline=[*(page.outline or ()), label])
