"""Pen plots, and the units, layers and order of every SVG. vpype is the independent reader."""

import io
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import vpype
from hypothesis import given
from hypothesis import strategies as st

from sketchcbr import SketchError, load_artist, sketch
from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import blur, fill, invert, resample, transform
from sketchcbr.imagine.guide import direction
from sketchcbr.plot.curves import LOOPS, along, looped
from sketchcbr.plot.inlay import inlay
from sketchcbr.plot.plotting import plot
from sketchcbr.plot.shading import Coat
from sketchcbr.plot.sheet import Sheet
from sketchcbr.plot.study import Subject
from sketchcbr.render.retouch import erased
from sketchcbr.render.route import lengths, ordered
from sketchcbr.render.svg import to_svg
from sketchcbr.see import landmarks

MM = vpype.convert_length("1mm")
INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"


def read_back(page):
    """Return the seconds that a page's SVG takes to plot, and its lines in millimetres."""
    document = vpype.read_multilayer_svg(io.StringIO(to_svg(page)), 1, crop=False)
    lines = [line / MM for layer in document.layers.values() for line in layer]
    tips = np.r_[0, *(line[[0, -1]] for line in lines), 0]
    down, up = sum(np.abs(np.diff(line)).sum() for line in lines), np.abs(np.diff(tips))[::2].sum()
    return down / 50 + up / 150 + 0.3 * len(lines), lines


def ink(page, view):
    """Return a page of one head as ink on its canvas."""
    return 1 - page.scaled(len(view.grey)).light()


@pytest.fixture(scope="module")
def page(sitter):
    return replace(sketch(sitter, "bold", size=512, exaggeration=0).page, mm=0.25)


@pytest.fixture(scope="module")
def subjects(sitter):
    return [Subject(lambda: sitter.head, load_artist("bold"))]


@pytest.fixture(scope="module")
def plotted(page, subjects):
    return plot(page, subjects, 0.5, 5)


@given(st.integers(0, 60), st.integers(0, 99))
def test_strokes_are_ordered_as_by_trying_every_end(count, seed):
    rng = np.random.default_rng(seed)
    left = [rng.uniform(0, 99, (rng.integers(1, 5), 4)).astype(np.float32) for _ in range(count)]
    found, expected = ordered(Strokes.of(left)), left[:1]
    del left[:1]
    while left:
        hops = [np.hypot(*(path[[0, -1], :2] - expected[-1][-1, :2]).T) for path in left]
        n, turned = divmod(np.argmin(hops), 2)
        expected.append(left.pop(n)[:: -1 if turned else 1])
    assert [path.tolist() for path in found.paths()] == [path.tolist() for path in expected]


def test_lengths_count_the_way_from_the_corner_and_back():
    strokes = Strokes.of([np.array([(3, 4, 1, 1), (3, 14, 1, 1)]), np.array([(6, 18, 1, 1), (6, 8, 1, 1)])])
    assert lengths(strokes) == (20, 5 + 5 + 10)


def test_an_svg_has_millimetres_numbered_layers_and_little_travel(page):
    root = ElementTree.fromstring(to_svg(page))
    layers = [layer for layer in root if layer.get(INKSCAPE + "groupmode") == "layer"]
    names = [(layer.get("id"), layer.get(INKSCAPE + "label")) for layer in layers]
    assert names == [("light", "1 light"), ("medium", "2 medium"), ("dark", "3 dark")]
    assert (root.get("width"), root.get("height"), root.get("viewBox")) == ("128mm", "128mm", "0 0 512 512")
    paths = [np.array([xy.split(",") * 2 for xy in own.get("d")[1:].split()], float) for g in layers for own in g]
    down, up = lengths(Strokes.of(paths))
    assert len(paths) > 500 and up < 0.6 * down


def test_a_cut_out_s_paper_is_a_layer_that_is_not_plotted(plotted):
    root = ElementTree.fromstring(to_svg(replace(plotted.page, outline=[np.array([(0.0, 0), (9, 0), (9, 9)])])))
    assert root.get("style") is None and root[0].get(INKSCAPE + "label") == "% 4 paper"
    assert root[0][0].get("d") == "M0.5,0.5 9.5,0.5 9.5,9.5Z"


@pytest.mark.parametrize(("width", "pen", "minutes"), [(128, 0.5, 1), (128, 0.5, 2), (277, 0.2, 4)])
def test_a_plot_spends_its_time_and_no_more(page, subjects, width, pen, minutes):
    drawn = plot(replace(page, mm=width / 512), subjects, pen, minutes)
    seconds, lines = read_back(drawn.page)
    assert 0.85 * 60 * minutes < seconds <= 60 * minutes
    assert drawn.seconds == pytest.approx(seconds, rel=0.005) and drawn.paths == len(lines)
    paths = [own for own in ElementTree.fromstring(to_svg(drawn.page)).iter() if own.get("d")]
    assert {own.get("stroke-opacity") for own in paths} == {"1.00"}
    assert [float(own.get("stroke-width")) * width / 512 for own in paths] == pytest.approx(
        [pen] * len(paths), rel=0.02
    )


def test_the_features_come_first_and_the_skin_stays_clean(plotted, sitter):
    view = sitter.head
    drawn, first = ink(plotted.page, view), ink(replace(plotted.page, figures=plotted.page.figures[:1]), view)
    for iris in landmarks.IRISES:
        x, y = np.rint(view.mesh[iris[0]]).astype(int)
        assert first[y - 2 : y + 3, x - 2 : x + 3].mean() > 0.5
    above_lips = fill(view.shape, view.mesh[[165, 167, 164, 393, 391, 326, 2, 97]]) > 0.9
    assert drawn[above_lips].mean() < 0.25 and drawn[blur(view.mask, 4) < 0.002].max() == 0
    assert first[view.parts.hair > 0.9].mean() < 0.01 and drawn[view.parts.hair > 0.9].mean() > 0.2


@pytest.mark.parametrize("pen", [0.5, 2])
def test_no_time_is_enough_for_a_blot(page, subjects, sitter, pen):
    drawn = plot(page, subjects, pen, 60)
    assert drawn.seconds < 600 and blur(ink(drawn.page, sitter.head), 8 * pen).max() < 0.85


def test_too_little_time_is_refused_with_a_time_that_is_enough(page, subjects):
    crowd = replace(page, figures=3 * list(page.figures), mm=0.5)
    with pytest.raises(SketchError, match=r"allow about \d+ minutes") as refusal:
        plot(crowd, 3 * subjects, 0.5, 1)
    minutes = int(str(refusal.value).split()[-2])
    assert plot(crowd, 3 * subjects, 0.5, minutes).seconds <= 60 * minutes


def test_the_pen_keeps_off_what_was_erased_or_covered(page, subjects, plotted, sitter):
    (figure,), (rows, columns) = page.figures, np.indices(sitter.head.shape)
    figure = erased(erased(figure, np.float32(columns >= 150)), np.float32(rows < 60))
    drawn = ink(plot(replace(page, figures=[figure]), subjects, 0.5, 5).page, sitter.head)
    assert drawn[:, 152:].max() == drawn[:58].max() == 0
    assert drawn[62:, :148].sum() > 0.9 * ink(plotted.page, sitter.head)[62:, :148].sum()


def test_a_lighter_plot_has_less_hair_and_shade(page, subjects):
    light, usual = (plot(page, subjects, 0.5, 60, darkness).page.figures for darkness in (0.5, 1))
    assert np.array_equal(light[0].strokes.points, usual[0].strokes.points)
    assert lengths(light[2].strokes)[0] < 0.85 * lengths(usual[2].strokes)[0]


def test_a_plot_follows_the_exaggeration(sitter, subjects):
    page = replace(sketch(sitter, "bold", size=512, exaggeration=4).page, mm=0.25)
    (figure,), lids, drawn = page.figures, sitter.head.mesh[[159, 386]], plot(page, subjects, 0.5, 1).page
    places = transform(figure.to_page, figure.seat.warp.points(lids))
    light = replace(drawn, figures=drawn.figures[:1]).light()
    assert np.abs(places - transform(figure.to_page, lids)).max() > 3
    assert (along(blur(1 - light, 2), places) > 0.3).all()


@pytest.mark.parametrize("how", [{"method": "lines"}, {"artist": Path(__file__).parent / "artist-v1"}])
def test_a_line_drawing_and_an_artist_without_marks_are_plotted(sitter, how):
    result = sketch(sitter, size=800, pen=0.5, exaggeration=0, **how)
    drawn = resample(1 - result.page.light(), invert(result._finished.figures[0].to_page), sitter.head.shape)
    assert (along(drawn, sitter.head.mesh[[468, 473]] + (-1, 1)) > 0.5).all()
    assert (drawn[sitter.head.parts.hair > 0.9].mean() > 0.2) == ("artist" in how)


def test_curls_loop_about_their_course():
    course = np.column_stack([np.arange(200.0), np.zeros(200)])
    path = looped(course, 3, 1, np.random.default_rng(0))
    assert 3 < np.abs(path[:, 1]).max() < 4.5 and (np.diff(path[:, 0]) < 0).mean() > 0.2
    assert np.hypot(*np.diff(path, axis=0).T).sum() == pytest.approx(200 * LOOPS, rel=0.25)


@pytest.mark.parametrize("pen", [0.4, 1.2, 3])
@pytest.mark.parametrize("tone", [0.3, 0.6])
def test_a_coat_has_the_tone_that_is_asked_for(pen, tone):
    flat = np.full((120, 120), tone, np.float32)
    paths = Coat("curls", flat, np.stack([flat, 0 * flat]), 9, 200).strokes(Sheet(flat.shape, pen), 1, 0)
    length = sum(np.hypot(*np.diff(path, axis=0).T).sum() for path in paths)
    assert length * pen / flat.size == pytest.approx(tone, rel=0.3)


def test_a_dark_line_is_inked_once_and_faint_tone_is_left():
    rows, columns = np.indices((60, 200))
    wave = 30 + 8 * np.sin(columns / 25)
    line = (np.exp(-0.5 * (rows - wave) ** 2) * (np.abs(columns - 100) < 80)).astype(np.float32)
    (path,) = inlay(line + 0.1, 0 * line + 0.3, direction(line).transpose(2, 0, 1).copy(), 2.5)
    assert np.ptp(path[:, 0]) == pytest.approx(160, abs=5)
    assert path[:, 1] == pytest.approx(30 + 8 * np.sin(path[:, 0] / 25), abs=0.5)
