import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sketchcbr.learn import flags
from sketchcbr.learn.artist import read_pairs
from sketchcbr.learn.flags import flags_of, look_at
from sketchcbr.learn.matching import gather
from sketchcbr.learn.pairs import DrawingFiles
from sketchcbr.learn.review import correct, review
from sketchcbr.see.landmarks import REGION_OF_POINT


@pytest.fixture(scope="module")
def looks(pairs):
    return [look_at(own)[0] for own in gather(pairs).files[:6]]


def flag_in_place_of_the_first(looks, **files):
    found = flags_of([look_at(replace(looks[0].files, **files))[0], *looks[2:]])
    assert not any(found[1:])
    return found[0]


def test_each_mistake_in_a_pair_gets_its_own_flag(looks, tmp_path):
    first, second = (look.files for look in looks[:2])
    assert not any(flags_of(looks))
    assert flag_in_place_of_the_first(looks, sketch=second.sketch) is flags.STRANGER
    assert flag_in_place_of_the_first(looks, sketch=first.photo, photo=first.sketch) is flags.SWAPPED
    Image.open(first.photo).convert("L").save(tmp_path / "grey.jpg")
    assert flag_in_place_of_the_first(looks, sketch=tmp_path / "grey.jpg") is flags.IS_COPY
    for larger, smaller, flag in ((second, first, flags.OTHER_FACE), (first, second, None)):
        both = Image.new("RGB", (560, 375), "white")
        both.paste(Image.open(larger.photo).resize((330, 375)))
        both.paste(Image.open(smaller.photo), (340, 60))
        both.save(tmp_path / "two.png")
        assert flag_in_place_of_the_first(looks, photo=tmp_path / "two.png") is flag


def test_eye_points_on_the_brows_are_flagged_until_the_user_keeps_them(pairs, tmp_path):
    files = DrawingFiles("a", None, shutil.copy(pairs / "sketches/s00.png", tmp_path / "a.png"))
    row = review(files)
    points = row.points.copy()
    for brow, eye in (np.equal.outer(regions, REGION_OF_POINT) for regions in ((0, 2), (1, 3))):
        points[eye] += points[brow].mean(0) - points[eye].mean(0)
    correct(files, points=points / row.scan.size)
    assert row.status == "Good" and review(files).flag is flags.ON_BROWS
    assert read_pairs([files], keep_flagged=False) == ([], {"a": flags.ON_BROWS.text})
    correct(files, keep=True)
    assert review(files).status == "Kept as it is" and read_pairs([files], keep_flagged=False)[0]


def test_the_drawing_of_a_stranger_is_learned_without_the_photo_and_a_repeat_is_not(looks):
    files = [replace(looks[0].files, sketch=looks[1].files.sketch), *(look.files for look in looks[2:5])]
    found, left_out = read_pairs([*files, DrawingFiles("again", None, files[1].sketch)], keep_flagged=False)
    assert [pair.paired for pair in found] == [False, True, True, True]
    assert left_out == {"the photo of s00": flags.STRANGER.text, "again": "It has the same drawing as s02."}


def test_a_folder_of_photos_is_flagged_and_not_learned(command, pairs, tmp_path):
    shutil.copytree(pairs / "photos", "faces", ignore=lambda _, names: [name for name in names if name > "s03"])
    status, _, err = command("train", "faces", "-o", "mine")
    assert status == 1 and "looks like a photo" in err and "--keep-flagged" in err and not (tmp_path / "mine").exists()
    out = command("review", "faces", "--keep", "s01", "--drop", "s02")[1]
    assert out.splitlines()[:3] == [f"s00: {flags.IS_PHOTO.text}", "s01: Kept as it is", "s02: Dropped"]


def test_stylised_masters_are_found_or_flagged(data):
    found = [flag for flag in flags_of([look_at(own)[0] for own in gather(data / "masters/hedin").files]) if flag]
    assert len(found) <= 4 and set(found) == {flags.UNSURE}
    assert not any(flags_of([look_at(own)[0] for own in gather(data / "masters/vallotton").files[14:]]))
