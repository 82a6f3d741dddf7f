"""Decode any picture to upright sRGB: the one way in for library, command, page and API."""

import io
import os
import warnings
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from sketchcbr.errors import PhotoError

Source = str | os.PathLike[str] | Image.Image | np.ndarray

MAX_BYTES = 40_000_000
MAX_PIXELS = 120_000_000
# Pillow knows more formats, but hands some of them (EPS) to outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")
_TOO_MANY_PIXELS = f"This photo has over {MAX_PIXELS // 10**6} megapixels; scale it down and try again."

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules instead.


def load_photo(source: Source, side: int = 1000) -> np.ndarray:
    """Return `source` as (H, W, 3) uint8 sRGB, upright, with transparency laid on white.

    A large picture shrinks by the largest power of two that keeps its long side at least `side`,
    which a JPEG does while decoding.
    """
    try:
        if isinstance(source, np.ndarray):
            return _flatten(_from_array(source), side)
        if isinstance(source, Image.Image):
            return _flatten(source, side)
        with _open(Path(source)) as image:
            factor = _shrinkage(image, side)
            image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
            return _flatten(image, side)
    except UnidentifiedImageError:
        raise PhotoError("This file is not a picture; choose a JPEG, PNG, HEIC, WebP, AVIF or TIFF.") from None
    except Image.DecompressionBombError:
        raise PhotoError(_TOO_MANY_PIXELS) from None
    except PermissionError:
        raise PhotoError("This file may not be read; check its permissions.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # Each decoder has its own.
        raise PhotoError("This picture is cut off or damaged; save or upload it again.") from error


def _open(path: Path) -> Image.Image:
    if not path.is_file():
        raise PhotoError("There is no such file; check the name of the photo.")
    if path.stat().st_size == 0:
        raise PhotoError("This file is empty; save or upload the photo again.")
    if path.stat().st_size > MAX_BYTES:
        raise PhotoError(f"This file is over {MAX_BYTES // 10**6} MB; save it as a smaller JPEG.")
    return Image.open(path, formats=FORMATS)


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (3,), (4,)) or pixels.size == 0:
        raise PhotoError(f"An array of shape {pixels.shape} is not a picture; pass (height, width, 3) RGB.")
    if pixels.dtype == np.uint16:
        pixels = pixels >> 8
    elif pixels.dtype.kind == "f" and pixels.max() <= 1:
        pixels = np.rint(pixels * 255)
    return Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.clip(0, 255).astype(np.uint8))


def _shrinkage(image: Image.Image, side: int) -> int:
    if image.width * image.height > MAX_PIXELS:
        raise PhotoError(_TOO_MANY_PIXELS)
    return 1 << max(0, (max(image.size) // side).bit_length() - 1)


def _flatten(image: Image.Image, side: int) -> np.ndarray:
    factor = _shrinkage(image, side)
    profile = image.info.get("icc_profile")
    image = ImageOps.exif_transpose(image) if image.getexif() else image  # It always copies.
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white.
        image = _from_array(np.asarray(image).astype(np.uint16))
    elif image.mode == "F":
        image = _from_array(np.asarray(image))
    base = "CMYK" if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image if image.mode == base else image.convert(base)
    image = image.reduce(factor) if factor > 1 else image
    image = _to_srgb(image, profile) if profile else image
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    except ImageCms.PyCMSError:  # Editors leave stale profiles behind, and viewers ignore them too.
        return image


def is_picture(path: Path) -> bool:
    """Tell by its name whether a file in a folder is meant as a picture."""
    return path.is_file() and Image.registered_extensions().get(path.suffix.lower()) in (*FORMATS, "MPO")
