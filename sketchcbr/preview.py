"""The live portrait. Real portraits serve as key frames, and the face's points carry them from frame to frame.

A portrait drawn afresh has other strokes, however little the sitter has moved. So each place keeps its key frame for
as long as that still looks like the sitter: a blink changes the eyes, and leaves the hair alone.
"""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from PIL import Image

from sketchcbr.artist.model import Artist
from sketchcbr.cores import serial_blas
from sketchcbr.geometry import blur, chain, invert, ramp, remap, resample, shrunk, similarity, transform, warp_map, zoom
from sketchcbr.memory import WORK
from sketchcbr.options import Options
from sketchcbr.pipeline import draw
from sketchcbr.see.landmarks import SKIN
from sketchcbr.see.track import Pose, find_pose, next_pose

SIZE = 512
COARSE = 4  # Pixels of the picture to one of the maps in which frames are compared
MAP, TO_MAP = (SIZE // COARSE,) * 2, zoom((-0.5, -0.5), 1 / COARSE)
STYLE = ("darkness", "detail", "exaggeration", "seed", "ink")  # The options that it follows, besides the paper
MAX_KEYS = 4
KEY_BYTES = 80_000_000  # While one is drawn
OLDEST = 20  # Frames after which a key frame is drawn anyway, to find what has come in from beside the person
FREE, FARTHEST = 0.08, 0.2  # Pupil distances that the head moves in the picture: unfollowed, and at the most
EASE = 0.15  # The share of its way that the framing goes in a frame
MISFIT = 0.08  # The difference of log lightness from which a place no longer looks like the sitter
LOYALTY = 0.03  # By how much another key frame must fit better than the one that is shown
DISTRUST = 1  # Of an older one that fits badly. Where none fits, the newest is better than scraps of all.
STALE = 0.003  # The share of the picture that must misfit for a new key frame
FADE = 0.6  # The share of a place that goes over to the better key frame in one frame


@dataclass(eq=False)
class Key:
    """The portrait of one frame."""

    picture: np.ndarray  # (SIZE, SIZE) uint8, or with three channels
    points: np.ndarray  # (N, 2), the pose's in the picture
    unit: float  # The face's size there
    lightness: np.ndarray  # A map of the frame, over the picture
    person: np.ndarray  # Likewise, 1 on what was drawn
    share: np.ndarray = field(default_factory=lambda: np.zeros(MAP, np.float32))  # A map of where it is on show

    @staticmethod
    def of(pose: Pose, artist: Artist, options: Options) -> Key:
        sitter = replace(pose.sitter)  # So that its view is not kept
        with WORK.taking(KEY_BYTES):
            result, view = draw([sitter], artist, options), sitter.head
            picture = np.asarray(result.image)
        to_picture = similarity(pose.face, result.on_image((pose.face + 0.5) / sitter.photo.shape[1::-1]))
        to_map = chain(to_picture, TO_MAP)
        person = resample(view.mask * view.inside, chain(invert(view.from_photo), to_map), MAP, 0)
        points, unit = transform(to_picture, pose.points), sitter.unit * np.hypot(*to_picture[:, 0])
        return Key(picture, points, unit, _lightness(pose, to_map), person)

    def framing(self, pose: Pose) -> np.ndarray:
        """Return the middle and the half side of the square that frames a pose as this picture frames its own."""
        scale = pose.sitter.unit / self.unit
        return np.r_[pose.points.mean(0) + ((SIZE - 1) / 2 - self.points.mean(0)) * scale, SIZE / 2 * scale]


class Preview:
    """One visitor's stream. Another thread may `catch_up` while frames go on being shown."""

    def __init__(self) -> None:
        self._style: tuple[Artist, Options] | None = None
        self._pose: Pose | None = None
        self._keys: list[Key] = []  # The oldest first. Each sitter and style has a list of its own.
        self._framing = np.zeros(3)  # As `Key.framing` returns it
        self._age = 0  # Frames since the last key frame
        self.behind = False  # Whether it needs another

    @serial_blas()
    def __call__(self, frame: np.ndarray, artist: Artist, options: Options | None = None) -> Image.Image | None:
        """Return the portrait in the next frame, or None if that shows no face."""
        style = artist, _for_preview(options or Options())
        followed = self._pose and next_pose(self._pose, frame)
        if not (pose := followed or find_pose(frame)):
            self._pose, self.behind = None, False
            return None
        if not followed or style != self._style:
            first = Key.of(pose, *style)
            self._keys, self._style, self._framing, self._age = [first], style, first.framing(pose), 0
        self._pose, self._age = pose, self._age + 1
        if len(self._keys) > MAX_KEYS:
            self._keys.remove(min(self._keys[:-1], key=lambda key: key.share.sum()))
        keys = list(self._keys)
        to_picture = self._reframe(pose, keys)
        places = [warp_map(key.points, transform(to_picture, pose.points), (SIZE, SIZE), 8, slack=5) for key in keys]
        misfit = _share_out(keys, places, _lightness(pose, chain(to_picture, TO_MAP)))
        self.behind = misfit > STALE or self._age > OLDEST
        return Image.fromarray(_blended(keys, places))

    def catch_up(self) -> None:
        """If it is behind, draw the latest frame, which takes as long as any portrait."""
        keys, pose, style = self._keys, self._pose, self._style
        if self.behind and pose and style:
            keys.append(Key.of(pose, *style))
            self._age, self.behind = 0, False

    def _reframe(self, pose: Pose, keys: list[Key]) -> np.ndarray:
        """Let the framing drift after the head, and return the (2, 3) matrix from the frame to the picture."""
        on_show, unit = [(key.share * key.person).sum() + 1 for key in keys], pose.sitter.unit
        wanted = np.average([key.framing(pose) for key in keys], axis=0, weights=on_show)
        off = (self._framing - wanted) / unit
        off -= EASE * (off - off.clip(-FREE, FREE))
        self._framing = wanted + unit * off.clip(-FARTHEST, FARTHEST)
        middle, half = self._framing[:2], self._framing[2]
        return zoom(middle - half, SIZE / (2 * half))


def _for_preview(options: Options) -> Options:
    paper = None if options.paper == "none" else options.paper
    return Options(size=SIZE, paper=paper, **{name: getattr(options, name) for name in STYLE})


def _lightness(pose: Pose, to_map: np.ndarray) -> np.ndarray:
    """Return a map of log lightness against the skin's, which is alike for every skin tone and exposure."""
    grey = blur(resample(cv2.cvtColor(pose.sitter.photo, cv2.COLOR_RGB2GRAY), to_map, MAP).astype(np.float32), 0.8)
    skin = remap(grey, transform(to_map, pose.sitter.mesh[None, SKIN, :2])).mean() + 1
    return np.log(grey / skin + 0.3)  # The floor keeps the noise of deep shadow small.


def _share_out(keys: list[Key], places: list[np.ndarray], lightness: np.ndarray) -> float:
    """Move each place towards the key frame that is most like it now. Return the share of them that none fits."""
    maps = [(key, transform(TO_MAP, shrunk(own, COARSE))) for key, own in zip(keys, places, strict=True)]
    person = np.max([remap(key.person, own) for key, own in maps], axis=0)
    misfits = np.array([blur(np.abs(remap(key.lightness, own) - lightness) * person, 3) for key, own in maps])
    costs = misfits - LOYALTY * np.array([key.share for key in keys])
    costs[:-1] += DISTRUST * (misfits[:-1] - MISFIT / 2).clip(0)
    best = costs.argmin(0)
    for number, key in enumerate(keys):
        won = blur((best == number).astype(np.float32), 1.5)
        key.share = ramp(key.share + FADE * (won - key.share), 0.02, 0.98)  # So that a fade comes to an end
    return float((misfits.min(0) > MISFIT).mean())


def _blended(keys: list[Key], places: list[np.ndarray]) -> np.ndarray:
    """Return the key frames, each read at its (SIZE, SIZE, 2) places, in their shares."""
    picture, covered = np.zeros_like(keys[0].picture), np.zeros((SIZE, SIZE), np.float32)
    for key, own in zip(keys, places, strict=True):
        if key.share.any():
            carried = cv2.remap(key.picture, own, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            share = cv2.resize(key.share, (SIZE, SIZE))
            picture = cv2.blendLinear(picture, carried, covered, share)
            covered += share
    return picture
