"""From a photo to a `Result`: the one entry point of library, command, page and API."""

import os
from collections.abc import Sequence
from functools import partial

from sketchcbr import methods
from sketchcbr.artist.catalogue import DEFAULT_ARTIST, PAIRED_ARTIST, load_artist, shipped_artist
from sketchcbr.artist.model import Artist
from sketchcbr.easel import Method, run
from sketchcbr.errors import ArtistError, SketchError
from sketchcbr.options import FRAMES, MAX_EXAGGERATION, METHODS, SIZES
from sketchcbr.recall.sampling import Sampling
from sketchcbr.result import Result
from sketchcbr.see.photo import Source
from sketchcbr.see.sitter import Sitter, find_sitters

NEED_PAIRS = ("cbr", "lines", "single-case")  # They compare the photo with the photos of the cases.


def sketch(
    photo: Source | Sitter | Sequence[Sitter],
    artist: Artist | str | os.PathLike[str] | None = None,
    *,
    method: str = "portrait",
    size: int = 1024,
    exaggeration: float = 1.0,
    frame: str = "head",
    sampling: Sampling = Sampling(),
) -> Result:
    """Draw the largest face in a photo, one sitter, or several sitters of one photo in its own frame.

    `size` is the long side in pixels. `exaggeration` is 1 for the artist's own and 0 for none.
    `sampling` adjusts the "lines" method. The same input gives the same sketch.
    """
    check_options(method, size, exaggeration, frame)
    artist = shipped_artist(default_artist(method)) if artist is None else load_artist(artist)
    check_method(artist, method)
    if isinstance(photo, list | tuple):
        sitters = list(photo)
        if not sitters or not all(isinstance(s, Sitter) and s.photo is sitters[0].photo for s in sitters):
            raise SketchError("To draw several people, pass sitters that find_sitters found in one photo.")
    else:
        sitters = [photo] if isinstance(photo, Sitter) else find_sitters(photo, limit=1)  # type: ignore[arg-type]
    stages: dict[str, Method] = {
        "portrait": methods.portrait,
        "cbr": methods.case_based,
        "single-case": partial(methods.case_based, limit=1),
        "lines": partial(methods.line_based, sampling=sampling),
    }
    return run(sitters, artist, stages.get(method), size, exaggeration, frame)


def check_options(method: str, size: int, exaggeration: float, frame: str) -> None:
    if method not in METHODS:
        raise SketchError(f"There is no method {method!r}; use one of {', '.join(METHODS)}.")
    if frame not in FRAMES:
        raise SketchError(f"There is no frame {frame!r}; use {' or '.join(FRAMES)}.")
    if size not in SIZES:
        raise SketchError(f"Choose a size from {SIZES[0]} to {SIZES[-1]} pixels.")
    if not 0 <= exaggeration <= MAX_EXAGGERATION:
        raise SketchError(f"Choose an exaggeration from 0 to {MAX_EXAGGERATION}.")


def default_artist(*methods: str) -> str:
    """Return the shipped name of who draws when no artist is named. Methods that are compared get the same one."""
    usual = shipped_artist(DEFAULT_ARTIST)
    return DEFAULT_ARTIST if all(can_draw(usual, method) for method in methods) else PAIRED_ARTIST


def can_draw(artist: Artist, method: str) -> bool:
    return artist.paired or method not in NEED_PAIRS


def check_method(artist: Artist, method: str) -> None:
    if not can_draw(artist, method):
        raise ArtistError(
            f"{artist.name} learned from drawings alone, and the method {method} needs pairs with photos; "
            "use the portrait method, or another artist."
        )
