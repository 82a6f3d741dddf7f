"""MediaPipe's four networks, out of the last wheel that carries them. Its later releases send usage metrics.

The build runs this file before anything is installed, so it imports only the standard library.
"""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

FOLDER = Path(__file__).with_name("mediapipe")
MODELS = {
    "near": "face_detection/face_detection_short_range",
    "far": "face_detection/face_detection_full_range_sparse",
    "mesh": "face_landmark/face_landmark_with_attention",
    "people": "selfie_segmentation/selfie_segmentation",
}
_WHEEL = "mediapipe==0.10.14 --no-deps --only-binary=:all: --python-version=3.12 --platform=manylinux2014_x86_64"
_SHA256 = "9b1e72d754cd9e1b4b88d80ec9ead2f1cbe8424b7f883d3bda53341b982a9f8b"


def fetch(folder: Path = FOLDER) -> dict[str, Path]:
    """Return the networks' files by name. An install has them; a bare checkout downloads them once, with pip."""
    files = {name: folder / f"{name}.tflite" for name in MODELS}
    if not all(path.exists() for path in files.values()):
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            subprocess.run([sys.executable, "-m", "pip", "download", "-q", "-d", scratch, *_WHEEL.split()], check=True)
            _unpack(next(Path(scratch).glob("*.whl")), folder)
    return files


def _unpack(wheel: Path, folder: Path) -> None:
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != _SHA256:
        raise OSError(f"{wheel.name} is not the file that Google published")
    members = {"LICENSE": "mediapipe-0.10.14.dist-info/LICENSE"}
    members |= {f"{name}.tflite": f"mediapipe/modules/{model}.tflite" for name, model in MODELS.items()}
    with zipfile.ZipFile(wheel) as archive:
        for name, member in members.items():
            Path(archive.extract(member, wheel.parent)).replace(folder / name)
