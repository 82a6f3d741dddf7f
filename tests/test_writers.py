"""One rule for all that writes: our own earlier result may be replaced, and anything else only by force."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from synthetic import make_pairs

from sketchcbr import SketchError, TakenError, load_artist, sketch
from sketchcbr.artist.report import read_report
from sketchcbr.result import SUFFIXES
from sketchcbr.study.store import Store, ballots
from sketchcbr.teach import Lesson


def files_of(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def result(sitter):
    return sketch(sitter, size=64)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_result_replaces_only_an_unchanged_result(result, tmp_path, suffix):
    (path := tmp_path / f"me{suffix}").touch()  # As `tempfile` leaves it
    result.save(path)
    result.save(path)
    ours = path.read_bytes()
    for theirs in (b"A letter", ours[:20] + b"edited" + ours[20:]):
        path.write_bytes(theirs)
        with pytest.raises(TakenError):
            result.save(path)
        assert files_of(tmp_path) == {path: theirs}
    result.save(path, force=True)
    assert path.stat().st_size == len(ours)


def test_a_seal_harms_no_reader(result, tmp_path):
    for suffix in (".png", ".jpg", ".webp", ".gif", ".svg"):
        result.save(tmp_path / f"me{suffix}")
    assert ElementTree.parse(tmp_path / "me.svg").getroot().tag.endswith("svg")
    Image.open(tmp_path / "me.png").verify()
    assert Image.open(tmp_path / "me.png").tobytes() == result.image.tobytes()
    for suffix in (".jpg", ".webp", ".gif"):
        image = Image.open(tmp_path / f"me{suffix}")
        image.seek(getattr(image, "n_frames", 1) - 1)
        assert image.convert("L").size == result.image.size and not image.getexif()


def test_not_even_force_replaces_a_folder(result, tmp_path):
    (tmp_path / "me.png").mkdir()
    with pytest.raises(SketchError, match="folder"):
        result.save(tmp_path / "me.png", force=True)


@pytest.mark.parametrize("line", ["draw few/photos/s00.png --size 64", "review few", "evaluate bold few"])
def test_no_command_replaces_a_photo(command, pairs, line):
    shutil.copytree(pairs, "few", ignore=lambda _, names: [name for name in names if "s02" <= name < "s1"])
    before = files_of("few")
    status, _, err = command(*line.split(), "-o", "few/photos/s01.png")
    assert status == 1 and "--force" in err and len(err.splitlines()) == 1 and files_of("few") == before
    Path("out.png").write_text("Theirs")
    assert command(*line.split(), "-o", "out.png", "--force")[0] == command(*line.split(), "-o", "out.png")[0] == 0


def test_an_export_replaces_neither_the_store_nor_a_spreadsheet(command, data_folder):
    vote = dict.fromkeys(("token", "voter", "participant", "question", "left"), "a") | {"right": "b", "choice": "left"}
    with Store().begin() as db:
        db.execute(ballots.insert(), vote | {"study": "arena", "position": 0, "shown": 1, "answered": 2})
    status, _, err = command("study", "export", "arena", "-o", data_folder / "votes.db")
    assert status == 1 and "--force" in err
    assert command("study", "export", "arena")[0] == command("study", "export", "arena")[0] == 0
    rows = list(csv.reader(Path("arena.csv").read_text().splitlines()))
    with Path("arena.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    assert len(rows) == 2 and command("study", "export", "arena")[0] == 1
    assert command("study", "export", "arena", "--force")[0] == 0


@pytest.fixture
def taught(monkeypatch, full_artist):
    """How many pairs each training was given. Real ones would take minutes."""
    counts = []

    def quick(files, *_):
        counts.append(len(files))
        return Lesson(load_artist("bold"), {}, read_report(full_artist))

    monkeypatch.setattr("sketchcbr.teach.teach", quick)
    return counts


def test_training_replaces_no_artist_or_report_unasked(command, pairs, full_artist, taught):
    shutil.copytree(full_artist, "mine")
    Path("report.txt").write_text("The year's report")
    before = files_of(".")
    for output in ("mine", "."):
        status, _, err = command("train", pairs, "-o", output)
        assert status == 1 and "--force" in err and files_of(".") == before and not taught
    assert command("train", pairs, "-o", "mine", "--force")[0] == 0 and load_artist("mine").name == "bold"


@pytest.mark.parametrize("again", ["refilled", "gone"])
def test_adding_never_forgets_earlier_pairs_unasked(command, full_artist, taught, tmp_path, again):
    mine, more = shutil.copytree(full_artist, tmp_path / "mine"), make_pairs(tmp_path / "refilled", 8, seed=3)
    (mine / "sources.json").write_text(json.dumps({"sources": [str(tmp_path / again)], "merge": 0}))
    before = files_of(mine)
    status, _, err = command("train", more, "-o", mine, "--add")
    assert status == 1 and "10 of the 10 pairs" in err and files_of(mine) == before
    assert command("train", more, "-o", mine, "--add", "--force")[0] == 0 and taught == [8]


@pytest.mark.parametrize("line", ["rebuild FS2K -o .", "train-guide FS2K -o bold/artist.json"])
def test_refitting_replaces_nothing_of_the_user_s(command, line):
    before = files_of(shutil.copytree(Path(__file__).parent / "artist-v1", "bold"))
    status, _, err = command(*line.split())
    assert status == 1 and "--force" in err and files_of(".") == before


@pytest.mark.parametrize(("record", "message"), [(None, "no record"), ('{"sources": [],}', "sources.json is damaged")])
def test_adding_needs_a_record_of_the_earlier_pairs(command, record, message):
    shutil.copytree(Path(__file__).parent / "artist-v1", "mine")
    if record:
        Path("mine/sources.json").write_text(record)
    status, _, err = command("train", "more", "-o", "mine", "--add")
    assert status == 1 and message in err
