"""Random crops of drawings and of practice sitters, with the kind of place that each pixel is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sketchcbr.geometry import blur, ramp, shrunk
from sketchcbr.learn.marks.studies import Study
from sketchcbr.marks.layers import CUES, PLANES, Layers
from sketchcbr.marks.zones import Zones, tone_of, zones_of
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View

CROP, BATCH = 96, 6  # Canvas pixels, and crops in a step
LEVELS = {"skin": (0.01, 0.15, 0.45), "hair": (0.15, 0.5, 0.85), "cloth": (0.03, 0.35, 0.8)}  # Each is a kind.
EDGES = 2  # The weight of outlines, which tell much of a hand for their few pixels
BORROWED = 0.15  # The weight of a drawing's skin and hair as examples of cloth, of which it may show none


class Sheet(NamedTuple):
    """Named pictures of one head, each (planes, rows, columns) float16 at once or twice the canvas's resolution."""

    pictures: dict[str, np.ndarray]
    chances: np.ndarray  # (H, W), summed up in reading order: of being a crop's middle


def drawn_sheet(study: Study, black: float) -> Sheet:
    ink = (study.ink / np.float32(black)).clip(0, 1)
    coarse = shrunk(ink, 2)
    kinds = _kinds(study.zones, study.person, tone_of(coarse, study.zones.hair), coarse, BORROWED) * study.valid
    return _sheet({"ink": ink[None], "kinds": kinds}, study.zones)


def practice_sheet(view: View, layers: Layers) -> Sheet:
    seen, zones, planes = observe(view), zones_of(view), layers.planes
    lined = shrunk(np.maximum(planes["lines"], 0.6 * (planes["outline"] + 0.5).clip(0, 1)), 2)
    pictures = {
        "cues": np.stack([layers.cues[name] for name in CUES]),
        "planes": np.stack([planes[name] for name in PLANES]),
        "kinds": _kinds(zones, view.mask, layers.tone, lined, 0) * ramp(view.inside, 0.3, 0.8),
        "aims": np.stack(
            [
                layers.tone,
                shrunk(planes["lines"], 2),
                ramp(
                    shrunk(np.maximum.reduce([planes["broad lines"], planes["outline"], planes["strays"]]), 2), -3, -1
                ),
                zones.features,
                zones.hair,
                layers.work.hollows,
                seen.face * seen.skin * view.inside,
                1 - view.grey + 0.5 * layers.cues["expected"],
            ]
        ),
    }
    return _sheet(pictures, zones)


def _kinds(zones: Zones, person: np.ndarray, tone: np.ndarray, ink: np.ndarray, borrowed: float) -> np.ndarray:
    """Return (K, H, W) shares. Texture is compared kind by kind: eye with eye, and light hair with light hair."""
    body, hair, tone = blur(person, 3), blur(zones.hair, 3), blur(tone, 2.5)
    rim, hairy = ramp(body, 0.03, 0.2) * ramp(body, 0.9, 0.6), ramp(hair, 0.05, 0.3)
    hairline = 0.5 * ramp(hair, 0.05, 0.2) * ramp(blur(zones.face, 3), 0.05, 0.2)
    skin = zones.face + zones.body
    areas = {"skin": skin, "hair": zones.hair, "cloth": zones.cloth + borrowed * (skin + zones.hair)}
    ridges = (blur(ink, 1.2) - tone_of(ink)) * (1 - hairy) * ramp(body, 0.02, 0.1)
    line = ramp(blur(ramp(ridges / (np.percentile(ridges[body > 0.1], 98.5) + 1e-3), 0.35, 0.6), 1.5), 0.05, 0.3)
    line *= 1 - zones.features
    within = blur(zones.face, 3) * (1 - zones.jaw)
    inner = (1 - rim * hairy) * (1 - line)
    toned = [inner * areas[name] * np.interp(tone, own, peak) for name, own in LEVELS.items() for peak in np.eye(3)]
    edges = [
        EDGES * edge
        for edge in (rim * hairy, line * (1 - within) * (1 - zones.jaw), line * zones.jaw, line * within, hairline)
    ]
    return np.stack([zones.eyes, zones.brows, zones.nose, zones.lips, *toned, *edges], dtype=np.float32)


def _sheet(pictures: dict[str, np.ndarray], zones: Zones) -> Sheet:
    interest = pictures["kinds"].sum(0) * (0.4 + 2 * zones.features + zones.face + 0.4 * zones.hair) + 1e-6
    chances = interest.cumsum(dtype=np.float64).reshape(interest.shape)
    return Sheet({name: own.astype(np.float16) for name, own in pictures.items()}, chances / chances[-1, -1])


def crops(sheets: Sequence[Sheet], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return each of the sheets' pictures as a (`BATCH`, planes, side, side) array."""
    batch: dict[str, list[np.ndarray]] = {name: [] for name in sheets[0].pictures}
    for pictures, chances in (sheets[n] for n in rng.integers(len(sheets), size=BATCH)):
        middle = np.unravel_index(np.searchsorted(chances.ravel(), rng.random()), chances.shape)
        top, left = np.clip(np.subtract(middle, CROP // 2), 0, np.subtract(chances.shape, CROP))
        for name, picture in pictures.items():
            fine = picture.shape[1] // len(chances)
            batch[name].append(picture[:, fine * top : fine * (top + CROP), fine * left : fine * (left + CROP)])
    return {name: np.stack(own) for name, own in batch.items()}
