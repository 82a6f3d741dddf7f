"""What the cases may change in a sketch, and what stays the sitter's."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from sketchcbr import find_sitters, load_artist, methods
from sketchcbr.geometry import blur, fill
from sketchcbr.learn.mix import fit_mix
from sketchcbr.see import landmarks
from sketchcbr.see.examples import example
from sketchcbr.see.landmarks import KINDS, POINTS

FEATURES = np.isin(KINDS, ("brow", "eye", "nose", "mouth"))


def artist_of(change, share=0.9, count=32):
    """`fine` with other cases: `bold`'s drawings as `change` redraws them."""
    cases = load_artist("bold").cases
    parts = {name: getattr(cases, name)[:count] for name in ("photos", "shapes", "shifts", "counts")}
    sketches = np.stack(
        [change(own.copy(), dict(zip(POINTS, cases.face.points, strict=True))) for own in cases.sketches[:count]]
    )
    return replace(load_artist("fine"), cases=replace(cases, sketches=sketches, **parts), mix=np.full(9, share))


def heavy(sketch, _):
    return np.uint8(255 * (sketch > 90))


def expected(view, artist, *without):
    return methods.expect(view, artist, artist.guide.imagine(view), without)[1].ink


def added(view, artist):
    return expected(view, artist) - expected(view, artist, "cases")


def within(view, outline, margin=0):
    return cv2.erode(fill(view.shape, view.mesh[outline]), np.ones((2 * margin + 1,) * 2)) > 0.9


def test_features_take_the_weight_of_the_cases_by_their_share(sitter):
    view = sitter.head
    much, little = (added(view, artist_of(heavy, share)) for share in (0.9, 0.2))
    for outline in (*landmarks.BROWS, *landmarks.EYES):
        around = blur(fill(view.shape, view.mesh[outline]), 1) > 0.1
        assert much[around].mean() > max(0.1, 2 * little[around].mean())


def test_a_closed_mouth_and_a_moustache_are_not_pasted_over_a_smile(sitter):
    def moustached(sketch, at):
        sketch[int(at[2][1]) + 2 : int(at[17][1]), int(at[61][0]) - 6 : int(at[291][0]) + 6] = 255
        return sketch

    view = sitter.head
    change = added(view, artist_of(moustached))
    assert np.abs(change[within(view, landmarks.MOUTH, 1)]).max() < 0.05
    assert change[within(view, [165, 167, 164, 393, 391, 269, 267, 0, 37, 39])].mean() < 0.08


def test_the_gaze_is_not_the_cases(sitter):
    def looking(corner):
        def redrawn(sketch, at):
            cv2.fillPoly(sketch, [np.int32([at[n] for n in landmarks.REGIONS["left eye"]])], 0)
            return cv2.circle(sketch, np.int32(0.75 * at[corner] + 0.25 * at[33 + 133 - corner]).tolist(), 4, 255, -1)

        ink = expected(sitter.head, artist_of(redrawn)) * within(sitter.head, landmarks.EYES[0])
        return np.average(np.arange(ink.shape[1]), weights=(ink**2).sum(0))

    assert abs(looking(33) - looking(133)) < 1.5  # The cases' irises are 13 pixels apart.


def test_no_eye_is_drawn_on_dark_lenses():
    clear = find_sitters(example("Grace Hopper"))[0].head
    dark = replace(clear, parsed=replace(clear.parsed, sunglasses=1.0))
    dark.__dict__["parts"] = clear.parts._replace(glasses=np.float32(blur(clear.parts.glasses, 10) > 0.05))
    eyes = within(clear, landmarks.EYES[0]) | within(clear, landmarks.EYES[1])
    assert np.abs(added(dark, artist_of(heavy))[eyes]).max() < 0.02 < added(clear, artist_of(heavy))[eyes].mean()


def test_the_share_that_is_told_is_what_the_sitter_leaves_of_the_artists(sitter):
    def told(share):
        artist = artist_of(heavy, share)
        states, _ = methods.expect(sitter.head, artist, artist.guide.imagine(sitter.head))
        return np.array([own[-1].share for own in states[-1].choices])

    assert not told(0).any() and told(0.8) == pytest.approx(2 * told(0.4), abs=1e-4)
    assert (told(0.8)[FEATURES] > 0.15).all() and (told(0.8) <= 0.8).all()
    assert told(0.8)[KINDS == "mouth"] < 0.6 * told(0.8)[KINDS == "nose"]  # She shows her teeth.


def test_cases_get_a_large_share_unless_they_cost_the_likeness():
    def scrawled(sketch, _):
        return np.uint8(255 * (blur(np.random.default_rng(0).standard_normal(sketch.shape), 1.5) > 0.1))

    artists = (load_artist("fine"), artist_of(heavy), artist_of(scrawled, count=1))
    own, apt, scrawl = map(fit_mix, artists)
    assert own[FEATURES].min() >= 0.35 and apt[FEATURES].min() >= 0.35 and own[0] == own[1]
    assert 0 < scrawl[FEATURES].mean() < 0.8 * apt[FEATURES].mean()
