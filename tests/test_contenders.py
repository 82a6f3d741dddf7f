import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from scipy import stats

from sketchcbr.compare.contenders import Unpacked, read_contenders
from sketchcbr.compare.lineup import Lineup, sitter_of
from sketchcbr.errors import StudyError
from sketchcbr.learn.matching import match_folder
from sketchcbr.study.store import Store
from sketchcbr.study.studies import stored_pictures

SQUARES = {
    "stretched": lambda image: image.resize((256, 256)),
    "padded": lambda image: ImageOps.pad(image, (256, 256), color="black"),
    "cropped": lambda image: ImageOps.fit(image, (256, 256)),
    "centred without scaling": lambda image: image.crop((-18, -3, 238, 253)),
    "framed in their own way": lambda image: image.crop((0, 65, 185, 250)).resize((256, 256)),
}


@pytest.fixture
def few(pairs, tmp_path):
    return shutil.copytree(pairs, tmp_path / "few", ignore=lambda _, names: [n for n in names if "s04" <= n < "s1"])


def results(folder, pairs, change=lambda image: image):
    folder.mkdir(parents=True)
    for path in (pairs / "sketches").iterdir():
        change(Image.open(path)).save(folder / path.name)
    return folder


@pytest.mark.parametrize("way", SQUARES)
def test_square_results_are_put_back_in_the_photo_s_frame(few, tmp_path, way):
    files = match_folder(few).pairs
    lineup = Lineup(files, {"square": results(tmp_path / "square", few, SQUARES[way]), "same": few / "sketches"})
    assert len(lineup.notes) == 1 and way in lineup.notes[0]
    photo, drawing, sketches, _ = lineup.row(files[0], sitter_of(files[0]), blind_at=640)
    assert {image.size for image in (photo, *sketches.values())} == {drawing.size}
    assert np.abs(np.subtract(sketches["square"], drawing, dtype=int))[:, [0, -1]].mean() < (
        25 if "own" in way else 6
    )  # No band
    assert np.corrcoef(np.ravel(sketches["square"]), np.ravel(drawing))[0, 1] > (0.8 if "own" in way else 0.96)


def test_a_study_shows_only_faces_if_hair_would_tell(command, few, data_folder):
    def ink_in_corners(name, *options):
        said = command("study", "create", name, few, "bold:cbr", few / "sketches", "--questions", 2, *options)[1]
        pictures = [np.asarray(own) for row in stored_pictures(Store(), name, 2).values() for own in row.values()]
        return said, [(255 - own[:, [0, -1]]).max() > 30 for own in pictures]  # The hair and shoulders reach the sides.

    said, inked = ink_in_corners("faces")
    assert "only faces are shown" in said and not any(inked)
    said, inked = ink_in_corners("whole", "--whole")
    assert "voters can tell" in said and any(inked)


def test_a_folder_is_never_taken_for_a_method_or_an_artist(few, tmp_path, monkeypatch):
    monkeypatch.chdir(root := results(tmp_path / "zip/cbr", few).parent)
    for name in ("bold", "a/ours", "b/ours"):
        results(root / name, few)
    for where in ({}, {"folder": Unpacked(root).find}):
        for spec in ("cbr", "bold"):
            with pytest.raises(StudyError, match=rf"write \./{spec} for the folder"):
                read_contenders([spec], **where)
        found = read_contenders(["./cbr", "fine:cbr", "a/ours", "b/ours/"], **where)
        assert [own.name for own in found] == ["cbr", "fine:cbr", "a/ours", "b/ours/"]
        assert found[0].source == root / "cbr" and found[1].source.name == "fine"
    with pytest.raises(StudyError, match="a/ours or b/ours"):
        Unpacked(root).find("ours")
    assert Unpacked(root / "a").find("../b/ours") is None


def test_results_follow_the_folders_of_several_sets(few, tmp_path):
    for month in ("jan", "feb"):
        shutil.copytree(few, tmp_path / "sets" / month)
    theirs = results(tmp_path / "theirs/feb", few).parent
    lineup = Lineup(match_folder(tmp_path / "sets").pairs, {"theirs": theirs})
    assert [pair.name[:4] for pair in lineup.files] == ["feb/"] * 4 and len(lineup.missing) == 4


def test_evaluate_scores_every_contender_on_the_same_pairs(command, few):
    pale = results(Path("=pale"), few, lambda image: image.point(lambda grey: 128 + grey // 2))
    (pale / "s01.png").unlink()
    line = "evaluate", "bold", "bold:cbr", pale, few / "sketches", few, "--csv", "s.csv"
    status, out, err = command(*line, "--tex", "s.tex", "-o", "grid.pdf")
    assert status == 0 and "Left out s01: =pale has no picture" in err and "--face-only" in out and "Too few" in out
    table = pd.read_csv("s.csv")
    assert list(table) == ["contender", "name", "scoot", "nmi", "ssim"] and set(table["name"]) == {"s00", "s02", "s03"}
    scoot = table.pivot(index="name", columns="contender", values="scoot")
    assert (scoot["sketches"] == 1).all() and (scoot["'=pale"] < 1).all()
    assert f"{scoot['bold'].mean():.4f} ± {stats.t.ppf(0.975, 2) * scoot['bold'].sem():.4f}" in out
    row = next(line.split() for line in out.splitlines() if line.split()[:2] == ["bold", "bold:cbr"])
    assert float(row[-2]) == pytest.approx(stats.ttest_rel(scoot["bold"], scoot["bold:cbr"]).pvalue, abs=0.001)
    assert r"\textbf{1.0000 $\pm$ 0.0000}" in Path("s.tex").read_text()
    assert Path("grid.pdf").read_bytes().count(b"/Subtype /Image") == 3 * 6
    assert "face alone" in command(*line, "--face-only", "--show", "s02")[1]
    faces = pd.read_csv("s.csv").pivot(index="name", columns="contender", values="scoot")
    assert (faces["bold:cbr"] > scoot["bold:cbr"]).all() and Image.open("evaluation.png").height < 500


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bold bold few", "each contender once"),
        ("bold nothing few", "no folder of results"),
        ("bold few/sketchs few", "no folder few/sketchs"),
        ("bold few few", "named like a photo"),
        ("bold few --show nobody", "no pair nobody"),
        ("bold few --csv few/photos/s00.png", "--force"),
        ("bold few --csv a --tex a", "a file each"),
    ],
)
def test_mistakes_in_evaluate_are_told_before_anything_is_drawn(command, few, hub, line, message):
    status, _, err = command("evaluate", *line.split())
    assert status == 1 and message in err and len(err.splitlines()) == 1 and not hub.requests


def test_published_results_get_their_known_scores(command, data):
    assert command("evaluate", data / "cuhk/peers/ca-gan", data / "cuhk/test", "--csv", "s.csv", "--rows", 1)[0] == 0
    assert pd.read_csv("s.csv")[["scoot", "nmi", "ssim"]].mean().tolist() == pytest.approx(
        [0.578, 1.157, 0.597], abs=1e-3
    )
