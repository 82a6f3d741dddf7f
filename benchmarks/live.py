"""Measure the live portrait's flicker, beside that of a portrait drawn afresh for each frame.

    python benchmarks/live.py PORTRAITS [SHEET.png]

Each clip is made from a photo, with a webcam's noise and JPEG. In the moving one the head sways, tilts and turns on
its shoulders. A key frame is drawn from every third frame at the most, and is at hand by the next.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sketchcbr import Sitter, find_sitters, load_artist
from sketchcbr.geometry import blur, remap, resample, transform, warp_map, zoom
from sketchcbr.preview import SIZE, Preview
from sketchcbr.see.landmarks import CHIN, OVAL, POINTS

CLIPS = {
    "braids-smile": "gibson",
    "webcam-dim-lamp": "bold",
    "glasses-beard": "vallotton",
    "long-hair-smile": "contour",
}
FRAME, UNIT, FRAMES = (480, 640), 70, 20  # Two seconds, with this many pixels between the pupils
NOISE = 4  # Grey levels
SWAY, TILT, TURN = 0.3, 6, 12  # Pupil distances, and degrees to either side


def clip(sitter: Sitter, motion: float) -> Iterator[np.ndarray]:
    rng, scale = np.random.default_rng(0), UNIT / sitter.unit
    to_frame = zoom(sitter.mesh[:, :2].mean(0) - np.array(FRAME[::-1]) / 2 / scale, scale)
    photo, neck = resample(sitter.photo, to_frame, FRAME), transform(to_frame, sitter.mesh[CHIN, :2])
    mesh = sitter.mesh[[*POINTS, *OVAL]]
    face, depth = transform(to_frame, mesh[:, :2]), (mesh[:, 2] - mesh[:, 2].max()) * scale
    shoulders = neck + UNIT * np.array([(-2.5, 1.5), (0, 1.8), (2.5, 1.5)])
    for swing in motion * np.sin(np.linspace(0, 2 * np.pi, FRAMES)):
        turned = face + np.outer(depth * np.sin(np.radians(TURN * swing)), (-1, 0))
        moved = transform(cv2.getRotationMatrix2D(neck, -TILT * swing, 1), turned) + np.array([SWAY * UNIT * swing, 0])
        frame = remap(photo, warp_map(np.vstack([face, shoulders]), np.vstack([moved, shoulders]), FRAME, slack=15))
        noisy = (frame + rng.normal(0, NOISE, frame.shape)).clip(0, 255).astype(np.uint8)
        yield cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)


def change(first: np.ndarray, second: np.ndarray, sigma: float = 0.5) -> float:
    """Return the mean difference in grey levels once smooth motion is taken out, so that only boiling counts."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, None)
    places = np.dstack(np.meshgrid(*[np.arange(SIZE, dtype=np.float32)] * 2)) + blur(flow, 3)
    back = cv2.remap(second, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return float(np.abs(blur(np.float32(first) - back, sigma)).mean())


def flicker(pictures: list[np.ndarray]) -> float:
    return float(np.mean(list(map(change, pictures, pictures[1:], strict=False))))


def main() -> None:
    rows, figures = [], {"still": [], "moving": []}
    for name, style in CLIPS.items():
        sitter, artist = find_sitters(Path(sys.argv[1], f"{name}-01.jpg"))[0], load_artist(style)
        for motion, kind in enumerate(figures):
            preview, live, afresh = Preview(), [], []
            for n, frame in enumerate(clip(sitter, motion)):
                live.append(np.asarray(preview(frame, artist).convert("L")))
                if n % 3 == 0:
                    preview.catch_up()
                if n % 7 in (4, 5):
                    afresh.append(np.asarray(Preview()(frame, artist).convert("L")))
            firsts, seconds = afresh[::2], afresh[1::2]
            boiling = np.mean(list(map(change, firsts, seconds, strict=True)))
            off, redrawn = (np.mean([change(*pair, 3) for pair in zip(own, seconds)]) for own in (live[5::7], firsts))  # noqa: B905
            figures[kind].append((flicker(live), boiling, off, redrawn))
            print(name, style, kind, np.round(figures[kind][-1], 2), flush=True)
        rows.append(np.hstack([live[5], seconds[0], live[12], seconds[1]]))
    for kind, own in figures.items():
        print(
            "{}: flicker of {:.2f} grey levels a frame, against {:.2f} when drawn afresh. Its tone is {:.2f} from the "
            "frame's own portrait, where the last frame's is {:.2f}.".format(kind.capitalize(), *np.mean(own, axis=0))
        )
    if sys.argv[2:]:
        Image.fromarray(np.vstack(rows)).save(sys.argv[2])


if __name__ == "__main__":
    main()
