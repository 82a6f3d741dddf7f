"""Pages, captions, colours, cut-outs, darkness and the brush."""

import io
import json
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import resvg_py
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sketchcbr import OptionError, Options, SketchError, Stroke, find_sitters, sketch
from sketchcbr.brush import corrected
from sketchcbr.draw.strokes import NO_STROKES, Strokes
from sketchcbr.geometry import blur, zoom
from sketchcbr.render import page as pages
from sketchcbr.render.caption import Caption
from sketchcbr.render.page import Figure, Page
from sketchcbr.render.retouch import erased
from sketchcbr.render.svg import to_svg
from sketchcbr.render.vectors import as_strokes

EYES, CHEEKS = [468, 473], [50, 280]  # In the mesh


@pytest.fixture(scope="module")
def drawn(sitter):
    return sketch(sitter, "contour", size=320)


def ink(image):
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return 1 - np.float32(flat.convert("L")) / 255


def shares(sitter, points):
    return (sitter.mesh[points, :2] + 0.5) / sitter.photo.shape[1::-1]


def at(result, picture, sitter, points):
    """Return a picture's values at some of the mesh's points, at whatever size it shows the result."""
    x, y = np.int64((result.on_image(shares(sitter, points)) + 0.5) * len(picture) / result.page.size[1]).T
    return picture[y, x]


def saved(result, path):
    """Return what a reader of its format shows of a saved result."""
    result.save(path)
    if path.suffix == ".svg":
        return Image.open(
            io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(path), dpi=96, width=result.page.size[0])))
        )
    if path.suffix == ".pdf":
        side = str(max(result.page.size))
        subprocess.run(["pdftocairo", "-png", "-transp", "-singlefile", "-scale-to", side, path, path], check=True)
        path = path.with_name(f"{path.name}.png")
    with Image.open(path) as image:
        image.seek(getattr(image, "n_frames", 1) - 1)
        return image.convert("RGBA")


@pytest.mark.parametrize(
    ("options", "name", "words"),
    [
        ({"ink": "blu"}, "ink", "'blu'"),
        ({"ink": "#22336680"}, "ink", "CSS name"),
        ({"paper": "rgb(300, 0, 0)"}, "paper", "or none"),
        ({"page": "A6"}, "page", "A5, A4, A3, Letter, square"),
        ({"pen": "thick"}, "pen", "0.1 to 2 mm"),
        ({"darkness": float("nan")}, "darkness", "0.5 to 2"),
        ({"seed": 1.5}, "seed", "whole number"),
        ({"dpi": 10**9}, "dpi", "36 to 1200"),
        ({"page": "A3", "dpi": 432}, "dpi", "at most 431 dpi"),
        ({"page": "A3", "dpi": 300, "size": 500}, "dpi", "not both"),
        ({"caption": "Ada 愛"}, "caption", "no '愛'"),
        ({"caption": "a\0"}, "caption", "font has no"),
        ({"caption": "a" * 81}, "caption", "up to 80"),
        ({"colour": "red"}, "colour", "no option"),
        ({"brush": "[\n{,}]"}, "brush", "not JSON .*line 2"),
        ({"brush": "{}"}, "brush", "JSON list"),
        ({"brush": [{"radius": 0.1, "points": [[300, 200]]}]}, "brush", "Stroke 1 .* not pixels"),
        ({"brush": [{"radius": 0.1, "points": [[0, 0]], "paint": "hat"}]}, "brush", "headwear"),
        ({"method": "filter", "paper": "none"}, "paper", "no cut-out"),
    ],
)
def test_a_bad_value_gets_one_sentence_before_the_photo_is_read(options, name, words):
    with pytest.raises(OptionError, match=words) as refusal:
        sketch("nowhere.jpg", **options)
    assert refusal.value.name == name and str(refusal.value).endswith(".") and ". " not in str(refusal.value)


@given(st.sampled_from(list(Options.model_fields)), st.none() | st.text() | st.floats() | st.lists(st.integers()))
def test_any_value_is_refused_or_comes_back_unchanged(name, value):
    try:
        options = Options(**{name: value})
    except OptionError as refusal:
        assert refusal.name == name
    else:
        assert options.changed() == options == Options(**json.loads(options.model_dump_json()))


def test_values_may_be_written_as_people_do():
    assert Options(ink=" 236 ", paper="Transparent", page="letter", caption=" e\u0301\n b") == Options(
        ink="#223366", paper="none", page="Letter", caption="é b"
    )
    assert Options(ink="Dark Red", paper=(255, 255, 240), orientation="Landscape", pen="0.5 mm") == Options(
        ink="8b0000", paper="ivory", orientation="landscape", pen=0.5
    )
    assert Options(paper=None).paper is None


def test_a_print_has_its_size_its_dpi_and_its_margins(drawn, tmp_path):
    for name in ("a.png", "a.jpg"):
        drawn.save(tmp_path / name, page="A5")
        with Image.open(tmp_path / name) as image:
            assert image.size == (1748, 2480) and image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    columns = np.flatnonzero(ink(drawn.changed(page="A4", size=594, margin=30).image).max(0) > 0.1)
    assert 59 <= columns[0] < 75 and 345 < columns[-1] <= 361  # Two pixels to a millimetre


def test_a_page_turns_for_a_wide_picture_unless_it_is_told_not_to(two_people):
    wide = sketch(find_sitters(two_people)[0], frame="photo", page="Letter", dpi=40)
    assert wide.image.size == wide.steps[0].image.size == (440, 340)
    assert wide.changed(orientation="portrait").image.size == (340, 440) and wide.changed(size=220).image.size == (
        220,
        170,
    )


def test_an_svg_has_its_sheets_size_though_whole_pixels_miss_it(drawn):
    page = drawn.changed(page="A5", orientation="landscape", dpi=36).page
    root = ElementTree.fromstring(to_svg(replace(page, figures=[])))
    assert (root.get("width"), root.get("height"), root.get("viewBox")) == ("210mm", "148mm", "0 0 297.638 209.764")


@pytest.mark.parametrize("caption", ["Zoë & <b>fifi</b> {nb}", "Ада και Գոհար", "שלום עולם", "مرحبا بكم"])
def test_a_caption_is_text_and_looks_alike_in_a_pdf_and_a_png(drawn, tmp_path, caption):
    result = drawn.changed(page="A5", size=700, caption=caption)
    pdf, png = ink(saved(result, tmp_path / "a.pdf")), ink(result.image)
    line = np.s_[int(result.page.caption.y) - 25 :, :490]
    assert np.corrcoef(*(blur(picture[line], 1.5).ravel() for picture in (pdf, png)))[0, 1] > 0.9
    text, facts, fonts = (
        subprocess.check_output(line.split(), cwd=tmp_path, encoding="utf-8")
        for line in ("pdftotext a.pdf -", "pdfinfo a.pdf", "pdffonts a.pdf")
    )
    assert text.strip("\n\f\u202b\u202c") == caption
    assert "419.53 x 595.28 pts" in facts and "yes yes yes" in fonts  # An embedded subset
    style, text = ElementTree.fromstring(to_svg(replace(result.page, figures=[]))).find("*[@id='caption']")
    assert text.text == caption and "base64" in style.text and len(style.text) < 40_000


def test_the_longest_caption_fits():
    Caption.fitted("W" * 80, 200, 30, 20, room=360).stamp(light := np.full((40, 400), 255, np.uint8), 0)
    assert np.flatnonzero(light.min(0) < 255)[[0, -1]] == pytest.approx([20, 380], abs=6)


def test_a_pdf_is_a4_unless_told_and_repeats_itself(drawn, tmp_path):
    for name in ("a.pdf", "b.pdf"):
        drawn.save(tmp_path / name, dpi=40)
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()
    assert "(A4)" in subprocess.check_output(["pdfinfo", tmp_path / "a.pdf"], text=True)


@pytest.mark.parametrize("dark", [0.4, 1])
def test_a_print_keeps_the_place_and_tone_of_an_edge_and_sharpens_it(dark):
    relief = np.float32(dark * (np.hypot(*np.indices((64, 64)) - 31.5) < 20))
    figure = Figure(NO_STROKES, blur(relief, 0.6), (32, 32), zoom((-0.5, -0.5), 12.5), marked=True)
    large = 1 - Page((400, 400), [figure]).light()
    soft = cv2.resize(figure.tone, (400, 400), interpolation=cv2.INTER_CUBIC)
    assert large.mean() == pytest.approx(relief.mean(), rel=0.03) and large[200, 200] == pytest.approx(dark, abs=0.01)
    assert (np.abs(large / dark - 0.5) < 0.3).sum() < 0.5 * (np.abs(soft / dark - 0.5) < 0.3).sum()
    assert np.abs(large - large.T).max() < 0.1


@pytest.fixture
def chalk():
    """A patch of mere grain."""
    tone = 0.25 + 0.25 * blur(np.random.default_rng(0).standard_normal((128, 128), np.float32), 0.8)
    return Figure(NO_STROKES, tone, (64, 64), zoom((-0.5, -0.5), 12.5), marked=True)


def test_a_print_leaves_grain_soft(chalk):
    soft = cv2.resize(chalk.tone, (800, 800), interpolation=cv2.INTER_CUBIC)
    assert Page((800, 800), [chalk]).light().std() < 1.15 * soft.std()


def test_an_svg_hatches_grain_one_way(chalk):
    moves = np.concatenate([np.diff(path[:, :2], axis=0) for path in as_strokes(chalk).paths()]) @ (1, 1j)
    assert abs((moves**2).sum()) > 0.6 * (abs(moves) ** 2).sum()


@pytest.mark.parametrize("marked", [True, False])
def test_bands_leave_no_seam_even_off_the_page(monkeypatch, marked):
    tone = np.random.default_rng(0).random((250, 40), np.float32)
    page = Page((100, 700), [Figure(NO_STROKES, tone, (125, 20), zoom((2, 11), 7.3), marked)])
    banded = page.light()
    monkeypatch.setattr(pages, "BAND", 1000)
    assert banded == pytest.approx(page.light(), abs=1e-3) and banded.mean() == pytest.approx(0.5, abs=0.05)


def test_a_change_gives_what_a_new_sketch_would(drawn, sitter):
    options = {"darkness": 1.3, "ink": "navy", "paper": "ivory", "caption": "Ada"}
    changed = drawn.changed(**options).image
    assert changed.tobytes() == sketch(sitter, "contour", size=320, **options).image.tobytes()
    assert changed.getpixel((0, 0)) == (255, 255, 240) and changed.getextrema()[2][0] >= 128
    with pytest.raises(OptionError, match="new drawing"):
        drawn.changed(seed=1)


def test_detail_and_seed_change_the_marks(drawn, sitter):
    for option in ({"seed": 1}, {"detail": 0.5}):
        assert sketch(sitter, "contour", size=320, **option).image.tobytes() != drawn.image.tobytes()


@pytest.mark.parametrize(("artist", "method"), [("vallotton", "portrait"), ("fine", "portrait"), ("fine", "lines")])
def test_darkness_adds_ink_and_keeps_the_paper_clean(sitter, artist, method):
    result = sketch(sitter, artist, method=method, size=400)
    light, usual, dark = (ink(result.changed(darkness=darkness).image) for darkness in (0.5, 1, 2))
    assert 1.05 * light.mean() < usual.mean() < dark.mean() / 1.05
    assert dark[cv2.dilate(usual, np.ones((9, 9))) == 0].max() < 0.02


@pytest.mark.parametrize("suffix", ["png", "webp", "pdf", "svg", "gif"])
def test_a_cut_out_is_clear_around_the_person_and_paper_within(drawn, sitter, tmp_path, suffix):
    result = drawn.changed(paper="none", page="square", size=320)
    image = saved(result, tmp_path / f"a.{suffix}")
    alpha = np.asarray(image.getchannel("A"))
    assert not alpha[:20].any() and not alpha[-20:].any() and (at(result, alpha, sitter, [*EYES, 10, 152]) == 255).all()
    assert at(result, ink(image), sitter, CHEEKS).max() < 0.15
    edges = cv2.findContours(np.uint8(alpha > 127), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    assert len(edges) == 1 and ink(image)[tuple(edges[0][:, 0, ::-1].T)].max() < 0.2  # The rim is bare all round.


def test_the_scissors_follow_what_the_eraser_leaves(drawn):
    whole = drawn.changed(paper="none")
    before = np.asarray(whole.image.getchannel("A"))
    top = np.argwhere(before)[0, ::-1]
    after = np.asarray(whole.changed(brush=[whole.stroke(np.add(top, [(-80, 0), (80, 0)]), 35)]).image.getchannel("A"))
    assert not after[: top[1] + 25].any() and np.abs(after[90:] / 255 - before[90:] / 255).mean() < 0.002


def test_a_jpeg_cannot_be_cut_out(drawn, tmp_path):
    with pytest.raises(SketchError, match="JPEG cannot be transparent"):
        drawn.save(tmp_path / "a.jpg", paper="none")


@pytest.mark.parametrize("colours", [{"ink": "white", "paper": "black"}, {"paper": "black"}])
def test_light_ink_on_dark_paper_is_no_negative(drawn, sitter, colours):
    result = drawn.changed(**colours)
    dark = blur(ink(result.image), 1.5)
    assert dark[0, 0] > 0.99 and at(result, dark, sitter, EYES).min() > 0.3 > at(result, dark, sitter, CHEEKS).max()


@pytest.mark.parametrize("colours", [{"ink": "red", "paper": "red"}, {"ink": "ivory", "paper": "none"}])
def test_ink_that_would_not_show_is_refused(drawn, colours):
    with pytest.raises(OptionError, match="hardly show"):
        drawn.changed(**colours)


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg", "gif"])
def test_what_is_erased_is_gone_from_every_format(drawn, sitter, tmp_path, suffix):
    stroke = drawn.stroke(drawn.on_image(shares(sitter, EYES[:1])), 16)
    result = drawn.changed(brush=[stroke], page="square", size=320)
    gone, kept = at(result, cv2.blur(ink(saved(result, tmp_path / f"a.{suffix}")), (9, 9)), sitter, EYES)
    assert gone < 0.01 and kept > 0.2


@pytest.mark.parametrize("options", [{"exaggeration": 4}, {"frame": "photo", "size": 900}, {"method": "lines"}])
def test_an_eraser_stays_on_what_it_covered(drawn, sitter, options):
    stroke = drawn.stroke(drawn.on_image(shares(sitter, EYES[:1])), 16)
    assert stroke.points[0] == pytest.approx(shares(sitter, EYES[0]), abs=5e-4)
    result = sketch(sitter, "bold", **{"size": 320} | options, brush=[stroke])
    gone, kept = at(result, cv2.blur(ink(result.image), (9, 9)), sitter, EYES)
    assert gone < 0.01 and kept > 0.1


@given(st.lists(st.lists(st.booleans(), min_size=2, max_size=6), max_size=5))
def test_erasing_splits_strokes_as_a_plain_loop_does(paths):
    strokes = Strokes.of([np.array([(8 * kept, n, 1, 1) for n, kept in enumerate(path)]) for path in paths])
    gone = np.float32(np.tile(np.arange(10) < 5, (10, 1)))
    left = erased(Figure(strokes, gone, (10, 10), np.eye(2, 3)), gone).strokes
    runs = [run for path in paths for run in "".join(" x"[kept] for kept in path).split() if len(run) > 1]
    assert [len(path) for path in left.paths()] == list(map(len, runs)) and (left.points[:, 0] == 8).all()


def test_a_correction_changes_the_part_and_what_is_drawn(drawn, sitter):
    hair, beside = (shares(sitter, 10) + np.array(away) for away in ((0, -0.08), (0.17, 0)))
    strokes = [
        Stroke(paint="background", radius=0.03, points=[hair]),
        Stroke(paint="hair", radius=0.04, points=[beside]),
    ]
    before, after = sitter.parts, corrected([sitter], strokes)[0].parts
    for place, was, now in ((hair, "hair", "background"), (beside, "background", "hair")):
        x, y = np.int64(place * 512)
        assert before[was][y, x] > 0.9 and after[now][y, x] > 0.9
    inks = []
    for result in (drawn, sketch(sitter, "contour", size=320, brush=strokes)):
        x, y = np.int64(result.on_image([hair, beside])).T
        inks.append(cv2.blur(ink(result.image), (15, 15))[y, x])
    assert inks[1][0] < 0.2 * inks[0][0] and inks[0][1] < 0.2 * inks[1][1]


def test_a_plot_keeps_off_what_is_erased_and_its_pdf_is_lines(drawn, sitter, tmp_path):
    result = drawn.changed(pen=0.5, minutes=3, size=600, brush=[drawn.stroke(drawn.on_image(shares(sitter, 468)), 16)])
    pdf, preview = ink(saved(result, tmp_path / "a.pdf")), ink(result.image)
    gone, kept = at(result, cv2.blur(pdf, (15, 15)), sitter, EYES)
    assert gone < 0.01 and kept > 0.2 and 60 < result.plot.seconds <= 180 and drawn.plot is None
    assert np.corrcoef(*(blur(picture[:, :420], 1.5).ravel() for picture in (pdf, preview)))[0, 1] > 0.9
    assert b"/Subtype /Image" not in (tmp_path / "a.pdf").read_bytes()
    result.save(tmp_path / "a.svg")
    assert "<desc>It plots in about 2 min " in (tmp_path / "a.svg").read_text()


def test_a_broad_stroke_on_the_person_leaves_their_outline_alone(sitter):
    stroke = Stroke(paint="headwear", radius=0.1, points=[shares(sitter, 10) - (0, 0.06)])
    before, after = sitter.parts, corrected([sitter], [stroke])[0].parts
    assert after["headwear"].sum() > 3000 and np.abs(after["background"] - before["background"]).sum() < 200


def test_the_command_takes_the_options_and_a_file_of_strokes(command, photo, sitter, tmp_path):
    strokes = json.dumps([{"radius": 0.03, "points": [[0.4, 0.2], [0.5, 0.25]]}])
    (tmp_path / "strokes.json").write_text(strokes, "utf-16")
    options = {"paper": "none", "ink": "223366", "darkness": 1.2, "seed": 1, "page": "a5", "dpi": 50, "caption": "Ada"}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert command("draw", photo, "-o", "a.png", "--brush", "strokes.json", *flags)[0] == 0
    assert Image.open("a.png").tobytes() == sketch(sitter, brush=strokes, **options).image.tobytes()
    for mistake in ("--pen thick", "--paper none --format jpg", "--face 0", "--brush lost.json", "--format doc"):
        status, out, err = command("draw", photo, photo, *mistake.split())
        assert (status, out, len(err.splitlines())) == (1, "", 1)
