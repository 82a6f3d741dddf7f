from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sketchcbr import find_sitters, load_artist
from sketchcbr.draw.caricature import usual_face
from sketchcbr.draw.exaggerate import exaggerate, exaggerated
from sketchcbr.geometry import pixel_grid, remap, similarity, transform
from sketchcbr.see.examples import example
from sketchcbr.see.landmarks import POINTS
from sketchcbr.see.view import UNIT


@pytest.fixture(scope="module")
def no_shifts():
    """The cases of an artist who was taught from drawings alone."""
    cases = load_artist("fine").cases
    return replace(cases, shifts=np.zeros_like(cases.shifts))


def misshapen(points, moved):
    """How far points are from a moved, turned and scaled copy of themselves, in pupil distances."""
    return np.linalg.norm(transform(similarity(moved, points), moved) - points, axis=1).mean() / UNIT


def posed(view, face, yaw):
    """Return a view whose 67 points are those of an upright (67, 3) face, turned aside."""
    turned = Rotation.from_euler("y", yaw, degrees=True).apply(face) * UNIT
    mesh, depth = view.mesh.copy(), view.depth.copy()
    mesh[POINTS], depth[POINTS] = turned[:, :2] + view.points.mean(0), turned[:, 2]
    return replace(view, mesh=mesh, depth=depth)


@pytest.mark.parametrize("style", ["contour", "bold", "fine"])
def test_the_warp_keeps_the_shift_that_was_predicted(sitter, style):
    artist, view = load_artist(style), sitter.head
    wanted = exaggerate(view.points, artist.cases, artist.trust, 1) - view.points
    moved = exaggerated(view, artist.cases, artist.trust, 1).points(view.points) - view.points
    assert np.vdot(moved, wanted) / np.vdot(wanted, wanted) == pytest.approx(1, abs=0.05)
    assert np.allclose(exaggerated(view, artist.cases, artist.trust, 0).backward(), pixel_grid(view.shape))


def test_an_artist_without_shifts_draws_true_at_1_and_a_caricature_at_4(sitter, no_shifts):
    view = sitter.head
    true, some, most = (
        misshapen(view.points, exaggerated(view, no_shifts, 0, x).points(view.points)) for x in (1, 2.5, 4)
    )
    assert true < 1e-4 and 0.03 < some < 0.6 * most < 0.15


@pytest.mark.parametrize("fineness", [1, 2])
def test_pictures_move_as_strokes_do_and_nothing_folds(sitter, fineness):
    artist, view = load_artist("bold"), sitter.head
    warp = exaggerated(view, artist.cases, artist.trust, 4)
    back = warp.backward(fineness)
    before, after = ((points + 0.5) * fineness - 0.5 for points in (view.mesh, warp.points(view.mesh)))
    assert back.shape == (*np.multiply(view.shape, fineness), 2)
    assert np.abs(remap(back, after[None])[0] - before).max() < 0.4 * fineness
    assert np.linalg.det(np.stack(np.gradient(back, axis=(1, 0)), axis=-1)).min() > 0.25


@pytest.mark.parametrize("yaw", [0, 35])
@pytest.mark.parametrize("broader", [0.93, 1.07])
def test_a_trait_grows_and_a_turn_of_the_head_does_not(sitter, no_shifts, yaw, broader):
    view = posed(sitter.head, usual_face()[0] * (broader, 1, 1), yaw)
    drawn = exaggerated(view, no_shifts, 0, 4).points(view.points)
    before, after = (dict(zip(POINTS, points, strict=True)) for points in (view.points, drawn))
    breadth = [(at[454] - at[234])[0] / (at[152] - at[168])[1] for at in (before, after)]
    assert np.log(breadth[1] / breadth[0]) / np.log(broader) > 2
    turn = [(at[168] - at[33])[0] / (at[263] - at[33])[0] for at in (before, after)]
    assert turn[1] == pytest.approx(turn[0], abs=0.04)


def test_glasses_do_not_bend(no_shifts):
    view = find_sitters(example("Grace Hopper"))[0].head
    frame = np.argwhere(view.parts.glasses > 0.5)[:, ::-1] * 1.0
    warp = exaggerated(view, no_shifts, 0, 4)
    assert len(frame) > 500
    assert misshapen(frame, warp.points(frame)) < 0.01 < 0.05 < misshapen(view.points, warp.points(view.points))
