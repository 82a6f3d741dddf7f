import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


def test_one_photo(command, photo, tmp_path):
    assert command("draw", photo, "-a", "bold", "-o", "out/me.jpg", "--size", 200)[0] == 0
    with Image.open(tmp_path / "out/me.jpg") as image:
        assert (image.format, image.size) == ("JPEG", (200, 200))


def test_a_batch_goes_on_past_a_bad_photo_and_overwrites_nothing(command, photo, tmp_path):
    names = ["a.png", "A.jpg", "a-sketch.png"]
    for name in names:
        shutil.copy(photo, tmp_path / name)
    (tmp_path / "bad.jpg").write_text("words")
    status, out, err = command("draw", "bad.jpg", *names, "--size", 64)
    assert status == 1 and err == "bad.jpg: This file is not a picture; choose a JPEG, PNG, HEIC, WebP, AVIF or TIFF.\n"
    assert out.split() == ["a-sketch-2.png", "A-sketch-3.png", "a-sketch-sketch.png"]
    assert all((tmp_path / name).read_bytes() == photo.read_bytes() for name in names)


def test_faces_count_from_the_largest(command, two_people, tmp_path):
    Image.fromarray(two_people).save(tmp_path / "two.png")
    for face, halves in (("1", [False, True]), ("2", [True, False]), ("all", [True, True])):
        command("draw", "two.png", "-o", "o.png", "--face", face, "--frame", "photo", "--size", 256)
        page = np.asarray(Image.open(tmp_path / "o.png"))
        assert [part.min() < 150 for part in (page[:, :90], page[:, 150:])] == halves


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("draw me.png -o me.png", "overwrite"),
        ("draw me.png -a nobody", "no artist"),
        ("draw me.png --face 3", "no face 3"),
        ("draw blank.png", "No face"),
        ("draw gone.png", "no such file"),
        ("draw me.png -o a.pdf", "Cannot save"),
        ("draw me.png blank.png -o a.png", "need a folder"),
        ("draw me.png -o me.png/a.png", "Cannot write"),
        ("train few/Photos -o new", "photos/ and sketches/"),
        ("train few -o new", "at least 8"),
        ("train few -o new --merge 3", "at least 8"),
        ("train few -o me.png", "cannot be saved"),
        ("rebuild few", "FS2K"),
        ("study report nothing", "no study"),
    ],
)
def test_mistakes_get_one_sentence_and_leave_nothing(command, photo, tmp_path, arguments, message):
    Image.new("RGB", (99, 99)).save(tmp_path / "blank.png")
    for path in (tmp_path / "me.png", tmp_path / "few/Photos/a.png", tmp_path / "few/SKETCHES/a.png"):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, path)
    before = sorted(tmp_path.rglob("*"))
    status, _, err = command(*arguments.split())
    assert status == 1 and message in err and len(err.strip().splitlines()) == 1
    assert sorted(tmp_path.rglob("*")) == before


def test_the_sentence_is_all_that_a_terminal_shows(tmp_path):
    Image.new("RGB", (99, 99)).save(tmp_path / "blank.png")
    run = subprocess.run(
        [sys.executable, "-m", "sketchcbr", "draw", "blank.png"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr == "blank.png: No face was found; use a well-lit photo of someone facing the camera.\n"


def test_artists_are_listed_with_credit(command):
    assert [line.split(":")[0] for line in command("artists")[1].splitlines() if "FS2K" in line] == [
        "bold",
        "contour",
        "fine",
    ]
