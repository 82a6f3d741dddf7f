"""Which lines there are: the guide's, and the outlines and folds of each part."""

from functools import reduce

import cv2
import numpy as np

from sketchcbr.draw.lines import TEMPLATE, LinePrior, evenly, fit_lines
from sketchcbr.geometry import blur, gradient, local_mean, magnitude, percentile, ramp, structure
from sketchcbr.see.landmarks import LIPS, NOSE_BASE
from sketchcbr.see.observe import Observed, observe
from sketchcbr.see.view import View, per_view

# Strengths are shares of the artist's strong lines on the face.
OUTLINE = 0.6
HAIR_OUTLINE = 0.27  # Of fair hair, which would be lost on the paper
UNSEEN_BORDER = 0.35  # Between parts that the photo shows no edge between
FOLDS, NECK, WRINKLES, FRAMES = 0.7, 0.4, 0.45, 1.5
FAIR = (0.65, 0.42)  # The darkness of hair that needs no outline, and of hair that needs a whole one
RUNS_ON = (0.3, 0.65)  # How parallel edges are, from a scribble to a fold
BORNE_OUT = (0.08, 0.25)  # The photo's creases and edges under a line of the guide's that is dropped, and that is kept
WRINKLED = (0.15, 0.5)  # The photo's creases that are the skin's grain, and that are wrinkles
WANDER, WANDER_SPAN = (0.45, 1.35), 18  # Least and most pressure, and the pixels between changes
STANDS_OUT = 1.5  # How many times stronger than those around it an edge must be, so that a pattern is not copied
FAINTEST_EDGE = 0.012  # In log lightness over a pixel
FINGERS = (0.015, 0.05)  # Edges that are the grain of a hand, and that part its fingers
STEADY = 2.8  # Pixels of an outline's wobble that the hand smooths over


@per_view
def guided_share(view: View) -> np.ndarray:
    """Return where the guide's lines are kept, on face, neck and clothes. Off features and jaw, the photo decides."""
    seen, parts, eye_level = observe(view), view.parts, view.mesh[168, 1]
    near_face = ramp(blur(np.maximum(seen.face, parts.glasses), 4), 0.05, 0.25)
    beside_face = parts.beard * seen.features + parts.background * near_face
    shown = ramp(parts.skin + parts.glasses + parts.clothes + beside_face, 0.25, 0.7)
    borne_out = ramp(blur(np.maximum(seen.creases, 0) + 4 * seen.texture.edges, 1), *BORNE_OUT)
    jaw = ramp(blur(_oval(seen), 2.5), 0.05, 0.25) * (np.arange(len(shown))[:, None] > eye_level)
    jaw *= ramp(blur(parts.skin, 3), 0.15, 0.4) * (1 - parts.beard)
    return np.maximum(jaw, shown * np.maximum(seen.features, borne_out)) * (1 - seen.hidden)


def strong(lines: np.ndarray, seen: Observed) -> float:
    """Return the ink of the artist's strong lines on this face."""
    return percentile(lines[seen.face >= 0.5 * seen.face.max()], 97)


@per_view
def other_lines(seen: Observed) -> np.ndarray:
    """Return outlines, folds and wrinkles, in units of the artist's strong lines."""
    parts = seen.parts
    hairy = ramp(blur(parts.hair + parts.beard, 3) / (blur(1 - parts.background, 3) + 0.01), 0.15, 0.5)
    within = ramp(blur(parts.background, 1.5), 0.25, 0.03)
    inner = np.maximum(_borders(seen) * (1 - 0.5 * hairy), _folds(seen, hairy))
    return np.maximum(_silhouette(seen, hairy), within * inner)


def contours(seen: Observed, flow: np.ndarray, smooth: float, jaw: np.ndarray, seed: int) -> np.ndarray:
    """Return the lines that only some artists close: around `smooth` hair, at the hairline and along the `jaw`."""
    outer, hairline, chin = closable(seen)
    cosine, sine, steepness = structure(blur(seen.parts.hair, 4))
    along = (flow[0] * cosine + flow[1] * sine) / (magnitude(*flow) * steepness + 1e-6)
    hair = np.maximum(outer, hairline * ramp(along, 0.2, 0.7))  # Not under a fringe, whose ends hang free
    return np.maximum(smooth * hair, chin * jaw) * wander(outer.shape, seed)


@per_view
def closable(seen: Observed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return ridges around the hair, between it and the skin, and where the photo shows the face's edge on skin."""
    parts = seen.parts
    outer = _outline(seen) * ramp(blur(parts.hair + parts.beard, 3), 0.05, 0.3)
    hairline = 0.7 * _rim(parts.hair) * ramp(blur(seen.skin, 3), 0.1, 0.3)
    on_skin = ramp(blur(parts.skin, 3), 0.4, 0.7) * ramp(blur(seen.texture.edges, 2), *FINGERS)
    return outer, hairline, 0.8 * _oval(seen) * on_skin


def _silhouette(seen: Observed, hairy: np.ndarray) -> np.ndarray:
    """The line is heavier on the side in shadow. Dark hair needs none: its own strokes end it."""
    fair = ramp(local_mean(seen.texture.darkness, seen.parts.hair, 8, 0.01), *FAIR)
    weight = OUTLINE * (1 + np.tanh(blur(seen.relief, 3)))
    return _outline(seen) * (weight + hairy * (HAIR_OUTLINE * fair - weight))


def _borders(seen: Observed) -> np.ndarray:
    """The parser may be a few pixels off, so a line between parts goes to the photo's strongest edge nearby."""
    parts, edges = seen.parts, seen.texture.edges
    things = (parts.headwear, parts.clothes, parts.hand + parts.mask + parts.tongue + seen.lenses)
    rims = reduce(np.maximum, map(_rim, things))
    strongest = cv2.dilate(edges, np.ones((7, 7), np.uint8))
    on_edge = ramp(blur(rims, 2), 0.05, 0.25) * (edges / (strongest + FAINTEST_EDGE)) ** 2
    unseen = ramp(strongest, 4 * FAINTEST_EDGE, FAINTEST_EDGE)
    return np.maximum(OUTLINE * on_edge, UNSEEN_BORDER * rims * unseen)


def _folds(seen: Observed, hairy: np.ndarray) -> np.ndarray:
    """Edges that run on and stand out from those around, and thin dark lines on ears, hands, frames and skin."""
    parts, edges = seen.parts, seen.texture.edges
    prominence = edges / (STANDS_OUT * blur(edges, 6) + FAINTEST_EDGE)
    standing_out = np.tanh(1.3 * (prominence - 0.55).clip(0))
    runs_on = ramp(magnitude(*seen.texture.flow), *RUNS_ON)
    dark_lines = blur(np.maximum(seen.creases, 0), 0.7)

    small = ramp(parts.ear + parts.jewellery + parts.tongue, 0.15, 0.6)
    small += ramp(parts.hand, 0.15, 0.6) * ramp(blur(edges, 1), *FINGERS)
    bare = parts.skin * (1 - hairy)
    neck = bare * (1 - ramp(seen.face, 0.3, 0.9))
    frames = ramp(blur(parts.glasses, 2), 0.2, 0.55) * (1 - seen.features)

    folds = standing_out * np.maximum((FOLDS * seen.cloth + NECK * neck) * runs_on, FOLDS * small)
    wrinkles = WRINKLES * ramp(dark_lines, *WRINKLED) * bare * (1 - seen.features) * runs_on
    return np.maximum(folds + dark_lines * np.maximum(small, FRAMES * frames), wrinkles)


def wander(shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Return a slowly changing factor: a hand does not hold one pressure through a long line."""
    rows, columns = (side // WANDER_SPAN + 2 for side in shape)
    factors = np.random.default_rng(seed).uniform(*WANDER, (rows, columns)).astype(np.float32)
    return cv2.resize(factors, None, fx=WANDER_SPAN, fy=WANDER_SPAN)[: shape[0], : shape[1]]


def template_lines(lines: np.ndarray, mesh: np.ndarray, prior: LinePrior) -> list[np.ndarray]:
    """Return the line model's paths, as (n, 3) x, y and amount of ink. Nose and lips may hide the far jaw."""
    fitted = fit_lines(lines, mesh, prior)
    snout, jaw = cv2.convexHull(np.float32(mesh[[*LIPS, *NOSE_BASE, 4, 168]])), list(TEMPLATE).index("jaw")
    fitted.amounts[jaw] *= [cv2.pointPolygonTest(snout, point, True) < -2 for point in fitted.paths[jaw].tolist()]
    return [
        evenly(np.column_stack([path, amounts]))
        for name, path, amounts, on in zip(TEMPLATE, fitted.paths, fitted.amounts, prior.switches(fitted), strict=True)
        if on and "brow" not in name  # A brow is hairs, not a line.
    ]


@per_view
def _outline(seen: Observed) -> np.ndarray:
    return _rim(seen.parts.background)


@per_view
def _oval(seen: Observed) -> np.ndarray:
    return _rim(seen.face)


def _rim(part: np.ndarray) -> np.ndarray:
    """Return a ridge of height 1 along a part's outline."""
    if not part.any():  # Most sitters have no hat, and show no hand.
        return part
    return 3.4 * magnitude(*gradient(blur(ramp(blur(part, STEADY), 0.4, 0.6), 1.2)))
