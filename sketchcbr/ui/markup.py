"""What the page shows: fragments of HTML in which text stays text, and pictures served from memory."""

import base64
import io
import logging
import secrets
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import jinja2
from PIL import Image

from sketchcbr.errors import SketchError

STATIC = Path(__file__).parent / "static"
TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(STATIC), autoescape=True, trim_blocks=True)
fragments: Any = TEMPLATES.get_template("fragments.html").module  # Its macros, as functions


def notice(text: object, kind: str = "note") -> str:
    """Return HTML that shows `text` as it is."""
    return str(fragments.notice(text, kind))


def explain(error: Exception) -> str:
    """Return what to tell a visitor of an error. One that nobody foresaw goes to the log instead."""
    if isinstance(error, SketchError):
        return str(error)
    if isinstance(error, OSError):
        return f"The server cannot use its disk ({error.strerror}); try again in a few minutes, or tell its host."
    logging.getLogger(__name__).error("A request failed.", exc_info=error)
    return "Something went wrong on the server; try again, or tell its host."


def jpeg(image: Image.Image) -> bytes:
    image.save(packed := io.BytesIO(), "JPEG", quality=92)
    return packed.getvalue()


def _png(image: Image.Image) -> bytes:
    image.save(packed := io.BytesIO(), "PNG", compress_level=1)
    return packed.getvalue()


def data_url(image: Image.Image) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(image)).decode()


class Picture:
    """A picture at an address that nobody can guess. It is served for just as long as something holds it."""

    served: ClassVar[WeakValueDictionary[str, Picture]] = WeakValueDictionary()

    def __init__(self, image: Image.Image) -> None:
        self.size = image.size
        self.content, self.kind = (_png(image), "png") if image.has_transparency_data else (jpeg(image), "jpeg")
        self.served[name := f"{secrets.token_hex(16)}.{self.kind}"] = self
        self.url = f"page/picture/{name}"
