"""The Sketch tab's controls: how each of `Options` is offered, and how a page's values are read."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from sketchcbr.errors import OptionError
from sketchcbr.options import (
    DPI,
    MINUTES,
    ORIENTATIONS,
    PAGES,
    PAINTS,
    PEN,
    PLOT_PAGE,
    PRINT_PAGE,
    SIZE,
    SIZES,
    Options,
    limits,
)

JOBS = ("artist", "adjust", "brush", "colours", "print", "plot")
VIEWS = {"portrait": "Portrait", "slider": "Before and after", "styles": "All styles"}
SHEETS = {"print": PRINT_PAGE, "plot": PLOT_PAGE}  # The jobs that are on a sheet, and theirs until one is chosen
_METHODS = {
    "portrait": "Whole portrait",
    "cbr": "Blended cases (Jin, Xu and Geng)",
    "lines": "Fitted lines (Chen et al.)",
    "single-case": "One case alone",
    "filter": "Plain pencil filter",
}
_OWN = {"": "Artist's own"}
_PAPERS = {"#ffffff": "White", "#f6ecd6": "Cream", "#f7dcd8": "Rose", "#d9e7f2": "Sky", "#1e2a3a": "Slate"}
_INKS = {"#111111": "Black", "#5a3a22": "Sepia", "#9c2f1b": "Red chalk", "#1f4d3a": "Green", "#223366": "Navy"}
_OF_A_SHEET = ("page", "caption", "dpi", "margin", "orientation")


class Control(NamedTuple):
    name: str
    label: str
    help: str
    default: object
    choices: Mapping[str, str] = {}  # Their labels, by value. An empty value leaves the option open.
    limits: Mapping[str, object] = {}  # As attributes of its input


def _help(name: str) -> str:
    facts: Any = Options.model_fields[name].json_schema_extra
    return facts["help"]


def _choice(name: str, label: str, choices: Mapping[str, str]) -> Control:
    return Control(name, label, _help(name), next(iter(choices)), choices)


def _number(name: str, label: str, step: float | str, default: object = None) -> Control:
    (low, high), own = limits(name), Options.model_fields[name].default
    default = own if default is None else default
    return Control(name, label, _help(name), default, limits={"min": low, "max": high, "step": step})


def _titled(values: Any) -> dict[str, str]:
    return {value: value.capitalize() for value in values}


_OPTIONS = [
    _number("darkness", "Darkness", 0.05),
    _number("detail", "Detail", 0.25),
    _number("exaggeration", "Exaggeration", 0.25),
    _number("seed", "Seed", 1),
    _choice("method", "Method", _METHODS),
    _choice("frame", "Frame", {"head": "Head and shoulders", "photo": "As in the photo"}),
    _choice("size", "Size of the download", {str(size): f"{size} px" for size in (SIZE, 2 * SIZE, SIZES[-1])}),
    _choice("paper", "Paper", _OWN | {"none": "None: cut out"} | _PAPERS),
    _choice("ink", "Ink", _OWN | _INKS),
    _choice("page", "Paper size", _titled(PAGES)),
    _choice("orientation", "Orientation", _titled(ORIENTATIONS)),
    Control("caption", "Caption", _help("caption"), "", limits={"maxlength": 500}),  # More would not fit in a header.
    _number("dpi", "Dots per inch", 1, DPI),
    _number("margin", "Margin, mm", "any", ""),
    _number("pen", "Pen, mm", 0.05, PEN),
    _number("minutes", "Minutes", 0.5, f"{MINUTES:g}"),
]
_BRUSH = [
    Control("paint", "Erase, or say what a part is", "A part is drawn anew as what you say.", "erase", _titled(PAINTS)),
    Control("width", "Brush size", "", 6, limits={"min": 1, "max": 20, "step": 1}),  # Hundredths of the picture
]
CONTROLS = {control.name: control for control in _OPTIONS + _BRUSH}
REFUSABLE = ("brush", *(control.name for control in _OPTIONS))  # Each has a place for a refusal beside it.


class Controls(BaseModel):
    """A page's values. Those of `Options` come as the form's own text, and only once they have been touched."""

    model_config = ConfigDict(extra="allow")

    artist: str
    job: Literal[JOBS] = "artist"  # type: ignore[valid-type]
    view: Literal[tuple(VIEWS)] = "portrait"  # type: ignore[valid-type]

    def values(self) -> dict[str, Any]:
        """Return the options that are given by controls in sight or in force."""
        sent = self.model_extra or {}
        given = {own.name: sent[own.name] for own in _OPTIONS if sent.get(own.name, "") != ""}
        if self.job not in SHEETS:
            return {name: given[name] for name in given if name not in _OF_A_SHEET} | {"pen": None, "minutes": None}
        given.setdefault("page", SHEETS[self.job])
        if self.job == "print":
            return given | {"size": None, "pen": None, "minutes": None}
        # An SVG has no pixels, so the very plot that is shown can be saved. Its paper is whatever lies in the plotter.
        return {"pen": PEN, "minutes": MINUTES} | given | {"size": SIZE, "dpi": None, "paper": None}


def accepted(values: dict[str, Any], last: Options, show: Callable[[Options], None]) -> tuple[Options, dict[str, str]]:
    """Show the options that can be used. Return them and, by name, why the others were refused.

    A refused value gives way to the `last` one or, if that no longer goes with the rest, to the default.
    """
    refusals: dict[str, str] = {}
    stand_ins, tries = (last, Options()), Counter[str]()
    while True:
        try:
            show(options := Options(**values))
            return options, refusals
        except OptionError as error:
            if tries[error.name] == len(stand_ins):
                raise
            refusals.setdefault(error.name, str(error))
            names = ("ink", "paper") if error.name == "ink" else (error.name,)  # They are refused for being alike.
            values = values | {name: getattr(stand_ins[tries[error.name]], name) for name in names}
            tries[error.name] += 1
