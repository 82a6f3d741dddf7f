"""Make one training pair into many: other light, skin, cameras, framing and spectacles."""

import cv2
import numpy as np

from sketchcbr.geometry import blur, fill, invert, pixel_grid, ramp, remap, shrunk, transform
from sketchcbr.imagine import guide
from sketchcbr.see import landmarks
from sketchcbr.see.view import UNIT, even_out


def example(
    rgb: np.ndarray, layers: np.ndarray, mesh: np.ndarray, side: int, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return a random crop's guide inputs, and its ink, direction (2), clean lightness and weight.

    `layers` are those of a `Pair`.
    """
    margin = 24  # Skin is measured, and contrast blurred, a little outside the crop.
    big_hair = rng.random() < 0.25
    centre = (
        mesh[landmarks.POINTS].mean(0) + rng.normal((0, -0.25 - 0.9 * big_hair), (0.55 + 0.4 * big_hair, 0.7)) * UNIT
    )
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 9), np.exp(rng.uniform(-0.2, 0.1)))
    matrix[:, 2] += side / 2 + margin - centre
    size = side + 2 * margin
    if rng.random() < 0.5:
        matrix[0] = (0, 0, size - 1) - matrix[0]
    ink, mask, valid = cv2.split(layers * np.float32(1 / 255))
    photo = rgb.astype(np.float32)
    if rng.random() < 0.16:
        photo, frame, _, dark = spectacles(photo, mesh, rng)
        pressure = np.percentile(ink[ink > 0.15], 85) if ink.max() > 0.15 else 0.5
        ink += dark * (0.75 * pressure - ink)
        ink += frame * (pressure - ink)
    clean = even_out(photo.astype(np.uint8), mesh)[..., 0]
    colour = even_out(camera(_relight(photo, mask, mesh, rng), rng), mesh)
    if rng.random() < 0.3:  # The mask is often loose or tight.
        mask = ramp(blur(mask, rng.uniform(2, 6)), *sorted(rng.uniform((0, 0.55), (0.45, 1))))
    places = np.asarray(transform(invert(matrix), pixel_grid((size, size))), np.float32)
    places = _big_hair(places, mesh, rng) if big_hair else places
    colour, mask, ink, clean = (remap(image, places) for image in (colour, mask, ink, clean))
    mesh = transform(matrix, mesh)
    weight = remap(valid, places, 0) * (1 + fill((size, size), mesh[landmarks.OVAL]))
    x = guide.inputs(colour, mask, mesh + rng.normal(0, 0.4, 2))
    lightness = np.clip(0.25 - 0.35 * clean, 0, 1) * mask
    ink = ink * guide.near_person(mask)
    target = np.dstack([ink, guide.direction(ink), lightness, weight])
    crop = np.s_[margin:-margin, margin:-margin]
    return {name: plane[crop] for name, plane in x.items()}, target[crop]


def _big_hair(places: np.ndarray, mesh: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Stretch the hair away from the face. Otherwise all that is far from it is learned as clothes."""
    middle = np.asarray(mesh[168], np.float32)
    offsets = places - middle
    distance = np.hypot(offsets[..., 0], offsets[..., 1]) + 1e-3
    beyond = np.maximum(distance - 1.3 * UNIT, 0) * ramp(offsets[..., 1] / distance, 0.7, 0.1)
    return middle + offsets * (1 - rng.uniform(0.4, 0.7) * beyond / distance)[..., None]


def _relight(photo: np.ndarray, mask: np.ndarray, mesh: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    offsets = (pixel_grid(photo.shape) - mesh[1].astype(np.float32)) / UNIT
    gain = np.ones(photo.shape[:2], np.float32)
    if rng.random() < 0.35:  # Darker skin under unchanged hair: darken what has the skin's colour.
        colour = blur(even_out(photo.astype(np.uint8), mesh), 1)
        skin = ramp(colour[..., 0], -0.9, -0.3) * ramp(np.abs(colour[..., 1]), 0.3, 0.12)
        shine = ramp(colour[..., 0], 0.08, 0.35) * rng.uniform(0, 0.6)  # Highlights stay bright.
        gain *= 1 - skin * (1 - shine) * mask * rng.uniform(0.25, 0.65)
    if rng.random() < 0.35:  # Side light, soft or hard.
        angle = rng.normal(0, 0.5) + np.pi * rng.integers(2)
        across = offsets @ np.array([np.cos(angle), np.sin(angle)], np.float32) + rng.normal(0, 0.3)
        gain *= 1 - rng.uniform(0.2, 0.7) * (0.5 + 0.5 * np.tanh(across * rng.uniform(0.7, 4)))
    return photo * gain[..., None]


def camera(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.12:
        photo = cv2.transform(photo, np.full((3, 3), 1 / 3))
    exposure = np.exp(rng.normal(-0.1, 0.25) + rng.normal(0, 0.06, 3))
    table = 255 * (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.2)) * exposure
    photo = cv2.LUT(cv2.convertScaleAbs(photo), table.astype(np.float32)[:, None])
    focus = rng.random()
    if focus < 0.2:
        photo = blur(photo, rng.uniform(0.6, 1.6))
    elif focus < 0.65:  # Today's photos are crisper than the data set's.
        photo = photo + (photo - blur(photo, rng.uniform(0.7, 1.3))) * rng.uniform(0.3, 2)
    if rng.random() < 0.35:
        noise = rng.standard_normal(photo.shape[:2], np.float32) * rng.uniform(1, 7)
        photo = photo + blur(noise, rng.uniform(0.3, 0.9))[..., None]
    return photo.clip(0, 255).astype(np.uint8)


def spectacles(photo: np.ndarray, mesh: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return the photo with spectacles, their frame, their glass, and that glass again if it is dark.

    Too few sitters wear any for thin ones to be learned.
    """
    eyes = mesh[[468, 473]] @ (1, 1j)
    across, turn = eyes[1] - eyes[0], np.linspace(0, 2 * np.pi, 41)
    squareness, (wide, tall) = rng.uniform(0.45, 1), rng.uniform((0.36, 0.2), (0.46, 0.42))
    x, y = (np.sign(wave) * np.abs(wave) ** squareness for wave in (np.cos(turn), np.sin(turn)))
    drop = 1j * rng.uniform(0, 0.14) + rng.normal(0, 0.03)
    lenses = [
        eye + across * (wide * x + 1j * tall * y + drop + out) for eye, out in zip(eyes, (-0.03, 0.03), strict=True)
    ]
    temples = mesh[[127, 356]] @ (1, 1j)
    wires = [*lenses, np.array([lenses[0][38], lenses[1][22]])]
    wires += [np.array([lenses[0][23], temples[0]]), np.array([lenses[1][37], temples[1]])]
    thickness = int(rng.choice([2, 2, 3, 4, 6, 9, 12]))
    frames = np.zeros((2 * photo.shape[0], 2 * photo.shape[1]), np.uint8)
    paths = [np.asarray(np.column_stack([wire.real, wire.imag]) * 32 + 8, np.int32) for wire in wires]
    cv2.polylines(frames, paths, False, 255, thickness, cv2.LINE_8, 4)
    frame = shrunk(frames, 2) * np.float32(1 / 255)
    shade = rng.uniform(0, 70) if thickness > 4 or rng.random() < 0.7 else rng.uniform(90, 255)
    cover = blur(frame, 0.6)[..., None] * rng.uniform(0.55 if thickness < 5 else 0.9, 1)
    glass = fill(photo.shape, *(np.column_stack([lens.real, lens.imag]) for lens in lenses))
    dark = glass * (rng.random() < 0.15)
    photo = photo * (1 - dark[..., None] * rng.uniform(0.85, 0.97))
    photo = photo + cover * (np.asarray(shade * rng.uniform(0.7, 1, 3), np.float32) - photo)
    return photo.astype(np.float32), frame, glass, dark
