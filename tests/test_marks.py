"""Marks are learned from drawings that were made by rule, and reach every kind of output."""

import io
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import cv2
import jax
import numpy as np
import pytest
import resvg_py
import vpype
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from synthetic import drawn_by_rule, hatching, pencil, stipple, woodcut
from test_artists import written

from sketchcbr import ArtistError, find_sitters, load_artist, methods, narration, sketch
from sketchcbr.artist.folder import read_card, save_artist
from sketchcbr.draw.hatch import Course
from sketchcbr.draw.plan import plan
from sketchcbr.draw.strokes import NO_STROKES, Strokes
from sketchcbr.geometry import blur, fill, pixel_grid, shrunk
from sketchcbr.learn.artist import unseen
from sketchcbr.learn.drawings import Drawing, ink_of
from sketchcbr.learn.marks import critic, crops, descent, fit
from sketchcbr.learn.marks.lesson import learn_marks
from sketchcbr.learn.marks.measure import blackest
from sketchcbr.learn.marks.studies import study
from sketchcbr.learn.pairs import alone
from sketchcbr.learn.progress import quiet
from sketchcbr.marks import model
from sketchcbr.marks.layers import CUES, layers_of
from sketchcbr.marks.mixing import EDGE, OUTPUTS, Tool, weights_of
from sketchcbr.marks.model import untrained
from sketchcbr.marks.screens import FAR, depth, dots, ruled
from sketchcbr.marks.strokework import pitches
from sketchcbr.preview import Preview
from sketchcbr.render import raster
from sketchcbr.render.page import Figure, Page
from sketchcbr.render.replay import save_replay
from sketchcbr.render.svg import to_svg
from sketchcbr.see import landmarks
from sketchcbr.see.examples import EXAMPLES

NAVY, BROWN = (15, 25, 95), (190, 150, 105)
RULES = {"stipple": (stipple, NAVY, BROWN), "pen": (hatching(4, -0.7),), "woodcut": (woodcut,), "pencil": (pencil,)}
seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
painted = jax.jit(fit.painted)
each_hand = pytest.mark.parametrize("hand", RULES)


def drawings(*rule):
    rgb, mesh = drawn_by_rule(EXAMPLES[0], *rule)
    return [alone(Drawing.of("ruled", rgb, ink_of(rgb), mesh), 64 * "0")]


def taught(pairs, steps=0, progress=quiet, preview=unseen):
    return learn_marks(load_artist("fine"), pairs, steps, progress, preview)


@pytest.fixture(scope="module")
def hands():
    return {name: taught(drawings(*rule)) for name, rule in RULES.items()}


def ink(image, artist):
    medium = artist.marks.habits.medium
    return (np.mean(medium.paper) - np.float32(image.convert("RGB")).mean(2)) / np.subtract(
        medium.paper, medium.ink
    ).mean()


def layers(artist, view):
    return layers_of(plan(view, artist.guide.imagine(view), artist.lines), artist.marks.habits)


def shaken(network):
    """An untrained network gives the same weights everywhere, which would hide a fault."""
    rng = np.random.default_rng(0)
    weights = descent.weights_in(network).items()
    return descent.with_weights(
        network, {n: (own + rng.normal(0, 0.01, own.shape), bias) for n, (own, bias) in weights}
    )


def test_the_command_learns_navy_dots_on_brown(command, monkeypatch, tmp_path, sitter):
    asked = []

    def unpractised(artist, pairs, steps, *rest):
        asked.append(steps)
        return learn_marks(artist, pairs, 0, *rest)

    monkeypatch.setattr("sketchcbr.learn.artist.learn_marks", unpractised)
    (tmp_path / "drawings").mkdir()
    for name in EXAMPLES:
        Image.fromarray(drawn_by_rule(name, *RULES["stipple"])[0]).save(f"drawings/{name}.png")
    texts = {"name": "Dotty", "description": "Dots", "credit": "After a rule", "terms": "CC0"}
    options = [word for key, text in texts.items() for word in (f"--{key}", text)]
    assert command("train", "drawings", "-o", "dotty", "--steps", 7, *options)[0] == 0
    artist = load_artist("dotty")
    assert asked == [7] and vars(artist.card).items() >= texts.items()
    assert artist.marks.habits.dot == pytest.approx(1, abs=0.15)
    image = sketch(sitter, artist).image
    assert image.mode == "RGB" and image.getpixel((0, 0)) == pytest.approx(BROWN, abs=6)
    assert np.reshape(image, (-1, 3)).min(0) == pytest.approx(NAVY, abs=12)
    width, height, area = cv2.connectedComponentsWithStats(np.uint8(ink(image, artist) > 0.5))[2][1:, 2:].T
    areas = area[(np.abs(width - height) <= 2) & (area > 8) & (area > 0.6 * width * height)]
    assert len(areas) > 200
    assert np.sqrt(np.median(areas) / np.pi) == pytest.approx(1024 / len(sitter.head.grey), rel=0.4)


@pytest.mark.parametrize(("spacing", "slant"), [(3, -0.7), (6, -1.4)])
def test_the_spacing_and_slant_of_hatching_are_measured(spacing, slant):
    """The slant is taken halfway to a right hand's usual one."""
    habits = taught(drawings(hatching(spacing, slant))).marks.habits
    assert habits.hatching == pytest.approx(spacing, rel=0.1) and habits.dot == 0
    assert habits.slant == pytest.approx((slant - 1.05) / 2, abs=0.08)


def test_a_woodcut_is_hard_and_a_pencil_soft(hands, sitter):
    greys = {}
    for name in ("woodcut", "pencil"):
        drawn = ink(sketch(sitter, hands[name]).image, hands[name])
        greys[name] = (drawn[drawn > 0.05] < 0.8).mean()
    assert hands["woodcut"].marks.habits.hardness > 0.9 and hands["pencil"].marks.habits.hardness < 0.2
    assert greys["woodcut"] < 0.25 and greys["pencil"] > 0.7


@given(seeds, st.floats(2.2, 9), st.floats(0, np.pi), st.integers(1, 30))
def test_ruled_strokes_are_evenly_spaced_and_stay_in_bounds(rng, spacing, angle, margin):
    shape = tuple(rng.integers(130, 170, 2))
    where = np.pad(np.ones(np.subtract(shape, margin), bool), ((margin, 0), (0, margin)))  # It touches two edges.
    field = np.float32([np.cos(2 * angle), np.sin(2 * angle)])[:, None, None] * np.ones(shape, np.float32)
    strokes = ruled(where, Course(field, 45, np.zeros(shape, np.float32), 1), spacing)
    places = strokes.points[:, :2]
    assert (places >= (0, margin - 1)).all() and (places <= (shape[1] - margin, shape[0] - 1)).all()
    moves = np.vstack([np.diff(path[:, :2], axis=0) for path in strokes.paths()])
    assert np.percentile(np.abs(moves @ (-np.sin(angle), np.cos(angle))), 95) < 0.01
    assert where.sum() / np.hypot(*moves.T).sum() == pytest.approx(1.1 * spacing, rel=0.2)
    covered = (depth(strokes, shape) + 0.5).clip(0, 1)
    evenness = blur(covered, 4 * spacing)[2 * margin + 50 : -50, 50 : -2 * margin - 50]
    assert evenness.std() < 0.2 * evenness.mean()


@given(seeds)
def test_depth_is_the_distance_to_a_strokes_edge(rng):
    """The strokes run off every side of the canvas."""
    paths = [np.column_stack([rng.uniform(-5, 25, (3, 2)), np.full((3, 2), rng.uniform(0.5, 3))]) for _ in range(3)]
    places, plain = (pixel_grid((32, 40)) @ (1, 1j) - (0.5 + 0.5j)) / 2, np.full((32, 40), FAR)
    for path in paths:
        for start, end in pairwise(path[:, :2] @ (1, 1j)):
            nearest = start + ((places - start) / (end - start)).real.clip(0, 1) * (end - start)
            plain = np.maximum(plain, path[0, 2] - 2 * np.abs(places - nearest))
    assert depth(Strokes.of(paths), (16, 20)).clip(-3) == pytest.approx(plain.clip(-3), abs=1e-3)


@given(st.floats(0.05, 0.6), st.sampled_from([0.8, 1.5]), st.integers(0, 2**32 - 1))
def test_dots_make_the_tone_and_stay_within_it(level, radius, seed):
    tone = np.pad(np.full((150, 140), level, np.float32), ((30, 0), (0, 0)))
    inked = depth(dots(tone, radius, seed), tone.shape) > 0
    assert inked[70:].mean() == pytest.approx(level, rel=0.35) and not inked[:54].any()


@given(seeds, st.integers(1, 20), st.integers(1, 20), st.floats(0.1, 9))
def test_cutting_spreads_a_steep_edge_over_one_pixel(rng, height, width, contrast):
    relief = np.float32(rng.normal(0.5, contrast, (height, width)))
    steepness = np.hypot(*np.gradient(np.pad(relief, 1, "edge")))[1:-1, 1:-1].clip(1)
    assert raster.cut(relief) == pytest.approx(((relief - 0.5) / steepness + 0.5).clip(0, 1), abs=1e-4)


def test_jax_runs_a_network_as_onnxruntime_does():
    network, cues = shaken(untrained(False)), np.random.default_rng(0).random((len(CUES), 24, 32), np.float32)
    found = descent.run(network.layers, descent.weights_in(network), cues.transpose(1, 2, 0)[None])[-1][0]
    assert np.std(found, (0, 1)).min() > 0.005
    assert np.transpose(found, (2, 0, 1)) == pytest.approx(network(cues), abs=2e-3)


def test_a_pencil_leaves_no_scratches_around_the_eyes_and_a_pen_still_hatches(sitter):
    cues = layers(load_artist("bold"), sitter.head).cues
    cues = {name: shrunk(cue, 2) for name, cue in cues.items()}
    ones = dict.fromkeys(OUTPUTS, np.ones_like(cues["tone"]))
    pencil, pen = (model.restrained(ones, cues, inky) for inky in (0, 1))
    (column, row), hair = sitter.head.mesh[23].astype(int) // 2, (cues["hair"] > 0.99) & (cues["face"] == 0)
    assert pencil["fine"][row, column] < 0.1 and pencil["fine"][hair].mean() > 0.99 and pen["fine"].min() == 1
    assert all(own.min() > -1e-4 for own in (*pencil.values(), *pen.values()))


@given(seeds)
def test_no_network_can_make_dots_pale_or_swell_them_into_blots(rng):
    outputs = dict(zip(OUTPUTS, rng.normal(0, 3, (len(OUTPUTS), 50)), strict=True))
    weights = weights_of(outputs, rng.uniform(0, 2, 50), Tool(np.full(5, 4.0), rng.random(), 0), np)
    assert weights["solid"] == pytest.approx(1 / EDGE) and np.ptp(weights["solid swell"]) <= 0.5


def test_practice_paints_what_a_sketch_draws(hands, sitter, monkeypatch):
    monkeypatch.setattr(model, "restrained", lambda weights, *_: weights)
    marks, own = hands["pen"].marks, layers(hands["pen"], sitter.head)
    marks, (left, top) = replace(marks, network=shaken(marks.network)), 4 * (sitter.head.mesh[33].astype(int) // 4 - 12)
    pictures, side = crops.practice_sheet(sitter.head, own).pictures, crops.CROP
    coarse, fine = (np.s_[..., n * top : n * (top + side), n * left : n * (left + side)] for n in (1, 2))
    batch = {"cues": pictures["cues"][None][coarse], "planes": pictures["planes"][None][fine]}
    practised = painted(descent.weights_in(marks.network), batch, Tool.of(marks.habits, own.pitches))[0][0]
    drawn, inner = raster.cut(marks.relief(own))[fine], np.s_[24:-24, 24:-24]
    assert drawn[inner].std() > 0.1 and np.abs(practised - drawn)[inner].mean() < 0.01


def test_practice_nears_the_drawings_texture_and_can_be_cancelled(sitter):
    pairs, shown = drawings(*RULES["pen"]), []
    practised = taught(pairs, 40, preview=shown.append)
    assert len(shown) > 1 and shown[0].marks.habits is practised.marks.habits

    def texture(sheet, ink_in):
        batches = [crops.crops([sheet], np.random.default_rng(seed)) for seed in range(4)]
        looks = [fit._look(ink_in(batch), batch["kinds"], critic.scanner(2, fit.SOFTNESS)) for batch in batches]
        return jax.tree.map(lambda *parts: np.sum(parts, axis=0), *looks)

    def gap(artist):
        weights, habits = descent.weights_in(artist.marks.network), artist.marks.habits
        ours = texture(sheet, lambda batch: black * painted(weights, batch, Tool.of(habits, pitches(habits)))[0])
        return sum(np.abs(own.total).mean() for own in jax.jit(critic.gaps)(ours, theirs))

    black = blackest([drawn := study(pairs[0].original)])
    theirs = texture(crops.drawn_sheet(drawn, black), lambda batch: black * batch["ink"][:, 0])
    sheet = crops.practice_sheet(sitter.head, layers(practised, sitter.head))
    assert gap(practised) < 0.9 * gap(shown[0])

    def cancel(stage, done, total):
        if total == 1000 and done == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        taught(pairs, 1000, cancel)


def test_marks_survive_a_save(hands, sitter, tmp_path):
    marks = hands["stipple"].marks
    save_artist(artist := replace(hands["stipple"], marks=replace(marks, network=shaken(marks.network))), tmp_path)
    assert sketch(sitter, tmp_path, size=256).image == sketch(sitter, artist, size=256).image


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda marks: marks["habits"]["tones"].pop("hair"), "a zone has no tones"),
        (lambda marks: marks["habits"].update(strands=0), "a wrong value"),
        (lambda marks: marks["habits"].update(dot=float("nan")), "a wrong value"),
        (lambda marks: marks["habits"]["medium"].update(ink=[0, 0, 256]), "a wrong value"),
        (lambda marks: marks["network"]["inputs"].__setitem__(0, "luck"), "the marks are malformed"),
        (lambda marks: marks["network"]["outputs"].__setitem__(0, "gold leaf"), "the marks are malformed"),
    ],
)
def test_damaged_marks_are_refused(hands, tmp_path, damage, cause):
    save_artist(hands["pen"], tmp_path)
    card = read_card(tmp_path / "artist.json")
    damage(card["artist"]["marks"])
    with pytest.raises(ArtistError, match=rf"damaged \(.*{cause}\); download or train"):
        load_artist(written(tmp_path / "damaged", card, dict(np.load(next(tmp_path.glob("*.npz"))))))


@each_hand
def test_paper_stays_clean_and_teeth_white(hands, sitter, hand):
    view = sitter.head
    drawn = ink(sketch(sitter, hands[hand], size=len(view.grey), exaggeration=0).image, hands[hand])
    mouth = fill(view.shape, view.mesh[landmarks.MOUTH]) > 0.99
    teeth = mouth & (view.grey > np.percentile(view.grey[mouth], 70))
    assert drawn[blur(view.mask, 8) < 0.002].max() < 0.01 and drawn[teeth].mean() < 0.08
    assert drawn[view.parts.hair > 0.9].mean() > 0.03


@each_hand
def test_the_svg_copies_the_marks_in_their_colours(hands, sitter, hand):
    result = sketch(sitter, artist := hands[hand])
    svg, medium = to_svg(result.page), artist.marks.habits.medium
    assert {pen.get("stroke") for pen in ElementTree.fromstring(svg)[1:]} == {"#" + bytes(medium.ink).hex()}
    rendered = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=svg, dpi=96))))
    assert rendered.getpixel((0, 0)) == (*medium.paper, 255) and len(svg) < 3_000_000
    copied, drawn = (blur(ink(image, artist), 1.5) for image in (rendered, result.image))  # Single marks still show.
    assert np.corrcoef(copied.ravel(), drawn.ravel())[0, 1] > 0.95
    assert copied.mean() == pytest.approx(drawn.mean(), rel=0.15)
    if hand == "stipple":  # No dot is too short for a plotter.
        plotted = vpype.read_multilayer_svg(io.StringIO(svg), 1, crop=False)
        assert sum(map(len, plotted.layers.values())) >= 0.99 * svg.count("<path")


@pytest.mark.parametrize("hand", ["stipple", "woodcut"])
def test_the_replay_starts_on_the_features_and_ends_on_the_portrait(hands, sitter, tmp_path, hand):
    view, artist = sitter.head, hands[hand]
    (result := sketch(sitter, artist, size=len(view.grey), exaggeration=0)).save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        frames = [gif.seek(n) or gif.convert("RGB") for n in range(gif.n_frames)]
    inks, face = [ink(frame, artist) for frame in frames], fill(view.shape, view.mesh[landmarks.OVAL])
    assert len(frames) > 25 and frames[-1].tobytes() == result.image.convert("RGB").tobytes()
    assert (inks[4] * face).sum() > 0.9 * inks[4].sum() > 0 and inks[-7].sum() > 0.9 * inks[-1].sum()


def test_the_steps_and_the_live_preview_are_on_the_artists_paper(hands, sitter, astronaut):
    steps = sketch(sitter, hands["stipple"], size=64).steps[3:]
    pictures = [Preview()(astronaut, hands["stipple"]), *(step.image for step in steps)]
    assert {picture.getpixel((0, 0)) for picture in pictures} == {hands["stipple"].marks.habits.medium.paper}


@pytest.mark.parametrize("box", [np.s_[:, :], np.s_[75:175, 178:273]])
def test_a_small_page_and_a_face_that_fills_its_photo_are_drawn(hands, astronaut, tmp_path, box):
    result = sketch(find_sitters(astronaut[box])[0], hands["pen"], size=64, frame="photo")
    assert max(result.image.size) == 64 and ink(result.image, hands["pen"]).max() > 0.3
    for name in ("a.svg", "a.gif"):
        result.save(tmp_path / name)
    assert "<path" in (tmp_path / "a.svg").read_text() and Image.open(tmp_path / "a.gif").size == result.image.size


def test_a_blank_figure_has_an_empty_svg_and_replay(tmp_path):
    page = Page((9, 9), [Figure(NO_STROKES, np.zeros((6, 6), np.float32), (3, 3), np.eye(2, 3), marked=True)])
    save_replay(page, tmp_path / "a.gif")
    assert "<path" not in to_svg(page) and Image.open(tmp_path / "a.gif").convert("L").getextrema() == (255, 255)


@pytest.mark.parametrize("marked", [True, False])
def test_another_seed_gives_other_strokes_of_the_same_portrait_and_detail_adds_lines(hands, sitter, marked):
    artist = hands["pen"] if marked else replace(hands["pen"], marks=None)

    def drawn(**touch):
        return list(methods.portrait(sitter.head, artist.varied(**touch)))

    usual, again = (
        Figure(own.strokes, own.tone(), sitter.head.shape, np.eye(2, 3), marked)
        for own in (drawn()[-1], drawn(seed=1)[-1])
    )
    first, second = (Page(sitter.head.shape, [figure]).light() for figure in (usual, again))
    assert np.abs(first - second).mean() > 4 * np.abs(blur(first - second, 8)).mean() > 0
    few, many = (next(own for own in drawn(detail=detail) if own.words == narration.TRACE) for detail in (0.5, 2))
    assert len(many.strokes.ends) > 1.3 * len(few.strokes.ends)
