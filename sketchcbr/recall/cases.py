"""An artist's cases, warped to the artist's mean face and cut into nine regions (Jin §4; Chen §2.1)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from sketchcbr.geometry import blur, fill, pixel_grid, remap, warp_map
from sketchcbr.recall.features import describe
from sketchcbr.see.landmarks import POINTS, REGION_OF_POINT, REGIONS
from sketchcbr.stored import array, require

FACE = (160, 160)  # The mean face's frame
MAX_CASES = 2000


class Region(NamedTuple):
    """One of the nine regions of the mean face."""

    box: tuple[slice, slice]  # In the frame
    inside: np.ndarray  # (h, w) bool, within the box
    sample: np.ndarray  # Indices into the flattened box: the pixels on which pictures are compared
    points: np.ndarray  # Which of the 67 points are its own
    weight: np.ndarray  # FACE float32: its feathered share of each pixel

    def pixels(self, image: np.ndarray) -> np.ndarray:
        """Return the sampled pixels of a picture in the frame."""
        return image[self.box].ravel()[self.sample]


@dataclass(frozen=True, eq=False)
class MeanFace:
    """The mean shape, and the warp G that takes any face to it."""

    points: Annotated[np.ndarray, array("float64", len(POINTS), 2, within=(0, FACE[0]))]

    def __post_init__(self) -> None:
        require(np.bincount(self.labels.ravel() + 1, minlength=10)[1:].min() >= 40, "the mean face is no face")

    @cached_property
    def nearest(self) -> np.ndarray:
        """The region of each pixel's nearest point."""
        return REGION_OF_POINT[KDTree(self.points).query(pixel_grid(FACE))[1]]

    @cached_property
    def labels(self) -> np.ndarray:
        """`nearest`, but −1 beyond a margin around the points' outline."""
        outline = fill(FACE, cv2.convexHull(self.points.astype(np.float32))[:, 0])
        return np.where(cv2.dilate(outline, np.ones((9, 9), np.uint8)) > 0, self.nearest, -1)

    @cached_property
    def regions(self) -> list[Region]:
        regions = []
        for n in range(len(REGIONS)):
            own = self.labels == n
            left, top, width, height = cv2.boundingRect(own.astype(np.uint8))
            box = (slice(top, top + height), slice(left, left + width))
            sample, points = (np.flatnonzero(own[box])[:: 1 + own.sum() // 2500], np.flatnonzero(n == REGION_OF_POINT))
            regions.append(Region(box, own[box].copy(), sample, points, blur(own.astype(np.float32), 2.0)))
        return regions

    @cached_property
    def cover(self) -> np.ndarray:
        """1 within the face, feathered to 0 around it."""
        return np.sum([region.weight for region in self.regions], axis=0)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return a picture in which each region has its value."""
        return sum(r.weight * float(value) for r, value in zip(self.regions, values, strict=True)) / (self.cover + 1e-6)

    def to_mean(self, points: np.ndarray) -> np.ndarray:
        """Return the map for `remap` from a canvas with these 67 points to the frame."""
        return warp_map(points, self.points, FACE)

    def paste(self, image: np.ndarray, points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Warp a picture in the frame onto an empty canvas, where the face has these points: G⁻¹."""
        canvas, margin = np.zeros(shape, np.float32), 24  # `cover` ends about 10 pixels beyond the points.
        left, top = (points.min(0) - margin).clip(0).astype(int)
        right, bottom = (points.max(0) + margin).clip(0).astype(int)
        if (part := canvas[top:bottom, left:right]).size:
            part[:] = remap(image * self.cover, warp_map(self.points, points - (left, top), part.shape), 0)
        return canvas


class RegionCases(NamedTuple):
    """All cases of one region, ready for retrieval."""

    photos: np.ndarray  # (N, P) float32, the region's sampled pixels
    sketches: np.ndarray  # (N, h, w) float32 ink
    inks: np.ndarray  # (N, P) float32, the sketches' sampled pixels
    points: np.ndarray  # (N, k, 2)
    features: np.ndarray  # (N, D) τ of the photos

    def only(self, chosen: np.ndarray) -> RegionCases:
        return RegionCases(*(part[chosen] for part in self))


@dataclass(frozen=True, eq=False)
class Cases:
    """The case library. In a merged artist, each region of each picture is the mean of its own group."""

    face: MeanFace
    photos: Annotated[np.ndarray, array("uint8", None, *FACE)]  # Evened-out grey
    sketches: Annotated[np.ndarray, array("uint8", None, *FACE)]  # Neutral ink
    shapes: Annotated[np.ndarray, array("float32", None, len(POINTS), 2, within=(-500, 500))]  # Q(I), aligned
    shifts: Annotated[np.ndarray, array("float32", None, len(POINTS), 2, within=(-500, 500))]  # Q(S) − Q(I)
    counts: Annotated[np.ndarray, array("int32", None, len(REGIONS), within=(1, 1e6))]  # Pairs in each mean
    secret_weights: bool = False  # Whether its means are those of `learn.merging`, and not plain ones

    def __post_init__(self) -> None:
        lengths = {len(part) for part in (self.photos, self.sketches, self.shapes, self.shifts, self.counts)}
        require(len(lengths) == 1 and 0 < len(self.photos) <= MAX_CASES, "the cases do not add up")

    @property
    def merged(self) -> bool:
        return bool(self.counts.min() > 1)

    @property
    def pairs(self) -> int:
        return int(self.counts[:, 0].sum())

    @cached_property
    def by_region(self) -> list[RegionCases]:
        return [region_cases(r, self.photos, self.sketches, self.shapes) for r in self.face.regions]


def region_cases(region: Region, photos: np.ndarray, sketches: np.ndarray, shapes: np.ndarray) -> RegionCases:
    """Cut one region out of (N, *FACE) pictures in [0, 255] and (N, 67, 2) shapes."""
    photos, sketches = (
        np.asarray(stack[:, *region.box], np.float32) * np.float32(1 / 255) for stack in (photos, sketches)
    )
    points = shapes[:, region.points]
    features = np.stack([describe(photo, region.inside, own) for photo, own in zip(photos, points, strict=True)])
    pixels, inks = (np.ascontiguousarray(s.reshape(len(s), -1)[:, region.sample]) for s in (photos, sketches))
    return RegionCases(pixels, sketches, inks, points, features)
