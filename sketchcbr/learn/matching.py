"""Find drawings, and match them with photos by name, in a folder or a zip. Nothing is guessed."""

import errno
import os
import re
import unicodedata
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sketchcbr.artist.folder import CARD
from sketchcbr.errors import TrainingError
from sketchcbr.learn.pairs import DrawingFiles, PairFiles
from sketchcbr.see.formats import is_picture

MAX_ZIP_BYTES, MAX_ZIP_FILES = 1_000_000_000, 5000
MAX_DEPTH = 3  # Folders above photos/, as in a zip of pairs/2026/jan/
_PHOTO_WORDS = {"photo", "photos", "image", "img", "pic", "picture", "original", "ref", "reference"}
_SKETCH_WORDS = {"sketch", "sketches", "drawing", "drawings", "scan", "drawn"}
_SYSTEM = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
_NO_PHOTO = "No photo has its name."
REVIEW_SHEET, PREVIEW = "review.png", "preview.png"  # The commands may write them among the drawings.
_Set = tuple[Path, list[Path], list[Path]]  # A folder, and those in it of photos and of sketches


class Matches(NamedTuple):
    pairs: list[PairFiles]
    problems: dict[str, str]  # Why each other file is unused, by its name


class Material(NamedTuple):
    """All that an artist can learn from."""

    files: list[DrawingFiles]  # The pairs, and then the drawings that have no photo
    problems: dict[str, str]


def gather(folder: Path) -> Material:
    """Return a folder's pairs and its other drawings. Where there is no `photos/`, loose pictures are drawings too."""
    if not folder.is_dir():
        raise TrainingError("There is no such folder; name one that holds your drawings.")
    sets = list(_sets(folder, MAX_DEPTH))
    if any(photos for _, photos, _ in sets):
        if not any(sketches for _, _, sketches in sets):
            raise TrainingError("There are photos but no drawings; put the drawings in drawings/ or sketches/.")
        pairs, problems, lone = _match_sets(sets)
        problems = {name: why for name, why in problems.items() if why != _NO_PHOTO}
        outside = "It lies outside photos/ and drawings/; move it into one."
        problems |= {path.name: outside for path in _contents(folder) if is_picture(path)}
    else:
        pairs, paths = [], list(_loose(folder, MAX_DEPTH + 1))
        if not any(map(is_picture, paths)):
            raise TrainingError("There are no pictures here; add your drawings as JPEG, PNG, HEIC, WebP, AVIF or TIFF.")
        top = os.path.commonpath([path.parent.absolute() for path in paths if is_picture(path)])
        named = {Path(os.path.relpath(path, top)).as_posix().removeprefix("../"): path for path in paths}
        lone = {name: path for name, path in named.items() if is_picture(path)}
        problems = {name: _no_picture(path) for name, path in named.items() if name not in lone}
    stems = {name: name.removesuffix(path.suffix) for name, path in lone.items()}
    taken = Counter([*stems.values(), *(pair.name for pair in pairs)])
    drawings = [DrawingFiles(stem if taken[stem] == 1 else name, None, lone[name]) for name, stem in stems.items()]
    return Material([*pairs, *drawings], problems)


def _loose(root: Path, depth: int) -> Iterator[Path]:
    """Yield what a folder and the folders in it hold. An artist that was saved among its drawings is none of them."""
    for path in _contents(root):
        if not (path.is_dir() and depth and os.access(path, os.R_OK)):
            yield path
        elif not (path / CARD).exists():
            yield from _loose(path, depth - 1)


def _contents(folder: Path) -> list[Path]:
    return [path for path in listing(folder) if path.name not in (REVIEW_SHEET, PREVIEW) and not _is_corrections(path)]


def _is_corrections(path: Path) -> bool:
    return path.name.endswith(".points.json")


def match_folder(folder: Path) -> Matches:
    """Match the pictures in every `photos/` with those in the `sketches/` beside it.

    Where there are several sets, names start with their folder, as in `jan/anna`.
    """
    if not folder.is_dir():
        raise TrainingError("There is no such folder; name one that holds photos/ and sketches/.")
    sets = list(_sets(folder, MAX_DEPTH))
    if not any(photos and sketches for _, photos, sketches in sets):
        raise TrainingError("The pairs need two folders, photos/ and sketches/, with matching file names.")
    return Matches(*_match_sets(sets)[:2])


def _match_sets(sets: list[_Set]) -> tuple[list[PairFiles], dict[str, str], dict[str, Path]]:
    """Return the `Matches`, and by file name the drawings that have no photo."""
    top, found = Path(os.path.commonpath([root.absolute() for root, _, _ in sets])), Matches([], {})
    lone: dict[str, Path] = {}
    for root, *sides in sets:
        prefix = "".join(f"{part}/" for part in root.absolute().relative_to(top).parts)
        photos, sketches = ([path for own in side for path in listing(own)] for side in sides)
        pairs, problems = match(photos, sketches)
        found.pairs.extend(replace(pair, name=prefix + pair.name) for pair in pairs)
        found.problems.update({prefix + name: why for name, why in problems.items()})
        lone |= {prefix + path.name: path for path in sketches if problems.get(_label(path)) == _NO_PHOTO}
    return *found, lone


def _sets(root: Path, depth: int) -> Iterator[_Set]:
    """Yield each folder that has folders of photos or of sketches, with them."""
    folders = [child for child in listing(root) if child.is_dir()]
    photos, sketches = ([f for f in folders if f.name.casefold() in words] for words in (_PHOTO_WORDS, _SKETCH_WORDS))
    whole = bool(photos and sketches)
    deeper = [f for f in folders if depth and os.access(f, os.R_OK) and not (whole and f in photos + sketches)]
    below = {child: list(_sets(child, depth - 1)) for child in deeper}
    # A zip's own folder may be called "drawings": one that holds sets is no side of a set.
    photos, sketches = ([f for f in side if not below.get(f)] for side in (photos, sketches))
    if photos or sketches:
        yield root, photos, sketches
    for found in below.values():
        yield from found


def listing(folder: Path) -> list[Path]:
    """Return what a folder holds, less what operating systems leave in it."""
    return sorted(path for path in folder.iterdir() if not _is_stray(path.name))


def _is_stray(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _SYSTEM


def match(photos: Iterable[Path], sketches: Iterable[Path]) -> Matches:
    """Pair files whose names agree but for case, punctuation, extension and a suffix such as `_sketch`."""
    problems: dict[str, str] = {}
    sides = []
    for paths in (photos, sketches):
        files = [path for path in paths if not _is_corrections(path)]
        problems |= {_label(path): _no_picture(path) for path in files if not is_picture(path)}
        sides.append({path: _words(path) for path in files if is_picture(path)})
    pairs = []
    for rename in (dict, _without_role, _without_shared_suffix):  # The plainest reading goes first.
        named: dict[tuple[str, ...], tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        sides = [rename(side) for side in sides]
        for n, side in enumerate(sides):
            for path, words in side.items():
                named[words][n].append(path)
        for left, right in (both for both in named.values() if all(both)):
            if len(left) == len(right) == 1:
                pairs.append(PairFiles(left[0].stem, left[0], right[0]))
            else:
                rivals = ", ".join(map(_label, left + right))
                problems |= {_label(path): f"It is ambiguous: {rivals} share a name." for path in left + right}
            sides = [{path: words for path, words in side.items() if path not in left + right} for side in sides]
    for side, why in zip(sides, ("No drawing has its name.", _NO_PHOTO), strict=True):
        problems |= {_label(path): why for path in side}
    return Matches(sorted(pairs, key=lambda pair: pair.name), problems)


def _no_picture(path: Path) -> str:
    if path.is_dir():
        return "It is a folder; move its pictures up, or give it its own photos/ and sketches/."
    return "It is not a picture that can be read; export a JPEG or PNG."


def _label(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"


def _words(path: Path) -> tuple[str, ...]:
    name = unicodedata.normalize("NFC", path.stem).casefold()  # macOS stores accents apart from their letters.
    return tuple(word for word in re.split(r"[\s_.,()-]+|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", name) if word)


def _without_role(side: dict[Path, tuple[str, ...]]) -> dict[Path, tuple[str, ...]]:
    roles = _PHOTO_WORDS | _SKETCH_WORDS
    return {path: tuple(word for word in words if word not in roles) or words for path, words in side.items()}


def _without_shared_suffix(side: dict[Path, tuple[str, ...]]) -> dict[Path, tuple[str, ...]]:
    """Drop an ending that most of the files share, such as `_final`. One file's own ending may be a surname."""
    while endings := Counter(words[-1] for words in side.values() if len(words) > 1).most_common(1):
        ending, count = endings[0]
        if count < 2 or 2 * count <= len(side):
            break
        side = {path: words[:-1] if len(words) > 1 and words[-1] == ending else words for path, words in side.items()}
    return side


def unzip(archive: Path, folder: Path) -> Path:
    """Unpack a zip of pairs into `folder`, and nowhere else."""
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = opened.infolist()
            if len(entries) > MAX_ZIP_FILES or sum(entry.file_size for entry in entries) > MAX_ZIP_BYTES:
                raise TrainingError(
                    f"A zip may hold {MAX_ZIP_FILES} files and {MAX_ZIP_BYTES // 10**6} MB; "
                    "send fewer or smaller pictures."
                )
            for entry in entries:
                entry.filename = entry.filename.replace("\\", "/")
                path = PurePosixPath(entry.filename)
                if path.is_absolute() or ".." in path.parts:
                    raise TrainingError("This zip names a file outside its own folder; pack it again.")
                if not any(map(_is_stray, path.parts)):
                    opened.extract(entry, folder)
            folder.mkdir(exist_ok=True)  # The zip may have held nothing.
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):  # No fault of the zip's
            raise
        raise TrainingError("This file cannot be unpacked; pack the pictures as a zip, without a password.") from error
    return folder
