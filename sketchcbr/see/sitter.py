"""Find the people in a photo."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from sketchcbr.errors import FaceError
from sketchcbr.geometry import invert, resample, transform, zoom
from sketchcbr.see import detect, landmarks
from sketchcbr.see.detect import BOX
from sketchcbr.see.photo import Source, load_photo
from sketchcbr.see.view import View, look

MIN_UNIT = 12  # Pixels between the pupils; below it an eye is a smudge.
MAX_YAW = 58  # Degrees; beyond it the mesh invents the hidden eye.
MAX_FACES = 40


@dataclass(frozen=True, eq=False)
class Sitter:
    """One person in a photo. It keeps what was seen of them, so that further styles come sooner."""

    photo: np.ndarray = field(repr=False)  # (H, W, 3) uint8 RGB, upright, perhaps reduced
    mesh: np.ndarray = field(repr=False)  # (478, 3) x, y and depth, in pixels of `photo`
    others: np.ndarray = field(repr=False)  # (N, 5) the other faces' boxes, as `detect.face_boxes`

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
    def head(self) -> View:
        """The head and shoulders on a square canvas."""
        return look(self.photo, self.mesh, self.others, whole=False)

    @cached_property
    def whole(self) -> View:
        """As much of the photo around the head as is ever drawn."""
        return look(self.photo, self.mesh, self.others, whole=True)


def find_sitters(photo: Source, limit: int = MAX_FACES) -> list[Sitter]:
    """Return up to `limit` people who can be drawn, largest face first, or raise `FaceError`."""
    rgb = load_photo(photo)
    found = _drawable(rgb, limit)
    if max(rgb.shape) >= 1000 and min((min([s.unit, *s.others[:, 2] / BOX]) for s in found), default=0) < 64:
        larger = load_photo(photo, 2000)  # Small faces need the pixels that the first decoding spared.
        if larger.shape != rgb.shape:
            rgb, found = larger, _drawable(larger, limit)
    if found:
        return found
    refused = next(locate(rgb), None)
    if refused is not None and refused.unit < MIN_UNIT:
        raise FaceError("The face is too small to draw; move closer or use a larger photo.")
    if refused is not None or (_upright(rgb)[1][:, 3] > 0.6).any():
        raise FaceError("The face is in profile or partly hidden; turn towards the camera so both eyes show.")
    raise FaceError("No face was found; use a well-lit photo of someone facing the camera.")


def _drawable(rgb: np.ndarray, limit: int) -> list[Sitter]:
    found: list[Sitter] = []

    def promising(side: float) -> bool:  # A box gives a face's size only roughly.
        return len(found) < limit or (len(found) < limit + 2 and side > 0.75 * BOX * found[limit - 1].unit)

    for sitter in locate(rgb, promising):
        if sitter.unit >= MIN_UNIT and landmarks.yaw(sitter.mesh) <= MAX_YAW:
            found.append(sitter)
    return sorted(found, key=lambda s: -s.unit)[:limit]


def locate(rgb: np.ndarray, wanted: Callable[[float], bool] = bool) -> Iterator[Sitter]:
    """Yield the faces that the mesh fits, however small or turned, largest first while their boxes are `wanted`."""
    rgb, boxes = _upright(rgb)
    if len(boxes) == 0 or boxes[:, 2].max() < max(rgb.shape) / 10:
        boxes = _distinct(np.vstack([boxes, *_tiled_boxes(rgb)]))
    for index, box in enumerate(boxes[: 2 * MAX_FACES]):
        if not wanted(box[2]):
            return
        if (mesh := mesh_at(rgb, box)) is not None:
            others = np.delete(boxes, index, axis=0)
            yield Sitter(rgb, mesh, others[others[:, 3] > 0.6])


def largest_face(rgb: np.ndarray) -> np.ndarray | None:
    """Return the mesh of the largest plain face, without the slower search for turned and tiny ones."""
    boxes = _distinct(detect.face_boxes(rgb))
    return mesh_at(rgb, boxes[0]) if len(boxes) else None


def mesh_at(rgb: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """Return the mesh of the face in a box, fitted on a crop since the mesh misses small faces."""
    for margin in (2.0, 1.5, 2.8):
        side = box[2] * margin
        to_crop = zoom(box[:2] - side / 2, 320 / side)
        mesh = detect.face_mesh(resample(rgb, to_crop, (320, 320)))
        if mesh is not None and np.abs(mesh[:, :2].mean(0) - 160).max() < 130 / margin:  # Not a neighbour.
            return np.column_stack([transform(invert(to_crop), mesh[:, :2]), mesh[:, 2] * side / 320])
    return None


def _upright(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn a photo that lies on its side or its head, and return it with its face boxes."""

    def confidence(boxes: np.ndarray) -> float:
        return float((boxes[:, 3] * (boxes[:, 4] > 0.6)).max(initial=0))

    boxes = detect.face_boxes(rgb)
    if confidence(boxes) < 0.8:
        small = detect.thumbnail(rgb)
        turns = [confidence(detect.face_boxes(cv2.rotate(small, code))) for code in range(3)]
        if max(turns) > max(confidence(boxes) + 0.12, 0.7):
            boxes = detect.face_boxes(rgb := cv2.rotate(rgb, int(np.argmax(turns))))
    return rgb, _distinct(boxes)


def _tiled_boxes(rgb: np.ndarray) -> Iterator[np.ndarray]:
    """Look for far faces in overlapping tiles, a half and a quarter as wide as the photo."""
    for side in (max(rgb.shape) // 2, max(rgb.shape) // 4):
        if side < 192:
            return
        starts = [np.linspace(0, max(0, n - side), int(np.ceil(1.4 * max(0, n / side - 1))) + 1) for n in rgb.shape[:2]]
        for top, left in product(*(np.rint(start).astype(int) for start in starts)):
            boxes = detect.face_boxes(rgb[top : top + side, left : left + side], near=False)
            yield boxes[boxes[:, 3] > 0.65] + (left, top, 0, 0, 0)


def _distinct(boxes: np.ndarray) -> np.ndarray:
    """Keep the surest box of each face, largest first."""
    kept: list[np.ndarray] = []
    for box in boxes[np.argsort(-boxes[:, 3])]:
        if all(np.hypot(*(box[:2] - other[:2])) > 0.55 * max(box[2], other[2]) for other in kept):
            kept.append(box)
    return np.array(sorted(kept, key=lambda box: -box[2])).reshape(-1, 5)
