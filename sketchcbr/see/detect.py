"""MediaPipe, and nothing else: face boxes, the face mesh and where people are."""

import os
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import IO, Any

import numpy as np

from sketchcbr.cores import both
from sketchcbr.geometry import shrunk

warnings.filterwarnings("ignore", message="SymbolDatabase.GetPrototype")  # MediaPipe's use of protobuf 4.

BOX = 2.3  # The side of a face's box, in distances between its pupils

# A graph serves one thread at a time, for a few milliseconds. A further set of them would take 50 MB.
_turns = {kind: threading.Lock() for kind in ("far", "near", "mesh", "people")}
_starting = threading.Lock()
_NOTES = (b"I0000 ", b"W0000 ", b"INFO: Created TensorFlow", b"WARNING: All log messages")


@cache
def _graph(kind: str) -> Any:
    from mediapipe.python import solutions  # Slow to import, and not every command needs it.

    with _without_notes():
        if kind == "mesh":
            graph = solutions.face_mesh.FaceMesh(True, refine_landmarks=True, min_detection_confidence=0.3)
        elif kind == "people":
            graph = solutions.selfie_segmentation.SelfieSegmentation(0)
        else:
            graph = solutions.face_detection.FaceDetection(0.45, model_selection=int(kind == "far"))
        graph.process(np.zeros((32, 32, 3), np.uint8))  # Its own threads open the models, and this waits for them.
    return graph


@contextmanager
def _without_notes() -> Iterator[None]:
    """Hold back standard error, and pass on all but MediaPipe's start-up notes. They have no switch."""
    with _starting, ExitStack() as undo:
        with suppress(OSError):  # With no standard error, or nowhere to hold it, they just stay.
            real = undo.enter_context(os.fdopen(os.dup(2), "wb"))
            held = undo.enter_context(tempfile.TemporaryFile())
            undo.callback(_pass_on, held, real)
            os.dup2(held.fileno(), 2)
        yield


def _pass_on(held: IO[bytes], real: IO[bytes]) -> None:
    os.dup2(real.fileno(), 2)
    held.seek(0)
    real.writelines(line for line in held if not line.startswith(_NOTES))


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
