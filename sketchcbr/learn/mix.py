"""Choose the cases' share of each region, by the style that they bring against the likeness that they cost.

Error against the artist's own drawings cannot choose it: the guide was fitted to that very error, and always wins.
"""

import numpy as np
from numpy.linalg import norm

from sketchcbr.artist.model import Artist
from sketchcbr.geometry import blur
from sketchcbr.recall.adapt import ROUNDS, adapt, sitting_of
from sketchcbr.recall.retrieve import face_of, recall
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.see.landmarks import KINDS
from sketchcbr.see.sitter import find_sitters
from sketchcbr.see.view import View

SHARES = np.linspace(0, 0.9, 19)
PRICE, DEAREST = 0.9, 0.16  # The share of a region's likeness that may go for its style squared, and at most


def fit_mix(artist: Artist) -> np.ndarray:
    """Return `Artist.mix`, tried on the example photos: they are no artist's cases, and need no pairs.

    The more style a region's cases bring, the more likeness they may cost. It gets the largest share within that.
    """
    trials = [_trial(artist, find_sitters(example(name), limit=1)[0].head) for name in EXAMPLES]
    alike = np.equal.outer(KINDS, KINDS)  # Left and right get one share.
    style, likeness = (np.mean(part, axis=0) @ alike / alike.sum(0) for part in zip(*trials, strict=True))
    affordable = likeness[0] - likeness <= np.minimum(PRICE * style**2, DEAREST) * np.abs(likeness[0])
    return SHARES[affordable.cumprod(0).sum(0) - 1]


def _trial(artist: Artist, view: View) -> tuple[np.ndarray, np.ndarray]:
    """Return each region's style, and its likeness at each of `SHARES`, on one sitter.

    Style is how much the cases change the guide's lines, from 0 to 1. Likeness is the lines' cosine with the photo's.
    """
    cases, ink = artist.cases, artist.guide.imagine(view).ink
    face, sitting = face_of(view, cases.face, ink), sitting_of(view, cases.face, ink)
    change = sitting.free * (adapt(cases, recall(face, cases, artist.guided, ROUNDS), sitting) - sitting.imagined)
    pictures = [_lines(own) for own in (sitting.imagined, change, 1 - face.photo)]
    style, likeness = [], []
    for region in cases.face.regions:
        guided, changed, seen = (region.pixels(picture) for picture in pictures)
        mixed = guided + SHARES[:, None] * changed
        style.append(norm(changed) / (norm(changed) + norm(guided) + 1e-9))
        likeness.append(mixed @ seen / (norm(mixed, axis=1) * norm(seen) + 1e-9))
    return np.array(style), np.column_stack(likeness)


def _lines(picture: np.ndarray) -> np.ndarray:
    """Keep what is about as broad as a lid, a nostril or a lip."""
    return blur(picture, 1) - blur(picture, 4)
