"""Every option of a sketch, with its limits, help and refusal. Library, command, page and API all read them here."""

import json
import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from PIL import ImageColor
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from sketchcbr.errors import OptionError
from sketchcbr.fonts import font_for
from sketchcbr.recall.sampling import Sampling
from sketchcbr.see.parser import PARTS

METHODS = ("portrait", "cbr", "lines", "single-case", "filter")
STROKED = ("portrait", "lines")  # The methods that draw strokes
FRAMES = ("head", "photo")
PAGES = {"A5": (148, 210), "A4": (210, 297), "A3": (297, 420), "Letter": (215.9, 279.4), "square": (210, 210)}  # mm
ORIENTATIONS = ("auto", "portrait", "landscape")
PAINTS = ("erase", *PARTS)
SIZES, MAX_EXAGGERATION = range(64, 4097), 4
SIZE, DPI, PEN, MINUTES, PLOT_PAGE, PRINT_PAGE = 1024, 300, 0.5, 5.0, "A5", "A4"  # For what is left open
INCH = 25.4  # mm
MAX_PIXELS = 36_000_000  # A4 at 600 dpi
MAX_STROKES, MAX_POINTS, MAX_CAPTION = 200, 1000, 80
ALL_POINTS = 20_000  # In all strokes together
_Place = Annotated[float, Field(ge=-10, le=10)]  # A head's frame may reach far past a tight photo.


class Stroke(BaseModel):
    """One stroke of the brush. It lies on the upright photo, so it holds whatever is drawn from that."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    paint: Literal[PAINTS] = "erase"  # type: ignore[valid-type]
    radius: Annotated[float, Field(gt=0, le=1)]  # As a share of the photo's long side
    points: Annotated[  # (x, y), as shares of its width and height from the top left
        tuple[tuple[_Place, _Place], ...], Field(min_length=1, max_length=MAX_POINTS)
    ]


def _option(default: Any, help: str, refusal: str, values: str = "", **limits: Any) -> Any:
    extra: dict[str, Any] = {"help": help, "refusal": refusal}
    return Field(default, description=f"{help} {values}".strip(), json_schema_extra=extra, **limits)


def _number(default: Any, low: float, high: float, name: str, unit: str, help: str, usual: float = 0) -> Any:
    span = f"{low} to {high} {unit}".strip()
    values = f"From {span}; {usual:g} if left open." if usual else f"From {span}."
    return _option(default, help, f"Choose {name} from {span}.", values, ge=low, le=high)


def _choice(default: Any, choices: Any, name: str, help: str) -> Any:
    listed = ", ".join(choices)
    return _option(default, help, f"There is no {name} {{}}; use one of {listed}.", f"One of {listed}.")


def _colour(colour: Any) -> str | None:
    """Return a CSS colour, or three levels, as #rrggbb. The # may be left out, since a shell takes it for a comment."""
    if colour is None:
        return None
    text = f"rgb{tuple(colour)}" if isinstance(colour, list | tuple) else str(colour)
    red, green, blue, *alpha = ImageColor.getrgb(re.sub("^(?=([0-9a-fA-F]{3}){1,2}$)", "#", "".join(text.split())))
    if alpha not in ([], [255]):
        raise ValueError("a colour is opaque")
    return "#" + bytes((red, green, blue)).hex()


def _paper(text: Any) -> Any:
    return "none" if isinstance(text, str) and text.strip().lower() in ("none", "transparent") else _colour(text)


_COLOUR = "a CSS name such as navy, or hex such as #223366"


class Options(BaseModel):
    """A value that cannot be used raises `OptionError`.

    >>> Options(ink="Navy", page="a4").changed(darkness="1.2").model_dump(exclude_defaults=True)
    {'darkness': 1.2, 'ink': '#000080', 'page': 'A4'}
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    # What is drawn
    method: Literal[METHODS] = _choice("portrait", METHODS, "method", "How it is drawn.")  # type: ignore[valid-type]
    frame: Literal[FRAMES] = _choice(  # type: ignore[valid-type]
        "head", FRAMES, "frame", "Crop to the people, or keep the photo's framing."
    )
    exaggeration: float = _number(1.0, 0, MAX_EXAGGERATION, "an exaggeration", "", "0 is none, 1 the artist's own.")
    detail: float = _number(1.0, 0.5, 2, "a detail", "", "Fewer and broader marks, or more and finer ones.")
    seed: int = _number(0, 0, 2**32 - 1, "a whole number for the seed", "", "Another number draws it again.")
    sampling: Sampling = _option(
        Sampling(), "How the method lines samples.", "Give sampling as a neighbourhood, a search and a share."
    )
    brush: tuple[Stroke, ...] = _option(
        (),
        "Strokes that erase ink or correct a part, as JSON.",
        f'Give the brush as a JSON list of up to {MAX_STROKES} strokes such as {{{{"paint": "erase", "radius": 0.02, '
        '"points": [[0.4, 0.5], [0.5, 0.5]]}}.',
        max_length=MAX_STROKES,
    )
    # How it is finished
    darkness: float = _number(1.0, 0.5, 2, "a darkness", "", "Lighter and thinner marks, or darker and fuller ones.")
    ink: Annotated[str | None, BeforeValidator(_colour)] = _option(
        None, "The colour of the marks.", f"There is no ink colour {{}}; use {_COLOUR}.", f"Use {_COLOUR}."
    )
    paper: Annotated[str | None, BeforeValidator(_paper)] = _option(
        None, "The paper's colour, or none for a cut-out.", f"There is no paper colour {{}}; use {_COLOUR}, or none."
    )
    size: int | None = _number(None, SIZES[0], SIZES[-1], "a size", "pixels", "The picture's long side.", SIZE)
    page: Literal[tuple(PAGES)] | None = _choice(  # type: ignore[valid-type]
        None, PAGES, "page", "The sheet to lay it out on."
    )
    orientation: Literal[ORIENTATIONS] = _choice(  # type: ignore[valid-type]
        "auto", ORIENTATIONS, "orientation", "How the page is turned."
    )
    dpi: int | None = _number(None, 36, 1200, "a resolution", "dpi", "A page's resolution.", DPI)
    margin: float | None = _number(
        None, 0, 50, "a margin", "mm", "Around the page; a twelfth of its short side if left open."
    )
    caption: str = _option(
        "",
        "A line of text under the portrait.",
        f"Give a caption of up to {MAX_CAPTION} characters.",
        max_length=MAX_CAPTION,
        coerce_numbers_to_str=True,
    )
    pen: float | None = _number(None, 0.1, 2, "a pen", "mm wide", "The width of a plotter's one pen.", PEN)
    minutes: float | None = _number(None, 1, 60, "a time", "minutes", "The most that the plot may take.", MINUTES)

    @field_validator("method", "frame", "page", "orientation", mode="before")
    @classmethod
    def _in_any_case(cls, name: Any) -> Any:
        known = (*METHODS, *FRAMES, *PAGES, *ORIENTATIONS)
        return next((own for own in known if own.lower() == str(name).strip().lower()), name)

    @field_validator("margin", "pen", mode="before")
    @classmethod
    def _without_unit(cls, length: Any) -> Any:
        return length.strip().removesuffix("mm") if isinstance(length, str) else length

    @field_validator("brush", mode="before")
    @classmethod
    def _from_json(cls, brush: Any) -> Any:
        try:
            return json.loads(brush) if isinstance(brush, str | bytes) else brush
        except (json.JSONDecodeError, RecursionError) as error:
            raise OptionError(f"The brush is not JSON ({error}); mend it, or save it as plain JSON.", "brush") from None

    @field_validator("caption")
    @classmethod
    def _writable(cls, caption: str) -> str:
        if caption := unicodedata.normalize("NFC", " ".join(caption.split())):
            font_for(caption)
        return caption

    @model_validator(mode="wrap")
    @classmethod
    def _in_one_sentence(cls, values: Any, check: Any) -> Self:
        try:
            options = check(values)
        except ValidationError as error:
            raise _refusal(error.errors()[0]) from None
        options._check_together()
        return options

    def _check_together(self) -> None:
        if self.sheet and self.size and self.dpi:
            raise OptionError("On a page the size follows from the dpi; give one of them, not both.", "dpi")
        if self.dots and self.pixels > MAX_PIXELS:
            most = int(self.dots * (MAX_PIXELS / self.pixels) ** 0.5)
            raise OptionError(f"That is too many pixels; choose at most {most} dpi for this page.", "dpi")
        if sum(len(stroke.points) for stroke in self.brush) > ALL_POINTS:
            raise OptionError(f"The brush holds up to {ALL_POINTS} points in all; undo some strokes.", "brush")
        if self.plotted and self.method not in STROKED:
            raise OptionError("This method draws no strokes, so no pen can plot it; choose another method.", "pen")
        if self.method == "filter" and (self.paper == "none" or self.brush):
            what, name = ("brush", "brush") if self.brush else ("cut-out", "paper")
            raise OptionError(f"The plain filter sees no person, so it has no {what}; choose another method.", name)

    def changed(self, **options: Any) -> Options:
        return Options(**dict(self) | options)

    @property
    def drawn(self) -> Options:
        """The options without all that only finishes a drawing. Where these are equal, so is the drawing."""
        corrections = tuple(stroke for stroke in self.brush if stroke.paint != "erase")
        kept = ("method", "frame", "exaggeration", "detail", "seed", "sampling")
        size = self.drawn_size if self.method == "filter" else None
        return Options(**{name: getattr(self, name) for name in kept}, brush=corrections, size=size)

    @property
    def drawn_size(self) -> int:
        """The long side of the steps, and of the plain filter's work."""
        return SIZE if self.sheet else self.size or SIZE

    @property
    def plotted(self) -> bool:
        return bool(self.pen or self.minutes)

    @property
    def sheet(self) -> tuple[float, float] | None:
        """The page's short and long side in mm. A pen, a margin or an orientation implies a page."""
        if self.page or self.plotted:
            return PAGES[self.page or PLOT_PAGE]
        return PAGES[PRINT_PAGE] if self.margin is not None or self.orientation != "auto" else None

    @property
    def dots(self) -> float | None:
        """The picture's pixels to an inch, if it is meant for paper."""
        if self.sheet and self.size:
            return self.size * INCH / self.sheet[1]
        return self.dpi or (DPI if self.sheet else None)

    @property
    def pixels(self) -> int:
        """The most pixels that the picture can have."""
        if self.sheet and self.dots:
            return round(self.sheet[0] * self.sheet[1] * (self.dots / INCH) ** 2)
        return (self.size or SIZE) ** 2


def limits(name: str) -> tuple[float, float]:
    """Return the least and greatest value of a number."""
    low, high = Options.model_fields[name].metadata[:2]
    return low.ge, high.le


def _refusal(error: Any) -> OptionError:
    name, *within = error["loc"] or ("",)
    if name not in Options.model_fields:
        return OptionError(f"There is no option {str(name)[:40]!r}; use {', '.join(Options.model_fields)}.", name)
    if name == "brush" and len(within) > 1:
        need = _STROKE_NEEDS.get(within[1], "may have only a paint, a radius and points")
        return OptionError(f"Stroke {within[0] + 1} of the brush {need}.", name)
    extra: Any = Options.model_fields[name].json_schema_extra
    return OptionError(extra["refusal"].format(repr(str(error["input"])[:40])), name)


_STROKE_NEEDS = {
    "paint": f"needs one of these as its paint: {', '.join(PAINTS)}",
    "radius": "needs a radius above 0 and up to 1, as a share of the photo's long side",
    "points": f"needs 1 to {MAX_POINTS} points [x, y], as shares of the photo's width and height, not pixels",
}
