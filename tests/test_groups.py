"""Several sitters on one page. The groups are pasted together from the two example photos."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from sketchcbr import easel, find_sitters, load_artist, sketch
from sketchcbr.brush import corrected
from sketchcbr.geometry import chain, fill, invert, resample, transform, zoom
from sketchcbr.group.claims import claims
from sketchcbr.group.compose import compose
from sketchcbr.options import Stroke
from sketchcbr.render.vectors import as_strokes
from sketchcbr.see.examples import example
from sketchcbr.see.landmarks import OVAL
from sketchcbr.see.parser import Place
from sketchcbr.see.sitter import Sitter

EILEEN, GRACE = 0, 1


@pytest.fixture(scope="module")
def stage(sitter):
    models = [sitter, find_sitters(example("Grace Hopper"))[0]]
    cut_outs = [cv2.resize(1 - model.parts["background"], model.photo.shape[1::-1]) for model in models]

    def staged(*places, shape=(520, 900)):
        """Paste each (who, x, y, unit) over the last. Return the sitters, and what shows of each."""
        photo, meshes, shown = np.full((*shape, 3), (150, 190, 160), np.uint8), [], []
        for who, x, y, unit in places:
            model, scale = models[who], unit / models[who].unit
            move = zoom(Place.of(model.mesh).middle - np.array([x, y]) / scale, scale)
            alpha = resample(cut_outs[who], move, shape, 0)
            photo[:] = cv2.blendLinear(resample(model.photo, move, shape), photo, alpha, 1 - alpha)
            meshes.append(np.column_stack([transform(move, model.mesh[:, :2]), model.mesh[:, 2] * scale]))
            shown = [*(own * (1 - alpha) for own in shown), alpha]
        return [Sitter(photo, mesh, meshes) for mesh in meshes], shown

    return staged


@pytest.fixture(scope="module")
def couple(stage):
    """Grace stands in front, and her cap hides some of Eileen's hair and shoulder."""
    return stage((EILEEN, 300, 170, 42), (GRACE, 385, 270, 44))


@pytest.fixture(scope="module")
def apart(stage):
    return stage((EILEEN, 150, 170, 34), (GRACE, 700, 200, 44))[0]


@pytest.fixture(scope="module")
def drawn(apart):
    return sketch(apart, "bold", size=400)


def faces(layout, sitters):
    """Where the sitters' faces are on the page, and how large."""
    to_page = [next(m.to_page for m in layout.members if m.sitter is sitter) for sitter in sitters]
    places = [Place.of(transform(own, s.mesh[:, :2])).middle for own, s in zip(to_page, sitters, strict=True)]
    return np.array(places), np.array([own[0, 0] * s.unit for own, s in zip(to_page, sitters, strict=True)])


def in_photo(member, shape):
    """What a member draws of the photo."""
    view = member.view()
    return resample(view.mask * view.inside, invert(view.from_photo), shape, 0)


def test_nobody_is_given_a_neighbours_head(couple):
    sitters, shown = couple
    for claim, own, other in zip(claims(sitters), shown, shown[::-1], strict=True):
        person = resample(claim.parsed.person, invert(claim.parsed.from_photo), own.shape, 0)[:320]
        assert np.average(person, weights=own[:320]) > 0.85 and np.average(person, weights=other[:320]) < 0.05


def test_who_is_lower_or_larger_is_nearer(couple, stage):
    for sitters in (couple[0], stage((GRACE, 300, 215, 30), (EILEEN, 420, 200, 48))[0]):
        assert [member.sitter for member in compose(sitters, 64, "photo").members] == sitters[::-1]


def test_the_farther_one_runs_on_under_the_nearer_and_leaves_no_gap(couple):
    sitters, (far, near) = couple
    members = compose(sitters, 64, "photo").members
    front, back = (in_photo(member, near.shape) for member in members)
    seam = (cv2.dilate(far, np.ones((3, 3))) > 0.9) & (cv2.dilate(near, np.ones((3, 3))) > 0.5)
    seam &= cv2.erode(far + near, np.ones((9, 9))) > 0.95
    assert seam.sum() > 100 and np.percentile(np.maximum(front, back)[seam], 10) > 0.75


@pytest.mark.parametrize("marks", [True, False])
def test_the_nearer_one_covers_the_farther_in_tone_and_strokes(apart, drawn, marks, monkeypatch):
    artist = load_artist("bold") if marks else replace(load_artist("bold"), marks=None)
    near, far = (drawn if marks else sketch(apart, artist, size=64)).page.figures
    monkeypatch.setattr(easel, "erased", lambda figure, _: figure)
    uncovered = sketch(apart, artist, size=64).page.figures[1]
    person = near.seat.warp.picture(cv2.resize(near.seat.person, near.shape[::-1]))
    hidden = resample(person, chain(near.to_page, invert(far.to_page)), far.shape, 0)
    hidden = cv2.erode(hidden, np.ones((7, 7))) > 128

    def beneath(figure):
        strokes = as_strokes(figure).points.astype(int)
        points = hidden[strokes[:, 1].clip(0, far.shape[0] - 1), strokes[:, 0].clip(0, far.shape[1] - 1)]
        return figure.ink(*far.shape[::-1])[hidden].sum(), points.sum()

    before = np.array(beneath(uncovered))
    assert (before > 20).all() and (beneath(far) < 0.02 * before).all()
    assert far.gone[hidden].mean() > 0.98  # For a pen plot


def test_any_order_and_any_repeat_give_the_same_page(apart, drawn):
    assert sketch([apart[1], apart[0], apart[1]], "bold", size=400).image == drawn.image
    assert compose([apart[0]] * 2, 64, "head").size == (64, 64)


def test_people_who_stand_apart_are_brought_together_and_fill_the_page(apart, drawn):
    layout = compose(apart, 400, "head")
    (left, right), units = faces(layout, apart)
    assert 2.3 < (right - left)[0] / units.max() < 4 and units.max() > 400 / 11
    assert (right - left)[1] / units.max() == pytest.approx(30 / 44, abs=0.05)
    _, _, width, height = cv2.boundingRect(np.uint8(np.asarray(drawn.image.convert("L")) < 200))
    assert width > 0.8 * drawn.image.width and height > 0.8 * drawn.image.height


def test_people_who_touch_stay_as_they_are(couple):
    first, second = compose(couple[0], 400, "head").members
    assert (first.to_page == second.to_page).all() and first.to_page[0, 0] * first.sitter.unit > 400 / 12


def test_the_photos_frame_moves_nobody(apart):
    layout = compose(apart, 450, "photo")
    assert layout.size == (450, 260)
    assert faces(layout, apart)[0] == pytest.approx(np.array([(75, 85), (350, 100)]), abs=1)


def test_someone_left_out_is_not_drawn_and_leaves_no_gap(stage):
    (left, right, middle), shown = stage((EILEEN, 250, 170, 42), (EILEEN, 510, 170, 42), (GRACE, 380, 290, 44))
    layout = compose([left, right], 400, "head")
    places, units = faces(layout, [left, right])
    assert np.ptp(places[:, 0]) < 4 * units.max()
    for member in layout.members:
        assert np.average(in_photo(member, shown[2].shape), weights=shown[2]) < 0.03
    assert len(layout.members) == 2 and middle not in [member.sitter for member in layout.members]


@pytest.mark.parametrize("seed", range(4))
def test_scattered_people_keep_their_order_and_no_face_is_hidden(stage, seed):
    rng = np.random.default_rng(seed)
    columns = rng.permutation([150, 520, 890])
    places = [(rng.integers(2), x, rng.uniform(130, 600), rng.uniform(20, 48)) for x in columns]
    sitters = stage(*places, shape=(700, 1040))[0]
    layout = compose(sitters, 300, "head")
    found, units = faces(layout, sitters)
    assert (np.argsort(found, 0) == np.argsort(np.array(places)[:, 1:3], 0)).all()
    assert np.diff(np.sort(found, 0), axis=0).max() < 5.5 * units.max() and units.min() > 0.79 * units.max()
    shape, hidden = layout.size[::-1], 0
    for member in layout.members:
        face, view = fill(shape, transform(member.to_page, member.sitter.mesh[OVAL, :2])), member.view()
        assert (face * hidden).sum() < 0.01 * face.sum() and not face[[0, -1]].any() and not face[:, [0, -1]].any()
        hidden += resample(member.cover(view), chain(invert(view.from_photo), member.to_page), shape, 0)


def test_a_body_that_the_brush_made_background_is_not_taken_back(apart):
    stroke = Stroke(paint="background", radius=0.02, points=[(700 / 900, 290 / 520)])
    for strokes, drawn in (([], True), ([stroke], False)):
        grace = compose(corrected(apart, strokes), 64, "photo").members[0]
        assert (in_photo(grace, (520, 900))[290, 700] > 0.3) == drawn


def test_one_pen_draws_the_whole_page_and_small_heads_take_less_memory(stage, drawn):
    sitters = stage((EILEEN, 150, 170, 30), (GRACE, 700, 200, 44), shape=(400, 1800))[0]
    members = compose(sitters, 400, "photo").members
    first, second = (member.breadth * member.sitter.unit for member in members)
    assert first == pytest.approx(second) and members[0].breadth > 1.5
    small, large = sketch(sitters, "bold", size=64, frame="photo").page.figures[0], drawn.page.figures[0]
    assert small.strokes.points[:, 2].mean() > 1.2 * large.strokes.points[:, 2].mean()
    assert small.tone.shape == small.shape and large.tone.size == 4 * np.prod(large.shape)


def test_the_steps_show_everyone_where_they_are_drawn(apart, drawn):
    steps = {step.title: np.asarray(step.image.convert("RGB"), int) for step in drawn.steps[:3] + drawn.steps[-2:]}
    assert list(steps) == ["Photo", "See", "Parse", "Exaggerate", "Add the others"]
    for member, first in zip(compose(apart, 400, "head").members, (True, False), strict=True):
        face = fill(steps["Photo"].shape, transform(member.to_page, member.sitter.mesh[OVAL, :2])) > 0.9
        moved = resample(member.sitter.photo, member.to_page, face.shape)
        assert np.abs(steps["Photo"] - moved)[face].mean() < 10
        assert (steps["See"] != steps["Photo"])[face].mean() > 0.02
        assert np.median(steps["Parse"][face] @ (1, 0, -1)) > 40  # The colour of skin
        assert (steps["Exaggerate"][face].min() < 128) == first and steps["Add the others"][face].min() < 128


def test_a_body_that_the_parser_loses_is_found_and_a_head_in_front_is_not_taken(data):
    sitters = find_sitters(data / "portraits/group-office-01.jpg")
    _, _, woman, _, man = sorted(sitters, key=lambda sitter: sitter.box[0])
    drawn = {m.sitter: in_photo(m, man.photo.shape[:2]) for m in compose([woman, man], 64, "photo").members}
    assert drawn[woman][400, 610] > 0.7 and drawn[man][300, 790] < 0.05
