"""Share out a photo among people who overlap, and tell who is in front.

The parser sees one person at a time. It may claim a neighbour's hair or sleeve, and lose a body that is half hidden.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.brush import CERTAIN
from sketchcbr.geometry import chain, fill, invert, magnitude, pixel_grid, ramp, resample, transform
from sketchcbr.group.regions import CELLS, closed, distance, joined, shrunken, soft
from sketchcbr.see import detect
from sketchcbr.see.landmarks import CHIN, OVAL
from sketchcbr.see.parser import PARTS, Parsed, Place, softmax
from sketchcbr.see.sitter import Sitter

# Lengths are in units, the distance between the pupils.
LOWER = 2.4  # How far a body is followed under the parser's reach, down to the shoulders of the row in front
FEW = 8  # More sitters than this share that length, so that a crowd's canvases stay small.
BROW, HEAD = 9, (2.8, 1.5)  # From this point of the mesh, hair may be anyone's, and is surely that head's.
CHEST = np.array([(-0.7, 0.3), (0.7, 0.3), (1.1, 1.5), (-1.1, 1.5)])  # From the chin
SURE, DOUBTED = 0.75, 0.4  # Chances of being one person that settle a place, and that dispute it
DRESSED = 4  # What the score for clothes gains on a body that the parser lost, or took for hair
BY_SIZE = 2.0  # A face that is 10% larger is as much nearer as one that is 0.2 units lower.
NOBODY = -1
_BACKGROUND, _HAIR, _CLOTHES, _HAND = (PARTS.index(name) for name in ("background", "hair", "clothes", "hand"))


class Claim(NamedTuple):
    """What is one sitter's. Pictures are (h, w), like those of `parsed`."""

    sitter: Sitter
    reach: np.ndarray  # (2, 2), the corners in the photo of all that could be theirs
    parsed: Parsed  # Its person is all that is theirs, and nothing else.
    head: np.ndarray  # bool: their face, hair and hat, down to the chin
    owner: np.ndarray  # int8: who each place shows, as an index into the claims, or NOBODY
    disputed: np.ndarray  # bool: what the parser gave them, and is on another's body
    nearness: float  # Whoever has more is in front.


def claims(sitters: Sequence[Sitter]) -> list[Claim]:
    """Return the claims of some sitters in one photo, and after them those of the others who are within their reach."""
    photo, company = sitters[0].photo, sitters[0].company
    everyone = [*sitters, *(Sitter(photo, mesh) for mesh in company if all(mesh is not s.mesh for s in sitters))]
    reaches = np.array([Place.of(sitter.mesh).reach for sitter in everyone])
    reaches[:, 1, 1] += [LOWER * min(1, FEW / len(sitters)) * sitter.unit for sitter in everyone]
    low, high = reaches.swapaxes(0, 1)
    meet = ((low < high[:, None]) & (low[:, None] < high)).all(2)
    matter = meet[: len(sitters)].any(0)
    everyone, reaches, meet = list(compress(everyone, matter)), reaches[matter], meet[matter][:, matter]
    hints, usual = [_hints(sitter) for sitter in everyone], np.median([sitter.unit for sitter in everyone])

    def claim(me: int) -> Claim:
        sitter, parsed = everyone[me], _lowered(everyone[me].parsed, min(reaches[me, 1, 1], len(photo)))
        near = np.flatnonzero(meet[me])
        persons, heads, chests = np.stack([cv2.split(onto(parsed, everyone[n].parsed, hints[n])) for n in near], 1)
        rgb = resample(photo, parsed.from_photo, parsed.person.shape)
        owner = np.array([*near, NOBODY], np.int8)[_owners(rgb, persons, heads, chests)]
        others = (owner != me) & (owner != NOBODY)
        disputed = others & (parsed.person > DOUBTED) & (heads[near != me].max(0, initial=0) < 0.1)
        # A head that lies in another's mask is in front of them.
        won = (persons[near == me] * persons * (heads[near == me] - heads)).sum()
        nearness = sitter.mesh[CHIN, 1] / usual + BY_SIZE * np.log(sitter.unit) + np.tanh(won / CELLS**2)
        below_chin = (np.arange(len(owner), dtype=np.float32)[:, None] - _mesh(sitter)[CHIN, 1]) / CELLS
        parsed = _mended(parsed, owner == me, others, below_chin)
        head = (parsed.person * _on_head(parsed) > 0.5) & (below_chin < 0)
        return Claim(sitter, reaches[me], parsed, head, owner, disputed, float(nearness))

    return [claim(me) for me in range(len(everyone))]


def onto(mine: Parsed, theirs: Parsed, picture: np.ndarray) -> np.ndarray:
    """Move a picture from one sitter's grid to another's. Beyond it is 0."""
    return resample(picture, chain(invert(theirs.from_photo), mine.from_photo), mine.person.shape, 0)


def _mesh(sitter: Sitter) -> np.ndarray:
    return transform(sitter.parsed.from_photo, sitter.mesh[:, :2]).astype(np.float32)


def _on_head(parsed: Parsed) -> np.ndarray:
    return 1 - softmax(parsed.scores)[[_BACKGROUND, _CLOTHES, _HAND]].sum(0)


def _hints(sitter: Sitter) -> np.ndarray:
    """Return (h, w, 3) float32: the person, their head with the face counted twice, and where the chest would be."""
    person, mesh = sitter.parsed.person, _mesh(sitter)
    from_brow = magnitude(*cv2.split(pixel_grid(person.shape) - mesh[BROW])) / CELLS
    head = person * (_on_head(sitter.parsed) * ramp(from_brow, *HEAD) + fill(person.shape, mesh[OVAL]))
    return cv2.merge([person, head, fill(person.shape, mesh[CHIN] + CELLS * CHEST)])


def _lowered(parsed: Parsed, foot: float) -> Parsed:
    """Return the parse down to a row of the photo. The further rows show nobody yet, and their parts soon fade."""
    rows = max(0, round(transform(parsed.from_photo, np.array([0, foot]))[1]) - len(parsed.person))
    further = parsed.scores[:, -1:] * ramp(np.arange(rows), 2 * CELLS, 0).astype(np.float16)[:, None]
    person = np.pad(parsed.person, ((0, rows), (0, 0)))
    return replace(parsed, scores=np.hstack([parsed.scores, further]), person=person)


def _owners(rgb: np.ndarray, persons: np.ndarray, heads: np.ndarray, chests: np.ndarray) -> np.ndarray:
    """Return who each place shows, as an index into the (N, h, w) hints; N is nobody.

    A place is theirs who alone claims it, whose head it is on, or whose chest it is if it shows someone and is
    unclaimed. From there the rest is flooded, up to the photo's edges.
    """
    someone, claimants = detect.people(rgb), (persons > DOUBTED).sum(0)
    seeds = np.where((claimants == 0) & ~shrunken(someone > DOUBTED), len(persons) + 1, 0).astype(np.int32)
    for n, (person, head, chest) in enumerate(zip(persons, heads, chests, strict=True)):
        rival = np.delete(heads, n, 0).max(0, initial=0)
        claimed = (person > SURE) & ((claimants == 1) | (head > rival + DOUBTED))
        seeds[shrunken(claimed | ((chest > SURE) & (someone > SURE) & (claimants == 0)))] = n + 1
    flooded = cv2.watershed(np.pad(rgb, ((1, 1), (1, 1), (0, 0)), "edge"), np.pad(seeds, 1))[1:-1, 1:-1]
    # OpenCV leaves the borders between owners open.
    flooded = np.where(flooded > 0, flooded, cv2.dilate(flooded.astype(np.int16), np.ones((3, 3), np.uint8)))
    return np.where(flooded > 0, flooded - 1, len(persons))


def _mended(parsed: Parsed, mine: np.ndarray, others: np.ndarray, below_chin: np.ndarray) -> Parsed:
    """Take away what is another's, and give back the body. Hair that is not joined to the head is clothes."""
    kept = parsed.person * (1 - soft(others))
    body = soft(closed(mine, 0.2) & ~others, 1.5) * ramp(below_chin, -0.5, 0) * (parsed.scores[_BACKGROUND] < CERTAIN)
    scores, hair = parsed.scores.copy(), kept * softmax(parsed.scores)[_HAIR]
    loose = ramp(hair, 0.1, 0.3) * ramp(distance(joined(hair > SURE, below_chin < 0)), 0.2, 0.4) * (below_chin > 0)
    scores[_CLOTHES] += DRESSED * np.maximum(body - parsed.person, loose)
    return replace(parsed, scores=scores, person=np.maximum(kept, body))
