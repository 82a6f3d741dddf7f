"""How often a face recogniser's nearest photo to a sketch is the right one.

    pip install dlib-bin face-recognition-models
    python benchmarks/likeness.py DATA [ARTIST...]

DATA holds heads/, of which every tenth is used, and portraits/, whose SOURCES.csv marks groups and dark skin.
"""

import csv
import json
import sys
from importlib.util import find_spec
from pathlib import Path

import dlib
import numpy as np
from PIL import Image, ImageOps
from scipy.stats import hypergeom

import sketchcbr
from sketchcbr.artist.catalogue import shipped_names

STYLES, LINE_UP = sys.argv[2:] or shipped_names(), 38
MODELS = Path(find_spec("face_recognition_models").origin).parent / "models"
_detect = dlib.get_frontal_face_detector()
_align = dlib.shape_predictor(str(MODELS / "shape_predictor_5_face_landmarks.dat"))
_network = dlib.face_recognition_model_v1(str(MODELS / "dlib_face_recognition_resnet_model_v1.dat"))


def encode(image: Image.Image, side: int) -> np.ndarray | None:
    rgb = np.array(ImageOps.contain(image.convert("RGB"), (side, side), Image.Resampling.LANCZOS))
    face = max(_detect(rgb, 1), key=lambda box: box.area(), default=None)
    return None if face is None else np.array(_network.compute_face_descriptor(rgb, _align(rgb, face)))


def report(dark_skin: dict[Path, bool]) -> None:
    """A larger set is harder, so it is also scored by the chance of a hit in a random line-up of `LINE_UP`."""
    photos, sketches, dark = [], [], []
    for path, is_dark in dark_skin.items():
        try:
            sitter = sketchcbr.find_sitters(path, limit=1)[0]
        except sketchcbr.FaceError:
            print("Not drawn:", path.name)
            continue
        if (code := encode(Image.fromarray(sitter.photo), 500)) is not None:
            photos.append(code), dark.append(is_dark)
            sketches.append([encode(sketchcbr.sketch(sitter, style).image, 320) for style in STYLES])
    nearer = np.full((len(photos), len(STYLES)), len(photos) - 1)  # Wrong photos. No face found is a miss.
    for n, codes in enumerate(sketches):
        for style, code in enumerate(codes):
            if code is not None:
                distances = np.linalg.norm(photos - code, axis=1)
                nearer[n, style] = (distances < distances[n]).sum()
    print(f"{len(photos)} photos in which the recogniser finds a face, {sum(dark)} with dark skin")
    for among in sorted({min(LINE_UP, len(photos)), len(photos)}):
        hits = hypergeom.pmf(0, len(photos) - 1, nearer, among - 1)
        for name, own in (*zip(STYLES, hits.T, strict=True), ("all", hits)):
            print(f"Among {among}, {name}: {own.mean():.1%}; dark skin {own[dark].mean():.1%}", flush=True)


def main(data: Path) -> None:
    dark = json.loads(Path(__file__).with_name("heads.json").read_text())["dark skin"]
    report({path: path.stem in dark for path in sorted(data.glob("heads/faces/*0.jpg"))})
    with (data / "portraits/SOURCES.csv").open() as file:
        tags = {row["file"]: set(row["model_labelled_tags"].split(";")) for row in csv.DictReader(file)}
    single = {name: own for name, own in tags.items() if not own & {"group", "no-face", "profile"}}
    report({data / "portraits" / name: "skin-dark" in own for name, own in single.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
