"""Tell the sitter from the background and from other people."""

import cv2
import numpy as np

from sketchcbr.geometry import chain, fill, invert, pixel_grid, ramp, remap, resample, transform, zoom
from sketchcbr.see import detect, landmarks


def person_mask(
    photo: np.ndarray, mesh: np.ndarray, unit: float, corners: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sitter's float32 mask between `corners`, and the matrix from the photo to it."""
    mask, to_mask = _segment(photo, mesh, corners)
    places = pixel_grid(mask.shape).view(np.complex64)[..., 0]
    points, size = transform(to_mask, mesh) @ (1, 1j), float(unit * to_mask[0, 0])
    skull = complex(points[[234, 454, 10]].mean())
    own = np.abs(places - skull) / size
    crowded = bool((np.hypot(*(others[:, :2] - mesh.mean(0)).T) < 7 * unit).any())
    if crowded or ((mask > 0.15) & (mask < 0.85)).sum() > 1.2 * size**2:
        # A closer look sheds background and bystanders. It may shed a hat too, so only a crowd is worth that risk.
        near = (mesh.mean(0) + unit * np.array([(-2.2, -2.2 - 0.5 * crowded), (2.2, 2.2)])).clip(*corners)
        second, to_second = _segment(photo, mesh, near)
        second = resample(second, chain(invert(to_second), to_mask), mask.shape)
        down = (places.imag - skull.imag) / size
        doubt = 1 if crowded else np.maximum(ramp(mask, 0.9, 0.7), ramp(own, 1.8, 2.2)) * ramp(down, -1.0, -0.4)
        mask = mask * (1 - doubt * (1 - second) * ramp(down, 2.2, 1.6))
    for x, y, side, *_ in others:  # Beyond the skull, each pixel belongs to the nearest face, in face widths.
        distance = np.abs(places - complex(*transform(to_mask, np.array([x, y])))) / float(side * to_mask[0, 0])
        nearer = ramp(distance - own / detect.BOX, -0.1, 0.1)
        mask = mask * np.maximum(nearer, ramp(own, 1.7, 1.5) * ramp(distance, 0.45, 0.6))
    face = fill(mask.shape, transform(to_mask, mesh[landmarks.OVAL]))
    mask = np.maximum(mask, face)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (min(int(size / 4), 20) | 1,) * 2)
    parts = cv2.connectedComponents(cv2.erode((mask > 0.5).astype(np.uint8), disc))[1]
    attached = cv2.dilate((parts == parts[face >= face.max()].max()).astype(np.uint8), disc, iterations=2)
    return ramp(mask, 0.25, 0.85) * attached, to_mask


def _segment(photo: np.ndarray, mesh: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    extent = np.maximum(corners[1] - corners[0], 1)
    to_mask = zoom(corners[0], 256 / extent.max())
    width, height = np.rint(extent * 256 / extent.max()).astype(int).clip(8)
    crop = resample(photo, to_mask, (height, width))
    skin = remap(crop, transform(to_mask, mesh[None, landmarks.SKIN])).mean()
    brightened = cv2.convertScaleAbs(crop, alpha=np.clip(130 / (skin + 1), 1, 2))  # It loses dim people.
    return detect.segment(brightened), to_mask
