"""What the photo shows more finely than the guide can: strands, curls, creases and modelling."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, gradient, ramp
from sketchcbr.see.view import View, skin_colour


class Texture(NamedTuple):
    """Pictures are (H, W) float32 on the canvas unless said otherwise, and measured in log lightness."""

    flow: np.ndarray  # (2, H, W) doubled angles, as long as the strands are clear
    curl: np.ndarray  # 1 where strands turn every way
    locks: np.ndarray  # From −1 on a highlight to 1 in a parting between locks
    edges: np.ndarray  # 1 along a strong edge within the person
    rough: np.ndarray  # 0 on what is as smooth as skin, 1 on hair
    shade: np.ndarray  # How much darker a place is than the person around it
    light: np.ndarray  # (2H, 2W) log lightness
    creases: np.ndarray  # (2H, 2W), from −1 on a thin bright line to 1 on a thin dark one


def texture_of(view: View) -> Texture:
    mask, skin = view.mask, float(skin_colour(view.rgb, view.mesh).mean())
    table = np.log((np.arange(256) + 8 + 0.15 * skin) / (8 + 1.15 * skin), dtype=np.float32)
    grey = cv2.LUT(cv2.cvtColor(view.detail, cv2.COLOR_RGB2GRAY), table)
    gx, gy = gradient(grey)
    xx, xy, yy, light = (
        cv2.resize(image, mask.shape[::-1], interpolation=cv2.INTER_AREA) for image in (gx * gx, gx * gy, gy * gy, grey)
    )
    # One strong edge must not outvote many faint strands, nor the silhouette those inside it.
    energy = blur(xx + yy, 1.5)
    within = ramp(blur(mask, 2), 0.5, 0.9)
    weight = within / (energy + 2e-4)
    cosine, sine, total = (blur(part * weight, 2.2) for part in (yy - xx, -2 * xy, xx + yy))
    near, far = np.stack([cosine, sine]), np.stack([blur(cosine, 7), blur(sine, 7)])
    order = blur(cv2.magnitude(*near) + cv2.magnitude(*far), 8) / (blur(total, 8) + 1e-3)
    deep = cv2.erode(within, np.ones((7, 7), np.uint8))
    roughness = blur(np.abs(blur(light, 0.6) - blur(light, 2)).clip(0, 0.1) * deep, 6) / (blur(deep, 6) + 1e-3)
    curl = ramp(order, 0.68, 0.52)

    def darker(sigma: float) -> np.ndarray:
        return blur(light * mask, sigma) / (blur(mask, sigma) + 1e-3) - light

    slope = cv2.magnitude(*gradient(blur(light, 1.3)))
    locks = blur(darker(5), 0.7)
    creases = cv2.resize(blur(light, 1.6), grey.shape[::-1]) - blur(grey, 0.7)
    contrast = cv2.resize(np.sqrt(blur(energy, 2)) * 2.5 + 0.08, grey.shape[::-1])
    flow = (near + 1.5 * far) * (ramp(order, 0.45, 1.0) * ramp(roughness, 0.005, 0.02))
    return Texture(
        flow,
        curl,
        np.tanh(locks / (blur(np.abs(locks), 8) + 0.08)) * mask,
        np.tanh(3 * slope) * deep,
        ramp(roughness, 0.018, 0.034),
        blur(darker(14), 0.9),
        grey,
        (creases / contrast).clip(-1, 1),
    )
