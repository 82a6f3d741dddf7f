"""Bring every contender's picture of a pair into one frame: the part of the photo that they all show."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from sketchcbr.compare.contenders import Maker
from sketchcbr.errors import FaceError, SketchError, StudyError
from sketchcbr.geometry import ramp
from sketchcbr.learn.matching import listing, match
from sketchcbr.learn.pairs import PairFiles, drawing_in_frame
from sketchcbr.options import SIZES
from sketchcbr.see.landmarks import POINTS
from sketchcbr.see.photo import load_photo
from sketchcbr.see.sitter import Sitter, locate

SAMPLES = 5  # Results from which a folder's framing is read
ASTRAY = 0.25  # Pupil distances by which a result's face may miss the photo's, as a drawing's may
MARGIN, FEATHER = 0.06, 0.06  # Pupil distances that a face reaches beyond its points, and over which it then fades
STRETCHED, BY_FACE = "stretched", "framed in their own way"
# A span is the left, top, right and bottom of a picture, in fractions of its photo.
WHOLE = np.array([0.0, 0, 1, 1])


class Row(NamedTuple):
    """Pictures of one size."""

    photo: Image.Image
    drawing: Image.Image  # Grey, as are the sketches
    sketches: dict[str, Image.Image]
    face: np.ndarray | None  # (H, W) bool, where only the face is kept


class Lineup:
    def __init__(self, files: Sequence[PairFiles], makers: Mapping[str, Maker], face_only: bool = False) -> None:
        self._makers, self._face_only = makers, face_only
        self._results = {name: _matched(files, own) for name, own in makers.items() if isinstance(own, Path)}
        self.missing = {
            pair.name: f"{name} has no picture with its name."
            for name, found in self._results.items()
            for pair in files
            if pair.photo not in found
        }
        self.files = [pair for pair in files if pair.name not in self.missing]
        self.notes: list[str] = []  # For the user, on how the folders were read
        self._framings = {name: self._framing(name) for name in self._results}

    def part(self, names: Collection[str], makers: Mapping[str, Maker]) -> Lineup:
        """Return the lineup of some pairs, in which some artists are replaced."""
        part = copy(self)
        part.files, part._makers = [pair for pair in self.files if pair.name in names], {**self._makers, **makers}
        return part

    def row(self, pair: PairFiles, sitter: Sitter, blind_at: int = 0) -> Row:
        """Return the pictures at the drawing's resolution.

        With `blind_at` it is that of the coarsest, since sharpness would give a method away, up to so many pixels.
        """
        drawing = drawing_in_frame(pair, sitter)
        shown = {name: self._placed(name, pair, sitter) for name in self._results}
        spans = np.array([WHOLE, *(span for _, span in shown.values()), *[_face_span(sitter)] * self._face_only])
        common, frame = np.r_[spans[:, :2].max(0), spans[:, 2:].min(0)], np.array(drawing.size, float)
        if blind_at:
            finest = [min(image.size / _extent(span) / frame) for image, span in shown.values()]
            frame = np.rint(frame * min(1, *finest, blind_at / max(frame * _extent(common))))
        box = _inner(common, frame)
        if min(_extent(box)) < 16:
            raise StudyError("Its pictures are too small, or show too little in common.")
        size = int(np.clip(max(frame), SIZES[0], SIZES[-1]))
        for name, maker in self._makers.items():
            if not isinstance(maker, Path):
                shown[name] = maker(sitter, size=size, frame="photo").image.convert("L"), WHOLE
        sources = [(Image.fromarray(sitter.photo), WHOLE), (drawing, WHOLE), *map(shown.__getitem__, self._makers)]
        pictures, face = [_cut(image, span, box, frame) for image, span in sources], None
        if self._face_only:
            cover = _face_cover(_fractions(sitter) * frame - box[:2], pictures[0].size, _unit(sitter) * frame[0])
            pictures = [Image.composite(own, Image.new(own.mode, own.size, "white"), cover) for own in pictures]
            face = np.asarray(cover) > 127
        return Row(pictures[0], pictures[1], dict(zip(self._makers, pictures[2:], strict=True)), face)

    def _placed(self, name: str, pair: PairFiles, sitter: Sitter) -> tuple[Image.Image, np.ndarray]:
        image = _grey(self._results[name][pair.photo])
        if self._framings[name] != BY_FACE:
            span = _spans(image, sitter)[self._framings[name]]
            inner = _inner((WHOLE.reshape(2, 2) - span[:2]).ravel() / np.tile(_extent(span), 2), np.array(image.size))
            return image.crop(inner.tolist()), span.clip(0, 1)  # Resampling would smear the padding in.
        if (points := _points_on(image)) is None:
            raise FaceError(f"No face was found in {name}'s picture, so it cannot be framed like the rest.")
        theirs, ours = (own * shape for own, shape in ((points, image.size), (_fractions(sitter), _size(sitter))))
        scale = np.sqrt(ours.var(0).sum() / theirs.var(0).sum())
        corner = ours.mean(0) - scale * theirs.mean(0)
        return image, np.r_[corner, corner + scale * np.array(image.size)] / np.tile(_size(sitter), 2)

    @cached_property
    def _samples(self) -> list[tuple[PairFiles, Sitter, Image.Image]]:
        found = []
        for pair in self.files[:: max(1, len(self.files) // SAMPLES)][:SAMPLES]:
            with suppress(SketchError):  # It is reported when its row is asked for.
                found.append((pair, sitter := sitter_of(pair), drawing_in_frame(pair, sitter)))
        return found

    def _framing(self, name: str) -> str:
        """Return how a method fitted the photos to its own shape of picture, as networks that take squares must."""
        likeness, misses, reshaped = defaultdict[str, float](float), defaultdict(list), False
        for pair, sitter, drawing in self._samples:
            with suppress(SketchError):
                points = _points_on(image := _grey(self._results[name][pair.photo]))
                reshaped |= abs(image.width / image.height / np.divide(*_size(sitter)) - 1) > 0.01
                for way, span in _spans(image, sitter).items():
                    likeness[way] += _correlation(image, span, drawing)
                    if points is not None:
                        miss = (span[:2] + points * _extent(span) - _fractions(sitter)) * _size(sitter)
                        misses[way].append(np.linalg.norm(miss, axis=1).mean() / sitter.unit)
        ways = sorted(likeness, key=lambda way: (not reshaped and way != STRETCHED, -likeness[way])) or [STRETCHED]
        way = next((way for way in ways if np.median(misses[way] or 0) < ASTRAY), BY_FACE)
        if reshaped or way != STRETCHED:
            cut = " All are cut to the part that these show." * (way in ("cropped", BY_FACE))
            self.notes.append(f"The pictures in {name} seem to be {way}, and were put back in the photos' frame.{cut}")
        return way


def sitter_of(pair: PairFiles) -> Sitter:
    if (sitter := next(locate(load_photo(pair.photo)), None)) is None:
        raise FaceError("No face was found in the photo.")
    return sitter


def _matched(files: Sequence[PairFiles], folder: Path) -> dict[Path, Path]:
    """Return the results by their photos. Where the pairs are in several folders, the results may be in the like."""
    photos = defaultdict(list)
    for pair in files:
        own_set = folder / pair.name.removesuffix(pair.photo.stem).rstrip("/-")  # As in jan/anna, or photo1-image0001
        photos[own_set if own_set.is_dir() else folder].append(pair.photo)
    found = {own.photo: own.sketch for place in photos for own in match(photos[place], listing(place)).pairs}
    if files and not found:
        raise StudyError(f"No picture in {folder.name} is named like a photo, such as {files[0].photo.name}.")
    return found


def _spans(image: Image.Image, sitter: Sitter) -> dict[str, np.ndarray]:
    unscaled = image.size / _size(sitter)
    extents = {
        STRETCHED: np.ones(2),
        "padded": unscaled / unscaled.min(),
        "cropped": unscaled / unscaled.max(),
        "centred without scaling": unscaled,
    }
    return {way: np.r_[0.5 - extent / 2, 0.5 + extent / 2] for way, extent in extents.items()}


def _inner(span: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return the box of whole pixels within a span."""
    start, end = span.clip(0, 1).reshape(2, 2) * size
    return np.r_[np.ceil(start - 1e-6), np.floor(end + 1e-6)]


def _cut(image: Image.Image, span: np.ndarray, box: np.ndarray, frame: np.ndarray) -> Image.Image:
    """Return what a picture with that `span` shows of a `box` of pixels, where the photo has the size `frame`."""
    corners = ((box.reshape(2, 2) / frame - span[:2]) / _extent(span)).clip(0, 1) * image.size
    return image.resize(_extent(box).astype(int).tolist(), Image.Resampling.LANCZOS, corners.round(6).ravel().tolist())


def _correlation(image: Image.Image, span: np.ndarray, drawing: Image.Image) -> float:
    frame = np.array([200, 200])
    box = np.rint(span.clip(0, 1) * 200)
    first, second = (np.asarray(_cut(*own, box, frame)) for own in ((image, span), (drawing, WHOLE)))
    return float(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0])


def _face_span(sitter: Sitter) -> np.ndarray:
    points, reach = _fractions(sitter), (MARGIN + FEATHER) * sitter.unit / _size(sitter)
    return np.r_[points.min(0) - reach, points.max(0) + reach]


def _face_cover(points: np.ndarray, size: tuple[int, int], unit: float) -> Image.Image:
    """Return the mask of the nine regions of Jin et al.: from the brows to the chin."""
    outside = np.ones(size[::-1], np.uint8)
    cv2.fillConvexPoly(outside, cv2.convexHull(np.rint(points).astype(np.int32)), 0)
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) / unit
    return Image.fromarray(np.uint8(255 * ramp(distance, MARGIN + FEATHER / 2, MARGIN - FEATHER / 2)))


def _points_on(image: Image.Image) -> np.ndarray | None:
    found = next(locate(np.asarray(image.convert("RGB"))), None)
    return _fractions(found) if found else None


def _fractions(sitter: Sitter) -> np.ndarray:
    return (sitter.mesh[POINTS, :2] + 0.5) / _size(sitter)


def _unit(sitter: Sitter) -> float:
    return sitter.unit / sitter.photo.shape[1]


def _size(sitter: Sitter) -> np.ndarray:
    return np.array(sitter.photo.shape[1::-1])


def _extent(span: np.ndarray) -> np.ndarray:
    return span[2:] - span[:2]


def _grey(path: Path) -> Image.Image:
    return Image.fromarray(load_photo(path)).convert("L")
