"""The cases of one part of the face, laid out for a visitor to pick from."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from sketchcbr import Result, SketchError
from sketchcbr.geometry import transform
from sketchcbr.recall.cases import Cases
from sketchcbr.recall.retrieve import Choice, shares
from sketchcbr.see.landmarks import REGIONS
from sketchcbr.see.sitter import Sitter
from sketchcbr.ui.easel import Easel
from sketchcbr.ui.markup import fragments

NAMES = list(REGIONS)
FIRST = NAMES.index("left eye")
CELL, ACROSS = 80, 40  # Pixels of one case on the sheet, and cases in its rows
CLOSE_UP = np.array([1.3, 0.52])  # Half its width and height, in pupil distances
IsHost = Callable[[], bool]


def pin(easel: Easel, options: dict[str, Any], region: int, case: int | None, is_host: IsHost) -> None:
    """Have a region drawn from one case, or with none from those that are recalled."""
    if case is not None and case not in _on_offer(easel, options, region, is_host):
        raise SketchError("This artist has no such case to pick.")
    pins = easel.pins.get(options["artist"], {}) | {region: case}
    easel.pins[options["artist"]] = {own: picked for own, picked in pins.items() if picked is not None}


def casebook(easel: Easel, options: dict[str, Any], name: str, region: int, is_host: IsHost) -> str:
    """Return the HTML for the portrait on the page, whose artist goes by `name`."""
    result, cases = easel.draw(options), options["artist"].cases
    if not (choices := _choices(result)):
        return ""
    numbers, pins = _on_offer(easel, options, region, is_host), easel.pins.get(options["artist"], {})
    sheet = easel.kept((cases, region, numbers), partial(_sheet, cases, region, numbers))
    whole = options["frame"] == "photo" or easel.faces > 1
    close_up = partial(_close_up, result.image, easel.sitters[easel.chosen or 0], whole, region)
    return fragments.casebook(
        artist=name,
        parts=[(own, chosen[-1].share, n in pins) for n, (own, chosen) in enumerate(zip(NAMES, choices, strict=True))],
        region=region,
        close_up=easel.kept((easel.key(options), region), close_up),
        sheet=sheet,
        across=min(ACROSS, len(numbers)),
        numbers=numbers,
        weights=shares(choices[region]),
        pinned=pins.get(region),
        withheld=len(cases.sketches) - len(numbers),
    )


def _choices(result: Result) -> Sequence[Sequence[Choice]]:
    return next((step.choices for step in reversed(result.steps) if step.choices), ())


def _on_offer(easel: Easel, options: dict[str, Any], region: int, is_host: IsHost) -> tuple[int, ...]:
    """A full artist's cases are its sitters' faces, so a guest sees only those that their own photo recalls."""
    cases = options["artist"].cases
    if cases.merged or is_host():
        return tuple(range(len(cases.sketches)))
    choices = _choices(easel.draw(options, pinned=False))
    return tuple(sorted(shares(choices[region]))) if choices else ()


def _sheet(cases: Cases, region: int, numbers: Sequence[int]) -> Image.Image:
    own = cases.face.regions[region]
    sheet = Image.new("L", (CELL * min(ACROSS, len(numbers)), CELL * ceil(len(numbers) / ACROSS)))
    for n, case in enumerate(numbers):
        ink = Image.fromarray((cases.sketches[case] * own.weight**2)[own.box].astype(np.uint8))
        sheet.paste(ImageOps.pad(ink, (CELL - 4, CELL - 4)), (n % ACROSS * CELL + 2, n // ACROSS * CELL + 2))
    return ImageOps.invert(sheet)


def _close_up(portrait: Image.Image, sitter: Sitter, whole: bool, region: int) -> Image.Image:
    to_frame, frame = (np.eye(2, 3), sitter.photo.shape) if whole else (sitter.head.from_photo, sitter.head.shape)
    middle = sitter.mesh[list(REGIONS[NAMES[region]]), :2].mean(0)
    corners = transform(to_frame, middle + np.outer((-1, 1), CLOSE_UP * sitter.unit)) * max(portrait.size) / max(frame)
    return portrait.crop(np.rint(corners).clip(0, portrait.size).ravel().tolist())
