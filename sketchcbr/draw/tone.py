"""How dark each part is drawn. The guide says how much ink the artist uses, and the photo where it goes."""

from typing import NamedTuple

import numpy as np

from sketchcbr.geometry import blur, local_mean, percentile, ramp
from sketchcbr.see.observe import Observed

# The optical density of hair from white to black, in units of the artist's usual density for hair
DARKNESS, DENSITY = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95), (0.22, 0.43, 0.67, 0.94, 1.33, 1.65)
LEAST_USUAL = 0.4  # That usual ink is at least this share of the darkest in the features: the guide may miss the hair.
HEADWEAR, CLOTHES, MASK, LENSES = 0.75, 0.35, 0.3, 1.3  # Density beside that of equally dark hair
OWN_CLOTHES = 0.7  # How far clothes are shaded as the guide imagines, and not by their darkness
DOUBTFUL = (0.35, 0.9)  # The parser's shares of hair that are not drawn, and that are drawn in full
STRAYS = 0.4  # The density of hairs that stray past the outline, beside those within
SHADOW = 0.09  # The ink of the deepest shadow on bare skin
HALO = 0.7  # How much of the guide's shade beside hair or cloth is only its doubt about their edge
DARK_FRAME = (0.5, 0.8)  # The darkness of glasses that are left as lines, and that are filled in
MODELLING = 0.43  # The ink of the deepest hollow in the skin
OFF_FACE = 0.7  # The share of that on ears, neck and hands, which the likeness does not need
UNLIKE_SKIN = (0.1, 0.7)  # How far a beard's log lightness is from the skin's, from stubble to a full one
ROUGH = (0.03, 0.09)  # Likewise, how far it varies from hair to hair
THINNEST = 0.15  # The density of stubble beside a full beard's


class Tones(NamedTuple):
    """Each is (H, W) float32, and 0 off its own part."""

    skin: np.ndarray  # Ink, with the features
    modelling: np.ndarray  # Ink: the faint light and shade that a likeness needs
    hair: np.ndarray  # Optical density
    beard: np.ndarray  # Optical density
    cloth: np.ndarray  # Optical density


def tones(seen: Observed, ink: np.ndarray, imagined: np.ndarray) -> Tones:
    """`imagined` is the tone of the guide's `ink`, without its lines."""
    by_darkness = np.interp(blur(seen.texture.darkness, 2.5), DARKNESS, DENSITY).astype(np.float32)
    density = _usual_density(seen, ink, imagined) * by_darkness
    beard = density * beard_share(seen)
    return Tones(_skin(seen, imagined), modelling(seen), _hair(seen, density), beard, _cloth(seen, density, imagined))


def _usual_density(seen: Observed, ink: np.ndarray, imagined: np.ndarray) -> float:
    hair = (seen.parts.hair + seen.parts.beard)[::2, ::2] > 0.8
    in_hair = percentile(imagined[::2, ::2][hair], 70) if hair.sum() > 50 else 0
    darkest = percentile(ink[seen.features >= 0.5 * seen.features.max()], 95)
    return float(_density(np.maximum(in_hair, LEAST_USUAL * darkest)))


def _density(ink: np.ndarray) -> np.ndarray:
    return -np.log(1 - np.minimum(ink, 0.8))


def _skin(seen: Observed, imagined: np.ndarray) -> np.ndarray:
    """The features and dark frames keep their ink. On bare skin the guide would take a shadow for hair."""
    parts = seen.parts
    bare = imagined[(parts.skin * seen.face * (1 - seen.features)) > 0.5]
    deepest = SHADOW + 2 * (percentile(bare, 30) if bare.size else 0)  # More for an artist who shades all skin
    beside_dark = ramp(blur(parts.hair + seen.cloth, 4), 0.05, 0.4)
    shadow = deepest * np.tanh(imagined / deepest) * (1 - HALO * beside_dark)
    kept = np.maximum(seen.features * seen.face, parts.glasses * ramp(seen.texture.darkness, *DARK_FRAME))
    return (shadow + kept * (imagined - shadow)) * seen.skin * (1 - seen.hidden)


def modelling(seen: Observed) -> np.ndarray:
    hollow = np.tanh((0.75 * blur(seen.relief, 1.1) + 0.04).clip(0))
    return MODELLING * hollow * seen.skin * (OFF_FACE + (1 - OFF_FACE) * seen.face * (1 - seen.hidden))


def hair_share(seen: Observed) -> np.ndarray:
    """Doubt between hair and skin is settled, but a pixel that is partly background is a wisp."""
    person = 1 - seen.parts.background
    return person * ramp(seen.parts.hair / (person + 1e-3), *DOUBTFUL)


def _hair(seen: Observed, density: np.ndarray) -> np.ndarray:
    hair = density * hair_share(seen)
    return np.maximum(hair, STRAYS * blur(hair, 2.5) * seen.parts.background)


def _cloth(seen: Observed, density: np.ndarray, imagined: np.ndarray) -> np.ndarray:
    """The guide knows how the artist shades clothes, but takes whatever is on the head for hair."""
    parts = seen.parts
    clothes = (1 - OWN_CLOTHES) * CLOTHES * density + OWN_CLOTHES * _density(imagined)
    on_head = HEADWEAR * parts.headwear + MASK * parts.mask + CLOTHES * parts.jewellery + LENSES * seen.lenses
    return clothes * parts.clothes + density * on_head


def beard_share(seen: Observed) -> np.ndarray:
    """Return 1 where a beard hides the skin, be it darker or lighter, and less on stubble."""
    if not (beard := ramp(seen.parts.beard, *DOUBTFUL)).any():
        return beard
    light, cheeks = seen.texture.light, seen.parts.skin * seen.face * (1 - seen.features) + 1e-6
    skin_nearby = local_mean(light, cheeks, 20)
    unlike_skin = ramp(np.abs(blur(light, 1.5) - skin_nearby), *UNLIKE_SKIN)
    rough = ramp(blur(np.abs(light - blur(light, 1.5)), 4), *ROUGH) * blur(seen.parts.beard, 5)
    return beard * (THINNEST + (1 - THINNEST) * np.maximum(np.maximum(unlike_skin, rough), 1 - seen.face))
