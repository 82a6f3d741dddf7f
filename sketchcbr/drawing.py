"""What a method leaves on the easel, before it is finished."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from PIL import Image

from sketchcbr.plot.study import Subject
from sketchcbr.recall.retrieve import Choice
from sketchcbr.render.cutout import cut_out
from sketchcbr.render.page import Page


@dataclass(frozen=True, eq=False)
class Step:
    """A real intermediate state. Its picture is rendered when it is first asked for."""

    title: str
    text: str
    render: Callable[[], Image.Image] = field(repr=False)
    choices: Sequence[Sequence[Choice]] = ()  # For each region, the cases blended so far

    @cached_property
    def image(self) -> Image.Image:
        return self.render()


@dataclass(frozen=True, eq=False)
class Drawing:
    page: Page
    steps: list[Step]
    subjects: Sequence[Subject] = ()  # One for each figure

    @cached_property
    def cut(self) -> Page:
        """The page as a cut-out."""
        return cut_out(self.page)
