import zipfile

import numpy as np
import pytest

from sketchcbr.see import detect, models
from sketchcbr.see.examples import example

# What MediaPipe 0.10.14's own graphs find: nose, lips, chin, lids and irises; both boxes; the share of people
POINTS = [1, 13, 152, 159, 386, 468, 473]
MEDIAPIPE = {
    "Eileen Collins": (
        [[222.9, 223.0, 220.8, 202.3, 247.8, 203.0, 246.1], [129.5, 142.7, 176.9, 97.1, 99.2, 100.6, 103.0]],
        [[225.3, 119.3, 104.7, 0.91, 1.0], [224.7, 130.2, 95.3, 0.92, 0.99]],
        0.542,
    ),
    "Grace Hopper": (
        [[267.3, 267.0, 269.8, 219.2, 308.2, 222.0, 305.7], [244.9, 278.6, 332.8, 185.3, 182.5, 190.6, 187.3]],
        [[266.5, 230.4, 199.5, 0.88, 1.0], [268.4, 244.8, 196.4, 0.94, 1.0]],
        0.579,
    ),
}


@pytest.mark.parametrize("name", MEDIAPIPE)
def test_the_networks_find_what_mediapipe_itself_finds(name):
    photo, (points, boxes, people) = example(name), MEDIAPIPE[name]
    assert np.abs(detect.face_mesh(photo)[POINTS, :2].T - points).max() < 0.4
    assert detect.face_boxes(photo) == pytest.approx(np.array(boxes), rel=0.015)
    assert detect.people(photo).mean() == pytest.approx(people, abs=0.02)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (300, 300)])
def test_a_blank_picture_of_any_shape_shows_no_one(shape):
    blank = np.full((*shape, 3), 200, np.uint8)
    assert detect.face_boxes(blank).shape == (0, 5) and detect.face_mesh(blank) is None
    assert detect.people(blank).shape == shape


def test_only_the_published_wheel_is_unpacked(tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "mediapipe.whl", "w") as archive:
        archive.writestr("mediapipe-0.10.14.dist-info/LICENSE", "")
    with pytest.raises(OSError, match="not the file that Google published"):
        models._unpack(wheel, tmp_path)
    assert list(tmp_path.iterdir()) == [wheel]
