"""An artist's marks: a small network weighs the layers, place by place, and their sum is cut into ink and paper.

The network works at half the canvas's resolution and can only weigh clean marks, so it leaves no blur or specks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import cv2
import numpy as np

from sketchcbr.geometry import shrunk
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.layers import CUES, LAYERS, Layers
from sketchcbr.network.layout import Layout, Network
from sketchcbr.stored import require

OUTPUTS = (*LAYERS, "eraser", "contrast")
LEAST_FIBRES = 0.14  # A small scan hides them, so they cannot be learned; without them a large print looks soft.
LEAST_LINE = 0.65  # The lines carry the likeness, so no artist may drop them.
WOODCUT = {"broad lines": 0.4, "outline": 0.9, "locks": 0.5}  # Less would be cut away altogether.
MOST = {"pencil": 0.45, "hatching": 0.22, "crossing": 0.15}  # Or it would undo their fading towards the features.
MOST_GRAIN, MOST_LEVEL, MOST_ERASED = 0.1, 0.4, 0.12
HARDEST, MOST_CONTRAST = 8, 2.2  # A woodcut's contrast beside a pencil's, and the log of what the network may add

WIDTH = 32  # The network's channels
# What an artist starts from, who draws strokes or dots. All else starts near nothing.
_EITHER = {"tone": 1, "lines": 0.3, "outline": 0.2, "expected": 0.3}
STROKED = _EITHER | {"broad lines": 0.15, "pencil": 0.2, "strands": 0.1, "hatching": 0.08, "grain": 0.03}
STIPPLED = _EITHER | {"dots": 0.5, "contrast": 0.6}


@dataclass(frozen=True, eq=False)
class Marks:
    habits: Habits
    network: Network
    distance: float | None = None  # From the drawings' texture when practice ended. It is not stored.

    def __post_init__(self) -> None:
        named = set(self.network.inputs) <= set(CUES) and set(OUTPUTS) <= set(self.network.outputs)
        require(named and self.network.shapes[-1].stride == 1, "the marks are malformed")

    def relief(self, layers: Layers) -> np.ndarray:
        """Return the (2H, 2W) float32 portrait in relief: paper at 0 and below, and full ink at 1 and above."""
        height, width = layers.tone.shape
        cues = np.pad(self.network.pick(layers.cues), ((0, 0), (0, height % 2), (0, width % 2)), "edge")
        found = np.nan_to_num(self.network(np.stack([shrunk(cue, 2) for cue in cues]))).clip(-20, 20)
        weights = weights_of(dict(zip(self.network.outputs, found, strict=True)), self.habits.hardness, np)
        return mixed(
            lambda name: cv2.resize(weights[name], None, fx=4, fy=4)[: 2 * height, : 2 * width], layers.planes, np
        )


def untrained(stippled: bool) -> Network:
    """Return a network that gives the same weights everywhere."""
    net = Layout(CUES)

    def layer(x: int, size: int, stride: int = 1) -> int:
        return net("relu", net.fresh(x, WIDTH, size, stride, gain=2.4))

    near = layer(0, 3)
    wide = layer(near, 3, 2)
    wide = net("double", net.fresh(net("add", wide, layer(wide, 3)), WIDTH, 1, gain=2.4))
    start = np.array([(STIPPLED if stippled else STROKED).get(name, 0.01) for name in OUTPUTS], np.float32)
    net.conv(layer(net("add", near, wide), 1), np.zeros((len(OUTPUTS), WIDTH, 1, 1), np.float32), start)
    return net.network(OUTPUTS)


# Training runs these two with JAX's arrays, so each is told its array library.
def weights_of(outputs: dict[str, Any], hardness: Any, xp: ModuleType) -> dict[str, Any]:
    """Turn the network's `OUTPUTS` into weights. No marks can be laid in negative."""
    weights = {name: xp.abs(outputs[name]) for name in LAYERS}
    weights |= {name: most * xp.tanh(weights[name] / most) for name, most in MOST.items()}
    weights["level"] = MOST_LEVEL * xp.tanh(outputs["level"] / MOST_LEVEL)
    weights["lines"] += LEAST_LINE + 0.7 * hardness
    for name, least in WOODCUT.items():
        weights[name] += least * hardness**3
    weights["fibres"] += LEAST_FIBRES * (1 - hardness) ** 3
    weights["grain"] = MOST_GRAIN * (1 - hardness) ** 3 * xp.tanh(weights["grain"] / MOST_GRAIN)
    weights["eraser"] = MOST_ERASED * xp.abs(xp.tanh(outputs["eraser"]))
    steeper = xp.exp(MOST_CONTRAST * (1 - hardness**3) * xp.abs(xp.tanh(outputs["contrast"])))
    return weights | {"contrast": (1 + (HARDEST - 1) * hardness**2) * steeper}


def mixed(weight: Callable[[str], Any], planes: dict[str, Any], xp: ModuleType) -> Any:
    """Return the weighted sum of the layers. Grain shows only where there is ink to catch on it."""
    ink = -weight("eraser") - 0.01
    for name in LAYERS[:-1]:
        ink += weight(name) * planes[name]
    ink += weight("grain") * planes["grain"] * xp.clip(3 * ink, 0, 1)
    relief = (ink - 0.5) * weight("contrast") + 0.5
    return xp.where(planes["rubbed"] > 0.004, xp.maximum(relief, planes["rubbed"]), relief)
