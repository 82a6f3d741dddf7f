"""A line of text under the portrait. matplotlib shapes it and orders its directions."""

import base64
import io
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np

from sketchcbr.fonts import FONTS, font_for

_MEASURED = 100  # The size at which a line's length is taken


@dataclass(frozen=True)
class Caption:
    text: str
    x: float  # Of its middle, in pixels from the page's left edge
    y: float  # Of its baseline, from the top edge
    size: float  # Pixels to the em

    @staticmethod
    def fitted(text: str, x: float, y: float, size: float, room: float) -> Caption:
        """Return a caption that is made smaller if it would be longer than `room`."""
        return Caption(text, x, y, min(size, room * _MEASURED / max(_length(text), 1)))

    @property
    def font(self) -> Path:
        return font_for(self.text)

    @property
    def length(self) -> float:
        return _length(self.text) * self.size / _MEASURED

    def scaled(self, scale: float) -> Caption:
        return Caption(self.text, self.x * scale, self.y * scale, self.size * scale)

    def stamp(self, light: np.ndarray, level: int) -> None:
        """Write on an (H, W) uint8 page, in its `level` of light."""
        font = _set(self.text, max(self.size, 1))
        font.draw_glyphs_to_bitmap()
        cover = font.get_image() / np.float32(255)
        top = max(0, round(self.y + font.get_descent() / 64) + 1 - len(cover))
        left = max(0, round(self.x - cover.shape[1] / 2))
        part = light[top:, left:][: cover.shape[0], : cover.shape[1]]
        part[:] = np.rint(part + cover[: part.shape[0], : part.shape[1]] * (level - np.float32(part)))

    def svg(self, colour: str) -> str:
        """Return a text element, and a style that embeds the glyphs which it needs."""
        from fontTools import subset

        font = subset.load_font(str(self.font), options := subset.Options(drop_tables=["FFTM", "MATH"]))
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=self.text)
        subsetter.subset(font)
        font.save(packed := io.BytesIO())
        style, source = FONTS[self.font.name], base64.b64encode(packed.getvalue()).decode()
        face = style.replace(",serif", "").replace(",sans-serif", "")
        strong = [kind for kind in map(unicodedata.bidirectional, self.text) if kind in ("L", "R", "AL")]
        return (
            f"<style>@font-face{{{face};src:url(data:font/ttf;base64,{source})}}</style>"
            f'<text x="{self.x:.1f}" y="{self.y:.1f}" font-size="{self.size:.2f}" fill="{colour}" style="{style}" '
            f'text-anchor="middle" direction="{"ltr" if strong[:1] in ([], ["L"]) else "rtl"}">'
            f"{escape(self.text)}</text>"
        )


def _set(text: str, size: float) -> Any:
    """Return a font of this thread's own, with the text laid out in it."""
    from matplotlib.ft2font import FT2Font, LoadFlags

    font = FT2Font(font_for(text))
    font.set_size(size, 72)
    font.set_text(text, flags=LoadFlags.NO_HINTING)
    return font


def _length(text: str) -> float:
    return _set(text, _MEASURED).get_width_height()[0] / 64
