"""The parser sees what is there, and each part is drawn as what it is."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sketchcbr import FaceError, find_sitters, load_artist, sketch
from sketchcbr.draw.eyes import eyes
from sketchcbr.draw.plan import plan
from sketchcbr.draw.strokes import Hand
from sketchcbr.draw.tone import tones
from sketchcbr.geometry import blur, fill, pixel_grid, transform
from sketchcbr.preview import Preview
from sketchcbr.see import landmarks, parser
from sketchcbr.see.examples import example
from sketchcbr.see.matte import matted
from sketchcbr.see.photo import load_photo
from sketchcbr.see.texture import _combed

STYLES = ("contour", "bold", "fine")
seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@pytest.fixture
def portrait(data):
    return lambda name: find_sitters(next(data.glob(f"[pr][oe]*/{name}*.jpg")), limit=1)[0]


def part_at(sitter, x, y):
    parts = sitter.parts
    return max(parts, key=lambda name: parts[name][y, x])


def ink_on(sitter, where, style="fine"):
    """Return the mean ink of a portrait where a picture on the sitter's canvas is 1."""
    image = sketch(sitter, style, size=sitter.head.shape[0], exaggeration=0).image
    return np.average(1 - np.float32(image) / 255, weights=(where > 0.8) * (sitter.head.inside > 0.9))


def test_the_shipped_parser_is_small_and_names_its_outputs():
    assert parser.WEIGHTS.stat().st_size <= 6_000_000 and parser.shipped().outputs == parser.OUTPUTS


def test_parts_span_the_photo_and_sum_to_one(sitter):
    parts = sitter.parts
    assert tuple(parts) == parser.PARTS and {(own.shape, own.dtype.name) for own in parts.values()} == {
        ((512, 512), "float32")
    }
    assert all(own.min() >= 0 and own.max() <= 1 for own in parts.values())
    assert np.abs(sum(parts.values()) - 1).max() < 0.01
    places = {"hair": (220, 35), "skin": (225, 85), "clothes": (160, 260), "background": (330, 100)}
    assert {name: part_at(sitter, *place) for name, place in places.items()} == {name: name for name in places}


def test_parts_follow_a_large_photo_that_lies_on_its_side(astronaut, sitter):
    turned = find_sitters(np.rot90(cv2.resize(astronaut[:400], None, fx=3, fy=3)))[0].parts["hair"]
    assert turned.shape == (800, 1024)
    assert np.abs(cv2.resize(turned, (512, 400)) - sitter.parts["hair"][:400]).sum() < 0.2 * sitter.parts["hair"].sum()


@pytest.mark.parametrize("change", [lambda rgb: rgb, lambda rgb: rgb // 4, lambda rgb: rgb.mean(2).astype(np.uint8)])
def test_a_cap_is_headwear_in_dim_light_and_in_monochrome(change):
    sitter = find_sitters(change(example("Grace Hopper")))[0]
    assert [part_at(sitter, *place) for place in ((200, 70), (300, 245), (130, 470))] == ["headwear", "skin", "clothes"]


def test_a_neighbour_is_background(two_people):
    first, second = find_sitters(np.hstack([two_people[:, :300], two_people[:, 672:]]))
    for own, other in ((first, second), (second, first)):
        face = fill(own.photo.shape, other.mesh[landmarks.OVAL, :2])
        assert np.average(own.parts["background"], weights=face) > 0.95


@given(seeds)
def test_the_matte_moves_a_rough_outline_to_the_true_one(rng):
    edge = 48 + rng.uniform(-2.5, 2.5) * np.sin(np.arange(96)[:, None] / 2)
    truth = np.float32(np.arange(96) < edge)
    figure = rng.uniform(0, 100, 3)
    rgb = np.uint8(figure + (1 - truth[..., None]) * rng.uniform(70, 150, 3) + rng.uniform(0, 4, (96, 96, 3)))
    rough = blur(np.float32(np.tile(np.arange(96) < 48, (96, 1))), 2)
    assert np.abs(matted(rgb, rough) - truth).mean() < 0.3 * np.abs(rough - truth).mean()
    assert matted(np.full_like(rgb, 30), rough) == pytest.approx(rough, abs=0.01)  # With no colour to go by


@given(seeds)
def test_combing_is_a_mean_along_the_flow(rng):
    image, turn = rng.random((24, 28), np.float32), rng.uniform(0, np.pi, (12, 14)).astype(np.float32)
    combed, (row, column) = _combed(image, np.stack([np.cos(2 * turn), np.sin(2 * turn)])), rng.integers(4, 20, 2)
    angle = turn[row // 2, column // 2]
    steps = np.rint(np.outer(1.3 * np.arange(-3, 4), (np.sin(angle), np.cos(angle)))).astype(int)
    assert combed[row, column] == pytest.approx(image[*(steps + np.array([row, column])).T].sum() / 6, abs=1e-4)


@pytest.mark.parametrize("style", STYLES)
def test_hair_keeps_its_darkness(astronaut, sitter, style):
    hair = sitter.parts["hair"][..., None]
    inks = []
    for power in (0.4, 1, 3.5):
        dyed = find_sitters(np.uint8(astronaut + hair * (255 * (astronaut / 255) ** power - astronaut)))[0]
        inks.append(ink_on(dyed, dyed.head.parts.hair, style))
    assert inks[0] > 0.02 and inks[1] > 1.25 * inks[0] and inks[2] > 1.15 * inks[1]


def test_each_kind_of_hair_gets_its_own_strokes(sitter):
    lengths, in_pencil = {}, replace(load_artist("fine"), marks=None)
    for kind in parser.KINDS:
        told = replace(sitter)
        vars(told)["parsed"] = replace(sitter.parsed, hair={name: float(name == kind) for name in parser.KINDS})
        view, strokes = told.head, sketch(told, in_pencil, exaggeration=0).page.figures[0].strokes
        in_hair = [p for p in strokes.paths() if view.parts.hair[*p[len(p) // 2, 1::-1].astype(int)] > 0.9]
        lengths[kind] = np.mean([np.hypot(*(path[-1, :2] - path[0, :2])) for path in in_hair])
    assert lengths["flowing"] > 1.5 * lengths["curly"] > 2.2 * max(lengths["coiled"], lengths["cropped"])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("afro", "coiled"), ("hands-on-chin", "braided"), ("outdoor-smile", "cropped"), ("red", "flowing")],
)
def test_the_kind_of_hair_is_told(portrait, name, kind):
    chances = portrait(name).parsed.hair
    assert max(chances, key=chances.get) == kind


@pytest.mark.parametrize(
    ("name", "part"),
    [("hijab", "headwear"), ("turban", "headwear"), ("hard-hat", "headwear"), ("white-hair", "hair"), ("bun", "hair")],
)
def test_what_is_on_the_head_is_known(portrait, name, part):
    view = portrait(name).head
    above = {
        key: own[: int(view.mesh[10, 1])].sum() for key, own in view.parts._asdict().items() if key != "background"
    }
    assert above[part] > 0.75 * sum(above.values())


@pytest.mark.parametrize(
    ("name", "place"), [("bun-on-dark", (0.49, 0.11)), ("wreath", (0.43, 0.14)), ("wreath", (0.62, 0.27))]
)
def test_a_bun_and_a_wreath_are_drawn(portrait, name, place):
    sitter = portrait(name)
    view = sitter.head
    middle = transform(view.from_photo, np.multiply(place, sitter.photo.shape[1::-1]))
    assert middle[1] > 24 and ink_on(sitter, np.linalg.norm(pixel_grid(view.shape) - middle, axis=2) < 20) > 0.08


@pytest.mark.parametrize("style", STYLES)
def test_a_beard_is_kept(portrait, style):
    sitter = portrait("glasses-beard-01")
    assert ink_on(sitter, sitter.head.parts.beard, style) > 2.5 * ink_on(sitter, sitter.head.parts.skin, style)


def test_no_eyes_are_drawn_behind_sunglasses_but_are_behind_spectacles(portrait):
    for name, shown in (("sunglasses-beanie", False), ("sunglasses-selfie", False), ("glasses-long-hair-out", True)):
        view = portrait(name).head
        irises, _ = eyes(view, np.ones(view.shape, np.float32), Hand())
        assert bool(len(irises.ends)) == shown, name


@pytest.mark.parametrize(("name", "worn"), [("bald-glasses", True), ("glasses-long-hair-out", True), ("afro", False)])
def test_a_clear_lens_is_glasses_and_a_bare_eye_is_not(portrait, name, worn):
    view = portrait(name).head
    behind = fill(view.shape, *view.mesh[list(landmarks.EYES)])
    assert np.average(view.parts.glasses, weights=behind) == pytest.approx(float(worn), abs=0.15)


@pytest.mark.parametrize("name", ["sofa-smile", "outdoor-smile", "bald-glasses", "afro"])
def test_a_dark_forehead_is_no_hair(portrait, name):
    view = portrait(name).head
    forehead = fill(view.shape, view.mesh[[109, 10, 338, 336, 107]])
    assert np.average(view.parts.hair, weights=forehead) < 0.15


def test_no_nose_or_lips_are_drawn_on_a_mask(portrait):
    view = portrait("face-masks").head
    artist, covered = load_artist("bold"), fill(view.shape, view.mesh[landmarks.LIPS], view.mesh[landmarks.NOSE_BASE])
    planned = plan(view, artist.guide.imagine(view), artist.lines)
    assert np.average(view.parts.mask, weights=covered) > 0.9
    assert (tones(planned.seen, planned.ink, planned.tone).skin + planned.excess + planned.seen.mouth)[
        covered > 0.5
    ].max() < 0.01
    assert all(line[covered[*line[:, 1::-1].astype(int).T] > 0.5, 2].max(initial=0) < 0.02 for line in planned.template)


@pytest.mark.parametrize("name", ["reported/dog.jpg", "formats/heic-iphone-13-pro-max.heic", "formats/webp-alpha.webp"])
def test_animals_and_things_are_no_sitters(data, name):
    with pytest.raises(FaceError, match="No face"):
        find_sitters(data / name)
    assert Preview()(load_photo(data / name), load_artist("fine")) is None


def test_a_cat_is_no_sitter_and_is_passed_over_beside_a_person(astronaut):
    from skimage.data import chelsea

    with pytest.raises(FaceError, match="No face"):
        find_sitters(chelsea())
    assert [sitter.box[0] > 451 for sitter in find_sitters(np.hstack([chelsea(), astronaut[:300]]))] == [True]


def test_the_woman_is_drawn_and_not_her_dog(data):
    (sitter,) = find_sitters(data / "reported/woman-and-dog.jpg")
    assert sitter.box[2] < sitter.photo.shape[1] / 2


def test_a_small_child_beside_an_adult_is_found(astronaut):
    family = Image.new("RGB", (1800, 1200), "grey")
    family.paste(Image.fromarray(example("Grace Hopper")), (300, 100))
    family.paste(Image.fromarray(astronaut).resize((330, 330)), (1000, 700))
    assert [sitter.box[1] > 700 for sitter in find_sitters(family)] == [False, True]


def test_the_parts_are_a_step(sitter):
    (step,) = [step for step in sketch(sitter, size=sitter.head.shape[0]).steps if step.title == "Parse"]
    shown, parts = np.float32(step.image), sitter.head.parts
    hair, clothes = (shown[own > 0.9].mean(0) for own in (parts.hair, parts.clothes))
    assert hair[0] > hair[2] + 40 and clothes[2] > clothes[0] + 40


def test_an_eye_in_shadow_is_drawn_beside_a_clear_one_but_not_alone():
    view = find_sitters(example("Eileen Collins"), 1)[0].head

    def drawn(*shaded):
        detail = view.detail.copy()
        detail[blur(fill(detail.shape, *(2 * view.mesh[landmarks.EYES[n]] for n in shaded)), 4) > 0.02] = 40
        opening = eyes(replace(view, detail=detail), np.ones(view.shape, np.float32), Hand())[1]
        return [bool(opening[*view.mesh[iris[0], ::-1].astype(int)] > 0.5) for iris in landmarks.IRISES]

    assert drawn(0) == drawn(1) == [True, True] and drawn(0, 1) == [False, False]
