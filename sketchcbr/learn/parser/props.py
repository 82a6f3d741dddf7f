"""Give a sitter what few in the photos have: a mask, a headscarf, a bun, earrings, a hand before the face."""

import cv2
import numpy as np

from sketchcbr.geometry import blur, fill, pixel_grid, ramp, remap, similarity
from sketchcbr.learn import augment
from sketchcbr.learn.parser.scene import FACE_LENGTH, Random, Scene, Stock, warped
from sketchcbr.see import landmarks
from sketchcbr.see.parser import PARTS
from sketchcbr.see.view import UNIT

_MASK_TOP = [234, 116, 111, 118, 114, 6, 343, 347, 340, 345, 454]  # Of the mesh, under the eyes and over the nose


def hand(scene: Scene, stock: Stock, rng: Random) -> None:
    """Put someone's hand, in the sitter's colour, somewhere over the face."""
    other = stock.heads[int(rng.choice(stock.hands))]
    middle = np.argwhere(other.labels[..., 0] == PARTS.index("hand"))[:, ::-1]
    middle = middle[rng.integers(len(middle))].astype(float)
    matrix = cv2.getRotationMatrix2D(tuple(middle), rng.normal(0, 25), scene.unit / UNIT * rng.uniform(0.9, 1.3))
    matrix[:, 2] += scene.mesh[rng.choice([13, 13, 152, 205, 425, 468, 473])] - middle
    hand = warped(other, matrix, len(scene.rgb))
    cover = hand.shows("hand") * (hand.weight > 0.4)
    skin = np.average(scene.rgb, (0, 1), scene.shows("skin") + 1e-6)
    tint = (skin + 5) / (np.average(hand.rgb, (0, 1), cover + 1e-6) + 5)
    scene.rgb *= 1 - rng.uniform(0.1, 0.6) * blur(cover, 3)[..., None]
    scene.paint(hand.rgb * tint, blur(cover, 0.6), "hand")


def tongue(scene: Scene, stock: Stock, rng: Random) -> None:
    other, corners = stock.heads[int(rng.choice(stock.tongues))], [61, 0, 291]
    mirrored = np.linalg.det(scene.mesh[[291, 152]] - scene.mesh[[61, 10]]) < 0
    matrix = similarity(other.mesh[corners], scene.mesh[corners[:: -1 if mirrored else 1]])
    tongue = warped(other, matrix, len(scene.rgb))
    scene.paint(tongue.rgb * rng.uniform(0.8, 1.3), tongue.shows("tongue"), "tongue")


def mask(scene: Scene, stock: Stock, rng: Random) -> None:
    """Cover nose and mouth with cloth: surgical blue, white, black or patterned, pleated or not."""
    mesh, unit, side = scene.mesh, scene.unit, len(scene.rgb)
    edge = mesh[[*_MASK_TOP[::-1], *landmarks.JAW]]
    edge[: len(_MASK_TOP)] += (mesh[2] - mesh[6]) * rng.uniform(-0.05, 0.45)
    edge = edge.mean(0) + (edge - edge.mean(0)) * rng.uniform((0.86, 1), (1.05, 1.12))
    cover = ramp(blur(fill((side, side), edge), 2.5), 0.4, 0.6)
    colours = [(150, 195, 225), (120, 180, 200), (235, 235, 238), (28, 28, 32), rng.uniform(20, 240, 3)]
    cloth = np.array(colours[rng.integers(len(colours))]) * rng.uniform(0.7, 1.08)
    cloth = cloth + (stock.texture(side, rng) - cloth) * (rng.uniform(0.3, 1) if rng.random() < 0.25 else 0.05)
    across, down = cv2.split((pixel_grid((side, side)) - mesh[4].astype(np.float32)) / unit)
    wobble = blur(rng.standard_normal((side, side), np.float32), 8) * 25
    pleats = (rng.uniform(2, 5) * down * (1 + 0.4 * across**2) + 0.15 * wobble) % 1
    light = 1 - rng.uniform(0, 0.25) * blur(pleats, 0.8) + rng.normal(0, 0.12) * np.tanh(4 * across) + 0.04 * wobble
    light *= 1 - rng.uniform(0.1, 0.6) * (1 - blur(cover, 5))
    straps = np.zeros((side, side), np.uint8)
    loops = np.rint(mesh[[[111, 127], [58, 93], [340, 356], [288, 323]]]).astype(np.int32)
    scene.paint(cloth, cv2.polylines(straps, list(loops), False, 255, 1, cv2.LINE_AA) / 255)
    scene.paint(cloth * light[..., None], cover, "mask")


def borrowed_scarf(scene: Scene, stock: Stock, rng: Random) -> None:
    """So few wear a headscarf that their faces would be learned. Lend theirs out, dyed and given a sheen."""
    other, oval = stock.heads[int(rng.choice(stock.scarves))], landmarks.OVAL
    matrix = np.linalg.lstsq(np.column_stack([other.mesh[oval], np.ones(len(oval))]), scene.mesh[oval])[0].T
    lent = warped(other, matrix, len(scene.rgb))
    cloth, grey = lent.shows("headwear"), lent.rgb.mean(2) + 3
    sheen = (grey / np.average(grey, weights=cloth + 1e-6)) ** rng.uniform(0.6, 1.5)
    sheen *= ((grey / blur(grey, 5)) ** rng.uniform(0, 2.5)).clip(0.2, 4)
    lent.paint((sheen[..., None] * _dye(rng)).clip(0, 255), cloth * (rng.random() < 0.85))
    kept = scene.face * lent.shows("skin", "glasses")
    scene.rgb = cv2.blendLinear(scene.rgb, lent.rgb, kept, 1 - kept)
    scene.parts, scene.kinds = np.where(kept > 0.5, scene.parts, lent.parts), 0 * scene.kinds
    scene.weight, scene.alpha = lent.weight, lent.alpha


def veil(scene: Scene, stock: Stock, rng: Random) -> None:
    """Turn long hair into cloth of the same outline, so that only its surface and the covered neck tell them apart."""
    side, middle = len(scene.rgb), scene.mesh[landmarks.POINTS].mean(0)
    across, down = cv2.split((pixel_grid((side, side)) - middle.astype(np.float32)) / scene.unit)
    if (scene.shows("hair") * (down > 0.3)).sum() < 0.7 * scene.unit**2:
        return
    other = stock.heads[int(rng.choice(stock.scarves if rng.random() < 0.4 else stock.dressed))]
    worn = np.isin(other.labels[..., 0], [PARTS.index("clothes"), PARTS.index("headwear")]).astype(np.uint8)
    _, depth, _, thickest = cv2.minMaxLoc(cv2.distanceTransform(np.pad(worn, 1), cv2.DIST_L2, 3))
    # The sample is drawn out round the face, and mirrored where it ends. A seam crosses it on a slant.
    seam = across * rng.normal(0, 1) + down + rng.normal(0.7, 0.8) > 0
    rings = np.hypot(across + rng.normal(0, 0.5) * seam, rng.uniform(0.3, 0.9) * (down + rng.normal(0, 0.6) * seam))
    along = np.arctan2(np.abs(across + rng.normal(0, 0.3)), down) * rng.uniform(0.2, 1.2) + seam
    places = (rings * rng.uniform(1, 2.5) + 1j * along) * np.exp(1j * rng.uniform(0, np.pi)) * UNIT
    offsets = np.abs(np.dstack([places.real, places.imag]) / (0.7 * depth + 1) % 4 - 2) - 1
    grey = remap(other.rgba, 0.7 * depth * offsets + thickest)[..., :3].mean(2, dtype=np.float32) + 6
    relief = np.log(grey) - np.log(grey).mean()
    cloth = np.exp(relief * min(4, rng.uniform(0.2, 0.8) / (relief.std() + 1e-3)))[..., None] * _dye(rng)
    opening = ramp(blur(scene.face, 4), 0.45, 0.55) * (1 - scene.shows("hair"))
    cover = ramp(blur(scene.alpha, 2), 0.4, 0.6) * (1 - opening) * ramp(blur(scene.weight, 2), 0.02, 0.1)
    scene.rgb *= (1 - 0.4 * blur(cover, 2))[..., None]
    scene.paint((cloth * (1 - 0.6 * blur(opening, 4))[..., None]).clip(0, 255), cover, "headwear")
    scene.parts[(cover > 0.5) & (down > 2.6)], scene.kinds = PARTS.index("clothes"), 0 * scene.kinds


def wreath(scene: Scene, stock: Stock, rng: Random) -> None:
    """Crown the head with a lumpy band of something: flowers, leaves or fur."""
    side, unit, mesh = len(scene.rgb), scene.unit, scene.mesh
    middle, up, right = mesh[9], (mesh[10] - mesh[landmarks.CHIN]) / FACE_LENGTH, (mesh[454] - mesh[234]) / 2
    band, lift = np.zeros((side, side), np.uint8), rng.uniform(0.9, 1.3)
    for turn in rng.uniform(-1.5, 1.5, 36):
        place = middle + 1.15 * np.sin(turn) * right + lift * np.cos(turn) * up + rng.normal(0, 0.13 * unit, 2)
        cv2.circle(band, np.rint(place).astype(int).tolist(), round(unit * rng.uniform(0.08, 0.28)), 255, -1)
    flowers = stock.thing(side, middle, unit * rng.uniform(0.9, 1.6), rng).astype(np.float32)
    scene.paint(flowers + 2 * (flowers - blur(flowers, 3)), blur(band / np.float32(255), 0.7), "headwear")


def bun(scene: Scene, stock: Stock, rng: Random) -> None:
    """Wind some of the sitter's hair into a knot on the crown."""
    hair = np.uint8((scene.parts == PARTS.index("hair")) & (scene.weight > 0.3))
    _, depth, _, thickest = cv2.minMaxLoc(cv2.distanceTransform(hair, cv2.DIST_L2, 3))
    crown = np.argwhere(hair)[:, ::-1]
    if depth < 6 or (scene.parts == PARTS.index("headwear")).sum() > 50 or scene.kinds[0] < 0.5:
        return
    up = (scene.mesh[10] - scene.mesh[landmarks.CHIN]) / (FACE_LENGTH * scene.unit) + (rng.normal(0, 0.15), 0)
    radius = scene.unit * rng.uniform(0.45, 0.8)
    middle = crown[np.argmax(crown @ up)] + rng.uniform(0.1, 0.7) * radius * up
    if not remap(scene.weight, middle[None, None], 0) > 0.1:  # The photo cuts the hair off.
        return
    offsets = (pixel_grid(hair.shape) - middle) @ (1, 1j * rng.uniform(0.9, 1.3)) / radius
    wound = 0.8 * depth * offsets * np.exp(1j * rng.uniform(-3, 3) * np.abs(offsets))
    knot = remap(scene.rgb, np.dstack([wound.real, wound.imag]) + thickest)
    lumps = 3 * blur(rng.standard_normal(hair.shape, np.float32), 3) * rng.uniform(0.2, 0.6)
    cover = ramp(np.abs(offsets) + lumps, 1.05, 0.9) * (1 - scene.shows("skin", "hand"))
    scene.paint(knot * rng.uniform(0.7, 1.4), cover, "hair")


def spectacles(scene: Scene, stock: Stock, rng: Random) -> None:
    if not (scene.parts == PARTS.index("glasses")).any():
        rgb, frame, glass, dark = augment.spectacles(scene.rgb, scene.mesh, rng)
        scene.paint(rgb, np.maximum(frame, glass), "glasses")
        scene.sunglasses = bool(dark.any())


def earrings(scene: Scene, stock: Stock, rng: Random) -> None:
    """Hang a stud, a drop or a hoop from each ear that shows."""
    ears, middle = np.argwhere(scene.parts == PARTS.index("ear"))[:, ::-1], scene.mesh[landmarks.CHIN, 0]
    metal, size = np.zeros(scene.parts.shape, np.uint8), scene.unit * rng.uniform(0.05, 0.24)
    axes = np.rint(size * np.array([rng.uniform(0.4, 1), 1.2]) + 0.5).astype(int)
    thickness = int(rng.integers(1, 3)) if axes[0] > 3 and rng.random() < 0.7 else cv2.FILLED
    for ear in (ears[ears[:, 0] < middle], ears[ears[:, 0] > middle]):
        if len(ear) > 30:
            cv2.ellipse(metal, np.add(ear[-1], (0, axes[1] - 4)).tolist(), axes.tolist(), 0, 0, 360, 255, thickness)
    colours = [(215, 175, 95), (205, 205, 210), (240, 235, 225), rng.uniform(20, 230, 3)]
    glints = np.exp(0.7 * blur(rng.standard_normal(metal.shape, np.float32), 0.8))[..., None] * rng.uniform(0.5, 1)
    scene.paint((glints * colours[rng.integers(len(colours))]).clip(0, 255), blur(metal / 255, 0.5), "jewellery")


def _dye(rng: Random) -> np.ndarray:
    """Return a colour for cloth, often one that hair might have."""
    level = np.exp(rng.uniform(np.log(14), np.log(220)))
    warmth = rng.uniform(-0.3, 0.5) * np.array([1, -0.5, -0.7]) * (rng.random() < 0.7)
    return level * np.exp(rng.normal(0, rng.choice([0.03, 0.2, 0.4]), 3) + warmth)
