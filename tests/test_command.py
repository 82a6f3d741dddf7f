import ast
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from sketchcbr import find_sitters, load_artist
from sketchcbr.artist.catalogue import shipped_names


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


def test_no_failure_of_any_type_stops_a_batch(command, photo, tmp_path, monkeypatch):
    def fragile(path):
        return find_sitters(path) if path.name != "b.png" else 1 / 0

    monkeypatch.setattr("sketchcbr.cli.draw.find_sitters", fragile)
    (tmp_path / "in").mkdir()
    for name in ("a.png", "b.png", os.fsdecode(b"c\xff.png") if sys.platform == "linux" else "c.png"):
        shutil.copy(photo, tmp_path / "in" / name)
    for name in ("a.jxl", "d.jxl"):  # The first has a twin that can be read.
        (tmp_path / "in" / name).write_bytes(b"\xff\x0a...")
    status, out, err = command("draw", "x" * 300, "in", "--size", 64)
    assert status == 1 and len(out.split()) == len(list(tmp_path.glob("*-sketch.png"))) == 2
    assert len(err.splitlines()) == 3 and "ZeroDivisionError" in err and "d.jxl: This is a JPEG XL" in err


def test_one_face_of_several_is_remarked_on(command, two_people, photo, tmp_path):
    Image.fromarray(two_people).save(tmp_path / "two.png")
    status, _, err = command("draw", "two.png", photo, "--size", 64)
    assert status == 0 and err == "two.png: Drew face 1 of 2; choose another with --face N, or --face all.\n"
    assert command("draw", "two.png", "--size", 64, "--face", "all")[2] == ""


def test_the_default_artist_is_the_shipped_one_whatever_lies_here(command, photo, tmp_path):
    shutil.copytree(Path(__file__).parent / "artist-v1", tmp_path / "fine")
    assert command("draw", photo, "--size", 64)[0] == 0
    status, _, err = command("draw", photo, "-a", "fine")
    assert status == 1 and "./fine" in err


def test_a_killed_command_leaves_no_process_and_no_faces(pairs, tmp_path):
    archive, scratch = shutil.make_archive(str(tmp_path / "x"), "zip", pairs), tmp_path / "tmp"
    scratch.mkdir()
    arguments = [sys.executable, "-m", "sketchcbr", "train", archive, "-o", tmp_path / "mine"]
    run = psutil.Popen(arguments, env=os.environ | {"TMPDIR": str(scratch)}, start_new_session=True)
    while not list(scratch.rglob("*.png")):
        assert run.poll() is None
        time.sleep(0.05)
    children = run.children(recursive=True)
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()

    def ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    for _ in range(1200):
        time.sleep(0.05 * (not all(map(ended, children))))
    assert all(map(ended, children)) and not list(scratch.rglob("*.png"))


def test_shared_code_names_no_flag():
    """The page shows the same sentences."""
    package = Path(__file__).parents[1] / "sketchcbr"
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*.py")):
        raised = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Raise)]
        assert not [line for line in map(ast.unparse, raised) if re.search(r" --\w| -[ao]\b", line)], path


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
        ("draw me.png -o a.doc", "Cannot save"),
        ("draw me.png blank.png -o a.png", "need a folder"),
        ("draw me.png -o me.png/a.png", "Cannot write"),
        ("train nowhere -o new", "no such folder"),
        ("train few -o new --merge 8", "Merging needs 8"),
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


def test_the_version_is_the_installed_one(command):
    assert command("--version") == (0, f"sketchcbr {metadata.version('sketchcbr')}\n", "")


def test_gradio_starts_without_parsing_its_own_source():
    code = "import ast, sketchcbr.startup as s; ast.get_source_segment = None; s.import_gradio(); import gradio"
    subprocess.run([sys.executable, "-c", f"{code}; gradio.Textbox()"], check=True)


def test_artists_are_listed_with_credit(command):
    lines = dict(line.split(":", 1) for line in command("artists")[1].splitlines() if ":" in line)
    assert all(load_artist(name).card.credit in lines[name] for name in shipped_names()) and "FS2K" in lines["bold"]
