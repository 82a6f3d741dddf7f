"""What a study or an evaluation compares: artists with their methods, and folders of other people's results."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sketchcbr.artist.catalogue import kept_names, load_artist, shipped_artist, shipped_names
from sketchcbr.artist.folder import CARD
from sketchcbr.artist.model import Artist
from sketchcbr.errors import ArtistError, StudyError
from sketchcbr.learn.matching import listing
from sketchcbr.options import METHODS
from sketchcbr.pipeline import check_method, default_artist, sketch
from sketchcbr.result import Result
from sketchcbr.see.formats import is_picture

HAIRLESS = ("cbr", "single-case")  # As published, they draw the face alone.
Maker = Path | Callable[..., Result]  # A folder of results, or `sketch` with its artist given


class Contender(NamedTuple):
    name: str
    source: Artist | Path
    method: str = ""

    @property
    def maker(self) -> Maker:
        return self.source if isinstance(self.source, Path) else partial(sketch, artist=self.source, method=self.method)


def folder_here(spec: str) -> Path | None:
    """Return the folder of results that a path names."""
    path = Path(spec)
    return path.resolve() if spec and path.is_dir() and not (path / CARD).exists() else None


class Unpacked:
    """The folders of pictures in an unpacked zip. Any ending of a folder's path names it."""

    def __init__(self, root: Path) -> None:
        folders = (path for path in sorted(root.rglob("*")) if path.is_dir() and any(map(is_picture, listing(path))))
        self.folders = {path.relative_to(root).as_posix(): path for path in folders}

    def find(self, spec: str) -> Path | None:
        wanted = Path(spec.replace("\\", "/")).as_posix()
        found = [name for name in self.folders if f"/{name}".endswith(f"/{wanted}")]
        if len(found) > 1 and wanted not in found:
            raise StudyError(f"{spec} could be {' or '.join(found)}; write one of those.")
        return self.folders.get(wanted) or (self.folders[found[0]] if found else None)


def read_contenders(
    specs: Sequence[str],
    artist: str | None = None,
    method: str = METHODS[0],
    folder: Callable[[str], Path | None] = folder_here,
    load: Callable[[str], Artist] = load_artist,
) -> list[Contender]:
    """Read each "METHOD" (by `artist`), "ARTIST" (with `method`), "ARTIST:METHOD" or folder. Nothing is guessed."""
    usual = default_artist(method, *(spec.rpartition(":")[2] for spec in specs))

    def read(spec: str) -> Contender:
        hand, _, own = spec.rpartition(":")
        if results := folder(spec):
            if spec in (*METHODS, *shipped_names(), *kept_names()):
                ours = f"{Path(artist or usual).name}:{spec}" if spec in METHODS else f"{spec}:{method}"
                raise StudyError(
                    f"{spec} is both a folder and a name of ours; write ./{spec} for the folder, or {ours}."
                )
            return Contender(results.name, results)
        if spec in METHODS:
            return Contender(spec, load(artist) if artist else shipped_artist(usual), spec)
        if own in METHODS:
            return Contender(f"{Path(hand).name}:{own}", load(hand), own)
        if "/" in spec and spec not in kept_names() and not Path(spec).exists() and folder(spec.split("/")[0]):
            # It has the form of a Hub name, but is far more likely mistyped, and none of the Hub's business.
            raise StudyError(f"There is no folder {spec}; check its name, or write {spec}:{method} for a Hub artist.")
        try:
            return Contender(Path(spec).name, load(spec), method)
        except ArtistError as error:
            raise ArtistError(f"{spec} is no method and no folder of results. {error}") from error

    found = list(map(read, specs))
    for own in found:
        if isinstance(own.source, Artist):
            check_method(own.source, own.method)
    names = Counter(own.name for own in found)
    found = [own._replace(name=spec) if names[own.name] > 1 else own for own, spec in zip(found, specs, strict=True)]
    if len({own.name.casefold() for own in found}) < len(found):
        raise StudyError("Name each contender once.")
    return found


def only_some_have_hair(contenders: Sequence[Contender]) -> list[str]:
    """Return the names of those that draw no hair, unless that is all of them."""
    hairless = [own.name for own in contenders if own.method in HAIRLESS]
    return hairless if len(hairless) < len(contenders) else []
