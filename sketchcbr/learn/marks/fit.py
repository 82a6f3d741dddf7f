"""Train the network of an artist's marks: their texture on practice sitters, at the tone that is wanted."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sketchcbr.learn.marks import critic, descent
from sketchcbr.learn.marks.critic import Moments
from sketchcbr.learn.marks.crops import Sheet, crops, drawn_sheet
from sketchcbr.learn.marks.descent import Weights, blurred
from sketchcbr.learn.marks.measure import blackest
from sketchcbr.learn.marks.studies import Study
from sketchcbr.marks.habits import Habits
from sketchcbr.marks.layers import CUES, PLANES, SHADERS
from sketchcbr.marks.mixing import CRISP, CRISP_SPAN, OUTPUTS, Tool, mixed, unpenned, weights_of
from sketchcbr.marks.model import untrained
from sketchcbr.marks.strokework import pitches
from sketchcbr.network.layout import Network

RATE, WARM_UP = 1.5e-3, 15
LOOKS = 60  # Batches of the drawings' crops from which their texture is known
SOFTNESS = 0.4  # Fine pixels of blur on both sides, under which a scan's own pixels would be imitated
# What some layers cost, since a small scan cannot tell them from the crisp strokes that they would stand in for
COSTS = {"tone": 0.01, "halo": 0.03, "creases": 0.02, "grain": 0.015, "crossing part": 0.01}
MUD = 0.01  # The cost of using two pens in one place
KEENER = 1.05  # Our marks are judged a little finer than the scans, which cannot show harshness.
GREYS = 1.2  # The cost of greys to a hard medium. A scan blurs a pen's strokes into them, so the critic would allow it.
BARE = 4  # The cost of ink where the skin should be left as paper
# The worth, beside the texture, of keeping each as it is wanted
TONE, BROAD_TONE, FEATURES, LINES, HOLLOWS, LIKENESS = 40, 20, 15, 50, 150, 1.5


class Task(NamedTuple):
    texture: list[Moments]  # The drawings'
    scan: Array
    black: Array
    tool: Tool


class Learner(NamedTuple):
    weights: Weights
    moments: tuple[Weights, Weights]
    gaps: list[Moments]


def practise(
    start: Network, habits: Habits, studies: Sequence[Study], sitters: Sequence[Sheet], steps: int
) -> Iterator[Learner]:
    """Yield the learner after each step."""
    black, density = blackest(studies), float(np.median([own.density for own in studies]))
    softness = SOFTNESS * (1 + 2 * habits.carved / density**2)  # Hard edges show a scan's pixels most.
    texture = _texture(studies, black, softness, rng := np.random.default_rng(0))
    scan, tool = critic.scanner(KEENER * density, softness), Tool.of(habits, pitches(habits))
    task = Task(texture, *jax.tree.map(jnp.float32, (scan, black, tool)))
    weights = descent.weights_in(start)
    no_gaps = [Moments(own.area / own.area.sum(), 0 * own.total, 0 * own.total) for own in texture]
    learner = Learner(weights, jax.tree.map(np.zeros_like, (weights, weights)), no_gaps)
    for step in range(1, steps + 1):
        rate = RATE * min(step / WARM_UP, 1, 2 * (1.02 - step / steps))
        learner, last = _step(learner, task, crops(sitters, rng), np.float32(rate), np.float32(step)), learner
        jax.block_until_ready(last)  # The next crops are cut while a step runs.
        yield learner


def _texture(studies: Sequence[Study], black: float, softness: float, rng: np.random.Generator) -> list[Moments]:
    drawn, as_scanned = [drawn_sheet(own, black) for own in studies], critic.scanner(2, softness)
    batches = (crops(drawn, rng) for _ in range(LOOKS))
    looks = [_look(black * batch["ink"][:, 0].astype(np.float32), batch["kinds"], as_scanned) for batch in batches]
    return jax.tree.map(lambda *parts: np.sum(parts, axis=0), *looks)


def remaining(learners: Sequence[Learner]) -> float:
    """Return the distance from the drawings' texture, over the crops of several steps."""
    return critic.distance(jax.tree.map(lambda *gaps: np.mean(gaps, axis=0), *(own.gaps for own in learners)))


_look = jax.jit(critic.moments)
_layers = cache(lambda: untrained(False).layers)


@jax.jit
def _step(learner: Learner, task: Task, batch: dict[str, Array], rate: Array, step: Array) -> Learner:
    batch = jax.tree.map(jnp.float32, batch)

    def loss(weights: Weights) -> tuple[Array, list[Moments]]:
        ink, mix = painted(weights, batch, task.tool)
        now = critic.gaps(critic.moments(task.black * ink, batch["kinds"], task.scan), task.texture)
        lately = jax.tree.map(lambda old, new: critic.LAG * old + (1 - critic.LAG) * new, learner.gaps, now)
        parts = [mix[f"{name} part"] for name in SHADERS]
        cost = jnp.mean(sum(price * mix[name] for name, price in COSTS.items()))
        cost += MUD * jnp.mean(sum(parts) ** 2 - sum(part**2 for part in parts))
        cost += GREYS * (task.tool.inky**3 + task.tool.carved) * (ink * (1 - ink)).mean()
        return critic.loss(now, lately, task.texture) + _straying(ink, batch["aims"], task.tool.carved) + cost, lately

    slopes, gaps = jax.grad(loss, has_aux=True)(learner.weights)
    return Learner(*descent.adam(learner.weights, learner.moments, slopes, rate, step), gaps)


def painted(weights: Weights, batch: dict[str, Array], tool: Tool) -> tuple[Array, dict[str, Array]]:
    """Return the (N, 2H, 2W) ink that `Marks.relief` would give, and the layers' weights."""
    cues, planes = blurred(batch["cues"], 0, 2).transpose(0, 2, 3, 1), batch["planes"]
    outputs = descent.run(_layers(), weights, cues)[-1].transpose(3, 0, 1, 2)
    mix = weights_of(dict(zip(OUTPUTS, outputs, strict=True)), cues[..., CUES.index("stroked")], tool, jnp)
    # Blurred blocks stand in for bilinear enlargement, whose slopes would take as long as all the rest.
    spread = {name: jnp.repeat(blurred(own, 0.55), 4, -1)[:, :, None] for name, own in mix.items()}
    count, _, side, _ = planes.shape
    rows = {name: planes[:, n].reshape(count, side // 4, 4, side) for n, name in enumerate(PLANES)}
    left = unpenned(spread.__getitem__, rows, jnp)
    relief = mixed(spread.__getitem__, rows, left, tool, jnp).reshape(count, side, side)
    return _cut(relief + CRISP * (relief - blurred(relief, CRISP_SPAN))), mix


def _cut(relief: Array) -> Array:
    """As `raster.cut`, but with a slope beyond paper and full ink, so that a mark can still learn to come or go."""
    steepness = jax.lax.stop_gradient(jnp.hypot(*jnp.gradient(relief, axis=(1, 2))))
    height = (relief - 0.5) / jnp.maximum(1, steepness)
    ink = jnp.clip(height + 0.5, 0, 1)
    soft = 0.6 * ink + 0.2 * jax.nn.soft_sign(2 * height)
    return soft + jax.lax.stop_gradient(ink - soft)


def _straying(fine: Array, aims: Array, carved: Array) -> Array:
    """Return how far the ink is from the sitter. Lines may broaden, and hair may gather in locks."""
    tone, lines, by_line, features, hair, hollows, face, photo = aims.swapaxes(0, 1)
    ink = blurred(fine, 0, 2)
    off = (ink - tone) * (1 - by_line) * (1 - hollows)
    within = jnp.clip(0.5 + (1.15 * lines + tone - 0.5) * (1 + 3 * carved), 0, 1)
    return (
        TONE * blurred(off, 2.5) ** 2 * (1 - 0.9 * hair)
        + BARE * jax.nn.relu(off) * (1 - hair) * jnp.clip(1 - 12 * tone, 0, 1)
        + BROAD_TONE * blurred(off, 6) ** 2 * (1 + 2 * hair)
        + FEATURES * blurred(off, 0.9) ** 2 * features
        + LINES * jax.nn.relu(jnp.maximum(tone, 0.7 * lines) - ink) ** 2 * by_line
        + HOLLOWS * (ink - within) ** 2 * hollows
    ).mean() + LIKENESS * _unlike(ink, photo, face)


def _unlike(ink: Array, photo: Array, face: Array) -> Array:
    """Return 1 less the correlation of the ink's light and dark on the face with the photo's, at a glance's scale."""
    own, theirs = ((blurred(picture, 0.8) - blurred(picture, 7)) * face for picture in (ink, photo))
    together, *apart = ((first * second).sum((1, 2)) for first, second in ((own, theirs), (own, own), (theirs, theirs)))
    return ((1 - together / jnp.sqrt(apart[0] * apart[1] + 1e-3)) * face.mean((1, 2))).mean()
