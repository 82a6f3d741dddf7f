"""MediaPipe's networks, and nothing else: face boxes, the face mesh and where people are.

Points are complex, x + iy. Pictures are cut and results are read as in MediaPipe's own graphs, on whose meshes stored
artists were fitted.
"""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from sketchcbr.cores import both
from sketchcbr.geometry import shrunk
from sketchcbr.see import models

BOX = 2.3  # The side of a face's box, in distances between its pupils
FAR, NEAR, FOR_MESH = 0.6, 0.45, 0.3  # The least score of a face
SAME_FACE = 0.3  # The overlap of boxes that are merged
_GRIDS = {"near": (128, ((16, 2), (8, 6))), "far": (192, ((48, 1),))}  # Pixels; cells across, and anchors in each
_MESH, _FEATURES, _PATCH, _MARGIN = 192, 48, 16, 1.5  # Pixels in the crop, its features and a patch of them
# The mesh's tensors, by number. Between its two halves, three patches of features are cut around lips and eyes.
_COARSE, _FINE = ([0], [719, 710, 35]), ([199, 200, 201], [697, 700, 704, 703, 707])
_starting = threading.Lock()


class _Face(NamedTuple):
    centre: complex
    size: complex  # Width and height
    eyes: complex  # From the left one to the right
    score: float


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    """Return a photo at about the size that the detectors see."""
    return shrunk(rgb, max(1, max(rgb.shape) // 256))


def face_boxes(rgb: np.ndarray, near: bool = True) -> np.ndarray:
    """Return (N, 5) rows of centre x, centre y, side, score and the cosine of the tilt, with repeats.

    The far detector misses close selfies and the near one misses small faces, so both run.
    """
    small = thumbnail(rgb)
    far, close = both(partial(_faces, "far", small, FAR), lambda: _faces("near", small, NEAR) if near else [])
    down, across = np.divide(rgb.shape[:2], small.shape[:2])
    rows = [(at.real, at.imag, size.real, score, np.cos(np.angle(eyes))) for at, size, eyes, score in far + close]
    return np.reshape(rows, (-1, 5)) * (across, down, across, 1, 1)


def face_mesh(rgb: np.ndarray) -> np.ndarray | None:
    """Return the (478, 3) mesh of the face that fills `rgb`, in its pixels, if there is one."""
    if not (faces := _faces("near", rgb, FOR_MESH)):
        return None
    centre, size, eyes, _ = faces[0]
    step = _MARGIN * max(size.real, size.imag) / _MESH * np.exp(1j * np.angle(eyes))
    corner = centre - _MESH / 2 * (1 + 1j) * step
    coarse, fine, patches = _network("mesh")
    mesh, presence, features = coarse(_cut(rgb, corner, step, 1j * step, _MESH, cv2.BORDER_REPLICATE) / np.float32(255))
    if presence.item() < 0:
        return None
    points, depth = _refined(mesh.reshape(-1, 3), features, fine, patches)
    points = corner + step * points - (0.5 + 0.5j)
    return np.column_stack([points.real, points.imag, abs(step) * depth])


def people(rgb: np.ndarray) -> np.ndarray:
    """Return the (H, W) float32 chance that each pixel shows someone. It is coarse, and tells nobody apart."""
    (chance,) = _network("people")(cv2.resize(rgb, (256, 256)) / np.float32(255))
    return cv2.resize(chance, rgb.shape[1::-1])


def _faces(kind: str, rgb: np.ndarray, least: float) -> list[_Face]:
    """Return faces, surest first. Each is the mean of the anchors that found it, weighted by their scores."""
    side, (height, width), faces = _GRIDS[kind][0], rgb.shape[:2], []
    step = max(height, width) / side
    corner = (complex(width, height) - side * step * (1 + 1j)) / 2
    offsets, logits = _network(kind)(_cut(rgb, corner, step, 1j * step, side) / np.float32(127.5) - 1)
    scores = expit(logits[:, 0])
    found = np.flatnonzero((scores >= least) & (offsets[:, 2:4].min(1) > 0))
    found = found[np.argsort(-scores[found])]
    boxes, scores = step * offsets[found, :8].astype(float), scores[found]
    boxes.view(complex)[:, 0] += corner + step * _anchors(kind)[found]
    while len(boxes):
        low, high = boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2
        shared, areas = (np.minimum(high, high[0]) - np.maximum(low, low[0])).clip(0).prod(1), (high - low).prod(1)
        same = shared > SAME_FACE * (areas + areas[0] - shared)
        centre, size, left, right = np.average(boxes[same], 0, scores[same]).view(complex)
        faces.append(_Face(centre, size, right - left, float(scores[0])))
        boxes, scores = boxes[~same], scores[~same]
    return faces


@cache
def _anchors(kind: str) -> np.ndarray:
    side, grids = _GRIDS[kind]
    centres = [((np.arange(cells) + 0.5) * side / cells, each) for cells, each in grids]
    return np.concatenate([np.repeat(line + 1j * line[:, None], each) for line, each in centres])


def _refined(mesh: np.ndarray, features: np.ndarray, fine: Callable, patches: list[dict]) -> tuple[np.ndarray, ...]:
    """Return the points and their depths, with lips and eyes fitted again and both irises added."""
    points, depth, scale = mesh[:, :2] @ (1, 1j), mesh[:, 2], _FEATURES / _MESH
    frames = [_frame(scale * points, patch) for patch in patches]
    cuts = [_cut(features, at + (across + down - 1 - 1j) / 2, across, down, _PATCH) for at, across, down in frames]
    found = [
        at / scale + own @ (across, down)
        for own, (at, across, down) in zip(fine(*cuts), frames + frames[1:], strict=True)
    ]
    for patch, own in zip(patches, found, strict=False):
        points[patch["subset_idxs"]] = own
    irises = [depth[patch["subset_idxs"][:16]].mean() for patch in patches[1:]]  # As deep as the lids
    return np.concatenate([points, *found[3:]]), np.append(depth, np.repeat(irises, 5))


def _frame(points: np.ndarray, patch: dict) -> tuple[complex, complex, complex]:
    """Return the corner of a level box around a feature, and a pixel's steps across it and down it."""
    turn = np.exp(1j * np.angle(points[patch["right_rotation_idx"]] - points[patch["left_rotation_idx"]]))
    level = (points[patch["subset_idxs"]] / turn).view(float).reshape(-1, 2)
    across, down = _MARGIN / _PATCH * turn * np.ptp(level, 0) * (1, 1j)
    return turn * complex(*(level.min(0) + level.max(0)) / 2) - _PATCH / 2 * (across + down), across, down


def _cut(
    image: np.ndarray, corner: complex, across: complex, down: complex, side: int, border: int = cv2.BORDER_CONSTANT
) -> np.ndarray:
    matrix = np.array([across, down, corner], complex).view(float).reshape(3, 2).T
    return cv2.warpAffine(image, matrix, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def _network(kind: str) -> Any:
    with _starting:
        return _started(kind)


@cache
def _started(kind: str) -> Any:
    """The mesh comes in two halves, with the points of each patch: LiteRT lacks the operators that cut them."""
    from ai_edge_litert.schema_py_generated import ModelT  # Slow to import, and not every command needs it.
    from flatbuffers import flexbuffers

    from sketchcbr.network.lite import Lite, part

    content = models.fetch()[kind].read_bytes()
    if kind != "mesh":
        return Lite(content)
    model = ModelT.InitFromPackedBuf(content)
    patches = [flexbuffers.Loads(bytes(own.customOptions)) for own in model.subgraphs[0].operators[192:195]]
    return part(model, *_COARSE), part(model, *_FINE), patches
