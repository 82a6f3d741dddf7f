"""Read a photo and its drawing, and bring both onto one canvas (Jin et al., §4.1 and §4.3)."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sketchcbr.errors import FaceError, PhotoError, TrainingError
from sketchcbr.geometry import (
    blur,
    chain,
    invert,
    pixel_grid,
    ramp,
    remap,
    resample,
    similarity,
    transform,
    warp_map,
    zoom,
)
from sketchcbr.see import landmarks
from sketchcbr.see.photo import Source, load_photo
from sketchcbr.see.sitter import Sitter, locate
from sketchcbr.see.view import UNIT, View


@dataclass(frozen=True)
class PairFiles:
    """Where a pair is kept."""

    name: str
    photo: Path
    sketch: Path

    @property
    def corrections(self) -> Path:
        """The file, beside the drawing, of the user's corrections."""
        return self.sketch.with_name(self.sketch.name + ".points.json")


@dataclass(frozen=True, eq=False)
class Pair:
    """The six components of a case (Eq. 1), on the photo's canvas. Ink is 0 on paper and 1 on black."""

    name: str
    fingerprint: str
    view: View  # I and Q(I)
    drawing: np.ndarray  # S, (H, W) uint8 ink
    drawn: np.ndarray  # Q(S), (67, 2)
    field: np.ndarray  # V, (H, W, 2) float16: from each pixel of S' to its place in S
    scan: np.ndarray  # (h, w) uint8 ink, as scanned but at most 1.5 times as fine as the canvas
    to_scan: np.ndarray  # (2, 3), from the canvas

    @property
    def places(self) -> np.ndarray:
        """Where in S each pixel of S' lies."""
        return pixel_grid(self.view.shape) + self.field

    @property
    def neutral(self) -> np.ndarray:
        """S', the drawing without its exaggeration, as float32 ink."""
        return remap(self.drawing * np.float32(1 / 255), self.places)

    def neutral_at(self, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Return S' under a (2, 3) matrix, from the scan's nearest pixels so that its grain is kept."""
        places = transform(self.to_scan, resample(self.places, matrix, shape))
        return cv2.remap(self.scan, np.asarray(places, np.float32), None, cv2.INTER_NEAREST) * np.float32(1 / 255)

    @property
    def layers(self) -> np.ndarray:
        """(H, W, 3) uint8: the neutral sketch, the person mask and `valid`."""
        return cv2.convertScaleAbs(cv2.merge([self.neutral, self.view.mask, self.valid]), alpha=255)

    @property
    def density(self) -> float:
        """Pixels of the scan to one of the canvas."""
        return float(np.hypot(*self.to_scan[:, 0]))

    @property
    def valid(self) -> np.ndarray:
        """(H, W) float32, 1 where both the photo and the neutral sketch exist."""
        covered = resample(np.ones(self.scan.shape, np.float32), invert(self.to_scan), self.view.shape, 0)
        return remap(covered, self.places, 0) * self.view.inside


def read_pair(files: PairFiles) -> Pair:
    """Return the aligned pair, or raise `SketchError` with what is wrong with it."""
    sitter, scan, drawn = find_points(files)
    if drawn is None:
        raise FaceError("No face was found in the drawing; place its points in the Artists tab, or drop it.")
    view = sitter.whole
    to_canvas = chain(_registration(sitter, scan, drawn)[0], view.from_photo)
    ink, drawn = cv2.convertScaleAbs(ink_of(scan), alpha=255), transform(to_canvas, drawn)
    drawing = resample(ink, to_canvas, view.shape)
    field = (warp_map(drawn, view.points, view.shape) - pixel_grid(view.shape)).astype(np.float16)
    shrink = min(1.0, 1.5 * float(np.hypot(*to_canvas[:, 0])))
    ink = cv2.resize(ink, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    to_scan = chain(invert(to_canvas), zoom((-0.5, -0.5), shrink))
    return Pair(files.name, fingerprint(files.photo), view, drawing, drawn, field, ink, to_scan)


def find_points(files: PairFiles) -> tuple[Sitter, np.ndarray, np.ndarray | None]:
    """Return the sitter, the upright scan and the (67, 2) points on it, with the user's corrections."""
    sitter = next(locate(load_photo(files.photo)), None)
    if sitter is None:
        raise FaceError("No face was found in the photo; replace it or drop the pair.")
    return sitter, *scan_points(files)


def scan_points(files: PairFiles) -> tuple[np.ndarray, np.ndarray | None]:
    scan = load_photo(files.sketch)
    cleaned = cv2.cvtColor(np.asarray(255 - 255 * ink_of(scan), np.uint8), cv2.COLOR_GRAY2RGB)
    found = next(locate(cleaned), None)
    scan, drawn = (cleaned, None) if found is None else (found.photo, found.mesh[landmarks.POINTS, :2])
    corrected = read_corrections(files).get("points")
    return scan, drawn if corrected is None else corrected * scan.shape[1::-1]


def read_corrections(files: PairFiles) -> dict:
    """Return what the user said of a pair: `drop`, and `points` as (67, 2) fractions of the scan."""
    if not files.corrections.exists():
        return {}
    try:
        said = dict(json.loads(files.corrections.read_bytes()))
        if "points" in said:
            said["points"] = np.asarray_chkfinite(said["points"], float).reshape(len(landmarks.POINTS), 2)
    except (ValueError, TypeError) as error:
        raise TrainingError(f"{files.corrections.name} is damaged; delete it to start again.") from error
    return said


def ink_of(scan: np.ndarray) -> np.ndarray:
    """Return a scan's (H, W) float32 ink, with the paper's tint and uneven light divided out."""
    grey = cv2.cvtColor(scan, cv2.COLOR_RGB2GRAY).astype(np.float32)
    small = cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA).ravel()
    x, y = pixel_grid((64, 64)).reshape(-1, 2).T / 32 - 1
    basis = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    paper = np.full_like(small, np.percentile(small, 70))
    for slack in (0.8, 0.9, 0.94, 0.96, 0.97):  # A smooth surface, fitted to ever fewer dark pixels.
        blank = small >= slack * paper
        paper = basis @ np.linalg.lstsq(basis[blank], small[blank])[0]
    paper = cv2.resize(paper.reshape(64, 64).clip(32, 255).astype(np.float32), grey.shape[::-1])
    return ramp(grey / paper, 0.99, 0)


def _registration(sitter: Sitter, scan: np.ndarray, drawn: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the matrix from the scan to the photo, and whether they share a frame.

    A drawing in the photo's own frame stays there, so that the artist's habits of placing are learned.
    """
    points = sitter.mesh[landmarks.POINTS, :2]
    ratios = np.divide(sitter.photo.shape[:2], scan.shape[:2])
    same_frame = zoom((-0.5, -0.5), ratios.mean())
    offset = np.linalg.norm(transform(same_frame, drawn) - points, axis=1).mean() / sitter.unit
    shared = bool(np.ptp(ratios) < 0.01 * ratios.mean() and offset < 0.25)
    return same_frame if shared else similarity(drawn, points), shared


def drawing_in_frame(files: PairFiles, sitter: Sitter) -> Image.Image:
    """Return the grey drawing: untouched if it has its photo's frame, else cleaned and moved into that frame."""
    scan, drawn = scan_points(files)
    matrix, shared = (np.eye(2, 3), True) if drawn is None else _registration(sitter, scan, drawn)
    if shared:
        return Image.fromarray(load_photo(files.sketch)).convert("L")
    return Image.fromarray(cv2.convertScaleAbs(255 - 255 * resample(ink_of(scan), matrix, sitter.photo.shape, 0)))


def tighten(pair: Pair, imagined: np.ndarray) -> Pair:
    """Refine the field by optical flow, until the neutral sketch's lines lie on the `imagined` ones.

    The 67 points say nothing of hair, ears and collars, and are a pixel or two off elsewhere.
    """

    def prepared(ink: np.ndarray) -> np.ndarray:
        return cv2.convertScaleAbs(np.sqrt(blur(ink.clip(0, 1), 1.0) + 0.02), alpha=250)

    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    solver.setPatchSize(12)
    solver.setPatchStride(4)
    solver.setVariationalRefinementIterations(2)
    flow = solver.calc(prepared(imagined), prepared(pair.neutral), None)
    trust = blur(np.abs(imagined - blur(imagined, 3)), 1)[..., None] + 0.002  # Flow is known only at lines.
    flow = blur(flow.clip(-UNIT / 6, UNIT / 6) * trust, 3.5) / blur(trust[..., 0], 3.5)[..., None]
    field = flow + remap(pair.field.astype(np.float32), pixel_grid(flow.shape) + flow)
    return replace(pair, field=field.astype(np.float16))


def fingerprint(photo: Source) -> str:
    """Return a 256-bit perceptual hash, in hex, which survives rescaling and recompression."""
    grey = cv2.cvtColor(load_photo(photo, 128), cv2.COLOR_RGB2GRAY).astype(np.float32)
    waves = cv2.dct(cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA))[:16, :16].ravel()
    return np.packbits(waves > np.median(waves)).tobytes().hex()


def same_photo(first: str, second: str) -> bool:
    """Tell whether two fingerprints are of one photo."""
    return (int(first, 16) ^ int(second, 16)).bit_count() <= 20


def trained_on(fingerprints: Sequence[str], files: Sequence[PairFiles]) -> list[str]:
    """Return the names of the pairs whose photos are among an artist's `fingerprints`."""
    names = []
    for pair in files:
        with suppress(PhotoError):  # What cannot be read was not trained on, and is reported where it is used.
            own = fingerprint(pair.photo)
            names += [pair.name] * any(same_photo(own, other) for other in fingerprints)
    return names
