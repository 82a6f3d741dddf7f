"""The bytes that the server's work takes of `memory.WORK`, as measured. `benchmarks/peak.py` tries their sum."""

from sketchcbr.errors import OptionError
from sketchcbr.memory import WORK
from sketchcbr.options import Options
from sketchcbr.result import for_format

SKETCH = 140_000_000  # While one person's head is found and drawn at the page's size
WHOLE = 250_000_000  # Likewise, for all of them that the photo shows
FRAME = 20_000_000  # Of a live preview, whose key frames take their own
SEEN = 50_000_000  # What is kept of a sitter, so that a further style comes sooner
FURTHER_FACE = 4_000_000  # The strokes and tone of each further person on a page
ANIMATION = 180_000_000
_A_PIXEL = {"webp": (15, 36), "pdf": (8, 13), "svg": (0, 0), "gif": (0, 0)}  # On paper, and cut out
_A_PLAIN_PIXEL, _A_FILTERED_PIXEL = (8, 10), 150


def kept(faces: int) -> int:
    return SEEN + FURTHER_FACE * (faces - 1)


def drawing(options: Options, faces: int, suffix: str = "png") -> int:
    """Return the need of a sketch and of saving it, or refuse one whose pixels alone could never fit."""
    options = for_format(options, f".{suffix}")
    if options.method == "filter" and (filtering := _A_FILTERED_PIXEL * options.drawn_size**2) > WORK.total:
        raise OptionError("The plain filter takes too much memory at this size; choose 1024 pixels.", "size")
    each = _A_PIXEL.get(suffix, _A_PLAIN_PIXEL)[options.paper == "none"]
    if (rendering := SEEN + each * options.pixels) > WORK.total:
        name, now = ("dpi", options.dots) if options.sheet and not options.size else ("size", options.size)
        most = int((now or 0) * ((WORK.total - SEEN) / (rendering - SEEN)) ** 0.5)
        raise OptionError(f"This server cannot make so large a {suffix.upper()}; choose a {name} up to {most}.", name)
    if options.method == "filter":
        return max(filtering, rendering)
    drawn = WHOLE if faces > 1 or options.frame == "photo" else SKETCH
    need = max(drawn, ANIMATION * (suffix == "gif"), rendering)
    return need + (kept(faces) if faces > 1 else 0)  # The first's view is kept meanwhile.
