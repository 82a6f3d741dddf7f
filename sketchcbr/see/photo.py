"""Decode any picture to upright sRGB: the one way in for library, command, page and API."""

import io
import os
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from sketchcbr.cores import halves
from sketchcbr.errors import PhotoError
from sketchcbr.memory import WORK
from sketchcbr.see.formats import FORMATS, bytes_a_pixel, foreign_kind, lean_rows, without_texts

Source = str | os.PathLike[str] | Image.Image | np.ndarray

MAX_BYTES = 40_000_000
MAX_PIXELS = 120_000_000
MAX_SIDE = 65_535
_COPIES = 3  # Of a file in memory: as read, as mended, and the decoder's own
_STRIP = 1_000_000  # Pixels converted at a time, since each conversion copies what it is given
_COLOURS = 17 * np.indices((16, 16, 16)).T.reshape(64, 64, 3)  # On which a profile is tried
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_TOO_MANY_PIXELS = f"This photo has over {MAX_PIXELS // 10**6} megapixels; scale it down and try again."
_TO_UPRIGHT = {  # By EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener()
Image.core.set_block_size(64 * 2**20)  # The allocator hands blocks this large back to the system.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules instead.
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")  # Remarks on metadata that we drop


def load_photo(source: Source, side: int = 1000) -> np.ndarray:
    """Return `source` as (H, W, 3) uint8 sRGB, upright, with transparency laid on white.

    A large picture shrinks by the largest power of two that keeps its long side at least `side`,
    which a JPEG does while decoding.
    """
    given = source if isinstance(source, np.ndarray | Image.Image) else Path(source)
    try:
        if isinstance(given, Path):
            return _read(given, side)
        if isinstance(given, np.ndarray) and _is_ready(given, side):
            return given.copy()
        return _flatten(_from_array(given) if isinstance(given, np.ndarray) else given, side)
    except PhotoError:
        raise
    except UnidentifiedImageError:
        raise PhotoError("This file is not a picture; choose a JPEG, PNG, HEIC, WebP, AVIF or TIFF.") from None
    except Image.DecompressionBombError:
        raise PhotoError(_TOO_MANY_PIXELS) from None
    except PermissionError:
        raise PhotoError("This file may not be read; check its permissions.") from None
    except MemoryError:
        raise PhotoError("There is too little memory for this photo; scale it down and try again.") from None
    except Exception as error:  # Each decoder has errors of its own.
        raise PhotoError("This picture is cut off or damaged; save or upload it again.") from error


def _read(path: Path, side: int) -> np.ndarray:
    """Decode a file once there is memory for it. Nothing of it is held while it waits."""
    if not path.is_file():
        raise PhotoError("There is no such file; check the name of the photo.")
    length = path.stat().st_size
    if length == 0:
        raise PhotoError("This file is empty; save or upload the photo again.")
    if length > MAX_BYTES:
        raise PhotoError(f"This file is over {MAX_BYTES // 10**6} MB; save it as a smaller JPEG.")
    with WORK.taking(_COPIES * length):
        need = max(_need(_content(path), side), _COPIES * length)
    with WORK.taking(need):
        content = _content(path)
        try:
            return _decode(content, side)
        except OSError:
            if not content.startswith(_JPEG_START):
                raise
        return _decode_unended(content, side)


def _content(path: Path) -> bytes:
    content = path.read_bytes()
    if kind := foreign_kind(content):
        raise PhotoError(f"This is {kind}, which sketchcbr cannot read; export a JPEG from it.")
    return without_texts(content)


def _need(content: bytes, side: int) -> int:
    """Return the bytes that decoding will take, or refuse the picture by its header."""
    with closing(Image.open(io.BytesIO(content), formats=FORMATS)) as image:
        pixels, (peak, decoded) = image.width * image.height, bytes_a_pixel(image, content)
        result = 11 * pixels // _shrinkage(image, side) ** 2  # Reduced, turned, and as an array
        strip = 16 * min(pixels, _STRIP)
        copies = 1 if image.format == "PNG" else _COPIES  # Once it is mended, a PNG is read piece by piece.
        need = int(max(peak * pixels, decoded * pixels + strip + result)) + copies * len(content)
        if WORK.strict and need > WORK.total:
            most = pixels * WORK.total // need // 10**6
            raise PhotoError(
                f"This server reads such a {image.format} picture up to about {most} megapixels; scale it down."
            )
        return need


def _decode(content: bytes, side: int) -> np.ndarray:
    with closing(Image.open(io.BytesIO(content), formats=FORMATS)) as image:
        factor = _shrinkage(image, side)
        if rows := lean_rows(image, content):
            return _shown(_in_strips(image, rows, factor), image)
        image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
        return _flatten(image, side)


def _decode_unended(jpeg: bytes, side: int) -> np.ndarray:
    """Decode a JPEG that lacks only its end marker. If more is missing, bytes put in its place change the picture."""
    plain, padded = (_decode(jpeg.removesuffix(b"\xff") + end, side) for end in (_JPEG_END, b"\x55" * 4096 + _JPEG_END))
    if not np.array_equal(plain, padded):
        raise EOFError
    return plain


def _is_ready(pixels: np.ndarray, side: int) -> bool:
    return pixels.dtype == np.uint8 and pixels.shape[2:] == (3,) and pixels.size > 0 and max(pixels.shape) < 2 * side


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
    if max(image.size) > MAX_SIDE:
        raise PhotoError(f"This picture is over {MAX_SIDE:,} pixels long; crop it and try again.")
    return 1 << max(0, (max(image.size) // side).bit_length() - 1)


def _flatten(image: Image.Image, side: int) -> np.ndarray:
    factor = _shrinkage(image, side)
    image.load()
    if image.mode == _opaque_mode(image) and not image.has_transparency_data:
        return _shown(image.reduce(factor) if factor > 1 else image, image)
    return _shown(_in_strips(image, lambda top, bottom: image.crop((0, top, image.width, bottom)), factor), image)


def _shown(image: Image.Image, original: Image.Image) -> np.ndarray:
    """Return an opaque picture in the colours and the position that its original's metadata ask for."""
    profile, turn = original.info.get("icc_profile"), _turn(original)
    image = _to_srgb(image, profile) if profile else image
    image = image if turn is None else image.transpose(turn)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _turn(image: Image.Image) -> Image.Transpose | None:
    """Return what sets a picture upright. Of its EXIF only that is read, and bad EXIF counts as none."""
    try:
        return _TO_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:
        return None


def _opaque_mode(image: Image.Image) -> str:
    return "CMYK" if image.mode == "CMYK" else "L" if Image.getmodebase(image.mode) == "L" else "RGB"


def _in_strips(image: Image.Image, rows: Callable[[int, int], Image.Image], factor: int) -> Image.Image:
    """Return an opaque 8-bit picture that is `factor` times smaller, without ever copying the whole."""
    white = 1 if image.mode == "F" and image.getextrema()[1] <= 1 else 255  # type: ignore[operator]
    small = Image.new(_opaque_mode(image), (-(-image.width // factor), -(-image.height // factor)))
    step = factor * max(1, _STRIP // (image.width * factor))
    for top in range(0, image.height, step):
        strip = rows(top, min(top + step, image.height))
        small.paste(_opaque(strip, white).convert(small.mode).reduce(factor), (0, top // factor))
    return small


def _opaque(image: Image.Image, white: int) -> Image.Image:
    """Return 8 bits on white paper. `white` is the value of white in a picture of floats."""
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white.
        return _from_array(np.asarray(image).astype(np.uint16))
    if image.mode == "F":
        return Image.fromarray(np.rint(np.asarray(image) * (255 / white)).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """Converting takes four times as long as decoding. So it uses both cores, unless the profile is sRGB already."""
    try:
        srgb, shared = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE
        convert = ImageCms.buildTransform(io.BytesIO(profile), srgb, image.mode, "RGB", flags=shared).apply
    except ImageCms.PyCMSError:  # Editors leave stale profiles behind, and viewers ignore them too.
        return image
    if image.mode == "RGB" and np.abs(np.asarray(convert(_from_array(_COLOURS))) - _COLOURS).max() <= 1:
        return image
    converted, step = Image.new("RGB", image.size), max(1, _STRIP // (4 * image.width))

    def rows(first: int, end: int) -> None:
        for top in range(first, end, step):
            converted.paste(convert(image.crop((0, top, image.width, min(top + step, end)))), (0, top))

    halves(rows, image.height)
    return converted
