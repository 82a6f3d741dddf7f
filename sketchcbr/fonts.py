"""The fonts of a caption. They come with matplotlib."""

from functools import cache
from pathlib import Path

from sketchcbr.errors import OptionError

# The first that has every letter sets the whole line. Each has the name by which an editor may find it installed.
FONTS = {
    "DejaVuSerif-Italic.ttf": "font-family:'DejaVu Serif',serif;font-style:italic",
    "DejaVuSans.ttf": "font-family:'DejaVu Sans',sans-serif",
}


def font_for(text: str) -> Path:
    """Return the font that can write all of a text, or raise `OptionError`."""
    from matplotlib import get_data_path

    for name in FONTS:
        path = Path(get_data_path(), "fonts", "ttf", name)
        if not (missing := [letter for letter in text if letter not in _letters(path)]):
            return path
    raise OptionError(
        f"The caption's font has no {missing[0]!r}; it writes Latin, Greek, Cyrillic, Armenian, Georgian, Hebrew "
        "and Arabic.",
        "caption",
    )


@cache
def _letters(path: Path) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    return frozenset(map(chr, FT2Font(path).get_charmap()))
