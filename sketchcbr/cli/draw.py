"""`sketchcbr draw`."""

import os
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated

import typer
from joblib import Parallel, delayed

from sketchcbr import Sampling, SketchError, find_sitters, load_artist, sketch
from sketchcbr.artist.catalogue import DEFAULT_ARTIST, PAIRED_ARTIST, shipped_artist
from sketchcbr.cores import serial_blas
from sketchcbr.errors import reason
from sketchcbr.files import check_free
from sketchcbr.pipeline import METHODS, check_method, check_options, default_artist
from sketchcbr.result import SUFFIXES, checked_suffix
from sketchcbr.see.formats import pictures_in

ArtistName = Annotated[
    str | None,
    typer.Option(
        "--artist",
        "-a",
        help="A name from `artists`, a folder or owner/name on the Hub.",
        show_default=f"{DEFAULT_ARTIST}, or {PAIRED_ARTIST} for a method that needs pairs",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace what is in the way, even if it is not our own result.")]
Method = Annotated[str, typer.Option(help=", ".join(METHODS))]


def draw(
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.", readable=False)],
    artist: ArtistName = None,
    output: Annotated[str, typer.Option("--output", "-o", help="A file for one photo, or a folder.")] = ".",
    method: Method = METHODS[0],
    size: Annotated[int, typer.Option(help="The long side, in pixels.")] = 1024,
    frame: Annotated[str, typer.Option(help="head, or photo for the photo's own framing.")] = "head",
    face: Annotated[str, typer.Option(help="Which face, counting from 1 for the largest, or all.")] = "1",
    exaggeration: Annotated[float, typer.Option(help="0 for none, 1 for the artist's own, up to 4.")] = 1.0,
    format: Annotated[str, typer.Option(help="For a folder: png, jpg, webp, svg or gif.")] = "png",
    neighbourhood: Annotated[
        int, typer.Option(help="lines: the side of the patches compared.")
    ] = Sampling.neighbourhood,
    search: Annotated[int, typer.Option(help="lines: the side of the search window.")] = Sampling.search,
    share: Annotated[float, typer.Option(help="lines: K, as a share of the examples.")] = Sampling.share,
    force: Force = False,
) -> None:
    """Sketch photos. One that fails does not stop the rest, and makes the exit status 1."""
    check_options(method, size, exaggeration, frame)
    if face != "all" and not (face.isdecimal() and int(face) > 0):
        raise SketchError("Choose --face 1 for the largest face, 2 for the next and so on, or --face all.")
    hand = shipped_artist(default_artist(method)) if artist is None else load_artist(artist)
    check_method(hand, method)
    sampling = Sampling(neighbourhood, search, share)
    # Path's own is_dir raises on an overlong name, which is one photo's failure.
    files = [file for path in photos for file in (pictures_in(path) if os.path.isdir(path) else [path])]  # noqa: PTH112
    if not files:
        raise SketchError("There are no photos in that folder.")
    places = targets(files, output, format)
    check_free(places[0], force)  # In a folder, every name is free.

    def one(photo: Path, target: Path) -> tuple[Path | None, str]:
        """Return where the sketch went, if anywhere, and a remark on it."""
        try:
            sitters = find_sitters(photo)
            if face != "all" and int(face) > len(sitters):
                raise SketchError(f"There is no face {face}; choose one up to {len(sitters)}.")
            chosen = sitters if face == "all" else sitters[int(face) - 1]
            sketch(
                chosen, hand, method=method, size=size, exaggeration=exaggeration, frame=frame, sampling=sampling
            ).save(target, force=force)
        except Exception as error:
            return None, reason(error)
        if face == "all" or len(sitters) == 1:
            return target, ""
        return target, f"Drew face {face} of {len(sitters)}; choose another with --face N, or --face all."

    failed, workers = False, Parallel(-1 if len(files) > 1 else 1, prefer="threads", return_as="generator")
    with serial_blas():
        for photo, (target, remark) in zip(files, workers(map(delayed(one), files, places)), strict=True):
            if remark:
                print(f"{photo}: {remark}", file=sys.stderr)
            if target:
                print(target)
            failed |= target is None
    raise typer.Exit(failed)


def targets(photos: Sequence[Path], output: str, format: str) -> list[Path]:
    """Return where each sketch goes. In a folder, a name that is taken gets a number."""
    place = Path(output)
    if (
        place.suffix
        and not place.is_dir()
        and not output.endswith(("/", "\\"))
        and (len(photos) == 1 or place.suffix.lower() in SUFFIXES)
    ):
        if len(photos) > 1:
            raise SketchError("Several photos need a folder after -o, not one file.")
        if place.exists() and photos[0].exists() and place.samefile(photos[0]):
            raise SketchError("That would overwrite the photo; choose another name after -o.")
        checked_suffix(place)
        return [place]
    suffix, chosen = checked_suffix(Path(f"sketch.{format.lstrip('.')}")), []
    taken = {path.name.casefold() for path in place.glob("*")}
    for photo in photos:
        names = (f"{photo.stem}-sketch{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
        chosen.append(place / next(name for name in names if name.casefold() not in taken))
        taken.add(chosen[-1].name.casefold())
    return chosen
