"""Fit the pencil to an artist: draw their sitters, compare with their drawings, adjust, and draw again."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import get_type_hints

import cv2
import numpy as np
from joblib import Parallel, delayed

from sketchcbr.draw.portrait import Plan, draw
from sketchcbr.draw.strokes import Hand, Strokes
from sketchcbr.draw.trace import split, trace
from sketchcbr.geometry import blur, resample, zoom
from sketchcbr.learn.pairs import Pair
from sketchcbr.metrics import block_texture
from sketchcbr.render.page import Figure, Page

FACTORS = (1.5, 1.35, 1.2, 1.1)  # How far each round moves a setting
SEARCHED = [field.name for field in fields(Hand) if field.name not in ("length", "line_threshold")]
ROUNDS = len(FACTORS) * len(SEARCHED)


def fit_hand(pairs: Sequence[Pair], plans: Sequence[Plan]) -> Iterator[Hand]:
    """Yield ever better hands, `ROUNDS` of them, by a search along one setting at a time."""
    trials = [_Trial(pair, plan) for pair, plan in zip(pairs, plans, strict=True)]
    # Lines much fainter than the artist's usual ones are the guide's doubts, which no score tells from detail.
    threshold = 0.2 * float(
        np.percentile(np.concatenate([plan.lines[plan.face > 0.5] for plan in plans]), 97)
    )
    hand = _with(Hand(), "line_threshold", threshold)
    # Traced strokes break where they cross, so the longer ones tell of the true length.
    traced = [
        trace(split(pair.neutral)[1], plan.hair < 0.5, hand).ends
        for pair, plan in zip(pairs, plans, strict=True)
    ]
    lengths = np.concatenate([[10], *(np.diff(ends, prepend=0) for ends in traced)])
    hand = _with(hand, "length", 1.5 * float(np.percentile(lengths, 90)))
    with Parallel(-1, require="sharedmem") as parallel:

        def error(hand: Hand) -> float:
            return float(np.mean(parallel(delayed(trial.error)(hand) for trial in trials)))

        least = error(hand)
        for factor in FACTORS:
            for name in SEARCHED:
                start = hand
                for step in (factor, 1 / factor):
                    while (
                        tried := _with(
                            hand, name, getattr(hand, name) * step ** (0.3 if name == "darkness" else 1)
                        )
                    ) != hand and (found := error(tried)) < least:
                        hand, least = tried, found
                    if hand != start:
                        break
                yield hand


def _with(hand: Hand, name: str, value: float) -> Hand:
    low, high = get_type_hints(Hand, include_extras=True)[name].__metadata__[0].metadata
    return replace(hand, **{name: round(float(np.clip(value, low.ge, high.le)), 4)})


class _Trial:
    """One pair, at the resolution of its scan, ready to judge a hand."""

    def __init__(self, pair: Pair, plan: Plan) -> None:
        self.plan, scale = plan, float(np.clip(pair.density, 0.7, 1.5))
        self.to_page = zoom((-0.5, -0.5), scale)
        self.size = (round(pair.view.shape[1] * scale), round(pair.view.shape[0] * scale))
        self.zones = np.stack(
            [
                resample(z * pair.valid, self.to_page, self.size[::-1]).ravel()
                for z in (
                    plan.face,
                    (1 - plan.face) * plan.hair,
                    (1 - plan.face) * (1 - plan.hair) * plan.view.mask,
                )
            ]
        )
        self.zones /= self.zones.sum(1, keepdims=True) + 500
        self.valid = resample(pair.valid, self.to_page, self.size[::-1])
        self.target = self._look(255 - 255 * pair.neutral_at(self.to_page, self.size[::-1]))

    def _look(self, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return Scoot's texture, and in face, hair and clothes the ink and its contrast at three scales."""
        ink = (1 - np.float32(grey) / 255) * self.valid
        soft, softer, softest = blur(ink, 0.7), blur(ink, 1.5), blur(ink, 3.5)
        bands = np.stack(
            [
                ink,
                ink**2,
                (ink - soft) ** 2,
                (soft - softer) ** 2,
                (softer - softest) ** 2,
                np.float32(ink > 0.05) * 0.1,
            ]
        )
        return block_texture(cv2.convertScaleAbs(255 - 255 * ink)), np.sqrt(
            self.zones @ bands.reshape(len(bands), -1).T.clip(0)
        ) * (1, 1, 4, 4, 4, 1)

    def error(self, hand: Hand) -> float:
        *strokes, tone = draw(self.plan, hand)
        page = Page(
            self.size, [Figure(Strokes.join(*strokes), tone, self.plan.view.shape, self.to_page)], hand.grain
        )  # type: ignore[arg-type]
        texture, bands = self._look(np.asarray(page.image()))
        return float(
            np.log1p(np.linalg.norm(texture - self.target[0])) + 1.0 * np.linalg.norm(bands - self.target[1])
        )
