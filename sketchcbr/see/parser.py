"""The parser: a small network that tells the parts of one person from each other, and from all else."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from sketchcbr.geometry import fill, percentile, resample, transform, zoom
from sketchcbr.network.layout import Network, read_network
from sketchcbr.see import landmarks

PARTS = (
    "background",  # Other people too
    "skin",  # With the eyes, brows and lips
    "hair",
    "beard",
    "ear",
    "glasses",  # Frames and lenses, with the eyes behind them
    "headwear",
    "clothes",
    "hand",
    "jewellery",
    "mask",
    "tongue",
)
KINDS = ("flowing", "curly", "coiled", "braided", "cropped")  # Of hair. Straight and wavy hair both flow.
VERDICTS = ("human", "sunglasses")
OUTPUTS = (*PARTS, *KINDS, *VERDICTS)
WEIGHTS = Path(__file__).with_name("parser.npz")
UNIT = 40  # Pixels between the pupils in what the network is shown
HAIR_ODDS = 2.0  # In logits
_MARGIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))  # Around what is surely the sitter, for wisps
PINHOLE = 0.15  # Square units
REACH = np.array([(-4.0, -4.6), (4.0, 4.4)])  # In units from the nose


@dataclass(frozen=True, eq=False)
class Parsed:
    """What the network makes of all that is within reach of one face."""

    scores: np.ndarray  # (len(PARTS), h, w) float16 logits
    person: np.ndarray  # (h, w) float32: the chance that a pixel shows the sitter
    from_photo: np.ndarray  # (2, 3), from the photo's pixels to those of `scores`
    hair: dict[str, float]  # How likely the hair is of each kind
    human: float  # How likely the face is a person's, and not an animal's or a thing's
    sunglasses: float  # How likely dark or mirrored glasses hide the eyes


@cache
def shipped() -> Network:
    return read_network(WEIGHTS)


class Place(NamedTuple):
    """Where a face is in a picture."""

    middle: np.ndarray  # (2,), about the tip of the nose
    unit: float  # Pixels between the pupils
    outline: np.ndarray  # (N, 2)

    @staticmethod
    def of(mesh: np.ndarray) -> Place:
        return Place(mesh[landmarks.POINTS, :2].mean(0), landmarks.face_unit(mesh), mesh[landmarks.OVAL, :2])

    @property
    def reach(self) -> np.ndarray:
        """The corners of all that is parsed and drawn."""
        return self.middle + self.unit * REACH


def parse(photo: np.ndarray, place: Place) -> Parsed:
    """Parse the person whose face is there."""
    network, scale = shipped(), UNIT / place.unit
    corners = place.reach.clip(-0.5, np.array(photo.shape[1::-1]) - 0.5)
    to_crop, from_photo = zoom(corners[0], scale), zoom(corners[0], scale / 2)  # The answer is half as fine.
    columns, rows = np.ceil((corners[1] - corners[0]) * scale / 2).astype(int).clip(1)
    crop = resample(photo, to_crop, (2 * rows, 2 * columns))
    inputs = planes(crop, transform(to_crop, place.middle), transform(to_crop, place.outline))
    parts, kinds, verdicts = np.split(network(network.pick(inputs))[:, :rows, :columns], [len(PARTS), -len(VERDICTS)])
    _favour_hair(parts)
    chances, face = softmax(parts), fill((rows, columns), transform(from_photo, place.outline))
    hair = chances[PARTS.index("hair")] ** 2 + 1e-9
    kind = softmax((kinds * hair).sum((1, 2)) / hair.sum())
    return Parsed(
        scores=parts.astype(np.float16),
        person=_whole(1 - chances[PARTS.index("background")], face),
        from_photo=from_photo,
        hair=dict(zip(KINDS, kind.tolist(), strict=True)),
        **dict(zip(VERDICTS, expit(np.average(verdicts, (1, 2), face + 1e-9)).tolist(), strict=True)),
    )


def _favour_hair(scores: np.ndarray) -> None:
    """Training shows far more headscarves than life does. Undo that, between hair and headwear alone."""
    hair, headwear = scores[PARTS.index("hair")], scores[PARTS.index("headwear")]
    gained = np.log(1 + (math.exp(HAIR_ODDS) - 1) * expit(hair - headwear))  # By both together
    hair += HAIR_ODDS - gained
    headwear -= gained


def _whole(person: np.ndarray, face: np.ndarray) -> np.ndarray:
    """Drop scraps of others, which are not surely joined to the face, and close pinholes."""
    person = np.maximum(person, cv2.erode(face, np.ones((7, 7), np.uint8)))
    solid = cv2.morphologyEx((person > 0.75).astype(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))
    pieces = cv2.connectedComponents(solid)[1]
    touching = np.unique(pieces[face > 0.5])
    kept = np.isin(pieces, touching[touching > 0]).astype(np.uint8)
    _, gaps, sizes, _ = cv2.connectedComponentsWithStats((person < 0.8).astype(np.uint8))
    pinhole = sizes[:, cv2.CC_STAT_AREA] < PINHOLE * (UNIT / 2) ** 2
    return np.maximum(person, pinhole[gaps] & (gaps > 0)) * cv2.dilate(kept, _MARGIN)


def planes(rgb: np.ndarray, middle: np.ndarray, outline: np.ndarray) -> dict[str, np.ndarray]:
    """Return the network's inputs: the colours, from −2 to 2, and where each pixel lies from the sitter's face."""
    white = max(percentile(rgb[::4, ::4], 99), 40)  # A dim photo is brightened.
    red, green, blue = (plane * np.float32(4 / white) - 2 for plane in cv2.split(rgb))
    axes = (np.float32((np.arange(side) - at) / (2 * UNIT)) for side, at in zip(rgb.shape[1::-1], middle, strict=True))
    across, down = np.meshgrid(*axes, copy=False)
    face = fill(rgb.shape, outline)
    return {"red": red, "green": green, "blue": blue, "across": across, "down": down, "face": face}


def softmax(scores: np.ndarray) -> np.ndarray:
    """Return float32 shares, which sum to 1 along the first axis."""
    odds = np.asarray(scores, np.float32)
    odds = cv2.exp((odds - odds.max(0)).reshape(len(odds), -1)).reshape(odds.shape)
    return np.divide(odds, odds.sum(0), out=odds)
