"""The cases of one part of the face, laid out for a visitor to pick from."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil

import numpy as np
from PIL import Image, ImageOps

from sketchcbr import Result, SketchError
from sketchcbr.drawing import Step
from sketchcbr.recall.cases import Cases
from sketchcbr.recall.retrieve import Choice, shares
from sketchcbr.see.landmarks import REGIONS
from sketchcbr.see.sitter import Sitter
from sketchcbr.ui.markup import fragments
from sketchcbr.ui.sketch_state import Order, SketchState

NAMES = list(REGIONS)
FIRST = NAMES.index("left eye")
CELL, ACROSS = 80, 40  # Pixels of one case on the sheet, and cases in its rows
CLOSE_UP = np.array([1.3, 0.52])  # Half its width and height, in pupil distances
IsHost = Callable[[], bool]


def pin(state: SketchState, order: Order, region: int, case: int | None, is_host: IsHost) -> None:
    """Have a region drawn from one case, or with none from those that are recalled."""
    if case is not None and case not in _on_offer(state, order, region, is_host):
        raise SketchError("This artist has no such case to pick.")
    pins = state.pins.get(order.artist, {}) | {region: case}
    state.pins[order.artist] = {own: picked for own, picked in pins.items() if picked is not None}


def casebook(state: SketchState, order: Order, name: str, region: int, is_host: IsHost) -> str:
    """Return the HTML for the portrait on the page, whose artist goes by `name`."""
    result, cases = state.draw(order), order.artist.cases
    if not (choices := latest_choices(result.steps)):
        return ""
    numbers, pins = _on_offer(state, order, region, is_host), state.pins.get(order.artist, {})
    sheet = state.kept((cases, region, numbers), partial(_sheet, cases, region, numbers))
    close_up = partial(_close_up, result, state.sitters[state.chosen[0]], region)
    return fragments.casebook(
        artist=name,
        parts=[(own, chosen[-1].share, n in pins) for n, (own, chosen) in enumerate(zip(NAMES, choices, strict=True))],
        region=region,
        close_up=state.kept((state.key(order), region), close_up),
        sheet=sheet,
        across=min(ACROSS, len(numbers)),
        numbers=numbers,
        weights=shares(choices[region]),
        pinned=pins.get(region),
        withheld=len(cases.sketches) - len(numbers),
    )


def latest_choices(steps: Sequence[Step]) -> Sequence[Sequence[Choice]]:
    return next((step.choices for step in reversed(steps) if step.choices), ())


def _on_offer(state: SketchState, order: Order, region: int, is_host: IsHost) -> tuple[int, ...]:
    """A full artist's cases are its sitters' faces, so a guest sees only those that their own photo recalls."""
    cases = order.artist.cases
    if cases.merged or is_host():
        return tuple(range(len(cases.sketches)))
    choices = latest_choices(state.draw(order, pinned=False).steps)
    return tuple(sorted(shares(choices[region]))) if choices else ()


def _sheet(cases: Cases, region: int, numbers: Sequence[int]) -> Image.Image:
    own = cases.face.regions[region]
    sheet = Image.new("L", (CELL * min(ACROSS, len(numbers)), CELL * ceil(len(numbers) / ACROSS)))
    for n, case in enumerate(numbers):
        ink = Image.fromarray((cases.sketches[case] * own.weight**2)[own.box].astype(np.uint8))
        sheet.paste(ImageOps.pad(ink, (CELL - 4, CELL - 4)), (n % ACROSS * CELL + 2, n // ACROSS * CELL + 2))
    return ImageOps.invert(sheet)


def _close_up(result: Result, sitter: Sitter, region: int) -> Image.Image:
    middle = sitter.mesh[list(REGIONS[NAMES[region]]), :2].mean(0)
    corners = middle + np.outer((-1, 1), CLOSE_UP * sitter.unit)
    corners = result.on_image((corners + 0.5) / sitter.photo.shape[1::-1])
    return result.image.crop(np.rint(corners).clip(0, result.image.size).ravel().tolist())
