"""Bring together people who stand apart. Their order from left to right and from top to bottom is kept."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from sketchcbr.geometry import invert, transform
from sketchcbr.group.claims import Claim
from sketchcbr.see.parser import Place

# Lengths are in units, the distance between the pupils.
APART = 4.5  # From face to face, sideways. Those who are closer stay as they are.
NEAREST, AIR = 2.4, 0.2  # From face to face, and from head to head, once they are brought together
ABOVE, BESIDE = 4.6, 2.0  # The most that a face is left higher than the next: over them, and at their side
SMALLEST = 0.8  # Beside the largest face, for someone who stands apart in the distance
ROW = 0.25  # The height of the bands in which outlines are compared


def gathered(claims: Sequence[Claim]) -> np.ndarray:
    """Return an (N, 2, 3) scale and shift of the photo for each sitter. Those who stay together share one."""
    faces = np.array([Place.of(claim.sitter.mesh).middle for claim in claims])
    units, moves = np.array([claim.sitter.unit for claim in claims]), np.tile(np.eye(2, 3), (len(claims), 1, 1))
    across = np.argsort(faces[:, 0])
    gaps = np.diff(faces[across, 0]) / np.convolve(units[across], (0.5, 0.5), "valid")
    columns = np.split(across, np.flatnonzero(gaps > APART) + 1)
    for column in columns:
        scale = max(1, SMALLEST * units.max() / units[column].max())
        moves[column] = np.column_stack([scale * np.eye(2), (1 - scale) * faces[column].mean(0)])
    faces = np.array([transform(move, face) for move, face in zip(moves, faces, strict=True)])

    down = np.argsort(faces[:, 1])
    for step, gap in enumerate(np.diff(faces[down, 1]), 1):
        stacked = any(0 < np.isin(column, down[step:]).sum() < len(column) for column in columns)
        moves[down[step:], 1, 2] -= max(0, gap - (ABOVE if stacked else BESIDE) * units.max())

    for n in range(1, len(columns)):
        left, column = np.concatenate(columns[:n]), columns[n]
        shifts = [_clearance(claims[a], moves[a], claims[b], moves[b], units.max()) for a, b in product(left, column)]
        shift = max(*shifts, faces[left, 0].max() + NEAREST * units.max() - faces[column, 0].min())
        moves[column, 0, 2] += shift
        faces[column, 0] += shift
    return moves


def points_on(claim: Claim, where: np.ndarray) -> np.ndarray:
    """Return the (N, 2) points in the photo of the face, and of some places on a claim's grid."""
    places = transform(invert(claim.parsed.from_photo), np.argwhere(where)[:, ::-1])
    return np.vstack([places, claim.sitter.mesh[:, :2]])


def _clearance(left: Claim, left_move: np.ndarray, right: Claim, right_move: np.ndarray, unit: float) -> float:
    """Return the least shift of one sitter to the right of another, at which nothing covers the farther head."""
    ours, theirs = (
        transform(move, points_on(claim, claim.parsed.person > 0.5 if claim.nearness > other.nearness else claim.head))
        for claim, other, move in ((left, right, left_move), (right, left, right_move))
    )
    rows = np.unique(np.vstack([ours, theirs])[:, 1] // (ROW * unit), return_inverse=True)[1]
    ends, starts = np.full((2, rows.max() + 1), ((-np.inf,), (np.inf,)))
    np.maximum.at(ends, rows[: len(ours)], ours[:, 0])
    np.minimum.at(starts, rows[len(ours) :], theirs[:, 0])
    return (ends - starts).max() + AIR * unit
