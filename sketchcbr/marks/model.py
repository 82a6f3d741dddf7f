"""An artist's marks: a small network says, place by place, how hard and how broadly each pen is used.

The network works at half the canvas's resolution and can only weigh clean marks, so it leaves no blur or specks.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchcbr.cores import halves
from sketchcbr.geometry import blur, shrunk
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.layers import CUES, Layers
from sketchcbr.marks.mixing import CRISP, CRISP_SPAN, OUTPUTS, Tool, mixed, weights_of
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
        margins = ((0, height % 2), (0, width % 2))
        cues = {name: shrunk(np.pad(cue, margins, "edge"), 2) for name, cue in layers.cues.items()}
        rows, columns = cues["stroked"].shape
        found = np.nan_to_num(self.network(self.network.pick(cues))[:, :rows, :columns]).clip(-20, 20)
        weights = weights_of(dict(zip(self.network.outputs, found, strict=True)), cues["stroked"], tool, np)

        relief = np.empty((2 * height, 2 * width), np.float32)

        def mix(first: int, end: int) -> None:
            for top in range(first, end, BAND):
                band, above = np.s_[4 * top : 4 * min(top + BAND, end)], min(top, 1)
                own = np.s_[4 * above : 4 * above + len(relief[band]), : 2 * width]
                near = {name: weight[top - above : top + BAND + 1] for name, weight in weights.items()}
                planes = {name: plane[band] for name, plane in layers.planes.items()}
                relief[band] = mixed(lambda name: cv2.resize(near[name], None, fx=4, fy=4)[own], planes, tool, np)  # noqa: B023

        halves(mix, rows)
        return cv2.addWeighted(relief, 1 + CRISP, blur(relief, CRISP_SPAN), -CRISP, 0)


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
