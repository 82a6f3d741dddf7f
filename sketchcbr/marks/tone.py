"""How dark the artist would make each place. The photo ranks the places, and the artist's habits give their ink."""

import numpy as np

from sketchcbr.draw.plan import Plan
from sketchcbr.draw.tone import DARK_FRAME, beard_share, hair_share, modelling
from sketchcbr.geometry import blur, fill, local_mean, ramp
from sketchcbr.marks.habits import RANKS, Habits, Toned
from sketchcbr.marks.zones import Zones, tone_of, zones_of
from sketchcbr.see.complexion import complexion
from sketchcbr.see.landmarks import CHIN

AROUND_MOUTH = [2, 326, 423, 410, 287, 273, 17, 43, 57, 186, 203, 97]  # Shade here is taken for a moustache.
# Weights in the skin's rank: of broad shadow, small hollows, the face's turning away, the guide's shade and the above
BROAD, HOLLOW, TURNING, IMAGINED, MOUSTACHE = 0.6, 0.8, 0.4, 0.8, 0.4
ON_FEATURES = 0.25  # The weight of that rank beside the expected sketch
OWN = 0.5  # How far each feature takes the artist's ink for it, and not its share of the ink for all of them
LEAST_FEATURES = 0.45  # The share of the expected sketch that even the faintest hand keeps
SPARING = 0.3  # How much less of the skin a woodcut blacks in, since it has no greys to part its shapes by
VEIL = 0.6  # The even tone of dark skin, as a share of the artist's ink in a shadow on the face
HAIR_DARKNESS, HAIR_INK = (0.1, 0.3, 0.5, 0.7, 0.85), (0.16, 0.34, 0.66, 0.97, 1.08)  # White to black, and its share
LIGHTER = 1.4  # The power that lowers ranks on the face: an artist's sitters were often in stronger shadow.
WISPS = (0.12, 0.9)  # Shares of hair that would be specks on the paper, and that are drawn in full
SHADER, LIGHTENED = (0.03, 0.2), 0.6  # The usual ink on the face from little to much, and what fair skin is spared
MODELLED = 0.7  # How much of the faint light and shade that a likeness needs is kept, whoever the artist
# The photo's darkness, and the ranks of the artist's ink that it gets. Whatever is lighter is left as paper.
CLOTHES = ((0.25, 0.5, 0.7, 0.85, 1.05), (0.1, 0.3, 0.6, 0.9))
HEADWEAR = ((0.1, 0.4, 0.7, 0.9, 1.1), (0.02, 0.2, 0.6, 0.93))


def wanted_tone(plan: Plan, hollows: np.ndarray, habits: Habits) -> np.ndarray:
    """Return (H, W) float32 ink. The `hollows`, which are open eyes and mouth, are left to the lines."""
    zones, inside = zones_of(plan.view), plan.view.inside
    faint = MODELLED * (1 - habits.hardness**3) * modelling(plan.seen)
    skin = (faint + (1 - faint) * _skin(plan, zones, habits)) * (1 - hollows)
    tone = (skin + (_hair(plan, zones, habits) + _cloth(plan, habits)) * inside) * inside
    return blur(tone.clip(0, 1).astype(np.float32), 0.3 + 0.7 * habits.hardness**2)  # A knife cuts smooth shapes.


def _skin(plan: Plan, zones: Zones, habits: Habits) -> np.ndarray:
    seen, expected, bare = plan.seen, plan.ink, zones.face + 1e-6
    light = seen.texture.light - np.average(seen.texture.light, weights=bare)
    spread = np.sqrt(np.average(light**2, weights=bare)) + 0.15
    shade = BROAD * np.tanh(local_mean(-0.7 * light / np.float32(spread), seen.skin**2, 3, 1e-3))
    shade += HOLLOW * blur(seen.relief * seen.skin, 1.3) + TURNING * _turning(plan)
    shade += IMAGINED * tone_of(expected) * ramp(blur(seen.skin, 2), 0.4, 0.9)
    soft = 1 - habits.hardness**3  # A woodcut has no greys: on dark skin it would leave blots, so it leaves paper.
    dark = soft * complexion(plan.view)

    usual, shadow = np.interp((0.5, 0.87), RANKS, habits.ink("face", 0))
    spared = LIGHTENED * (1 - dark / 2) * ramp(usual, *SHADER)

    def ink(zone: Toned, dark: float) -> np.ndarray:
        return habits.ink(zone, dark) - spared * np.minimum(habits.ink(zone, dark), shadow)

    drawn = blur(expected, 0.6) + ON_FEATURES * shade
    each: dict[Toned, np.ndarray] = {name: getattr(zones, name) for name in ("eyes", "brows", "nose", "lips")}
    own = sum(zone * _ranked(drawn, zone, ink(name, dark / 2)) for name, zone in each.items())
    together = _ranked(drawn, zones.features, ink("features", dark / 2))  # Here pale lips stay pale.
    features = together + OWN * (own / (sum(each.values()) + 1e-4) - together)
    features = np.maximum(features * (1 - SPARING * (1 - soft)), LEAST_FEATURES * drawn.clip(0, 1))

    veil = VEIL * dark * shadow * ramp(shade, -0.7, 0.1) * seen.skin
    shade -= MOUSTACHE * blur(fill(shade.shape, plan.view.mesh[AROUND_MOUTH]), 4)
    on_face = np.interp(np.power(RANKS, LIGHTER), RANKS, ink("face", dark / 2))
    face = _ranked(shade, zones.face, on_face)
    body = _ranked(shade, zones.body, np.minimum(ink("body", dark), 1.5 * on_face + 0.1))
    shaded = zones.features * seen.skin * features + (zones.face * face + zones.body * (face + body) / 2) * (
        1 - SPARING * (1 - soft)
    )
    frames = seen.parts.glasses * (1 - zones.eyes) * ramp(seen.texture.darkness, *DARK_FRAME) * ramp(expected, 0.3, 0.7)
    deepest = habits.ink("face", 1)[-1]  # Off the features, the guide would take a shadow for hair.
    imagined = plan.tone / habits.medium.depth
    imagined += (1 - zones.features) * (np.minimum(imagined, deepest) - imagined)
    shaded += habits.guided * (imagined * seen.skin * (1 - seen.hidden) - shaded) * (1 - 0.5 * zones.features)
    return np.maximum(veil + (1 - 2 * veil) * shaded, 0.85 * frames * seen.skin)


def _turning(plan: Plan) -> np.ndarray:
    """Return how far the face turns away, at its sides. Shade on the chin would be taken for a beard."""
    face, mesh, rows = plan.seen.face, plan.view.mesh, np.arange(plan.view.shape[0], dtype=np.float32)[:, None]
    chin = ramp(rows, mesh[2, 1], max(mesh[CHIN, 1], mesh[2, 1] + 1))
    return ((1 - blur(face, 9)) * (1 - chin) - 0.3 * chin) * face


def _hair(plan: Plan, zones: Zones, habits: Habits) -> np.ndarray:
    seen, darkness = plan.seen, blur(plan.seen.texture.darkness, 2.5)
    shade = blur(seen.relief, 1.6) + 2 * darkness + 0.25 * blur(plan.locks, 1.5)
    ink = _ranked(shade, zones.hair, habits.ink("hair", 0.5))
    fairness = np.interp(local_mean(darkness, zones.hair, 6, 1e-4), HAIR_DARKNESS, HAIR_INK)
    return ink * fairness * (ramp(hair_share(seen), *WISPS) + beard_share(seen) * (1 - zones.lips))


def _cloth(plan: Plan, habits: Habits) -> np.ndarray:
    """A dark hat is as dark as the artist's hair, even if they leave clothes bare."""
    seen = plan.seen
    darkness = blur(seen.texture.darkness, 1.5) + 0.22 * blur(seen.relief, 1.2)
    clothes, headwear = (
        np.interp(darkness, steps, [0, *np.interp(ranks, RANKS, habits.ink(zone, 0.2))])  # type: ignore[arg-type]
        for zone, (steps, ranks) in (("cloth", CLOTHES), ("hair", HEADWEAR))
    )
    hat, lenses = seen.parts.headwear, seen.lenses
    on_head = hat * np.maximum(clothes, 0.65 * headwear) + lenses * np.maximum(clothes, 1.2 * headwear)
    clothes += habits.guided * (plan.tone / habits.medium.depth - clothes)
    return on_head + clothes * (seen.cloth - hat - lenses).clip(0) * plan.view.inside


def _ranked(values: np.ndarray, zone: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Give each place the `ink` of its rank among the zone's `values`."""
    own = values[::2, ::2][zone[::2, ::2] > 0.5]
    if len(own) < 2 * len(RANKS):
        return np.zeros_like(values)
    return np.interp(values, np.quantile(own, RANKS) + 1e-5 * np.arange(len(RANKS)), ink).astype(np.float32)
