"""An artist's marks: a small network says, place by place, how hard and how broadly each pen is used.

The network works at half the canvas's resolution and can only weigh clean marks, so it leaves no blur or specks.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchcbr.compiled import inlined, kernel
from sketchcbr.cores import halves
from sketchcbr.geometry import blur, shrunk
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.layers import CUES, PENS, Layers
from sketchcbr.marks.mixing import CRISP, CRISP_SPAN, EDGE, OUTPUTS, Tool, mixed, weights_of
from sketchcbr.marks.restraint import restrained
from sketchcbr.network.layout import Layout, Network
from sketchcbr.stored import require

WIDTH = 32  # The network's channels
BAND = 20  # Its rows that are mixed at a time, so that they stay in the processor's cache
# What an artist starts from, who draws strokes or dots. All else starts near nothing.
_EITHER = {"lines": 0.3, "broad lines": 0.2, "outline": 0.3, "expected": 0.3}
STROKED = _EITHER | {"tone": 0.25, "halo": 0.2, "strays": 0.15, "solid": 0.5, "grain": 0.1}
STROKED |= {"fine": 0.15, "ruled": 0.3, "loose": 0.1, "broad": 0.1, "crossing": 0.1}
STIPPLED = _EITHER | {"solid": 1}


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
        (height, width), tool = layers.tone.shape, Tool.of(self.habits, layers.pitches)
        margins = (0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        cues = {name: shrunk(cv2.copyMakeBorder(cue, *margins), 2) for name, cue in layers.cues.items()}
        rows, columns = cues["stroked"].shape
        found = np.nan_to_num(self.network(self.network.pick(cues))[:, :rows, :columns]).clip(-20, 20)
        weights = weights_of(dict(zip(self.network.outputs, found, strict=True)), cues["stroked"], tool, np)
        weights = restrained(weights, cues, tool.inky)
        weights = {name: np.ascontiguousarray(weight, np.float32) for name, weight in weights.items()}

        relief = np.empty((2 * height, 2 * width), np.float32)

        def mix(first: int, end: int) -> None:
            for top in range(first, end, BAND):
                band, above = np.s_[4 * top : 4 * min(top + BAND, end)], min(top, 1)
                own = np.s_[4 * above : 4 * above + len(relief[band]), : 2 * width]
                near = {name: weight[top - above : top + BAND + 1] for name, weight in weights.items()}
                planes = {name: plane[band] for name, plane in layers.planes.items()}
                left = np.ones_like(relief[band])
                for name in PENS:
                    _pen(left, planes[name], weights[name], weights[f"{name} swell"], top)
                relief[band] = mixed(lambda key: cv2.resize(near[key], None, fx=4, fy=4)[own], planes, left, tool, np)  # noqa: B023

        halves(mix, rows)
        return cv2.addWeighted(relief, 1 + CRISP, blur(relief, CRISP_SPAN), -CRISP, 0)


@kernel
def _pen(light: np.ndarray, plane: np.ndarray, weight: np.ndarray, swell: np.ndarray, top: int) -> None:
    """Multiply a band by one factor of `unpenned`. It starts at row `top` of the four times coarser weights."""
    rows, columns = weight.shape
    wide = np.empty((2, 2, 4 * columns), np.float32)  # Weights and swells, of the rows on either side in turn
    for coarse in range(top - 1, top + (len(light) + 3) // 4 + 1):
        _widen(weight, min(max(coarse, 0), rows - 1), wide[0, coarse & 1])
        _widen(swell, min(max(coarse, 0), rows - 1), wide[1, coarse & 1])
        below, above, first = coarse & 1, 1 - (coarse & 1), 4 * (coarse - top) - 2
        for row in range(max(first, 0), min(first + 4, len(light))):
            t = np.float32((row - first + 0.5) / 4)
            for n in range(light.shape[1]):
                opacity = wide[0, above, n] + t * (wide[0, below, n] - wide[0, above, n])
                depth = plane[row, n] + wide[1, above, n] + t * (wide[1, below, n] - wide[1, above, n])
                light[row, n] *= np.float32(1) - opacity * min(max(depth, np.float32(0)), np.float32(EDGE))


@inlined
def _widen(picture: np.ndarray, row: int, wide: np.ndarray) -> None:
    wide[0] = wide[1] = picture[row, 0]
    wide[-1] = wide[-2] = picture[row, -1]
    for n in range(picture.shape[1] - 1):
        start, step = picture[row, n], (picture[row, n + 1] - picture[row, n]) * np.float32(0.25)
        for k in range(4):
            wide[4 * n + 2 + k] = start + step * np.float32(k + 0.5)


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
