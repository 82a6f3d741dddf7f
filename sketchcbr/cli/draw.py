"""`sketchcbr draw`."""

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from inspect import Parameter
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer
from joblib import Parallel, delayed

from sketchcbr import Sampling, SketchError, find_sitters, pipeline
from sketchcbr.artist.catalogue import DEFAULT_ARTIST, PAIRED_ARTIST
from sketchcbr.cores import serial_blas
from sketchcbr.errors import reason
from sketchcbr.files import check_free
from sketchcbr.options import METHODS, Options
from sketchcbr.pipeline import artist_for, chosen_faces, face_numbers
from sketchcbr.result import SUFFIXES, checked_format, checked_suffix, for_format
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


FLAGGED = [name for name in Options.model_fields if name != "sampling"]  # That one has three flags of its own.


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each of `Options`. Values stay text, so that a bad one gets that model's sentence."""
    parameters = list(inspect.signature(command).parameters.values())[:-1]
    for name in FLAGGED:
        field = Options.model_fields[name]
        help = f"{field.description}{' Or a file of them.' * (name == 'brush')}"
        shown = str(field.default) if field.default not in (None, "", ()) else False
        flag = typer.Option(help=help, show_default=shown, metavar=name.upper(), rich_help_panel="The picture")
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, flag]))
        command.__annotations__[name] = parameters[-1].annotation
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


@with_options
def draw(
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.", readable=False)],
    artist: ArtistName = None,
    output: Annotated[str, typer.Option("--output", "-o", help="A file for one photo, or a folder.")] = ".",
    face: Annotated[str, typer.Option(help="Which faces, counting from 1 for the largest: 2, or 1,3, or all.")] = "1",
    format: Annotated[str, typer.Option(help="For a folder: png, jpg, webp, pdf, svg or gif.")] = "png",
    neighbourhood: Annotated[
        int, typer.Option(help="lines: the side of the patches compared.")
    ] = Sampling.neighbourhood,
    search: Annotated[int, typer.Option(help="lines: the side of the search window.")] = Sampling.search,
    share: Annotated[float, typer.Option(help="lines: K, as a share of the examples.")] = Sampling.share,
    force: Force = False,
    **flags: Any,
) -> None:
    """Sketch photos. One that fails does not stop the rest, and makes the exit status 1."""
    given = {name: value for name, value in flags.items() if value is not None}
    if given.get("brush", "").lstrip()[:1] not in ("[", "{", ""):
        given["brush"] = Path(given["brush"]).read_bytes()
    options, numbers = Options(**given, sampling=Sampling(neighbourhood, search, share)), face_numbers(face)
    hand = artist_for(artist, options)
    # Path's own is_dir raises on an overlong name, which is one photo's failure.
    files = [file for path in photos for file in (pictures_in(path) if os.path.isdir(path) else [path])]  # noqa: PTH112
    if not files:
        raise SketchError("There are no photos in that folder.")
    places = targets(files, output, format)
    options = for_format(options, checked_suffix(places[0]))
    check_free(places[0], force)  # In a folder, every name is free.

    def one(photo: Path, target: Path) -> tuple[Path | None, str]:
        """Return where the sketch went, if anywhere, and a remark on it."""
        try:
            chosen = chosen_faces(sitters := find_sitters(photo), numbers)
            (result := pipeline.draw(chosen, hand, options)).save(target, force=force)
        except Exception as error:
            return None, reason(error)
        remarks = []
        if len(chosen) == 1 < len(sitters):
            remarks.append(f"Drew face {face} of {len(sitters)}; choose another with --face N, or --face all.")
        if result.plot:
            remarks.append(str(result.plot))
        return target, " ".join(remarks)

    failed, workers = False, Parallel(-1 if len(files) > 1 else 1, prefer="threads", return_as="generator")
    with serial_blas():
        for photo, (target, remark) in zip(files, workers(map(delayed(one), files, places, strict=True)), strict=True):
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
    suffix, chosen = checked_format(format), []
    taken = {path.name.casefold() for path in place.glob("*")}
    for photo in photos:
        names = (f"{photo.stem}-sketch{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
        chosen.append(place / next(name for name in names if name.casefold() not in taken))
        taken.add(chosen[-1].name.casefold())
    return chosen
