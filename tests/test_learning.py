import json
import os
import shutil
import threading
import time
import zipfile
from dataclasses import replace
from functools import partial

import joblib
import numpy as np
import pytest
from distributed import Client
from PIL import Image
from synthetic import make_pairs

from sketchcbr import TrainingError, load_artist, sketch
from sketchcbr.artist.folder import save_artist
from sketchcbr.artist.model import Card
from sketchcbr.compare.contenders import Contender
from sketchcbr.compare.evaluate import Comparison, evaluate, leave_out, mean_scores
from sketchcbr.compare.lineup import Lineup
from sketchcbr.draw.exaggerate import exaggerate
from sketchcbr.draw.lay import lay
from sketchcbr.draw.lines import CONTROLS, LINES, SAMPLES, TEMPLATE, Fitted, broad_prior, fit_lines
from sketchcbr.draw.strokes import Strokes
from sketchcbr.draw.trace import split
from sketchcbr.learn import library, matching
from sketchcbr.learn.artist import fit_artist, read_pairs
from sketchcbr.learn.fs2k import fs2k_pairs
from sketchcbr.learn.pairs import PairFiles, read_pair, trained_on
from sketchcbr.learn.prior import prior_of
from sketchcbr.learn.progress import each
from sketchcbr.learn.review import correct, review
from sketchcbr.recall.cases import FACE


def matched(folder, photos, sketches):
    for side, names in (("Photos", photos), ("SKETCHES", sketches)):
        (folder / side).mkdir()
        for name in names.split("|"):
            (folder / side / name).touch()
    found = matching.match_folder(folder)
    return {pair.photo.name: pair.sketch.name for pair in found.pairs}, {name.split("/")[1] for name in found.problems}


def test_names_match_loosely_but_are_never_guessed(tmp_path):
    pairs, problems = matched(
        tmp_path,
        "Anna.JPG|Zoe\u0308.jpeg|IMG_12.heic|bob.jpg|bob.png|ann.jpg|cy.jpg|.DS_Store|Thumbs.db|notes.txt",
        "anna_sketch.png|zoë drawing.tif|sketch12.png|bob.png|ann_marie.png|cy.png|cy-sketch.png|._anna.png",
    )
    assert pairs == {
        "Anna.JPG": "anna_sketch.png",
        "Zoe\u0308.jpeg": "zoë drawing.tif",
        "IMG_12.heic": "sketch12.png",
        "cy.jpg": "cy.png",
    }
    assert problems == {"bob.jpg", "bob.png", "ann.jpg", "ann_marie.png", "cy-sketch.png", "notes.txt"}


@pytest.mark.parametrize("top", ["", "drawings/"])
def test_every_set_of_pairs_is_found(tmp_path, top):
    for name in ("jan/photos", "jan/sketches", "feb/photos", "feb/sketches", "mar/photos"):
        (tmp_path / top / name).mkdir(parents=True)
        (tmp_path / top / name / "anna.png").touch()
    pairs, problems = matching.match_folder(tmp_path)
    assert [(pair.name, pair.sketch.parts[-3]) for pair in pairs] == [("feb/anna", "feb"), ("jan/anna", "jan")]
    assert problems == {"mar/photos/anna.png": "No drawing has its name."}


def test_a_suffix_that_most_share_is_dropped(tmp_path):
    assert matched(tmp_path, "f-1.jpg|f-2.jpg", "F-1-sz1.jpg|f-2-sz1.jpg") == (
        {"f-1.jpg": "F-1-sz1.jpg", "f-2.jpg": "f-2-sz1.jpg"},
        set(),
    )


@pytest.mark.parametrize(
    ("names", "size"), [(["../out.png"], 1), (["/out.png"], 1), (["..\\out.png"], 1), (["a"], 2000), (list("abcd"), 1)]
)
def test_zips_stay_within_their_folder_and_limits(tmp_path, monkeypatch, names, size):
    monkeypatch.setattr(matching, "MAX_ZIP_BYTES", 1000)
    monkeypatch.setattr(matching, "MAX_ZIP_FILES", 3)
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        for name in names:
            archive.writestr(name, bytes(size))
    with pytest.raises(TrainingError):
        matching.unzip(tmp_path / "z.zip", tmp_path / "in")
    assert [path.name for path in tmp_path.rglob("*")] == ["z.zip"]


@pytest.mark.parametrize("paper", ["cream", "transparent"])
def test_a_scan_as_it_comes_gives_the_same_case(pairs, tmp_path, paper):
    clean = matching.match_folder(pairs).pairs[0]
    page = Image.new("L", (900, 1000), 255)
    page.paste(Image.open(clean.sketch).resize((660, 750)), (170, 90))
    grey = np.float32(page.rotate(6, Image.Resampling.BICUBIC, fillcolor=255))[..., None]
    scan = (
        grey * np.linspace(0.7, 1, 900)[:, None] * (1, 0.95, 0.8) if paper == "cream" else (255 - grey) * (0, 0, 0, 1)
    )
    Image.fromarray(np.uint8(scan)).save(tmp_path / "scan.png")
    expected, found = read_pair(clean), read_pair(replace(clean, sketch=tmp_path / "scan.png"))
    assert np.average(np.abs(found.neutral - expected.neutral), weights=expected.valid * found.valid) < 0.05


def test_corrections_are_saved_beside_the_pair_and_used(pairs, tmp_path):
    files = matching.match_folder(shutil.copytree(pairs, tmp_path / "p")).pairs
    before = review(files[0])
    assert before.status == "Good"
    points = before.points + np.where(np.arange(67)[:, None] < 30, (0, 90), 0)
    correct(files[0], points=points / before.scan.size)
    correct(files[1], drop=True)
    assert review(files[0]).points == pytest.approx(points, abs=1) and review(files[0]).flag
    Image.new("L", (99, 99), 255).save(files[2].sketch)
    Image.open(files[3].photo).resize((330, 375)).save(files[4].photo, "JPEG")
    assert "place its points" in review(files[2]).status and not matching.match_folder(tmp_path / "p").problems
    assert list(read_pairs(files[:6])[1]) == ["s01", "s02", "s04"]


def synthetic_exaggeration(seed, count):
    """An artist who makes wide mouths wider, narrow ones narrower, and every chin longer."""
    face, rng = load_artist("fine").cases.face, np.random.default_rng(seed)
    mouth, chin = np.zeros((2, 67, 2))
    mouth[face.regions[5].points, 0] = (
        face.points[face.regions[5].points, 0] - face.points[face.regions[5].points, 0].mean()
    )
    chin[face.regions[8].points, 1] = 3
    widths = rng.uniform(-0.25, 0.25, (count, 1, 1))
    return (
        face,
        np.float32(face.points + widths * mouth + rng.normal(0, 0.1, (count, 67, 2))),
        np.float32(widths * mouth + chin),
    )


@pytest.mark.parametrize("merge", [0, 8])
def test_exaggeration_recovers_a_shape_dependent_habit(merge):
    face, shapes, shifts = synthetic_exaggeration(0, 64)
    examples = library.Examples(*np.zeros((2, 64, *FACE), np.uint8), shapes, shifts)
    groups = [library.group(examples, region, merge) for region in face.regions]
    cases, trust = library.build_cases(examples, face, groups), library.fit_trust(examples, face, groups, merge > 0)
    _, shapes, shifts = synthetic_exaggeration(1, 20)
    ours, mean_field = (
        np.abs([exaggerate(shape, cases, own, 1) for shape in shapes] - (shapes + shifts)).mean() for own in (trust, 0)
    )
    assert trust >= 0.9 and ours < 0.2 * mean_field
    assert exaggerate(shapes[0], cases, trust, 0) == pytest.approx(shapes[0], abs=1e-3)


def test_a_line_is_fitted_to_where_it_was_drawn(sitter):
    view, jaw = sitter.head, list(TEMPLATE).index("jaw")
    drawn = fit_lines(
        np.zeros(view.shape, np.float32), view.mesh, replace(broad_prior(), mean=np.full((LINES, CONTROLS), 2.0))
    ).paths[jaw]
    light = np.ones(view.shape, np.float32)
    lay(light, Strokes.of([np.column_stack([drawn, np.full((SAMPLES, 2), (1.5, 0.8))])]))
    fitted = fit_lines(split(1 - light)[1], view.mesh, broad_prior())
    assert np.abs(fitted.paths[jaw] - drawn).mean() < 0.3 and fitted.amounts.mean(1).argmax() == jaw


def test_the_prior_learns_three_kinds_of_line():
    rng, fits = np.random.default_rng(0), []
    for _ in range(200):
        on = np.ones(LINES)
        on[4] = on[5] = rng.random() < 0.5
        fits.append(
            Fitted(rng.normal(1, 0.5, (LINES, CONTROLS)), np.zeros(1), np.outer(on, np.ones(SAMPLES)), np.ones(LINES))
        )
    prior = prior_of(fits)
    assert (prior.chance[3:6].min(1) == 1).tolist() == [True, False, False]  # Always drawn
    assert prior.parent[3:6].tolist() == [-1, -1, 4]  # Dependent
    assert prior.mean == pytest.approx(1, abs=0.2) and prior.chance[5] == pytest.approx([0, 1], abs=0.02)
    doubtful = replace(prior, threshold=np.full(LINES, 0.5))
    for parent in (0, 1):  # The same evidence switches the dependent line on only beside its parent.
        amounts = np.full((LINES, SAMPLES), 0.5)
        amounts[4] = parent
        assert doubtful.switches(fits[0]._replace(amounts=amounts))[5] == parent


def test_a_taught_artist_draws_its_own_hand_best(full_artist, tmp_path):
    unseen = matching.match_folder(make_pairs(tmp_path / "unseen", 4, seed=1)).pairs
    own, *others = (
        mean_scores(evaluate(partial(sketch, artist=name), unseen)[0])
        for name in (full_artist, "contour", "bold", "fine")
    )
    assert all(own["NMI"] > other["NMI"] for other in others)  # Its texture, and so Scoot, comes with practice.
    assert (
        "left brow" in (full_artist / "report.txt").read_text() and Image.open(full_artist / "report.png").width == 960
    )


def test_evaluate_tells_when_pairs_were_trained_on(command, full_artist, pairs, tmp_path):
    status, out, err = command("evaluate", full_artist, pairs, "--method", "cbr")
    assert (
        status == 0
        and out.startswith("10 pairs: Scoot 0.")
        and "trained on 10" in err
        and (tmp_path / "evaluation.png").exists()
    )


@pytest.mark.parametrize("folds", [False, True])
def test_leaving_out_scores_each_pair_once_by_an_artist_that_never_saw_it(pairs, monkeypatch, folds):
    files, hand, unseen = matching.match_folder(pairs).pairs, load_artist("bold"), []

    def quick(kept, card, merge):  # Ten real trainings would take minutes.
        unseen.extend(sorted({file.name for file in files} - {pair.name for pair in kept}))
        assert merge == 8
        return hand

    monkeypatch.setattr("sketchcbr.compare.evaluate.fit_unmarked", quick)
    contenders = [Contender("ours", hand, "cbr"), Contender("theirs", pairs / "sketches")]
    rows, failed, _ = leave_out(Lineup(files, {own.name: own.maker for own in contenders}), contenders, files, folds)
    assert [row["ours"].name for row in rows] == sorted(unseen) == [file.name for file in files] and not failed
    assert all(row["theirs"].scores["Scoot"] == 1 for row in rows)
    with pytest.raises(TrainingError, match="leaves 1 pairs"):
        leave_out(Lineup(files[:2], {}), contenders, files[:2], folds)


def test_leaving_one_out_learns_marks_once_for_each_tenth_and_never_from_the_pair(pairs, monkeypatch):
    files, hand, practised, scored = matching.match_folder(pairs).pairs, load_artist("bold"), [], {}

    def fitted(kept, card, merge):  # Its marks are the names that it saw.
        practised.append(names := {pair.name for pair in kept})
        return replace(hand, marks=names)

    def compared(lineup, shown):
        scored[lineup.files[0].name] = lineup._makers["ours"].keywords["artist"].marks
        return Comparison([], {}, [])

    fakes = {"fit_artist": fitted, "fit_unmarked": lambda *_: hand, "compare": compared}
    for name, fake in (fakes | {"fold_of": lambda count: np.arange(count) % 6}).items():
        monkeypatch.setattr(f"sketchcbr.compare.evaluate.{name}", fake)
    leave_out(Lineup(files, {}), [Contender("ours", hand, "portrait")], files, folds=False)
    assert len(practised) == 6 < len(files) == len(scored) and all(name not in seen for name, seen in scored.items())


def test_adding_pairs_is_one_command_and_an_interruption_changes_nothing(command, full_artist, tmp_path, monkeypatch):
    folder, more = shutil.copytree(full_artist, tmp_path / "mine"), make_pairs(tmp_path / "more", 6, seed=2)
    with monkeypatch.context() as patch:  # The arrays are written, and the card never is.
        patch.setattr(
            "sketchcbr.artist.folder.json", type("Json", (), {"loads": json.loads, "dumps": lambda *_, **__: 1 / 0})
        )
        with pytest.raises(ZeroDivisionError):
            save_artist(load_artist("bold"), folder)
    assert load_artist(folder).name == "pretend"
    assert command("train", shutil.make_archive(str(more), "zip", more), "-o", folder, "--add", "--merge", 8)[0] == 0
    artist = load_artist(folder)
    assert (
        len(artist.card.fingerprints) == 16
        and "pretend" in artist.card.credit
        and artist.cases.counts.tolist() == [[8] * 9] * 2
    )
    assert len(list(folder.glob("*.npz"))) == 1


def test_a_pair_that_fails_in_any_way_is_left_out(pairs, monkeypatch):
    files = matching.match_folder(pairs).pairs[:2]
    monkeypatch.setattr("sketchcbr.learn.pairs.find_face", lambda *_: 1 / 0)
    whys = [*read_pairs(files)[1].values(), *evaluate(sketch, files)[1].values(), review(files[0]).status]
    assert len(whys) == 5 and all("ZeroDivisionError" in why for why in whys)


def test_work_starts_no_process_and_stops_when_cancelled():
    started, cancelled = [], threading.Event()

    def work(number):
        started.append(os.getpid())
        return number == 0 or cancelled.wait(60)

    def cancel(stage, done, total):
        if done:
            raise TrainingError("Cancelled.")

    with pytest.raises(TrainingError):
        each("Waiting", work, range(5000), cancel)
    cancelled.set()
    time.sleep(0.5)  # Enough for thousands more, if any were still being handed out
    assert set(started) == {os.getpid()} and len(started) < 2500


def test_training_runs_unchanged_on_dask(pairs, full_artist):
    with (
        Client(
            processes=False, threads_per_worker=2, protocol="tcp", host="127.0.0.1", dashboard_address=None
        ) as cluster,
        joblib.parallel_config(backend="dask"),
    ):
        artist = fit_artist(read_pairs(matching.match_folder(pairs).pairs)[0], Card("dask"))
        assert cluster.cluster.scheduler.n_tasks > 9
    local = load_artist(full_artist)
    assert np.abs(
        artist.cases.sketches - np.float32(local.cases.sketches)
    ).mean() < 0.1 and artist.mix == pytest.approx(local.mix, abs=0.05)


def test_fs2k_is_read_as_downloaded_and_its_photos_are_recognised(data):
    assert [len(fs2k_pairs(data / "fs2k", style)) for style in ("contour", "bold", "fine")] == [357, 350, 351]
    known = load_artist("bold").card.fingerprints
    assert len(trained_on(known, fs2k_pairs(data / "fs2k", "bold")[:20])) >= 19
    assert not trained_on(known, [PairFiles(p.name, p, p) for p in sorted((data / "cuhk/test/photos").iterdir())[:20]])
