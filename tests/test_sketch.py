import io
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import resvg_py
import vpype
from PIL import Image

from sketchcbr import Sampling, SketchError, find_sitters, load_artist, sketch
from sketchcbr.draw.plan import plan
from sketchcbr.geometry import blur, fill
from sketchcbr.options import METHODS
from sketchcbr.see import landmarks
from sketchcbr.see.avatar import round_rim
from sketchcbr.see.photo import load_photo

STYLES = ("contour", "bold", "fine")


def ink(image):
    """Return how much darker than its paper a picture is."""
    grey = np.float32(image.convert("L"))
    return 1 - grey / grey.max()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_draws_and_repeats_itself(photo, sitter, method):
    result = sketch(photo, "bold", method=method, size=300)
    assert result.image.size == (300, 300) and 0.003 < ink(result.image).mean() < 0.4
    assert result.image.tobytes() == sketch(sitter, "bold", method=method, size=300).image.tobytes()
    assert {step.image.size for step in result.steps} == {(300, 300)} and result.steps[-1].image is result.image


def test_no_bit_of_a_sketch_depends_on_where_it_lies_in_memory(photo):
    """Such a bit seldom shows in a small picture, but it does somewhere in a print."""
    kept = [sketch(photo, size=64) for _ in range(4)]
    assert len({result.page.figures[0].tone.tobytes() for result in kept}) == 1


def test_recall_goes_on_while_it_gains_one_percent(sitter):
    choices = sketch(sitter, method="cbr", size=64).steps[-2].choices
    assert len(choices) == 9 and max(map(len, choices)) > 1
    for own in choices:
        fitness = np.array([choice.fitness for choice in own])
        assert (fitness[1:] >= 1.0099 * fitness[:-1]).all() and len({choice.case for choice in own}) == len(own)


@pytest.mark.parametrize("style", STYLES)
def test_a_portrait_has_dark_eyes_clear_cheeks_and_clean_paper(sitter, style):
    view = sitter.head
    drawn = ink(sketch(sitter, style, size=view.shape[0], exaggeration=0).image)

    def at(points):
        return blur(drawn, 2)[tuple(np.rint(view.mesh[points, ::-1]).astype(int).T)]

    assert at([468, 473]).min() > 0.3 and at([50, 280]).max() < 0.12
    assert drawn[blur(view.mask, 8) < 0.002].max() < 0.05 and drawn[:2].max() < 0.05


def test_dark_skin_is_not_inked_over(data):
    for name in ("braids-smile", "dim-indoor-phone", "bald-glasses-side-light", "sofa-smile"):
        sitter = find_sitters(data / "portraits" / f"{name}-01.jpg")[0]
        cheeks = fill(sitter.head.shape, *sitter.head.mesh[[[101, 50, 187, 205], [330, 280, 411, 425]]])
        for artist, most in (("contour", 0.15), (None, 0.5)):  # One leaves skin as paper; the default may shade it.
            drawn = ink(sketch(sitter, artist, size=len(cheeks), exaggeration=0).image)
            assert np.average(drawn, weights=cheeks) < most, (name, artist)


def test_a_shadow_on_the_face_is_hatched_on_a_slant_and_not_combed_like_hair(astronaut, sitter):
    across = np.arange(512)[:, None] - sitter.mesh[1, 0]
    view = find_sitters(np.uint8(astronaut * (0.65 - 0.35 * np.tanh(across / 6))))[0].head
    field = plan(view, load_artist("fine").guide.imagine(view), None).shade.field
    x, y = np.rint(view.mesh[411]).astype(int)  # On the dark cheek
    assert np.degrees(np.arctan2(*field[::-1, y, x])) / 2 == pytest.approx(-56, abs=8)
    assert (view.parts.hair + view.parts.beard)[y, x] < 0.1


def test_the_styles_differ_as_the_artists_do(sitter):
    contour, bold, fine = (ink(sketch(sitter, style, size=256).image) for style in STYLES)
    assert contour.mean() < fine.mean() < bold.mean()


def test_options_change_the_picture(sitter):
    plain, own, wild = (ink(sketch(sitter, "bold", size=256, exaggeration=amount).image) for amount in (0, 1, 4))
    assert 0 < np.abs(blur(own - plain, 2)).mean() < np.abs(blur(wild - plain, 2)).mean()
    sampled = [
        sketch(sitter, method="lines", size=128, sampling=s).steps[3].image for s in (Sampling(), Sampling(11, 3, 1))
    ]
    assert sampled[0].tobytes() != sampled[1].tobytes()
    assert sketch(sitter, size=4096).image.size == (4096, 4096)


@pytest.mark.parametrize(
    "options", [{"method": "oil"}, {"size": 5000}, {"frame": "x"}, {"exaggeration": np.nan}, {"artist": "nobody"}]
)
def test_wrong_options_are_told(sitter, options):
    with pytest.raises(SketchError):
        sketch(sitter, **options)


def test_groups(two_people):
    sitters = find_sitters(two_people)
    assert [sitter.box[0] > 512 for sitter in sitters] == [True, False]
    for chosen, drawn in ((sitters[0], [True, False]), (sitters, [True, True])):
        page = ink(sketch(chosen, frame="photo").image)
        assert page.shape == (512, 1024)
        assert [(page * fill(page.shape, s.mesh[landmarks.OVAL, :2])).sum() > 50 for s in sitters] == drawn


def test_a_round_avatar_is_drawn_as_the_square_photo_is(astronaut):
    square = cv2.resize(astronaut[:280, 85:365], (560, 560))
    beyond = np.hypot(*(np.indices((560, 560)) - 279.5)) > 280
    avatar = np.dstack([square, np.uint8(255 * ~beyond)])
    assert round_rim(square) is None and round_rim(load_photo(avatar)) == pytest.approx(275, abs=6)
    plain, round_ = (ink(sketch(photo, size=560, frame="photo", exaggeration=0).image) for photo in (square, avatar))
    assert round_[beyond].mean() < 0.002
    assert round_[(blur(plain, 12) < 0.003) & ~beyond].mean() < 0.003  # The background stays paper.


def test_a_bystander_is_not_drawn_as_part_of_the_head(data):
    view = find_sitters(data / "portraits/group-office-01.jpg")[0].head
    x, y = np.rint(view.mesh[1] - (50, 20)).astype(int)  # In front of his nose is another man's shirt.
    assert view.mask[y, x] < 0.05


def test_the_svg_is_strokes_that_look_like_the_png(sitter, tmp_path):
    result = sketch(sitter, "bold")
    result.save(path := tmp_path / "a.svg")
    tags = [element.tag.rpartition("}")[2] for element in ElementTree.parse(path).iter()]
    assert set(tags) == {"svg", "namedview", "g", "path"}
    plotted = vpype.read_multilayer_svg(str(path), 1, crop=False)
    assert len(plotted.layers) == 3 and sum(map(len, plotted.layers.values())) >= 0.99 * tags.count("path") > 500
    rendered = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(path), dpi=96)))).convert("L")
    assert np.corrcoef(*(blur(ink(image), 3).ravel() for image in (rendered, result.image)))[0, 1] > 0.96
    assert ink(rendered).mean() == pytest.approx(ink(result.image).mean(), rel=0.15)
    with pytest.raises(SketchError, match="no SVG"):
        sketch(sitter, method="cbr", size=64).save(tmp_path / "b.svg")
    assert list(tmp_path.iterdir()) == [path]


def test_the_animation_builds_up_to_the_sketch(sitter, tmp_path):
    result = sketch(sitter, size=200)
    result.save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        frames = [gif.seek(n) or ink(gif) for n in range(gif.n_frames)]
    assert len(frames) > 25 and frames[0].mean() < 0.002 and (np.diff(np.mean(frames, axis=(1, 2))) >= 0).all()
    assert np.abs(frames[-1] - ink(result.image)).max() < 0.03


def test_outputs_carry_no_metadata(astronaut, tmp_path):
    exif = Image.Exif()
    exif[315] = "A Secret Name"
    Image.fromarray(astronaut).save(tmp_path / "in.jpg", exif=exif)
    for name in ("a.png", "a.JPG", "a.webp", "a.svg", "a.gif"):
        sketch(tmp_path / "in.jpg", size=64).save(tmp_path / name)
        assert b"Secret" not in (tmp_path / name).read_bytes()


def test_sketching_needs_neither_pytorch_nor_scikit_learn(photo):
    code = (
        f"import sys, sketchcbr; sketchcbr.sketch({str(photo)!r}); "
        f"assert not {{'torch', 'sklearn', 'gradio', 'jax'}} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_artist_and_a_sitter_that_have_been_used_can_be_sent_to_another_process(sitter):
    first = sketch(sitter, "bold")
    again = sketch(*pickle.loads(pickle.dumps((sitter, first.artist))))
    assert np.array_equal(first.image, again.image)
