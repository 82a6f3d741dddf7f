"""MediaPipe, and nothing else: face boxes, the face mesh and where people are."""

import threading
import warnings
from functools import cache, partial
from typing import Any

import numpy as np

from sketchcbr.cores import both
from sketchcbr.geometry import shrunk

warnings.filterwarnings("ignore", message="SymbolDatabase.GetPrototype")  # MediaPipe's use of protobuf 4.

BOX = 2.3  # The side of a face's box, in distances between its pupils

# A graph serves one thread at a time, for a few milliseconds. A further set of them would take 50 MB.
_turns = {kind: threading.Lock() for kind in ("far", "near", "mesh", "people")}


@cache
def _graph(kind: str) -> Any:
    from mediapipe.python import solutions  # Slow to import, and not every command needs it.

    if kind == "mesh":
        return solutions.face_mesh.FaceMesh(True, refine_landmarks=True, min_detection_confidence=0.3)
    if kind == "people":
        return solutions.selfie_segmentation.SelfieSegmentation(0)
    return solutions.face_detection.FaceDetection(0.45, model_selection=int(kind == "far"))


def _run(kind: str, rgb: np.ndarray) -> Any:
    with _turns[kind]:
        return _graph(kind).process(np.ascontiguousarray(rgb))


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    """Return a photo at about the size that the detectors see."""
    return shrunk(rgb, max(1, max(rgb.shape) // 256))


def face_boxes(rgb: np.ndarray, near: bool = True) -> np.ndarray:
    """Return (N, 5) rows of centre x, centre y, side, score and the cosine of the tilt, with repeats.

    The far detector misses close selfies and the near one misses small faces, so both run.
    """
    height, width = rgb.shape[:2]
    small, rows = thumbnail(rgb), []
    for found in both(partial(_run, "far", small), lambda: near and _run("near", small)):
        for face in (found and found.detections) or ():
            box = face.location_data.relative_bounding_box
            x, y = box.xmin + box.width / 2, box.ymin + box.height / 2
            left, right = face.location_data.relative_keypoints[:2]
            tilt = np.arctan2((right.y - left.y) * height, (right.x - left.x) * width)
            rows.append((x * width, y * height, box.width * width, face.score[0], np.cos(tilt)))
    return np.array(rows).reshape(-1, 5)


def face_mesh(rgb: np.ndarray) -> np.ndarray | None:
    """Return the (478, 3) mesh of the face that fills `rgb`, in its pixels, if there is one."""
    faces = _run("mesh", rgb).multi_face_landmarks
    if not faces:
        return None
    height, width = rgb.shape[:2]
    return np.array([(p.x, p.y, p.z) for p in faces[0].landmark]) * (width, height, width) - (0.5, 0.5, 0)


def people(rgb: np.ndarray) -> np.ndarray:
    """Return the (H, W) float32 chance that each pixel shows someone. It is coarse, and tells nobody apart."""
    return _run("people", rgb).segmentation_mask.copy()
