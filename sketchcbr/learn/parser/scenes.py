"""Make from the labelled photos what they seldom show: crowds, dark on dark, and no one at all."""

import cv2
import numpy as np

from sketchcbr.geometry import blur, pixel_grid, ramp
from sketchcbr.learn import augment
from sketchcbr.learn.parser import props
from sketchcbr.learn.parser.scene import Random, Scene, Stock, placed
from sketchcbr.see import landmarks, parser


def make_scene(stock: Stock, side: int, rng: Random) -> Scene:
    """Return a square scene, with the face about as large as the parser is shown it."""
    unit = parser.UNIT * np.exp(rng.uniform(-0.22, 0.1))
    centre = side / 2 + unit * np.array([rng.normal(0, 0.3), rng.normal(0.15, 0.35)])
    scene = placed(stock.heads[rng.choice(len(stock.heads), p=stock.chances)], side, centre, unit, rng)
    if rng.random() < 0.06:
        thing = stock.thing(side, centre, unit, rng).astype(np.float32)
        scene = Scene(thing, scene.parts, 0 * scene.weight, scene.alpha, scene.mesh, 0 * scene.kinds, False, False)
    else:
        changes = (
            (0.05, props.borrowed_scarf),
            (0.25, props.veil),
            (0.35, _recolour),
            (0.14, props.bun),
            (0.06, props.spectacles),
            (0.1, props.earrings),
            (0.02, props.tongue),
            (0.08, props.mask),
            (0.02, props.wreath),
            (0.045, props.hand),
            (0.4, _ground),
            (0.17, _bystander),
            (0.1, _bystander),
            (0.05, _pet),
            (0.25, _shadow),
        )
        for chance, change in changes:
            if rng.random() < chance:
                change(scene, stock, rng)
    scene.rgb = _print(augment.camera(scene.rgb, rng), rng)
    return scene


def _ground(scene: Scene, stock: Stock, rng: Random) -> None:
    """Change the background, half the time to nearly the colour of what the head ends in."""
    ground = stock.texture(len(scene.rgb), rng)
    ground = blur(ground, rng.uniform(1, 5)) if rng.random() < 0.5 else ground
    if rng.random() < 0.5:
        crown = scene.rgb[scene.shows("hair", "headwear") > 0.9]
        like = (crown.mean(0) if len(crown) else np.full(3, 30)) * rng.uniform(0.4, 1.3)
        ground = like * (1 + (ground / (ground.mean((0, 1)) + 1) - 1) * rng.uniform(0, 0.6))
    scene.paint(ground, 1 - scene.alpha, "background")


def _bystander(scene: Scene, stock: Stock, rng: Random) -> None:
    """Put another person beside or above the sitter: mostly behind, and sometimes cheek to cheek."""
    rise = rng.uniform(-0.4, 1.3)
    step = np.array([rng.choice([-1, 1]) * np.cos(rise), -1.35 * np.sin(rise)]) * rng.uniform(2, 3.5) * scene.unit
    centre, unit = scene.mesh[landmarks.POINTS].mean(0) + step, scene.unit * rng.uniform(0.7, 1.15)
    who = int(rng.choice(stock.hands) if rng.random() < 0.15 else rng.choice(len(stock.heads)))
    other = placed(stock.heads[who], len(scene.rgb), centre, unit, rng)
    near = ramp(np.abs(np.arange(len(scene.rgb)) - centre[0]), 3.2 * unit, 2.8 * unit)
    free = 1 - (scene.alpha if rise > 0.3 or rng.random() < 0.6 else scene.face)
    scene.paint(other.rgb, other.alpha * near * free, "background")


def _pet(scene: Scene, stock: Stock, rng: Random) -> None:
    centre = scene.mesh[1] + np.array([rng.choice([-2.6, 2.6]), rng.normal(0.3, 0.6)]) * scene.unit
    scene.paint(stock.thing(len(scene.rgb), centre, scene.unit, rng), 1 - scene.alpha, "background")


def _recolour(scene: Scene, stock: Stock, rng: Random) -> None:
    """Darken the skin, bleach or blacken the hair, or dye the cloth, so that colour alone tells nothing."""
    choice, grey = rng.random(), cv2.transform(scene.rgb, np.full((3, 3), 1 / 3))
    if choice < 0.3:
        darker = 255 * (scene.rgb / 255) ** rng.uniform(1.1, 1.7) * rng.uniform(0.45, 0.85)
        scene.paint(darker, scene.shows("skin", "ear", "hand", "beard"))
    elif choice < 0.45:
        scene.paint(255 * (grey / 255) ** rng.uniform(0.25, 0.5), blur(scene.shows("hair", "beard"), 1) * scene.alpha)
    elif choice < 0.6:
        scene.paint(grey * rng.uniform(0.15, 0.5), scene.shows("hair") * scene.alpha)
    else:
        dyed = grey * rng.uniform(0.1, 0.4) if rng.random() < 0.5 else grey * rng.uniform(0.3, 1.5, 3)
        scene.paint(dyed, scene.shows("headwear", "clothes"))


def _shadow(scene: Scene, stock: Stock, rng: Random) -> None:
    """Put one side in shadow, whose edge may be hard and ragged, and whose colour may differ from the light's."""
    turn, shape = rng.uniform(0, 2 * np.pi), scene.rgb.shape[:2]
    across = (pixel_grid(shape) - scene.mesh[1]) @ (np.cos(turn), 0.5 * np.sin(turn)) / scene.unit
    across += rng.uniform(0, 0.3) * cv2.resize(rng.standard_normal((8, 8)), shape, interpolation=cv2.INTER_CUBIC)
    shadow = 0.5 + 0.5 * np.tanh((across - rng.normal(0, 0.5)) * np.exp(rng.uniform(-0.3, 2.6)))
    left = rng.uniform(0.12, 0.7) * np.exp(rng.normal(0, 0.12) * np.array([1, 0, -1]))
    scene.rgb *= 1 - (1 - left) * shadow[..., None]


def _print(rgb: np.ndarray, rng: Random) -> np.ndarray:
    """Now and then make it an old toned print, a small picture enlarged, or a drawing."""
    choice, grey = rng.random(), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
    if choice < 0.06:
        return cv2.convertScaleAbs(rng.uniform(0, 40) + grey * np.array([0.9, 0.8, 0.65]) ** rng.uniform(0.2, 1.2))
    if choice < 0.11:
        small = cv2.resize(rgb, (round(len(rgb) * rng.uniform(0.3, 0.6)),) * 2, interpolation=cv2.INTER_AREA)
        return cv2.resize(small, rgb.shape[1::-1])
    if choice < 0.125:
        dodged = (grey + 4.0) / (blur(grey, 3)[..., None] + 4.0)
        return cv2.convertScaleAbs(np.repeat(255 * dodged.clip(0, 1) ** 2 * (grey / 255) ** 0.2, 3, 2))
    return rgb
