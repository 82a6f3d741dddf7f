"""How layers become ink. Training runs this with JAX's arrays, so each function is told its array library.

A pen's layer holds how deep each pixel lies within a stroke. Adding a *swell* to it widens the strokes and keeps their
edges crisp. Pens then cover the paper in turn, each with its own opacity, and the paper's grain breaks up their greys.
"""

import math
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from sketchcbr.marks.habits import Habits
from sketchcbr.marks.layers import LINERS, PENS, RUBS, SHADERS
from sketchcbr.marks.screens import COVERED
from sketchcbr.marks.strokework import CROSSED

OUTPUTS = (*RUBS, *PENS, *(f"{pen} swell" for pen in PENS), "lines", "eraser", "grain")
LEAST_LINE = 0.5  # The lines carry the likeness, so no artist may drop them.
MOST_RUBBED, WASH, MOST_ERASED, MOST_GRAIN = 1.5, 0.15, 0.3, 0.6  # Ink rubs in only a `WASH` of what pencil may.
# Fine pixels by which each liner's edge may move in, and out
SWELLS = {"broad lines": (0.8, 2), "outline": (0.9, 2), "strays": (0.3, 0.6), "expected": (2, 2), "solid": (1, 1)}
FIRM, STOUTER = ("broad lines", "outline"), 0.9  # Ink always draws these, and a woodcut's are so much broader.
DOT_SWELL = 0.25  # Beside that of solid shapes
WIDEST = 0.7  # How much of the paper between them a pencil's strokes may spread over, as they get paler
THINNEST, EDGE = 0.9, 1.4  # Fine pixels: strokes get paler, not thinner than this, and their edges are so wide.
INKY, CUT, PIVOT = 0.7, 3.5, 0.42  # The contrast that ink and a woodcut add, and the grey that it leaves alone
CRISP, CRISP_SPAN = 0.5, 0.8  # Of the sharpening that makes up for enlargement to the page


class Tool(NamedTuple):
    """What mixing needs of an artist's habits."""

    pitches: Any  # Fine pixels between the strokes of each of `SHADERS`
    inky: Any
    carved: Any

    @staticmethod
    def of(habits: Habits, pitches: Any) -> Tool:
        return Tool(pitches, habits.inky, habits.carved)


def weights_of(outputs: Mapping[str, Any], stroked: Any, tool: Tool, xp: ModuleType) -> dict[str, Any]:
    """Turn the network's `OUTPUTS` into weights, given the cue of the tone that is to be `stroked`."""

    def share(name: str, most: Any) -> Any:
        return most * xp.abs(xp.tanh(outputs[name] / (most + 0.1)))

    weights = {name: share(name, MOST_RUBBED * (1 - (1 - WASH) * tool.inky)) for name in RUBS}
    for name in LINERS:  # Ink cannot be pale, so a weak line is thin.
        firm, swell = name in FIRM, xp.tanh(outputs[f"{name} swell"])
        least = tool.inky if firm else tool.carved
        if name == "solid":  # Dots never pale, and keep near their size: their number makes the tone.
            least, swell = 1, swell * (DOT_SWELL + (1 - DOT_SWELL) * tool.carved)
        force = xp.maximum(xp.abs(xp.tanh(1.5 * outputs[name])), least)
        swell = swell * xp.where(swell < 0, *SWELLS[name]) - tool.inky * (1 - force) + STOUTER * tool.carved * firm
        weights |= {name: xp.minimum(force * (1 + 2 * tool.inky), 1), f"{name} swell": swell}
    tone = xp.minimum(stroked**2 / 4, 1)
    for name, pitch in zip(SHADERS, tool.pitches, strict=True):  # Width times opacity is the pen's part of the tone.
        part = xp.abs(outputs[name]) * (
            xp.clip((tone - CROSSED[0]) / (CROSSED[1] - CROSSED[0]), 0, 1) if name == "crossing" else 1
        )
        ink = 1 - (1 - 0.97 * tone) ** (1.5 * part)
        width = ink + (1 - ink) * WIDEST * (1 - tool.inky) * (1 + xp.tanh(outputs[f"{name} swell"])) / 2
        opacity = ink / xp.sqrt(width**2 + (1 - ink) * (THINNEST / pitch) ** 2)
        weights |= {name: opacity, f"{name} swell": pitch * (1.1 * width - COVERED) / 2, f"{name} part": part}
    for name in PENS:  # So that `unpenned`, which has 16 times the pixels, need not
        weights |= {name: weights[name] / EDGE, f"{name} swell": weights[f"{name} swell"] + EDGE / 2}
    weights["lines"] = xp.abs(outputs["lines"]) + LEAST_LINE * (1 + tool.inky / 2 + tool.carved)
    weights["grain"] = share("grain", MOST_GRAIN * (1 - tool.inky) ** 3)
    return weights | {"eraser": share("eraser", MOST_ERASED) + 0.01}


def unpenned(weight: Callable[[str], Any], planes: Mapping[str, Any], xp: ModuleType) -> Any:
    """Return the share of the light that the pens leave. To draw, `model.py` has the same compiled."""
    return math.prod(1 - weight(name) * xp.clip(planes[name] + weight(f"{name} swell"), 0, EDGE) for name in PENS)


def mixed(weight: Callable[[str], Any], planes: Mapping[str, Any], left: Any, tool: Tool, xp: ModuleType) -> Any:
    """Return the portrait in relief, given the light that is `left` by the pens."""
    rubbed = sum(weight(name) * planes[name] for name in RUBS) - weight("eraser")
    light = (1 - xp.clip(rubbed, 0, 1)) * (1 - xp.minimum(weight("lines") * planes["lines"], 1))
    light *= left
    ink = (1 - light) * (1 + weight("grain") * planes["grain"] * (light + 0.1))
    return (xp.maximum(ink, planes["rubbed"]) - PIVOT) * (1 + INKY * tool.inky + CUT * tool.carved) + PIVOT
