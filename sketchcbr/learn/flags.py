"""Find what is wrong with each drawing or pair, by itself and beside the others."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from sketchcbr.errors import reason
from sketchcbr.geometry import similarity, transform
from sketchcbr.learn.cues import Cues, cues_of, likeness
from sketchcbr.learn.pairs import DrawingFiles, fingerprint, read_corrections, read_scan, same_photo, sitters_of
from sketchcbr.learn.placing import DOUBT, Scan
from sketchcbr.see.landmarks import POINTS, face_unit
from sketchcbr.see.sitter import MIN_UNIT, Sitter

MOST_FACES = 4  # That are tried in a photo
POOR_FIT = 0.11  # Mean distance between the two sets of points, in pupil distances
COPY = 0.97  # Correlation
PHOTO, MOSTLY_PHOTOS, AMONG_PHOTOS, SWAP, BROWS = 2.5, 2.0, -1.0, 4.0, 1.0  # Log odds
MADE_OVER = 7.0  # Log odds that a filter must take from a photo. Turning it grey takes about 4.
SEVERAL = 3  # Pictures, from which each is judged beside the others
ALIKE_ALONE, ALIKE_APART, OF_USUAL, OUTDONE = 0.38, 0.1, 0.45, 0.2  # Of `likeness`


class Flag(NamedTuple):
    text: str
    spoils: Literal["all", "photo"] = "all"  # What is then not learned from
    sure: bool = False  # If not, the user may overrule it.


NO_FACE = Flag("No face was found in the drawing: place its points in the Artists tab, or drop it.", sure=True)
TOO_SMALL = Flag("The face in the drawing is too small; scan it larger.", sure=True)
DROPPED = Flag("It was dropped in the review.", sure=True)
UNSURE = Flag("The face's points are uncertain: check them, and place them again if they are off.")
ON_BROWS = Flag("The eyes' points seem to miss the eyes, as if on the brows: place them again.")
IS_PHOTO = Flag("This looks like a photo, not a drawing.")
IS_COPY = Flag("The drawing and the photo are the same picture.")
SWAPPED = Flag("The photo and the drawing seem to be swapped.")
OTHER_FACE = Flag("The photo has several faces, and the largest is not the one drawn; crop it.", "photo")
STRANGER = Flag("The drawing seems to show someone else, or to follow another photo.", "photo")
MISFIT = Flag("Poor fit: the points disagree with the photo's.", "photo")


class Look(NamedTuple):
    """What is seen of one drawing or pair by itself."""

    files: DrawingFiles
    said: dict  # The user's corrections
    flag: Flag | None = None
    marks: tuple[str, str] = ("", "")  # The fingerprints of any photo, and of the drawing
    drawing: Cues | None = None
    photo: Cues | None = None
    misfit: float = 0


def look_at(files: DrawingFiles) -> tuple[Look, Sitter | None, Scan | None]:
    """Return the look, with the sitter and the scan as far as they could be read. Nothing is raised."""
    look, sitters, scan = Look(files, {}), list[Sitter](), None
    try:
        look = look._replace(said=read_corrections(files))
        scan = read_scan(files)
        sitters = sitters_of(files.photo, MOST_FACES) if files.photo else []
        look = measure(look, sitters, scan)
    except Exception as error:
        look = look._replace(flag=Flag(reason(error), sure=True))
    return look, next(iter(sitters), None), scan


def measure(look: Look, sitters: Sequence[Sitter], scan: Scan) -> Look:
    """Return the look with all that the faces in its photo, and its scan, tell."""
    if scan.mesh is None or face_unit(scan.mesh) < MIN_UNIT:
        return look._replace(flag=NO_FACE if scan.mesh is None else TOO_SMALL)
    drawing = cues_of(scan.rgb, scan.mesh)
    marks = (fingerprint(look.files.photo) if look.files.photo else "", fingerprint(look.files.sketch))
    faults = {IS_PHOTO: drawing.photo > PHOTO, UNSURE: scan.doubt > DOUBT, ON_BROWS: drawing.on_brows > BROWS}
    if look.files.photo:
        faces = [cues_of(sitter.photo, sitter.mesh) for sitter in sitters]
        photo, drawn, points = faces[0], scan.mesh[POINTS, :2], sitters[0].mesh[POINTS, :2]
        misfit = np.linalg.norm(transform(similarity(drawn, points), drawn) - points, axis=1).mean() / sitters[0].unit
        look = look._replace(photo=photo, misfit=misfit)
        alike = same_photo(*marks) or np.corrcoef(photo.grey, drawing.grey)[0, 1] > COPY
        faults = {
            IS_COPY: alike and drawing.photo > photo.photo - MADE_OVER,
            SWAPPED: drawing.photo > photo.photo + SWAP and photo.photo < PHOTO,
            **faults,
            OTHER_FACE: bool(likeness(faces, [drawing], apart=False).argmax() > 0),
        }
    return look._replace(flag=next(filter(faults.get, faults), None), marks=marks, drawing=drawing)


def flags_of(looks: Sequence[Look], keep_all: bool = False) -> list[Flag | None]:
    """Return the flag that stands against each look. None does that the user overruled, or with `keep_all` could."""
    flags = [DROPPED if look.said.get("drop") else look.flag for look in looks]
    read = {n: own for n, look in enumerate(looks) if (own := look.drawing) and flags[n] is not DROPPED}
    if len(read) >= SEVERAL and np.median([own.photo for own in read.values()]) > MOSTLY_PHOTOS:
        for n in (n for n, own in read.items() if own.photo > AMONG_PHOTOS and flags[n] not in (IS_COPY, SWAPPED)):
            flags[n] = IS_PHOTO
    mismatches = _mismatches({n: looks[n] for n in read if looks[n].photo and flags[n] is None})
    for n, look in enumerate(looks):
        flag = mismatches.get(n, flags[n])
        flags[n] = None if flag and not flag.sure and (keep_all or look.said.get("keep")) else flag
    firsts: list[Look] = []
    for n in (n for n in read if (flag := flags[n]) is None or flag.spoils == "photo"):
        if repeat := _repeat(looks[n], firsts):
            flags[n] = repeat
        else:
            firsts.append(looks[n]._replace(marks=("", looks[n].marks[1])) if flags[n] else looks[n])
    return flags


def _mismatches(pairs: dict[int, Look]) -> dict[int, Flag]:
    """Judge each pair by what is usual for this artist: some trace their photos, and some caricature."""
    if not pairs:
        return {}
    photos, drawings = zip(*((own.photo, own.drawing) for own in pairs.values()), strict=True)
    alike = likeness(photos, drawings, apart=len(pairs) >= SEVERAL)
    own, misfits = alike.diagonal(), np.array([own.misfit for own in pairs.values()])
    if len(pairs) >= SEVERAL:
        least = np.maximum(max(ALIKE_APART, OF_USUAL * np.median(own)), alike.max(0) - OUTDONE)
        strange, unfit = own < least, misfits > max(POOR_FIT, 2.5 * np.median(misfits))
    else:
        strange, unfit = own < ALIKE_ALONE, misfits > POOR_FIT
    return {n: STRANGER if strange[k] else MISFIT for k, n in enumerate(pairs) if strange[k] or unfit[k]}


def _repeat(look: Look, earlier: Sequence[Look]) -> Flag | None:
    for other in earlier:
        for kind, own, theirs in zip(("photo", "drawing"), look.marks, other.marks, strict=True):
            if own and theirs and same_photo(own, theirs):
                return Flag(f"It has the same {kind} as {other.files.name}.", sure=True)
    return None
