"""How dark the artist would make each place. The photo ranks the places, and the artist's habits give their ink."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sketchcbr.draw.plan import Plan
from sketchcbr.draw.tone import DARK_FRAME, HALO
from sketchcbr.geometry import blur, local_mean, ramp, shrunk
from sketchcbr.marks.habits import RANKS, Habits, Toned
from sketchcbr.marks.places import places_of
from sketchcbr.marks.strokework import combed
from sketchcbr.marks.zones import Zones, zones_of
from sketchcbr.see.complexion import complexion

# Weights in the skin's rank: of broad shadow, small hollows, the face's turning away, the guide's, and by the mouth
BROAD, HOLLOW, TURNING, IMAGINED, MOUSTACHE = 0.6, 0.8, 0.4, 0.8, 0.4
ON_FEATURES = 0.25  # The weight of that rank beside the expected sketch
OWN = 0.5  # How far each feature takes the artist's ink for it, and not its share of the ink for all of them
LEAST_FEATURES = 0.45  # The share of the expected sketch that even the faintest hand keeps
SPARING = 0.15  # How much less of the skin a woodcut blacks in, since it has no greys to part its shapes by
BARE_LIPS = 0.3  # And how much less again of the lips
EARS = 0.45  # How much lighter they are kept. Heavy hatching would hide their lines.
VEIL = 0.6  # The even tone of dark skin, as a share of the artist's ink in a shadow on the face
HAIR_DARKNESS, HAIR_INK = (0.1, 0.3, 0.5, 0.7, 0.85), (0.16, 0.34, 0.66, 0.97, 1.08)  # White to black, and its share
LOCKS, COMB = 0.5, 10  # The weight of locks in the hair's rank, and the pixels along which it is evened out
DOUBT = (0.12, 0.11)  # The guide's tone that is half bare paper: on skin beside the artist's deepest, and on clothes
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
    faint = MODELLED * (1 - habits.carved) * (1 - 0.6 * habits.inky) * places_of(plan.view).modelling
    skin = (faint + (1 - faint) * _skin(plan, zones, habits)) * (1 - hollows)
    tone = (skin + (_hair(plan, zones, habits) + _cloth(plan, habits)) * inside) * inside
    return blur(tone.clip(0, 1).astype(np.float32), 0.3 + 0.7 * habits.hardness**2)  # A knife cuts smooth shapes.


def _skin(plan: Plan, zones: Zones, habits: Habits) -> np.ndarray:
    seen, places = plan.seen, places_of(plan.view)
    shade = BROAD * places.shadow + TURNING * places.turning
    shade += HOLLOW * (1 - 0.6 * habits.inky) * blur(seen.relief * seen.skin, 1.3)
    shade += IMAGINED * blur(plan.tone, 1) * ramp(blur(seen.skin, 2), 0.4, 0.9)
    dark = (1 - habits.carved) * complexion(plan.view)  # A woodcut would blot dark skin, so it leaves paper.
    usual, shadow = np.interp((0.5, 0.87), RANKS, habits.ink("face", 0)).tolist()
    spared = LIGHTENED * (1 - dark / 2) * ramp(usual, *SHADER)

    def ink(zone: Toned, dark: float = dark / 2) -> np.ndarray:
        return habits.ink(zone, dark) - spared * np.minimum(habits.ink(zone, dark), shadow)

    shaded = seen.skin * _features(blur(plan.ink, 0.6) + ON_FEATURES * shade, zones, ink)
    shaded *= 1 - habits.carved * (SPARING + BARE_LIPS * zones.lips)
    veil = VEIL * dark * shadow * ramp(shade, -0.7, 0.1) * seen.skin
    shade -= MOUSTACHE * places.around_mouth
    on_face = np.interp(np.power(RANKS, LIGHTER), RANKS, ink("face"))
    face = _ranked(shade, zones.face, on_face, zones.face + zones.body / 2)
    body = _ranked(shade, zones.body, np.minimum(ink("body", dark), 1.5 * on_face + 0.1), zones.body / 2)
    shaded += (face + body) * (1 - SPARING * habits.carved)
    if habits.guided:
        shaded += habits.guided * (_imagined(plan, zones, habits) - shaded) * (1 - 0.5 * zones.features)
    shaded *= 1 - EARS * seen.parts.ear
    frames = seen.parts.glasses * (1 - zones.eyes) * ramp(seen.texture.darkness, *DARK_FRAME) * ramp(plan.ink, 0.3, 0.7)
    return np.maximum(veil + (1 - 2 * veil) * shaded, 0.85 * frames * seen.skin)


def _features(drawn: np.ndarray, zones: Zones, ink: Callable[[Toned], np.ndarray]) -> np.ndarray:
    each: dict[Toned, np.ndarray] = {name: getattr(zones, name) for name in ("eyes", "brows", "nose", "lips")}
    own = sum(_ranked(drawn, zone, ink(name), zone) for name, zone in each.items()) / (sum(each.values()) + 1e-4)
    together = _ranked(drawn, zones.features, ink("features"), zones.features)  # Here pale lips stay pale.
    least = LEAST_FEATURES * drawn.clip(0, 1) * zones.features
    return np.maximum(together + OWN * (own * zones.features - together), least)


def _imagined(plan: Plan, zones: Zones, habits: Habits) -> np.ndarray:
    """The guide's tone on the skin. Off the features, it would take a shadow for hair."""
    seen, deepest, imagined = plan.seen, habits.ink("face", 1)[-1], plan.tone / habits.medium.depth
    imagined += (1 - zones.features) * (np.minimum(imagined, deepest) - imagined)
    imagined *= 1 - HALO * ramp(blur(seen.parts.hair, 4), 0.05, 0.4) * (1 - zones.features)
    return _decided(imagined, DOUBT[0] * deepest) * seen.skin * (1 - seen.hidden)


def _decided(tone: np.ndarray, faint: float) -> np.ndarray:
    """The guide's faint tone is the mean of shade and of bare paper. An artist draws the one or the other."""
    return (tone + 0.5 * faint) * ramp(tone, 0.5 * faint, 1.3 * faint + 1e-3)


def _hair(plan: Plan, zones: Zones, habits: Habits) -> np.ndarray:
    seen, places, darkness = plan.seen, places_of(plan.view), blur(plan.seen.texture.darkness, 2.5)
    shade = blur(seen.relief + LOCKS * plan.locks, 1.1) + 1.5 * darkness
    turn = 0.5 * cv2.phase(*(blur(shrunk(part, 2), 1) for part in plan.hair.field))
    shade = combed(shade, turn, zones.hair + 0.01, 2 + COMB * plan.manner.combed)
    ink = _ranked(shade, zones.hair, habits.ink("hair", 0.25), ramp(places.on_head, *WISPS) + places.on_chin)
    return ink * _through(local_mean(darkness, zones.hair, 6, 1e-4), HAIR_DARKNESS, HAIR_INK, ink > 0)


def _cloth(plan: Plan, habits: Habits) -> np.ndarray:
    """A dark hat is as dark as the artist's hair, even if they leave clothes bare."""
    seen, hat, lenses = plan.seen, plan.seen.parts.headwear, plan.seen.lenses
    darkness = blur(seen.texture.darkness + 0.22 * seen.relief, 1.4)

    def ink(zone: Toned, steps: Sequence[float], ranks: Sequence[float], share: np.ndarray) -> np.ndarray:
        return _through(darkness, steps, [0, *np.interp(ranks, RANKS, habits.ink(zone, 0.2))], share > 0.01)

    clothes, headwear = ink("cloth", *CLOTHES, seen.cloth), ink("hair", *HEADWEAR, hat + lenses)
    on_head = hat * np.maximum(clothes, 0.65 * headwear) + lenses * np.maximum(clothes, 1.2 * headwear)
    if habits.guided:
        clothes += habits.guided * (_decided(blur(plan.tone, 1.5) / habits.medium.depth, DOUBT[1]) - clothes)
    return on_head + clothes * (seen.cloth - hat - lenses).clip(0) * plan.view.inside


def _ranked(values: np.ndarray, zone: np.ndarray, ink: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Give each place a `share` of the `ink` of its rank among the zone's `values`."""
    own = np.sort(values[::2, ::2][zone[::2, ::2] > 0.5])
    if len(own) < 2 * len(RANKS):
        return np.zeros_like(values)
    steps = own[np.multiply(RANKS, len(own)).astype(int)] + 1e-5 * np.arange(len(RANKS))
    return share * _through(values, steps, ink, share > 0.005)


def _through(values: np.ndarray, steps: ArrayLike, ink: ArrayLike, where: np.ndarray) -> np.ndarray:
    """Return the ink that `values` have on a curve, and 0 outside `where`."""
    found = np.zeros_like(values)
    found[where] = np.interp(values[where], steps, ink)  # type: ignore[arg-type]
    return found
