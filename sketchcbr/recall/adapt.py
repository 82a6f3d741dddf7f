"""Fit a blend of cases to one sitter: the artist's way of drawing a feature, without the other sitters' traits."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, gradient, local_mean, magnitude, percentile, pixel_grid, ramp, remap, soft_fill
from sketchcbr.recall.cases import Cases, MeanFace
from sketchcbr.recall.retrieve import Choice, compose, shares
from sketchcbr.see import landmarks
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View, per_view

ROUNDS = 3  # The most cases that a portrait blends in one region. More would average their character away.
# Lengths are in pixels of the mean face, which has about 64 between the pupils.
SLIDE = 4  # The farthest that a case's line moves to lie on the sitter's
SKIN_SPAN = 13  # What is dark over a wider stretch is the tone of skin, a shadow or a beard, and no feature.
REACH = 5  # Across the neighbourhood in which the sitter's own ink bears out a case's
BORNE_OUT = (0.12, 0.4)  # That ink beside the sitter's strong lines, where a case adds none of its own, and all
FAINTEST = 0.5  # The least that is left of a line of the sitter's which the case lacks
MOST_CONTRAST, MERGING = 1.6, 1.2  # By how much a blend may be deepened, and a merged case is, being a blend itself
IRIS = (0.7, 1.6)  # How much lighter and darker the cases may make what is between the lids
SQUEEZED = (0.35, 0.7)  # The sitter's width for a pixel of a case at which none of it shows, and all
TURNED = (28, 52)  # Degrees of a head's turn up to which cases fit it, and from which none does
COVERED = (0.15, 0.5)  # The shares of hair, glasses and the like that let cases through, and that do not
_MOUTH = list(landmarks.REGIONS).index("mouth")


class Sitting(NamedTuple):
    """What the cases must respect. Each is FACE float32."""

    imagined: np.ndarray  # The guide's ink
    free: np.ndarray  # 1 where they may draw: not on teeth, glasses, hair or what hides the face
    eyes: np.ndarray  # 1 between the lids, where the gaze is the sitter's

    def realised(self, mean: MeanFace, mix: np.ndarray) -> list[float]:
        """Return the share of each region's ink that comes from the cases, once all this is respected."""
        share = mean.spread(mix) * self.free * (1 - self.eyes)
        inks = (region.pixels(self.imagined) + 1e-3 for region in mean.regions)
        return [float(np.average(own.pixels(share), weights=ink)) for own, ink in zip(mean.regions, inks, strict=True)]


def sitting_of(view: View, mean: MeanFace, imagined: np.ndarray) -> Sitting:
    """Bring a view, and the ink imagined for it, to the mean face."""
    positions = mean.to_mean(view.points)
    free, lips, eyes = (remap(own, positions) for own in openings(view))
    free *= 1 - mean.regions[_MOUTH].weight * (1 - lips)
    turn = float(np.interp(landmarks.yaw(np.column_stack([view.mesh, view.depth])), TURNED, (1, 0)))
    return Sitting(remap(imagined, positions), free * turn * _facing(positions), eyes)


@per_view
def openings(view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return, on the canvas, where cases may draw at all, where the mouth's may, and what lies between the lids."""
    seen, parts, mesh = observe(view), view.parts, view.mesh
    frames = ramp(blur(parts.glasses, 1), *COVERED) * (1 - _within(view, *mesh[list(landmarks.EYES)], margin=4))
    covered = ramp(seen.hidden + parts.hair + parts.beard + parts.headwear + parts.background, *COVERED)
    free = (1 - np.maximum(covered, frames)) * (1 - _within(view, mesh[landmarks.MOUTH], margin=1))
    eyes = soft_fill(view.shape, 0.7, *mesh[list(landmarks.EYES)]) ** 2
    moustache = soft_fill(view.shape, 1, mesh[[*landmarks.NOSE_BASE, *landmarks.UPPER_LIP[::-1]]])
    free *= ramp(moustache, 0.85, 0.45)
    lips = _within(view, mesh[landmarks.LIPS], mesh[[*landmarks.NOSE_BASE, 4]], margin=1.2)
    return free, lips, eyes


def _facing(positions: np.ndarray) -> np.ndarray:
    """Return 0 on the far side of a turned head, where a case would be squeezed or folded."""
    squeeze = magnitude(*(gradient(own)[0] for own in cv2.split(positions)))
    return blur(ramp(cv2.erode(squeeze, _disc(7)), *SQUEEZED), 3)


def _within(view: View, *outlines: np.ndarray, margin: float) -> np.ndarray:
    return ramp(soft_fill(view.shape, margin, *outlines), 0.03, 0.3)


def adapt(cases: Cases, choices: Sequence[Sequence[Choice]], sitting: Sitting) -> np.ndarray:
    """Return the FACE ink of the chosen cases' blend, redrawn on the sitter's own lines and skin."""
    own = sitting.imagined
    case = _slid_onto(own, compose(cases, choices))
    skin, under = _skin(own), _skin(case)
    lines = (own - skin).clip(0)
    drawn = (case - under).clip(0) / (1.01 - under) * cases.face.spread(_fading(cases, choices))
    nearby = _nearby(lines)
    borne_out = ramp(nearby / (percentile(lines, 98) + 1e-3), *BORNE_OUT)
    drawn = np.minimum(drawn, lines + drawn * borne_out)  # Another's spectacles and wrinkles stay behind.
    lacking = (FAINTEST * nearby - _nearby(drawn)).clip(0) / (nearby + 1e-3)
    ink = skin + drawn + lacking * lines
    depth = np.clip((case * sitting.eyes).sum() / ((own * sitting.eyes).sum() + 1e-3), *IRIS)
    return (ink + sitting.eyes * (depth * own - ink)).clip(0, 1)


def _nearby(lines: np.ndarray) -> np.ndarray:
    return blur(cv2.dilate(lines, _disc(REACH)), 1)


def _fading(cases: Cases, choices: Sequence[Sequence[Choice]]) -> np.ndarray:
    """Return, for each region, how many times more contrast the drawings have than their blend."""
    ratios = []
    for region, own in zip(cases.by_region, choices, strict=True):
        left = shares(own)
        weights, inks = np.array(list(left.values())), region.inks[list(left)]
        ratios.append((weights @ inks.std(1) + 1e-3) / ((weights @ inks).std() + 1e-3))
    return np.minimum(np.multiply(ratios, MERGING if cases.merged else 1), MOST_CONTRAST)


def _skin(ink: np.ndarray) -> np.ndarray:
    return blur(cv2.erode(blur(ink, 1.5), _disc(SKIN_SPAN)), SKIN_SPAN / 3)


def _disc(across: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (across, across))


def _slid_onto(own: np.ndarray, case: np.ndarray) -> np.ndarray:
    """The 67 points leave lids and lips a pixel or two apart, and a blend would show both."""
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)  # It works at half the resolution.
    solver.setVariationalRefinementIterations(1)
    flow = solver.calc(_levelled(own), _levelled(case), None).clip(-SLIDE, SLIDE)
    on_lines = blur(np.abs(own - blur(own, 3)), 1) + 0.002  # Flow is known only there.
    return remap(case, pixel_grid(case.shape) + cv2.merge([local_mean(part, on_lines, 3) for part in cv2.split(flow)]))


def _levelled(ink: np.ndarray) -> np.ndarray:
    """Return uint8 ink in which a light hand and a heavy one look alike."""
    return cv2.convertScaleAbs(np.sqrt(ink.clip(0) / (percentile(ink, 98) + 0.05) + 0.03), alpha=210)
