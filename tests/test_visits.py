"""What the server keeps for a page, and for how long. The clock is ours here."""

import os
import re
import shutil
import threading
import time
import weakref
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from sketchcbr import SketchError, load_artist
from sketchcbr.artist import shelf
from sketchcbr.artist.report import Report
from sketchcbr.memory import WORK
from sketchcbr.teach import Lesson
from sketchcbr.ui import needs, scratch, sketch_actions, teach_actions, teach_state, visit
from sketchcbr.ui.backend import Backend
from sketchcbr.ui.host import HostSecret
from sketchcbr.ui.limits import TooFastError
from sketchcbr.ui.markup import Picture

CONTROLS = {"artist": "fine"}


@pytest.fixture
def backend(tmp_path, data_folder, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))
    return Backend()


@pytest.fixture
def later(backend, monkeypatch):
    """Let some minutes pass, and sweep."""
    passed = [0]
    monkeypatch.setattr(visit, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + passed[0]))

    def wait(minutes):
        passed[0] += 60 * minutes
        for path in backend.scratch.folder.parent.rglob("*"):
            os.utime(path, (0, time.time() - 60 * minutes))
        backend.sweep()

    return wait


@pytest.fixture
def teach(backend, pairs):
    """Send an action of the form, in which a zip of pairs waits, and unless told otherwise see its run through."""
    archive = shutil.make_archive(str(backend.scratch.path("pairs")), "zip", pairs)

    def send(do, wait=True, **controls):
        action = teach_actions.TeachAction(turn=0, do=do, controls={"archive": {"path": archive}} | controls)
        reply = teach_actions.act(backend, own := backend.visits.open("teacher"), action)
        if wait and own.teach_state.run:
            own.teach_state.run.result.exception()
            return send("look")
        return reply

    return send


def draw(backend, key, do="example", **controls):
    action = sketch_actions.SketchAction(turn=0, do=do, controls=CONTROLS | controls)
    return sketch_actions.act(backend, backend.visits.open(key), action, Path())


def test_an_idle_visit_keeps_only_its_photo_and_shows_the_same(backend, monkeypatch):
    views, images = [], []
    monkeypatch.setattr(WORK, "make_room", lambda need, left: backend.visits.lighten(left))
    for n in range(WORK.total // needs.SEEN):
        draw(backend, n, exaggeration=n / 2)
        images.append((state := backend.visits.open(n).sketch_state).shown().image)
        views.append(weakref.ref(state.sitters[0].head))
    assert views[0]() is None and views[-2]() is not None
    with WORK.taking(WORK.total):  # As a large photo does
        assert not any(view() for view in views)
    assert backend.visits.open(0).sketch_state.shown().image.tobytes() == images[0].tobytes()


def test_a_guest_sees_and_picks_only_those_cases_of_a_full_artist_that_their_photo_recalls(backend):
    fine = load_artist("fine")
    full = replace(fine, cases=replace(fine.cases, counts=fine.cases.counts * 0 + 1))
    backend.gallery._listed = {"full": full}

    def act(host, do, **more):
        action = sketch_actions.SketchAction(
            turn=0, do=do, controls=CONTROLS | {"artist": "full"}, artist="full", **more
        )
        reply = sketch_actions.act(backend, backend.visits.open("page"), action, Path(), lambda: host)
        return reply.problem or {int(n) - 1 for n in re.findall(r"Case (\d+)", reply.slots["casebook"])}

    act(False, "example")
    every, recalled = act(True, "cases"), act(False, "cases")
    assert every == set(range(32)) and 0 < len(recalled) <= 10
    assert act(False, "pin", region=2, case=min(recalled)) == recalled
    assert "no such case" in act(False, "pin", region=2, case=min(every - recalled))
    assert "no such case" in act(True, "pin", region=2, case=32)
    assert act(True, "pin", region=2, case=min(every - recalled)) == every


def test_fine_stands_in_for_an_artist_who_cannot_use_the_method(backend, drawn_artist):
    backend.gallery._listed = {"lone": load_artist(drawn_artist)}
    own, other = (draw(backend, "page", artist="lone", method=method).slots for method in ("portrait", "cbr"))
    assert "by lone" in own["stage"] and "fine" not in own["stage"]
    assert "by fine" in other["stage"] and "so fine draws it.</p>" in other["stage"] and "FS2K" in other["credit"]


def test_a_download_that_would_not_fit_in_memory_is_refused(backend):
    draw(backend, "page")
    assert "choose 1024 pixels" in draw(backend, "page", "save", method="filter", size=2048).problem
    assert draw(backend, "page", "save", method="filter").download


def test_photos_in_memory_are_bounded_by_their_size(backend, monkeypatch):
    draw(backend, 0)
    monkeypatch.setattr(visit, "MAX_PHOTO_BYTES", 2.5 * backend.visits.open(0).sketch_state.nbytes)
    for n in range(1, 4):
        draw(backend, n)
    assert [bool(backend.visits.open(n).sketch_state) for n in range(4)] == [False, False, True, True]


def test_a_page_s_pictures_last_as_long_as_its_photo_and_no_longer(backend, later):
    def served(reply):
        return [name for name in Picture.served if name in "".join(reply.slots.values())]

    replies = {key: draw(backend, key, view="styles") for key in ("idle", "closed", "reloaded", "removed")}
    draw(backend, "removed", "remove")
    for key in ("closed", "reloaded"):
        backend.visits.leave(key)
    backend.visits.open("reloaded")
    later(19)
    count = 1 + len(backend.gallery.artists)
    assert [len(served(reply)) for reply in replies.values()] == [count, 0, count, 0]
    later(2)
    assert not any(map(served, replies.values()))


def test_an_action_takes_effect_once_and_not_after_a_later_one():
    channel, done = visit.Channel(), []
    for turn in (1, 1, 3, 2):
        channel.answer(turn, lambda turn=turn: done.append(turn))
    assert done == [1, 3]


def test_pairs_and_corrections_outlast_idle_hours_and_crowds_but_not_their_page(backend, teach, later):
    teach("check")
    teach("drop")
    later(600)
    for n in range(visit.MAX_VISITS + 1):
        backend.visits.open(n)
    assert "s00: Dropped" in teach("check").slots["pairs"]
    assert "s00: Good" in teach("drop").slots["pairs"]
    backend.visits.leave("teacher")
    later(4)
    assert not [path for path in backend.scratch.folder.parent.rglob("*") if path.is_file()]


def test_files_added_after_the_check_are_not_silently_left_out(backend, teach, photo):
    teach("check")
    (path := backend.scratch.path("late.png")).parent.mkdir()
    shutil.copy(photo, path)
    assert "check them again" in teach("learn", name="mine", photos=[{"path": str(path)}]).problem
    assert "reads no path" in teach("check", photos=[{"path": str(photo)}]).problem


@pytest.mark.parametrize("ending", ["look", "cancel", "close"])
def test_a_run_takes_effect_only_when_its_page_comes_for_it(backend, teach, later, monkeypatch, ending):
    def quick(files, card, merge, progress, show):
        show(Image.new("RGB", (9, 9)))
        previewed.set()
        started.wait()
        return Lesson(replace(load_artist("bold"), card=card), {}, Report("Well done", Image.new("L", (9, 9))))

    started, previewed = threading.Event(), threading.Event()
    monkeypatch.setattr(teach_state, "teach", quick)
    teach("check")
    teach("learn", wait=False, name="mine")
    assert previewed.wait(60) and "The style so far" in teach("look", wait=False).slots["report"]
    started.set()
    backend.visits.open("teacher").teach_state.run.result.result()
    assert shelf.names() == []
    if ending == "close":
        backend.visits.leave("teacher")
        later(2)
    teach("look" if ending == "close" else ending, wait=False)
    assert shelf.names() == ["mine"] * (ending == "look")


def test_teaching_may_be_opened_or_closed_and_a_chosen_secret_cannot_be_guessed_at(backend, monkeypatch):
    def asking(secret):
        return SimpleNamespace(headers={"x-sketchcbr-secret": secret}, client=SimpleNamespace(host="127.0.0.1"))

    monkeypatch.setenv("SKETCHCBR_TEACHING", "1")
    backend.secret.check_teacher(asking(""))
    monkeypatch.setenv("SKETCHCBR_TEACHING", "0")
    with pytest.raises(SketchError, match="turned off"):
        backend.secret.check_teacher(asking(backend.secret.link("").partition("=")[2]))
    monkeypatch.setenv("SKETCHCBR_HOST_SECRET", "sésame")
    secret = HostSecret()
    with pytest.raises(SketchError, match="unlock it"):
        secret.check(asking(""))
    for _ in range(10):
        secret.check(asking("sésame"))
        with pytest.raises(SketchError, match="not the host secret"):
            secret.check(asking("guess"))
    with pytest.raises(TooFastError):
        secret.check(asking("sésame"))


def test_old_uploads_and_a_killed_process_s_are_swept(backend, monkeypatch):
    own, parent = backend.scratch, backend.scratch.folder.parent
    orphan, other, old, new = parent / "sketchcbr-scratch-killed", parent / "not-ours", own.path("a"), own.path("b")
    for folder in (orphan, other, old, new):
        folder.mkdir(parents=True)
    (broken_off := own.folder / "tmp1").touch()
    for path in (orphan, other, old, old.parent, broken_off):
        os.utime(path, (0, time.time() - 200))
    own.sweep()
    assert [path.exists() for path in (orphan, other, old, broken_off, new)] == [False, True, False, False, True]
    monkeypatch.setattr(scratch, "MAX_SCRATCH_BYTES", 10)
    own.sweep()
    assert not new.exists()
