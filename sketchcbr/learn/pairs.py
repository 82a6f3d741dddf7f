"""Read a photo and its drawing, and bring both onto one canvas (Jin et al., §4.1 and §4.3)."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product, starmap
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sketchcbr.errors import FaceError, PhotoError, TrainingError
from sketchcbr.geometry import blur, chain, pixel_grid, remap, resample, similarity, transform, warp_map, zoom
from sketchcbr.learn.drawings import Drawing
from sketchcbr.learn.placing import Scan, find_face
from sketchcbr.see import landmarks
from sketchcbr.see.photo import Source, load_photo
from sketchcbr.see.sitter import Sitter, locate
from sketchcbr.see.view import UNIT, View


@dataclass(frozen=True)
class DrawingFiles:
    """Where a drawing is kept, and its photo if it has one."""

    name: str
    photo: Path | None
    sketch: Path

    @property
    def corrections(self) -> Path:
        """The file, beside the drawing, of the user's corrections."""
        return self.sketch.with_name(self.sketch.name + ".points.json")


@dataclass(frozen=True)
class PairFiles(DrawingFiles):
    """A drawing that has its photo."""

    photo: Path


@dataclass(frozen=True, eq=False)
class Pair:
    """The six components of a case (Eq. 1), on the photo's canvas. Ink is 0 on paper and 1 on black.

    A drawing alone is a pair that is not `paired`: softened, it stands in for its own photo.
    """

    name: str
    fingerprint: str  # Of the photo, or else of the drawing
    _view: View
    drawing: np.ndarray  # S, (H, W) uint8 ink
    drawn: np.ndarray  # Q(S), (67, 2)
    field: np.ndarray  # V, (H, W, 2) float16: from each pixel of S' to its place in S
    covered: np.ndarray  # (H, W) uint8, 255 where the page of S lies
    original: Drawing
    paired: bool

    @property
    def view(self) -> View:
        """I and Q(I). It is a new view each time, or hundreds of pairs would each keep all that was seen in theirs."""
        return replace(self._view)

    @property
    def places(self) -> np.ndarray:
        """Where in S each pixel of S' lies."""
        return pixel_grid(self.view.shape) + self.field

    @property
    def neutral(self) -> np.ndarray:
        """S', the drawing without its exaggeration, as float32 ink."""
        return remap(self.drawing * np.float32(1 / 255), self.places)

    @property
    def layers(self) -> np.ndarray:
        """(H, W, 3) uint8: the neutral sketch, the person mask and `valid`."""
        return cv2.convertScaleAbs(cv2.merge([self.neutral, self.view.mask, self.valid]), alpha=255)

    @property
    def valid(self) -> np.ndarray:
        """(H, W) float32, 1 where both the photo and the neutral sketch exist."""
        return remap(self.covered * np.float32(1 / 255), self.places, 0) * self.view.inside


def read_pair(files: DrawingFiles) -> Pair:
    """Return the aligned pair, or raise `SketchError` with what is wrong with it."""
    return align(files, sitters_of(files.photo, 1)[0] if files.photo else None, read_scan(files))


def sitters_of(photo: Path, limit: int) -> list[Sitter]:
    """Return the largest faces in a pair's photo."""
    if not (sitters := list(islice(locate(load_photo(photo)), limit))):
        raise FaceError("No face was found in the photo; replace it or drop the pair.")
    return sitters


def read_scan(files: DrawingFiles) -> Scan:
    """Return the drawing's page and face, with the user's corrections."""
    return find_face(load_photo(files.sketch), read_corrections(files).get("points"))


def align(files: DrawingFiles, sitter: Sitter | None, scan: Scan) -> Pair:
    """Bring a drawing onto its sitter's canvas."""
    if scan.mesh is None:
        raise FaceError("No face was found in the drawing; place its points in the Artists tab, or drop it.")
    original, mark = Drawing.of(files.name, scan.rgb, scan.ink, scan.mesh), fingerprint(files.photo or files.sketch)
    if sitter is None:
        return alone(original, mark)
    view, drawn = sitter.whole, scan.mesh[landmarks.POINTS, :2]
    to_canvas = chain(_registration(sitter, scan.ink, drawn)[0], view.from_photo)
    ink, drawn = cv2.convertScaleAbs(scan.ink, alpha=255), transform(to_canvas, drawn)
    field = (warp_map(drawn, view.points, view.shape) - pixel_grid(view.shape)).astype(np.float16)
    covered = resample(np.full_like(ink, 255), to_canvas, view.shape, 0)
    return Pair(files.name, mark, view, resample(ink, to_canvas, view.shape), drawn, field, covered, original, True)


def alone(original: Drawing, mark: str) -> Pair:
    """Return the pair in which a drawing stands in for its own photo, so that nothing in it is shifted."""
    view = original.stand_in().whole
    drawing, field = resample(original.ink, view.from_photo, view.shape), np.zeros((*view.shape, 2), np.float16)
    return Pair(original.name, mark, view, drawing, view.points, field, np.full_like(drawing, 255), original, False)


def read_corrections(files: DrawingFiles) -> dict:
    """Return what the user said of a pair: `drop`, `keep`, and `points` as (67, 2) fractions of the scan."""
    if not files.corrections.exists():
        return {}
    try:
        said = dict(json.loads(files.corrections.read_bytes()))
        if "points" in said:
            said["points"] = np.asarray_chkfinite(said["points"], float).reshape(len(landmarks.POINTS), 2)
            if not 0 < np.ptp(said["points"], axis=0).min() < 3:
                raise ValueError
    except (ValueError, TypeError) as error:
        raise TrainingError(f"{files.corrections.name} is damaged; delete it to start again.") from error
    return said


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
    _, ink, mesh, _ = read_scan(files)
    matrix, shared = (np.eye(2, 3), True) if mesh is None else _registration(sitter, ink, mesh[landmarks.POINTS, :2])
    if shared:
        return Image.fromarray(load_photo(files.sketch)).convert("L")
    return Image.fromarray(cv2.convertScaleAbs(255 - 255 * resample(ink, matrix, sitter.photo.shape, 0)))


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


def fingerprints_of(files: DrawingFiles) -> list[str]:
    """Return the fingerprints of a drawing and its photo. An artist knows one or the other."""
    found = []
    for path in filter(None, (files.photo, files.sketch)):
        with suppress(PhotoError):  # What cannot be read was not trained on, and is reported where it is used.
            found.append(fingerprint(path))
    return found


def trained_on(fingerprints: Sequence[str], files: Sequence[PairFiles]) -> list[str]:
    """Return the names of the pairs whose photos or drawings are among an artist's `fingerprints`."""
    return [pair.name for pair in files if any(starmap(same_photo, product(fingerprints_of(pair), fingerprints)))]
