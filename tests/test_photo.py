import io
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from sketchcbr import FaceError, PhotoError, find_sitters, sketch
from sketchcbr.geometry import blur
from sketchcbr.memory import WORK
from sketchcbr.see.photo import load_photo

T = Image.Transpose
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def difference(first, second):
    return np.abs(blur(np.float32(first), 6) - blur(np.float32(second), 6)).mean()


def display_p3():
    """An sRGB profile, whose curve Display P3 shares, with P3's primaries."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.292, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        offset = struct.unpack_from(">I", profile, profile.index(tag) + 4)[0]
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientations_come_out_upright(astronaut, tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(astronaut).transpose(STORED[orientation]).save(tmp_path / "p.jpg", exif=exif, quality=97)
    assert np.abs(load_photo(tmp_path / "p.jpg") - np.float32(astronaut)).mean() < 3


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "WEBP", "TIFF", "MPO", "CMYK", "P3", "P", "RGBA", "50MP", "sideways"])
def test_the_same_face_gives_the_same_sketch_under_any_name(astronaut, sitter, tmp_path, kind):
    image, path = Image.fromarray(astronaut), tmp_path / "ü <b>.txt"
    if kind == "P3":
        wide = ImageCms.profileToProfile(image, ImageCms.createProfile("sRGB"), io.BytesIO(display_p3()))
        wide.save(path, "PNG", icc_profile=display_p3())
        assert np.abs(np.float32(wide) - astronaut).mean() > 2 > np.abs(load_photo(path) - np.float32(astronaut)).mean()
    elif kind in ("CMYK", "P", "RGBA"):
        (image.quantize() if kind == "P" else image.convert(kind)).save(
            path, "JPEG" if kind == "CMYK" else "PNG", quality=95
        )
    elif kind == "50MP":
        image.resize((7100, 7100)).save(path, "JPEG")
    elif kind == "sideways":
        image.transpose(T.ROTATE_90).save(path, "PNG")
    else:
        image.save(
            path, kind, quality=92, **{"save_all": True, "append_images": [image.rotate(9)]} if kind == "MPO" else {}
        )
    assert difference(sketch(path, size=256, frame="photo").image, sketch(sitter, size=256, frame="photo").image) < 1.2


@pytest.mark.parametrize("turn", [T.ROTATE_180, T.ROTATE_270])
def test_a_turned_photo_without_exif_is_set_upright(astronaut, turn):
    assert np.array_equal(find_sitters(Image.fromarray(astronaut).transpose(turn))[0].photo, astronaut)


def test_sixteen_bits_are_scaled_and_transparency_is_white(tmp_path):
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "deep.png")
    assert (load_photo(tmp_path / "deep.png") == 128).all()
    assert (load_photo(Image.new("RGBA", (4, 4), (0, 0, 0, 0))) == 255).all()


def test_real_files_decode_as_they_are_meant_to_be_seen(data):
    files = [path for path in (data / "formats").iterdir() if path.suffix != ".csv"]
    assert len(files) > 30
    upright = load_photo(data / "formats" / "exif-orientation-1.jpg")
    for path in files:
        rgb = load_photo(path)
        width, height = ImageOps.exif_transpose(Image.open(path)).size
        assert rgb.dtype == np.uint8 and rgb.std() > 3, path
        assert rgb.shape[1] / rgb.shape[0] == pytest.approx(width / height, rel=0.01), path
        assert not path.name.startswith("exif-") or difference(rgb, upright) < 3, path


def encoded(image, kind, **options):
    image.save(packed := io.BytesIO(), kind, **options)
    return packed.getvalue()


def loaded(tmp_path, content):
    (tmp_path / "photo").write_bytes(content)
    return load_photo(tmp_path / "photo")


def test_reported_files(data):
    clean = Image.open(data / "portraits" / "long-hair-smile-01.jpg").resize((600, 594))
    for name in ("no-end-marker.jpg", "odd-exif.jpg"):
        assert difference(load_photo(data / "reported" / name), clean) < 2
    for name, message in (("raw.dng", "RAW"), ("photo.jxl", "JPEG XL")):
        with pytest.raises(PhotoError, match=f"{message}.*export a JPEG"):
            load_photo(data / "reported" / name)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_more(astronaut, tmp_path, options):
    whole = encoded(Image.fromarray(astronaut), "JPEG", **options)
    for missing in (1, 2):
        assert np.array_equal(loaded(tmp_path, whole[:-missing]), loaded(tmp_path, whole))
    for share in np.linspace(0.01, 0.99, 25):
        with pytest.raises(PhotoError, match="cut off"):
            loaded(tmp_path, whole[: int(share * len(whole))])


def exif_of(*tags):
    """Tags as (number, type, count, four bytes of value)."""
    return (
        b"Exif\0\0II*\0"
        + struct.pack("<IH", 8, len(tags))
        + b"".join(struct.pack("<2HI4s", *t) for t in tags)
        + bytes(4)
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    ("exif", "turns"),
    [
        (b"Exif\0\0not a TIFF", 0),
        (b"Exif\0\0II*\0\xff\xff\xff\xff", 0),
        (exif_of((274, 2, 2, b"x")), 0),
        (exif_of((274, 3, 1, b"\6"), (282, 2, 3, b"72"), (296, 3, 1, b"\2")), -1),
        (exif_of((274, 3, 1, b"\6"), (34665, 2, 3, b"no")), -1),
    ],
    ids=["junk", "far offset", "words for orientation", "words for resolution", "words for an offset"],
)
def test_bad_exif_costs_neither_the_picture_nor_a_good_orientation(astronaut, tmp_path, kind, exif, turns):
    image = Image.fromarray(astronaut[:64, :96])
    expected = np.rot90(loaded(tmp_path, encoded(image, kind)), turns)
    assert np.array_equal(loaded(tmp_path, encoded(image, kind, exif=exif)), expected)


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_large_xmp_is_passed_over(astronaut, tmp_path, kind):
    image, xmp, texts = Image.fromarray(astronaut[:64, :96]), "<rdf:li/>" * 400_000, PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", xmp, zip=True)
    heavy = encoded(image, kind, pnginfo=texts, xmp=xmp.encode())
    assert np.array_equal(loaded(tmp_path, heavy), loaded(tmp_path, encoded(image, kind)))


def test_a_large_picture_is_the_same_strip_by_strip(astronaut):
    image = Image.fromarray(astronaut).resize((2003, 1501))
    assert np.array_equal(load_photo(image.convert("RGBA")), load_photo(image))


@pytest.mark.parametrize("kind", ["HEIF", "WEBP"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L"])
def test_the_lean_decoders_give_what_pillow_does(astronaut, tmp_path, kind, mode):
    image = Image.fromarray(np.dstack([astronaut, astronaut[..., 0]])).resize((1301, 803)).convert(mode)
    (exif := Image.Exif())[0x0112] = 6
    quick = {"method": 0, "enc_params": {"preset": "ultrafast"}}
    (path := tmp_path / "p").write_bytes(encoded(image, kind, exif=exif.tobytes(), **quick))
    assert np.array_equal(lean := load_photo(path, 600), load_photo(Image.open(path), 600))
    assert lean.shape == (651, 402, 3)


DECODE_AT_ONCE = """
import sys, time, psutil
from concurrent.futures import ThreadPoolExecutor
from sketchcbr.memory import WORK
from sketchcbr.see.photo import load_photo
WORK.total, memory = 150_000_000, psutil.Process().memory_info
before = peak = memory().rss
work = [pool.submit(load_photo, sys.argv[1], 100) for pool in [ThreadPoolExecutor(8)] * 8]
while not all(job.done() for job in work):
    peak = max(peak, memory().rss)
    time.sleep(0.002)
print(peak - before, len([job.result() for job in work]))
"""


def test_photos_take_turns_for_memory(astronaut, tmp_path):
    """Each takes 100 MB to decode. As in the server, one arena keeps threads from each holding their own memory."""
    Image.fromarray(astronaut).resize((4000, 4000)).save(tmp_path / "p.webp", method=0)
    command = [sys.executable, "-c", DECODE_AT_ONCE, tmp_path / "p.webp"]
    grown, count = map(int, subprocess.check_output(command, env=os.environ | {"MALLOC_ARENA_MAX": "1"}).split())
    assert count == 8 and grown < 200_000_000


def test_only_a_server_refuses_what_is_beyond_its_memory(astronaut, tmp_path, monkeypatch):
    image = Image.fromarray(astronaut).resize((3000, 2000))
    monkeypatch.setattr(WORK, "total", 40_000_000)
    webp = encoded(image, "WEBP", method=0)
    assert loaded(tmp_path, webp).shape == (1000, 1500, 3)
    monkeypatch.setattr(WORK, "strict", True)
    assert loaded(tmp_path, encoded(image, "JPEG")).shape == (1000, 1500, 3)
    for content in (webp, encoded(image, "JPEG", progressive=True)):
        with pytest.raises(PhotoError, match=r"up to about . megapixels"):
            loaded(tmp_path, content)


def huge_png(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda _: b"", "empty"),
        (lambda _: b"words", "not a picture"),
        (lambda png: png[:9000], "cut off"),
        (lambda _: huge_png(11_500), "120 megapixels"),
        (lambda _: huge_png(60_000), "120 megapixels"),
        (lambda _: bytes(40_000_001), "40 MB"),
        (lambda _: encoded(Image.new("L", (1, 70_000)), "PNG"), "pixels long"),
        (lambda _: b"\xff\x0a" + bytes(99), "JPEG XL.*export a JPEG"),
        (lambda _: b"%PDF-1.7", "a PDF"),
        (lambda _: b"\0\0\0\x18ftypcrx " + bytes(99), "RAW"),
        (lambda _: encoded(Image.new("RGB", (9, 9)), "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "RAW.*export a JPEG"),
        (lambda _: encoded(Image.new("RGB", (9, 9)), "TIFF", tiffinfo={254: 1, 330: 8}), "RAW"),
    ],
)
def test_bad_files_say_what_is_wrong(photo, tmp_path, content, message):
    (tmp_path / "p.png").write_bytes(content(photo.read_bytes()))
    with pytest.raises(PhotoError, match=message):
        sketch(tmp_path / "p.png")


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]), st.integers(0, 400), st.binary(min_size=1, max_size=6))
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_is_a_picture_or_a_photo_error(tmp_path_factory, astronaut, kind, place, junk):
    Image.fromarray(astronaut[::16, ::16]).save(path := tmp_path_factory.getbasetemp() / "damaged", kind)
    whole = path.read_bytes()
    path.write_bytes(whole[:place] + junk + whole[place + len(junk) :])
    try:
        assert load_photo(path).shape[2] == 3
    except PhotoError as error:
        assert str(error).endswith(".")


def test_no_face_and_a_tiny_face_are_told_apart(astronaut):
    for empty in (
        np.full((300, 400, 3), 128, np.uint8),
        np.zeros((1, 1, 3), np.uint8),
        np.zeros((2, 900, 3), np.uint8),
    ):
        with pytest.raises(FaceError, match="No face"):
            find_sitters(empty)
    with pytest.raises(FaceError, match="too small"):
        find_sitters(Image.fromarray(astronaut).resize((110, 110)))


def test_the_largest_face_is_the_same_whether_or_not_the_others_are_sought(data):
    for name in ("group-office", "hard-hat-dim"):
        photo = data / "portraits" / f"{name}-01.jpg"
        np.testing.assert_array_equal(find_sitters(photo, 1)[0].mesh, find_sitters(photo)[0].mesh)


def test_a_profile_is_refused_and_far_faces_are_found(data):
    with pytest.raises(FaceError, match="profile"):
        find_sitters(data / "portraits" / "profile-beanie-dim-01.jpg")
    units = [sitter.unit for sitter in find_sitters(data / "portraits" / "group-large-01.jpg")]
    assert len(units) >= 9 and units == sorted(units, reverse=True)
    assert len(find_sitters(data / "portraits" / "webcam-far-skull-shirt-01.jpg")) == 1
