"""How hair lies in a photo: its direction, its curls, and its light and dark locks."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchcbr.geometry import blur, ramp


class Texture(NamedTuple):
    flow: np.ndarray  # (H, W, 2) doubled angles, as long as the strands are clear
    curl: np.ndarray  # (H, W), 1 where strands turn every way
    locks: np.ndarray  # (H, W), from −1 on a highlight to 1 in a parting between locks


def texture(detail: np.ndarray, mask: np.ndarray) -> Texture:
    """Measure the structure tensor of a photo at twice the resolution of its person `mask`."""
    grey = cv2.LUT(cv2.cvtColor(detail, cv2.COLOR_RGB2GRAY), np.log(np.arange(20, 276, dtype=np.float32)))
    gx, gy = (cv2.Scharr(grey, cv2.CV_32F, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    xx, xy, yy, light = (
        cv2.resize(image, mask.shape[::-1], interpolation=cv2.INTER_AREA)
        for image in (gx * gx, gx * gy, gy * gy, grey)
    )
    # One strong edge must not outvote many faint strands, nor the silhouette those inside it.
    weight = ramp(blur(mask, 2), 0.5, 0.9) / (blur(xx + yy, 1.5) + 1.5e-4)
    near = blur(cv2.merge([(yy - xx) * weight, -2 * xy * weight, (xx + yy) * weight]), 2.2)
    far = blur(near, 7)
    flow = near[..., :2] + 1.5 * far[..., :2]
    curl = ramp(np.hypot(far[..., 0], far[..., 1]) / (far[..., 2] + 1e-3), 0.3, 0.13) * ramp(
        far[..., 2], 0.35, 0.6
    )
    locks = blur(light * mask, 5) / (blur(mask, 5) + 1e-3) - blur(light, 0.7)
    return Texture(flow, curl, np.tanh(locks / (blur(np.abs(locks), 8) + 0.08)) * mask)
