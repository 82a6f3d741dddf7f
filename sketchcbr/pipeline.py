"""From a photo to a `Result`: the one entry point of library, command, page and API."""

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from sketchcbr import methods
from sketchcbr.artist.catalogue import DEFAULT_ARTIST, PAIRED_ARTIST, load_artist, shipped_artist
from sketchcbr.artist.model import Artist
from sketchcbr.brush import corrected
from sketchcbr.easel import Method, run
from sketchcbr.errors import ArtistError, OptionError, SketchError
from sketchcbr.options import Options
from sketchcbr.result import Result
from sketchcbr.see.photo import Source
from sketchcbr.see.sitter import Sitter, find_sitters

NEED_PAIRS = ("cbr", "lines", "single-case")  # They compare the photo with the photos of the cases.


def sketch(
    photo: Source | Sitter | Sequence[Sitter], artist: Artist | str | os.PathLike[str] | None = None, **options: Any
) -> Result:
    """Draw the largest face in a photo, one sitter, or several sitters of one photo.

    The keywords are the fields of `Options`. The same input gives the same sketch.
    """
    chosen = Options(**options)
    hand = artist_for(artist, chosen)
    if isinstance(photo, list | tuple):
        sitters = list(photo)
        if not sitters or not all(isinstance(s, Sitter) and s.photo is sitters[0].photo for s in sitters):
            raise SketchError("To draw several people, pass sitters that find_sitters found in one photo.")
    else:
        sitters = [photo] if isinstance(photo, Sitter) else find_sitters(photo, limit=1)  # type: ignore[arg-type]
    result = draw(sitters, hand, chosen)
    result.image.load()  # It is rendered here, and not in whichever thread looks first.
    return result


def draw(sitters: Sequence[Sitter], artist: Artist, options: Options) -> Result:
    """Like `sketch`, but no picture is rendered until one is asked for."""
    stages: dict[str, Method] = {
        "portrait": methods.portrait,
        "cbr": methods.case_based,
        "single-case": partial(methods.case_based, limit=1),
        "lines": partial(methods.line_based, sampling=options.sampling),
    }
    sitters, varied = corrected(sitters, options.drawn.brush), artist.varied(options.detail, options.seed)
    drawn = run(sitters, varied, stages.get(options.method), options.drawn_size, options.exaggeration, options.frame)
    return Result(drawn, artist, options)


def artist_for(artist: Artist | str | os.PathLike[str] | None, options: Options) -> Artist:
    """Return who draws, provided that they can by the options."""
    hand = shipped_artist(default_artist(options.method)) if artist is None else load_artist(artist)
    check_method(hand, options.method)
    return hand


def face_numbers(faces: str) -> list[int] | None:
    """Return the faces that a text names, counting from 1 for the largest, or None for all.

    >>> face_numbers("3, 1"), face_numbers("all")
    ([1, 3], None)
    """
    if faces.strip().lower() == "all":
        return None
    if not re.fullmatch(r"\s*0*[1-9]\d{0,8}\s*(,\s*0*[1-9]\d{0,8}\s*)*", faces):
        raise OptionError("Choose face 1 for the largest, 2 for the next, several such as 1,3, or all.", "face")
    return sorted(set(map(int, faces.split(","))))


def chosen_faces(sitters: list[Sitter], numbers: list[int] | None) -> list[Sitter]:
    if numbers and numbers[-1] > len(sitters):
        raise OptionError(f"There is no face {numbers[-1]}; choose one up to {len(sitters)}.", "face")
    return [sitters[number - 1] for number in numbers] if numbers else sitters


def default_artist(*methods: str) -> str:
    """Return the shipped name of who draws when no artist is named. Methods that are compared get the same one."""
    return PAIRED_ARTIST if set(methods) & set(NEED_PAIRS) else DEFAULT_ARTIST


def can_draw(artist: Artist, method: str) -> bool:
    return artist.paired or method not in NEED_PAIRS


def check_method(artist: Artist, method: str) -> None:
    if not can_draw(artist, method):
        raise ArtistError(
            f"{artist.name} learned from drawings alone, and the method {method} needs pairs with photos; "
            "use the portrait method, or another artist."
        )
