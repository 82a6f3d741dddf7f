"""Cut the paper out around the people, as with scissors: a little wide of the ink, and in smooth curves."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from sketchcbr.geometry import blur, chain, fill, invert, ramp, resample, transform, zoom
from sketchcbr.render.page import Figure, Page
from sketchcbr.render.retouch import erased
from sketchcbr.see.view import UNIT

# Lengths are in pupil distances.
GRID, MOST_CELLS = 28, 640  # Cells to one of them, and across the page
RIM = 0.085  # Of bare paper around the person
BRIDGE = 0.28  # The scissors do not follow a notch that is tighter than this radius.
CORNER = 0.3  # Nor do they leave a sharper corner under the chin.
BUST = 0.7  # How far the lower edge rises from its middle to its ends
SHOWN, WISP = 0.3, 0.06  # The share of the person, and the ink beside them, that is within the cut


def cut_out(page: Page) -> Page:
    """Return the page with an outline, and with no ink beyond it. The outline may pass the page's edges."""
    unit = UNIT * np.median([figure.to_page[0, 0] for figure in page.figures])
    scale = min(GRID / unit, MOST_CELLS / max(page.size))
    spare = (RIM + 2 * BRIDGE) * unit
    to_grid, unit = zoom((-spare, -spare), scale), unit * scale
    shape = tuple(round((side + 2 * spare) * scale) for side in page.size[::-1])
    people, faces = np.zeros(shape, bool), []
    for figure in page.figures:
        person, face = _person(figure, chain(figure.to_page, to_grid), shape)
        people |= person
        faces.append(face)
    people &= fill(shape, transform(to_grid, page.corners)) > 0.5
    busts = _busts(people, faces, unit)
    paper = _grown(_grown(busts, (RIM + BRIDGE) * unit), -BRIDGE * unit)
    edges = cv2.findContours(np.uint8(paper), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    edges = [edge[:, 0] for edge in edges if cv2.contourArea(edge) > 0.1 * max(map(cv2.contourArea, edges))]
    edges = [gaussian_filter1d(np.float64(edge), 0.09 * unit, axis=0, mode="wrap") for edge in edges]
    depth = _depth(fill(shape, *edges) > 0.5)
    gone = ramp(blur(depth, 1), RIM * unit, 0.7 * RIM * unit)
    figures = [
        erased(figure, resample(gone, invert(chain(figure.to_page, to_grid)), figure.shape, 1))
        for figure in page.figures
    ]
    return replace(page, figures=figures, outline=[transform(invert(to_grid), edge) for edge in edges])


def _person(figure: Figure, to_grid: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return where on the grid a figure's person and their wisps are, and the outline of their face."""
    seat = figure.seat
    assert seat, "Only a finished figure is cut out."
    person = cv2.resize(seat.person, figure.shape[::-1])
    person = resample(seat.warp.picture(person) if seat.warp else person, to_grid, shape, 0)
    from_tone = chain(zoom((-0.5, -0.5), figure.shape[0] / len(figure.tone)), to_grid)
    ink = blur(resample(figure.tone.clip(0, 1), from_tone, shape, 0), 1)
    face = cv2.convexHull(np.float32(transform(to_grid, seat.warped(seat.face))))[:, 0]
    return (person > 255 * SHOWN) | (ink > WISP), face


def _busts(people: np.ndarray, faces: list[np.ndarray], unit: float) -> np.ndarray:
    """End the bodies in one curve, as a bust does, wherever the photo or the drawing stops. No face is cut."""
    chins = np.array([(face[:, 0].mean(), face[:, 1].max()) for face in faces]).clip(
        0, np.subtract(people.shape[::-1], 1)
    )
    (across, down), rows = chins.astype(int).T, np.arange(len(people))[:, None]
    left, _, width, _ = cv2.boundingRect(np.uint8(people & (rows > down.min() - unit)))
    rise = BUST * unit * np.minimum(((np.arange(people.shape[1]) - left) / max(width / 2, unit) - 1) ** 2, 1)
    feet = (people * rows).max(0) + np.minimum(rise, BUST * unit / 4)
    under_lowest = np.abs(np.arange(len(feet)) - across[down.argmax()]) < unit
    people, between = people.copy(), np.s_[:, across.min() : across.max()]
    people[between] = np.maximum.accumulate(people[between])  # A group stands on one base.
    people &= rows <= np.median(feet[under_lowest]) - rise
    rounded = _grown(_grown(people, -CORNER * unit), CORNER * unit)
    whole = _grown(fill(people.shape, *faces) > 0.5, RIM * unit)
    return rounded | whole | (people & (rows < down.max() - unit))


def _depth(shape: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.uint8(shape), cv2.DIST_L2, 5)


def _grown(shape: np.ndarray, by: float) -> np.ndarray:
    return _depth(~shape) <= by if by > 0 else _depth(shape) > -by
