"""Share out a photo among people who overlap, and tell who is in front.

The parser sees one person at a time. It may claim a neighbour's hair or sleeve, and lose a body that is half hidden.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, chain, fill, invert, pixel_grid, ramp, resample, transform
from sketchcbr.see import detect, parser
from sketchcbr.see.landmarks import CHIN, OVAL
from sketchcbr.see.parser import PARTS, Parsed, Place, softmax
from sketchcbr.see.sitter import Sitter

CELLS = parser.UNIT / 2  # Between the pupils, in a `Parsed`
NOBODY = -1
BROW = 9  # The mesh's point between the brows
HEAD = (2.8, 1.5)  # Units from there at which hair and skin may be anyone's, and are surely that head's
CHEST = np.array([(-0.7, 0.3), (0.7, 0.3), (1.1, 1.5), (-1.1, 1.5)])  # In units from the chin
SURE, DOUBTED = 0.75, 0.4  # Chances of being one person that settle a place, and that dispute it
BY_SIZE = 2.0  # A face that is 10% larger is as much nearer as one that is 0.2 units lower.
_OFF_HEAD = [PARTS.index(name) for name in ("background", "clothes", "hand")]


class Claim(NamedTuple):
    """What is one sitter's. Pictures are (h, w), like those of their `Parsed`."""

    sitter: Sitter
    own: np.ndarray  # float32, 1 on the sitter
    head: np.ndarray  # bool: their face, hair and hat, down to the chin
    owner: np.ndarray  # int8: who each place shows, as an index into the claims, or NOBODY
    nearness: float  # Whoever has more is in front.


def claims(sitters: Sequence[Sitter]) -> list[Claim]:
    """Return the claims of some sitters in one photo, and after them those of the others who are within their reach."""
    photo, company = sitters[0].photo, sitters[0].company
    left_out = (Sitter(photo, mesh) for mesh in company if not any(mesh is sitter.mesh for sitter in sitters))
    everyone = [*sitters, *(other for other in left_out if any(_meet(other, sitter) for sitter in sitters))]
    hints, usual = [_hints(sitter) for sitter in everyone], np.median([sitter.unit for sitter in everyone])

    def claim(me: int) -> Claim:
        sitter, parsed = everyone[me], everyone[me].parsed
        near = np.array([n for n, other in enumerate(everyone) if _meet(other, sitter)])
        persons, heads, chests = np.stack([onto(parsed, everyone[n].parsed, hints[n]) for n in near]).transpose(
            3, 0, 1, 2
        )
        rgb = resample(photo, parsed.from_photo, parsed.person.shape)
        owner = np.array([*near, NOBODY], np.int8)[_owners(rgb, persons, heads, chests)]
        # A head that lies in another's mask is in front of them.
        won = (persons[near == me] * persons * (heads[near == me] - heads)).sum() / CELLS**2
        nearness = sitter.mesh[CHIN, 1] / usual + BY_SIZE * np.log(sitter.unit) + np.tanh(won)
        below_chin = (np.arange(len(owner), dtype=np.float32)[:, None] - _mesh(sitter)[CHIN, 1]) / CELLS
        kept = parsed.person * (1 - blur(((owner != me) & (owner != NOBODY)).astype(np.float32), 0.8))
        own = np.maximum(kept, blur((owner == me).astype(np.float32), 1.2) * ramp(below_chin, -0.5, 0))
        return Claim(sitter, own, (own * _on_head(parsed) > 0.5) & (below_chin < 0), owner, float(nearness))

    return [claim(me) for me in range(len(everyone))]


def onto(mine: Parsed, theirs: Parsed, picture: np.ndarray) -> np.ndarray:
    """Move a picture from one sitter's grid to another's. Beyond it is 0."""
    return resample(picture, chain(invert(theirs.from_photo), mine.from_photo), mine.person.shape, 0)


def _meet(first: Sitter, second: Sitter) -> bool:
    (low, high), (other_low, other_high) = Place.of(first.mesh).reach, Place.of(second.mesh).reach
    return bool((low < other_high).all() and (other_low < high).all())


def _mesh(sitter: Sitter) -> np.ndarray:
    return transform(sitter.parsed.from_photo, sitter.mesh[:, :2]).astype(np.float32)


def _on_head(parsed: Parsed) -> np.ndarray:
    return 1 - softmax(parsed.scores)[_OFF_HEAD].sum(0)


def _hints(sitter: Sitter) -> np.ndarray:
    """Return (h, w, 3) float32: the person, their head with the face counted twice, and where the chest would be."""
    person, mesh = sitter.parsed.person, _mesh(sitter)
    distance = cv2.magnitude(*cv2.split(pixel_grid(person.shape) - mesh[BROW])) / CELLS
    head = person * (_on_head(sitter.parsed) * ramp(distance, *HEAD) + fill(person.shape, mesh[OVAL]))
    return cv2.merge([person, head, fill(person.shape, mesh[CHIN] + CELLS * CHEST)])


def _owners(rgb: np.ndarray, persons: np.ndarray, heads: np.ndarray, chests: np.ndarray) -> np.ndarray:
    """Return who each place shows, as an index into the (N, h, w) hints; N is nobody.

    A place is theirs who alone claims it, whose head it is on, or whose chest it is if it shows someone and is
    unclaimed. From there the rest is flooded, up to the photo's edges.
    """
    someone, claimants = detect.people(rgb), (persons > DOUBTED).sum(0)
    seeds = np.where((claimants == 0) & ~_shrunken(someone > DOUBTED), len(persons) + 1, 0).astype(np.int32)
    for n, (person, head, chest) in enumerate(zip(persons, heads, chests, strict=True)):
        rival = np.delete(heads, n, 0).max(0, initial=0)
        claimed = (person > SURE) & ((claimants == 1) | (head > rival + DOUBTED))
        seeds[_shrunken(claimed | ((chest > SURE) & (someone > SURE) & (claimants == 0)))] = n + 1
    flooded = cv2.watershed(np.pad(rgb, ((1, 1), (1, 1), (0, 0)), "edge"), np.pad(seeds, 1))[1:-1, 1:-1]
    # OpenCV leaves the borders between owners open.
    closed = np.where(flooded > 0, flooded, cv2.dilate(flooded.astype(np.int16), np.ones((3, 3), np.uint8)))
    return np.where(closed > 0, closed - 1, len(persons))


def _shrunken(where: np.ndarray) -> np.ndarray:
    return cv2.erode(where.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
