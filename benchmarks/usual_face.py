"""Measure the usual face, from which a caricature departs.

    python benchmarks/usual_face.py DATA > sketchcbr/draw/usual_face.txt

DATA holds heads/, of which a tenth is used: not the one that likeness.py scores.
"""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from sketchcbr import FaceError, find_sitters
from sketchcbr.draw.caricature import facing
from sketchcbr.see.landmarks import CHIN, POINTS


def main(data: Path) -> None:
    faces = []
    for path in sorted(data.glob("heads/faces/*1.jpg")):
        with suppress(FaceError):
            sitter = find_sitters(path, limit=1)[0]
            faces.append((sitter.mesh[POINTS] - sitter.mesh[POINTS].mean(0)) / sitter.unit)
    mean = faces[0]
    for _ in range(3):
        mean = np.mean([facing(face, mean)[0] for face in faces], axis=0)
    at = dict(zip(POINTS, mean, strict=True))
    across = at[454] - at[234]
    axes = np.linalg.qr(np.column_stack([across, at[CHIN] - at[168], at[168] - at[4]]))
    upright = mean @ (axes.Q * np.sign(np.diag(axes.R)))
    header = f"The mean of {len(faces)} faces, by benchmarks/usual_face.py: x, y and depth in pupil distances"
    np.savetxt(sys.stdout, upright, "%6.3f", header=header)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
