"""Find the people in a photo."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from sketchcbr.errors import FaceError
from sketchcbr.geometry import chain, invert, resample, transform, zoom
from sketchcbr.see import detect, landmarks
from sketchcbr.see.detect import BOX
from sketchcbr.see.parser import Parsed, Place, parse
from sketchcbr.see.parts import moved
from sketchcbr.see.photo import Source, load_photo
from sketchcbr.see.view import UNIT, View, look

MIN_UNIT = 12  # Pixels between the pupils; below it an eye is a smudge.
MAX_YAW = 58  # Degrees; beyond it the mesh invents the hidden eye.
MAX_FACES = 40
PARTS_SIDE = 1024
HUMAN = 0.5  # The parser's least chance that a face is a person's
PLAIN = 0.1  # The share of the long side from which a box needs no closer look
SURE = 0.6  # The detector's least score for a face that the mesh does not fit


@dataclass(frozen=True, eq=False)
class Sitter:
    """One person in a photo. It keeps what was seen of them, so that further styles come sooner."""

    photo: np.ndarray = field(repr=False)  # (H, W, 3) uint8 RGB, upright, perhaps reduced
    mesh: np.ndarray = field(repr=False)  # (478, 3) x, y and depth, in pixels of `photo`
    company: Sequence[np.ndarray] = field(default=(), repr=False)  # The meshes of all in the photo, drawable or not

    @property
    def unit(self) -> float:
        """The face's size in pixels, about the distance between the pupils."""
        return landmarks.face_unit(self.mesh)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the face in `photo`."""
        (left, top), (right, bottom) = self.mesh[:, :2].min(0), self.mesh[:, :2].max(0)
        return round(left), round(top), round(right), round(bottom)

    @cached_property
    def parsed(self) -> Parsed:
        return parse(self.photo, Place.of(self.mesh))

    @property
    def is_person(self) -> bool:
        """The detector and the mesh also find faces on animals and things."""
        return self.parsed.human > HUMAN

    @property
    def parts(self) -> dict[str, np.ndarray]:
        """Each part's float32 share of each pixel, over the whole photo at up to 1024 pixels. They sum to 1.

        Other people are background, and so is whatever is out of reach: about four pupil distances from the nose.
        """
        view, scale = self.whole, min(1, PARTS_SIDE / max(self.photo.shape))
        shape = tuple(max(1, round(side * scale)) for side in self.photo.shape[:2])
        return moved(view.parts, chain(invert(view.from_photo), zoom((-0.5, -0.5), scale)), shape)

    @cached_property
    def head(self) -> View:
        """The head and shoulders on a square canvas."""
        return look(self.photo, self.mesh, self.parsed, whole=False)

    @cached_property
    def whole(self) -> View:
        """As much of the photo around the head as is ever drawn."""
        return look(self.photo, self.mesh, self.parsed, whole=True)


def find_sitters(photo: Source, limit: int = MAX_FACES) -> list[Sitter]:
    """Return up to `limit` people who can be drawn, largest face first, or raise `FaceError`."""
    upright, turn, boxes = _upright(load_photo(photo))
    if limit == 1 and boxes[:, 2].max(initial=0) > PLAIN * max(upright.shape):  # Tiles would add only smaller faces.
        with suppress(FaceError):
            return _sitters_in(*_sharper(photo, upright, turn, boxes), limit)
    return _sitters_in(*_sharper(photo, upright, turn, _with_far_faces(upright, boxes)), limit)


def _sharper(photo: Source, rgb: np.ndarray, turn: int | None, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the upright photo and its boxes, decoded again if a small face needs the pixels that were spared."""
    smallest = min(boxes[(boxes[:, 3] > SURE) | (np.arange(len(boxes)) == 0), 2], default=0)
    if max(rgb.shape) < 1000 or not 0 < smallest < BOX * UNIT:
        return rgb, boxes
    larger = load_photo(photo, 2000)
    scale = max(larger.shape) / max(rgb.shape)
    return larger if turn is None else cv2.rotate(larger, turn), boxes * (scale, scale, scale, 1, 1)


def _sitters_in(rgb: np.ndarray, boxes: np.ndarray, limit: int) -> list[Sitter]:
    found: list[Sitter] = []
    company: list[np.ndarray] = []
    refusals = []
    for box in boxes:  # A box gives a face's size only roughly, so a few more are tried than are asked for.
        if len(found) >= limit + 2 or (len(found) >= limit and box[2] < 0.75 * BOX * found[limit - 1].unit):
            break
        try:
            found += _sitter_at(rgb, box, company)
        except FaceError as refusal:
            refusals.append(refusal)
    if not found:
        raise [*refusals, FaceError("No face was found; use a well-lit photo of someone facing the camera.")][0]
    return sorted(found, key=lambda sitter: -sitter.unit)[:limit]


def _sitter_at(rgb: np.ndarray, box: np.ndarray, company: list[np.ndarray]) -> list[Sitter]:
    """Return the person in a box, if there is one. If they cannot be drawn, raise `FaceError` with the reason."""
    turned = FaceError("The face is in profile or partly hidden; turn towards the camera so both eyes show.")
    if (mesh := mesh_at(rgb, box)) is None:
        outline = box[:2] + box[2] * cv2.ellipse2Poly((0, 0), (45, 55), 0, 0, 360, 15) / 100
        if box[3] > SURE and parse(rgb, Place(box[:2], box[2] / BOX, outline)).human > HUMAN:
            raise turned
        return []
    if not (sitter := Sitter(rgb, mesh, company)).is_person:
        return []
    company.append(mesh)
    if sitter.unit < MIN_UNIT:
        raise FaceError("The face is too small to draw; move closer or use a larger photo.")
    if landmarks.yaw(mesh) > MAX_YAW:
        raise turned
    return [sitter]


def locate(rgb: np.ndarray) -> Iterator[Sitter]:
    """Yield the faces that the mesh fits, largest first, be they small, turned, drawn or no person's."""
    rgb, _, boxes = _upright(rgb)
    return (Sitter(rgb, mesh) for box in _with_far_faces(rgb, boxes) if (mesh := mesh_at(rgb, box)) is not None)


def largest_sitter(rgb: np.ndarray) -> Sitter | None:
    """Return the person with the largest plain face, without the slower search for turned and tiny ones."""
    meshes = (mesh_at(rgb, box) for box in _distinct(detect.face_boxes(rgb)))
    sitters = (Sitter(rgb, mesh) for mesh in meshes if mesh is not None)
    return next((sitter for sitter in sitters if sitter.is_person), None)


def _with_far_faces(rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return the boxes that were found in a whole photo, and any others, largest first.

    The detectors miss what is small in their view. So unless a face fills much of the photo, it is searched again
    in tiles that suit a child's face beside it.
    """
    largest, side = boxes[:, 2].max(initial=0), max(rgb.shape)
    tiles = [tile for tile in (side // 2, side // 4) if tile >= max(192, 2 * largest)]
    found = [own for tile in tiles for own in _tiled_boxes(rgb, tile)]
    plain = boxes[:, 2] > PLAIN * side
    return _distinct(np.vstack([boxes[~plain], *found]), boxes[plain])[: 2 * MAX_FACES]


def mesh_at(rgb: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """Return the mesh of the face in a box, fitted on a crop since the mesh misses small faces."""
    for margin in (2.0, 1.5, 2.8):
        side = box[2] * margin
        to_crop = zoom(box[:2] - side / 2, 320 / side)
        mesh = detect.face_mesh(resample(rgb, to_crop, (320, 320)))
        if mesh is not None and np.abs(mesh[:, :2].mean(0) - 160).max() < 130 / margin:  # Not a neighbour.
            return np.column_stack([transform(invert(to_crop), mesh[:, :2]), mesh[:, 2] * side / 320])
    return None


def _upright(rgb: np.ndarray) -> tuple[np.ndarray, int | None, np.ndarray]:
    """Turn a photo that lies on its side or its head. Return it, with `cv2.rotate`'s code and its face boxes."""

    def confidence(boxes: np.ndarray) -> float:
        return float((boxes[:, 3] * (boxes[:, 4] > 0.6)).max(initial=0))

    boxes, turn = detect.face_boxes(rgb), None
    if confidence(boxes) < 0.8:
        small = detect.thumbnail(rgb)
        turns = [confidence(detect.face_boxes(cv2.rotate(small, code))) for code in range(3)]
        if max(turns) > max(confidence(boxes) + 0.12, 0.7):
            boxes = detect.face_boxes(rgb := cv2.rotate(rgb, turn := int(np.argmax(turns))))
    return rgb, turn, _distinct(boxes)


def _tiled_boxes(rgb: np.ndarray, side: int) -> Iterator[np.ndarray]:
    """Look for far faces in overlapping square tiles."""
    starts = [np.linspace(0, max(0, n - side), int(np.ceil(1.4 * max(0, n / side - 1))) + 1) for n in rgb.shape[:2]]
    for top, left in product(*(np.rint(start).astype(int) for start in starts)):
        boxes = detect.face_boxes(rgb[top : top + side, left : left + side], near=False)
        yield boxes[boxes[:, 3] > 0.65] + (left, top, 0, 0, 0)


def _distinct(boxes: np.ndarray, settled: Iterable[np.ndarray] = ()) -> np.ndarray:
    """Return the `settled` boxes and the surest box of each other face, largest first."""
    kept = list(settled)
    for box in boxes[np.argsort(-boxes[:, 3])]:
        if all(np.hypot(*(box[:2] - other[:2])) > 0.55 * max(box[2], other[2]) for other in kept):
            kept.append(box)
    return np.array(sorted(kept, key=lambda box: -box[2])).reshape(-1, 5)
