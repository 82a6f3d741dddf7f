"""The bytes that the server's work takes of `memory.WORK`, as measured. `benchmarks/peak.py` tries their sum."""

from typing import Any

from sketchcbr.errors import SketchError
from sketchcbr.memory import WORK

SKETCH = 140_000_000  # While one person's head is found and drawn at the page's size
WHOLE = 250_000_000  # Likewise, for all of them that the photo shows
PREVIEW = 80_000_000
SEEN = 50_000_000  # What is kept of a sitter, so that a further style comes sooner
FURTHER_FACE = 4_000_000  # The strokes and tone of each further person on a page
ANIMATION = 180_000_000
_A_PIXEL, _A_FILTERED_PIXEL = 11, 150


def kept(faces: int) -> int:
    return SEEN + FURTHER_FACE * (faces - 1)


def drawing(options: dict[str, Any], faces: int, suffix: str = "png") -> int:
    """Return the need of a sketch by the keywords of `sketch`, and of saving it."""
    if options["method"] != "filter":
        drawn = WHOLE if faces > 1 or options["frame"] == "photo" else SKETCH
        need = max(drawn, ANIMATION * (suffix == "gif"), SEEN + _A_PIXEL * options["size"] ** 2)
        return need + (kept(faces) if faces > 1 else 0)  # The first's view is kept meanwhile.
    if (need := _A_FILTERED_PIXEL * options["size"] ** 2) > WORK.total:
        raise SketchError("The plain filter takes too much memory at this size; choose 1024 pixels, under Advanced.")
    return need
