"""How often a face recogniser's nearest photo to a sketch is the right one.

    pip install dlib-bin face-recognition-models
    python benchmarks/likeness.py PORTRAITS

PORTRAITS holds photos and a SOURCES.csv whose tags mark groups and dark skin.
"""

import csv
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import dlib
import numpy as np
from PIL import Image, ImageOps

import sketchcbr

MODELS = Path(find_spec("face_recognition_models").origin).parent / "models"
_detect = dlib.get_frontal_face_detector()
_align = dlib.shape_predictor(str(MODELS / "shape_predictor_5_face_landmarks.dat"))
_network = dlib.face_recognition_model_v1(str(MODELS / "dlib_face_recognition_resnet_model_v1.dat"))


def encode(image: Image.Image, side: int) -> np.ndarray | None:
    rgb = np.array(ImageOps.contain(image.convert("RGB"), (side, side), Image.Resampling.LANCZOS))
    face = max(_detect(rgb, 1), key=lambda box: box.area(), default=None)
    return None if face is None else np.array(_network.compute_face_descriptor(rgb, _align(rgb, face)))


def recognised(sketches: Sequence[Image.Image], photos: np.ndarray) -> np.ndarray:
    """Return whether each sketch is nearest its own photo's code. No face found is a miss."""
    codes = [encode(sketch, 320) for sketch in sketches]
    return np.array(
        [code is not None and np.linalg.norm(photos - code, axis=1).argmin() == n for n, code in enumerate(codes)]
    )


def main(folder: Path) -> None:
    sitters, photos, dark = [], [], []
    with (folder / "SOURCES.csv").open() as file:
        for row in csv.DictReader(file):
            tags = set(row["model_labelled_tags"].split(";"))
            if not tags & {"group", "no-face", "profile"}:
                sitter = sketchcbr.find_sitters(folder / row["file"])[0]
                if (code := encode(Image.fromarray(sitter.photo), 500)) is not None:
                    sitters.append(sitter), photos.append(code), dark.append("skin-dark" in tags)
    print(f"{len(sitters)} portraits in which the recogniser finds a face, {sum(dark)} with dark skin")
    hits = {
        name: recognised([sketchcbr.sketch(s, name).image for s in sitters], np.array(photos))
        for name in ("contour", "bold", "fine")
    }
    for name, own in (hits | {"all": np.array(list(hits.values()))}).items():
        print(
            f"{name}: {own.mean():.1%}; dark skin {own[..., dark].mean():.1%}; "
            f"the rest {own[..., ~np.array(dark)].mean():.1%}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
