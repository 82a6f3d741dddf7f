import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sketchcbr import ArtistError, TakenError, TrainingError, load_artist, sketch
from sketchcbr.artist.model import Card
from sketchcbr.artist.report import read_report
from sketchcbr.cli.artists import _previews
from sketchcbr.compare.contenders import read_contenders
from sketchcbr.learn.artist import _from_drawings, read_pairs
from sketchcbr.learn.drawings import FINEST, ink_of
from sketchcbr.learn.matching import gather
from sketchcbr.learn.pairs import DrawingFiles, read_pair
from sketchcbr.learn.placing import anchors, find_face, from_clicks
from sketchcbr.learn.review import correct
from sketchcbr.learn.sources import check_none_lost
from sketchcbr.learn.verdict import summary
from sketchcbr.pipeline import NEED_PAIRS
from sketchcbr.publishing import model_card
from sketchcbr.see.landmarks import POINTS, face_unit
from sketchcbr.see.photo import load_photo


@pytest.fixture(scope="module")
def lone(pairs):
    return read_pairs(gather(pairs / "sketches").files[:8])[0]


def touched(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("names", "found", "problems"),
    [
        ("a.png a.png.points.json review.png .DS_Store notes.txt", "a", "notes.txt"),
        ("scans/drawings/a.png scans/drawings/a.jpg scans/drawings/b.png", "a.jpg a.png b", ""),
        ("a.png old/a.png mine/artist.json mine/report.png", "a old/a", ""),
        ("photos/a.jpg photos/b.jpg drawings/a.png drawings/c.png cover.png", "a+ c", "photos/b.jpg cover.png"),
    ],
)
def test_drawings_are_found_loose_in_folders_and_beside_pairs(tmp_path, names, found, problems):
    material = gather(touched(tmp_path, names))
    assert [own.name + "+" * bool(own.photo) for own in material.files] == found.split()
    assert list(material.problems) == problems.split()


@pytest.mark.parametrize(("names", "message"), [("photos/a.jpg", "no drawings"), ("notes.txt", "no pictures")])
def test_a_folder_without_drawings_is_refused(tmp_path, names, message):
    with pytest.raises(TrainingError, match=message):
        gather(touched(tmp_path, names))


@pytest.mark.parametrize(("paper", "ink"), [((170, 130, 90), (20, 30, 90)), ((250, 250, 245), (15, 15, 15))])
@pytest.mark.parametrize(("solid", "border"), [(20, 0), (160, 0), (20, 6)])
def test_paper_is_divided_out_whatever_its_colour_and_however_much_is_ink(paper, ink, solid, border):
    page = np.where(np.arange(200)[:, None, None] < solid, ink, paper) * np.linspace(0.85, 1, 200)[:, None]
    scan = np.pad(np.uint8(page), ((border, border), (border, border), (0, 0)), constant_values=255)
    found = ink_of(scan)[border : border + 200, border : border + 200]
    assert found[solid:].mean() < 0.05 and found[:solid].min() > 0.65


def test_a_drawing_is_kept_upright_in_colour_and_never_enlarged(pairs, lone, tmp_path):
    small = Image.open(pairs / "sketches/s00.png")
    page = Image.new("L", (1900, 1700), 255)
    page.paste(small.resize((660, 750)), (100, 200))
    Image.fromarray(np.uint8(np.rot90(page)[..., None] * (1, 0.8, 0.6))).save(tmp_path / "a.png")
    found, plain = read_pair(DrawingFiles("a", None, tmp_path / "a.png")).original, lone[0].original
    assert plain.rgb.shape[1::-1] == small.size and face_unit(found.mesh) == pytest.approx(FINEST)
    assert found.rgb[-1, -1].tolist() == [255, 204, 153] and found.ink[-1, -1] == 0 and found.ink.shape[1] <= 8 * FINEST
    shapes = [(own.mesh[POINTS] - own.mesh[POINTS].mean(0)) / face_unit(own.mesh) for own in (found, plain)]
    assert np.abs(np.subtract(*shapes)).mean() < 0.03


def test_three_clicks_place_a_face_that_the_mesh_sees_or_does_not(pairs, tmp_path):
    scan = find_face(load_photo(pairs / "sketches/s00.png"))
    clicks = anchors(scan.mesh)
    assert from_clicks(scan.ink, clicks[[1, 0, 2]]) == pytest.approx(scan.mesh[POINTS, :2], abs=2)
    Image.new("L", (220, 250), 255).save(tmp_path / "blank.png")
    files, points = DrawingFiles("blank", None, tmp_path / "blank.png"), from_clicks(0 * scan.ink, clicks)
    correct(files, points=points / (220, 250))
    mesh = read_pair(files).original.mesh
    assert mesh[POINTS, :2] == pytest.approx(points) and anchors(mesh) == pytest.approx(clicks, abs=1.5)


def test_a_few_drawings_make_a_full_artist_with_a_plain_report(drawn_artist):
    artist, lender, report = load_artist(drawn_artist), load_artist("fine"), read_report(drawn_artist)
    assert not artist.paired and lender.paired and not artist.cases.merged and len(artist.cases.sketches) == 3
    assert np.abs(artist.cases.shifts).max() < 1e-3 and artist.guide.head.digest == lender.guide.head.digest
    for words in ("learned from 3 drawings", "just 2 pairs", "Verdict", "Merging needs 8", "Left out: photo."):
        assert words in report.summary
    assert not report.tables and artist.card.scores is None and not (drawn_artist / "preview.png").exists()


def test_one_drawing_is_enough_and_eight_can_be_merged(lone, sitter):
    one, merged = _from_drawings(lone[:1], Card("one"), 0), _from_drawings(lone, Card("eight"), 8)
    assert np.asarray(sketch(sitter, one, size=64).image.convert("L")).min() < 128
    assert merged.cases.counts.tolist() == [[8] * 9] and "from 8 drawings" in model_card(merged, "ada/eight")
    marks = load_artist("gibson").marks
    verdicts = [summary(replace(merged, marks=replace(marks, distance=own)), lone, ()) for own in (0.1, 0.2, 0.5)]
    assert [text.split("Verdict: ")[1].split(".")[0] for text in verdicts] == ["Close", "Similar", "Not close"]
    assert "can be published" in verdicts[0]


def test_merging_too_few_is_refused_before_any_work(command, drawn_artist):
    status, _, err = command("train", drawn_artist.parent / "few", "-o", "mine", "--merge", 8)
    assert status == 1 and "Merging needs 8" in err and "Reading" not in err


@pytest.mark.parametrize("method", NEED_PAIRS)
def test_the_methods_that_need_pairs_are_refused(command, drawn_artist, photo, sitter, method):
    with pytest.raises(ArtistError, match="needs pairs"):
        sketch(sitter, drawn_artist, method=method)
    with pytest.raises(ArtistError, match="needs pairs"):
        read_contenders(["bold", f"{drawn_artist}:{method}"])
    status, _, err = command("draw", photo, photo, "-a", drawn_artist, "--method", method)
    assert status == 1 and err.count("needs pairs") == 1


def test_a_drawing_that_gets_its_photo_is_not_lost_but_a_deleted_one_is(drawn_artist, pairs):
    card = load_artist(drawn_artist).card
    check_none_lost(card, gather(pairs).files, [pairs])
    with pytest.raises(TakenError, match="1 of the 3"):
        check_none_lost(card, gather(pairs).files[:2], [pairs])
    assert json.loads((drawn_artist / "sources.json").read_text())["sources"] == [str(drawn_artist.parent / "few")]


def test_a_preview_leaves_nothing_behind_and_replaces_nothing(tmp_path, photo):
    with _previews(tmp_path / "new") as show:
        show(Image.new("L", (9, 9)))
        assert (tmp_path / "new/preview.png").exists()
    own = shutil.copy(photo, tmp_path / "preview.png")
    with _previews(tmp_path) as show:
        show(Image.new("L", (9, 9)))
    assert list(tmp_path.iterdir()) == [own] and own.read_bytes() == photo.read_bytes()


def test_only_scores_on_unseen_pairs_are_called_held_out(full_artist):
    artist = load_artist(full_artist)
    assert "partly learned from" in model_card(artist, "a/b") and "held-out" not in model_card(artist, "a/b")
    assert "on held-out pairs" in model_card(replace(artist, card=replace(artist.card, held_out=True)), "a/b")
    assert "not held out" in read_report(full_artist).tables
