import cv2
import numpy as np
import pytest

from sketchcbr import Options, load_artist, sketch
from sketchcbr.geometry import blur, resample
from sketchcbr.preview import SIZE, Preview
from sketchcbr.see.landmarks import MOUTH
from sketchcbr.see.track import find_pose, next_pose


@pytest.fixture(scope="module")
def artist():
    return load_artist("gibson")


def grey(image):
    return np.float32(image.convert("L"))


def shown(preview, frame, artist, frames=1):
    """Return the last of some frames, with a key frame after each that asks for one."""
    for _ in range(frames):
        picture = grey(preview(frame, artist))
        preview.catch_up()
    return picture


def test_it_is_the_real_portrait_in_the_style_that_is_chosen(astronaut, artist):
    preview, sitter = Preview(), find_pose(astronaut).sitter
    assert np.abs(grey(preview(astronaut, artist)) - grey(sketch(sitter, artist, size=SIZE).image)).mean() < 1.5
    navy = preview(astronaut, load_artist("bold"), Options(ink="navy", paper="none", page="A4", minutes=2))
    followed = next_pose(find_pose(astronaut), astronaut).sitter
    expected = sketch(followed, "bold", size=SIZE, ink="navy").image
    assert navy.mode == "RGB" and np.abs(blur(np.float32(navy) - expected, 2)).mean() < 1.5
    assert preview(np.zeros_like(astronaut), artist) is None and not preview.behind


def test_noise_and_exposure_leave_a_still_sitter_still(astronaut, artist):
    rng, preview = np.random.default_rng(0), Preview()
    frames = [
        np.uint8((astronaut * gain + rng.normal(0, 4, astronaut.shape)).clip(0, 255)) for gain in (1, 1, 0.9, 0.8)
    ]
    pictures = []
    for frame in frames:
        pictures.append(grey(preview(frame, artist)))
        assert not preview.behind
    preview.behind = True  # As it is every few seconds
    preview.catch_up()
    pictures.append(grey(preview(frames[-1], artist)))
    boiling = np.abs(grey(Preview()(frames[1], artist)) - pictures[0]).mean()
    assert np.abs(np.diff(pictures, axis=0)).mean() < 0.3 * boiling


def test_the_marks_move_with_the_face(astronaut, artist):
    preview = Preview()
    before, after = (shown(preview, np.roll(astronaut, shift, 1), artist) for shift in (0, 6))
    shift = cv2.phaseCorrelate(before.copy(), after.copy())[0]
    carried = resample(before, np.c_[np.eye(2), shift], before.shape)
    assert shift[0] > 6 and np.abs(blur(after - carried, 1)).mean() < 0.2 * np.abs(blur(after - before, 1)).mean()


def test_only_what_has_changed_is_drawn_again(astronaut, artist, sitter):
    preview, (x, y) = Preview(), sitter.mesh[MOUTH, :2].mean(0).astype(int)
    gaping = cv2.ellipse(astronaut.copy(), (x, y), (14, 8), 0, 0, 360, (30, 10, 10), -1)
    before, during, after = (shown(preview, frame, artist, 5) for frame in (astronaut, gaping, astronaut))
    change, mouth = blur(before - during, 3), sketch(sitter, artist, size=SIZE).on_image((x / 512, y / 512))[0]
    assert np.abs(np.unravel_index(change.argmax(), change.shape) - mouth[::-1]).max() < 30 and change.max() > 50
    assert np.abs(change[: SIZE // 3]).mean() < 3 and np.abs(blur(after - before, 3)).mean() < 2
