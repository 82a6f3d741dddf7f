"""Measure an artist's habits on their drawings."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from sketchcbr.geometry import blur, doubled, ramp, shrunk
from sketchcbr.learn.marks.studies import Study
from sketchcbr.marks.habits import RANKS, TONED, Habits, Toned
from sketchcbr.marks.zones import tone_of
from sketchcbr.render.medium import Medium

USUAL, DARK = 0.45, 0.85  # Ranks among the drawings
FEATURES = ("features", "eyes", "brows", "nose", "lips")
WINDOW, PERIODS = 40, (3.3, 16)  # Fine pixels across a patch, and between the marks that are looked for in it
SPACINGS = (2.2, 7)  # Canvas pixels. Closer strokes could not be drawn.
RIGHT_HANDED = -1.05  # The slant that most hands have. Level hatching on a face looks like wrinkles.
GREYNESS = (0.33, 0.08)  # Of pencil and of a woodcut: the mean, over all ink, of how far it is from full
DOTTED = 0.4  # The share of light tone's ink that lies in dots, above which the artist stipples
TINTED = 14  # Levels between a colour's channels, under which it is a scanner's cast on grey


def blackest(studies: Sequence[Study]) -> float:
    """Return the ink of the artist's darkest marks."""
    return max(0.1, float(np.median([np.percentile(np.r_[own.ink[own.ink > 0.1], 0], 99.6) for own in studies])))


def measure(studies: Sequence[Study]) -> Habits:
    black = blackest(studies)
    inks = [(own.ink / np.float32(black)).clip(0, 1) for own in studies]
    hair, shade = (_rulings(studies, inks, zones) for zones in (("hair",), ("face", "body")))
    leaning = np.angle((shade[2] * np.exp(2j * shade[1])).sum())
    scanned = [(own.scanned / black).clip(0, 1) for own in studies]
    greyness = np.median([(ink * (1 - ink)).sum() / (ink.sum() + 1) for ink in scanned])
    return Habits(
        tones=_tones(studies, inks),
        strands=_spacing(hair),
        hatching=_spacing(shade),
        slant=float(np.angle(np.exp(1j * leaning) + 1.01 * np.exp(2j * RIGHT_HANDED)) / 2),
        dot=_dot(studies, inks),
        hardness=float(ramp(greyness, *GREYNESS)),
        medium=_medium(studies, black),
    )


def _tones(studies: Sequence[Study], inks: Sequence[np.ndarray]) -> dict[Toned, np.ndarray]:
    found: dict[Toned, list[np.ndarray]] = {zone: [] for zone in TONED}
    for own, ink in zip(studies, inks, strict=True):
        drawn, tone = blur(shrunk(ink, 2), 1), tone_of(shrunk(ink, 2), own.zones.hair)
        for zone in TONED:
            picture, within, least = (drawn, own.zones.features, 60) if zone in FEATURES else (tone, 1, 300)
            if (inside := getattr(own.zones, zone) * within * own.valid > 0.7).sum() > least:
                found[zone].append(np.quantile(picture[inside], RANKS).clip(0, 1))
    blank = [np.zeros(len(RANKS))]
    found["hair"] = found["hair"] or found["brows"]  # An artist of bald men must still draw hair.
    return {zone: np.quantile(own or blank, (USUAL, DARK), axis=0).astype(np.float32) for zone, own in found.items()}


def _rulings(studies: Sequence[Study], inks: Sequence[np.ndarray], zones: Sequence[str]) -> np.ndarray:
    """Return (3, N): the spacing, angle and strength of the strongest wave in each patch of some zones."""
    down, across = np.meshgrid(fft.fftfreq(2 * WINDOW), fft.rfftfreq(2 * WINDOW), indexing="ij")
    pitch, fade = np.hypot(across, down), np.outer(*[np.hanning(WINDOW).astype(np.float32)] * 2)
    emphasis = pitch**0.75 * (pitch < 1 / PERIODS[0]) * (pitch > 1 / PERIODS[1])  # Shapes outweigh marks otherwise.
    found = [np.array([[4.0], [RIGHT_HANDED], [1e-6]])]  # For a zone without marks
    for own, ink in zip(studies, inks, strict=True):
        inside = doubled(sum(getattr(own.zones, zone) for zone in zones) * own.valid)
        patches, shares = (sliding_window_view(part, fade.shape)[::20, ::20] for part in (ink - blur(ink, 5), inside))
        if (chosen := shares.mean((2, 3)) > 0.9).any():
            spectra = np.abs(fft.rfft2(patches[chosen] * fade, (2 * WINDOW,) * 2))
            waves = (spectra * emphasis).reshape(len(spectra), -1)
            peak = np.array([own.flat[waves.argmax(1)] for own in (down, across)])
            spacing = 0.5 / (np.hypot(*peak) + 1e-6) * np.where(_overtone(spectra, peak), 2, 1)
            found.append(np.stack([spacing, np.arctan2(*peak) + np.pi / 2, waves.max(1)]))
    return np.hstack(found)


def _overtone(spectra: np.ndarray, peak: np.ndarray) -> np.ndarray:
    """Tell for each patch whether its wave is the second harmonic of thin lines: half its pitch stands out too."""
    half, between, whole = (
        spectra[np.arange(len(spectra)), *np.rint(share * peak * 2 * WINDOW).astype(int)] for share in (0.5, 0.75, 1)
    )
    return (half > whole) & (half > 5 * between)


def _spacing(rulings: np.ndarray) -> float:
    return float(np.clip(np.quantile(rulings[0], 0.4, weights=rulings[2], method="inverted_cdf"), *SPACINGS))


def _dot(studies: Sequence[Study], inks: Sequence[np.ndarray]) -> float:
    """Return the radius of the artist's dots, if light tone is mostly made of them."""
    sizes = []  # For each inked pixel in light tone, the area of its dot or 0
    for own, ink in zip(studies, inks, strict=True):
        light = (doubled((own.zones.face + own.zones.body + own.zones.hair) * own.valid) > 0.7) & (blur(ink, 6) < 0.3)
        _, blots, boxes, _ = cv2.connectedComponentsWithStats((ink > 0.45).astype(np.uint8))
        width, height, area = boxes[:, 2:].T
        rounded = (np.maximum(width, height) < 1.6 * np.minimum(width, height)) & (area > 0.48 * width * height)
        sizes.append((area * (rounded & (area < 200)))[blots[light & (blots > 0)]])
    areas = np.concatenate([[0], *sizes])
    return float(np.sqrt(np.median(areas[areas > 0]) / np.pi) / 2) if (areas > 0).mean() > DOTTED else 0.0


def _medium(studies: Sequence[Study], black: float) -> Medium:
    """Grey paper is white paper in poor light. Where drawings differ, the most typical one's colours are taken."""

    def colour_of(own: Study, low: float, high: float) -> np.ndarray:
        least, most = np.quantile(own.scanned, (low, high))
        return np.median(own.colours[(own.scanned >= least) & (own.scanned <= most)], axis=0)

    each = np.array([(colour_of(own, 0, 0.15), colour_of(own, 0.99, 1)) for own in studies])
    paper, ink = each[np.abs(each[:, None] - each).sum((1, 2, 3)).argmin()]
    if np.ptp(paper) < TINTED:
        paper, ink = np.full(3, 255), ink * 255 / paper.clip(1)
        ink = ink if np.ptp(ink) >= TINTED else np.full(3, 255 * (1 - black))
    ink, paper = (tuple(np.rint(colour).clip(0, 255).astype(int).tolist()) for colour in (ink, paper))
    return Medium(ink, paper)
