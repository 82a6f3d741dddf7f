import json
import threading
import time
from contextlib import contextmanager

import hub_stand_in
import pytest
from voters import OLD, add_trial, answer, vote_for_a_month

from sketchcbr import SketchError
from sketchcbr.artist import calls
from sketchcbr.errors import HubDownError, StudyError
from sketchcbr.study import mirror as mirroring
from sketchcbr.study import studies, voting
from sketchcbr.study.ballot_box import BallotBox
from sketchcbr.study.mirror import Mirror
from sketchcbr.study.store import Store, ballots, images
from sketchcbr.study.table import export, stored_votes

DATASET = "ada/votes"


@pytest.fixture
def start(hub, tmp_path):
    """Start a copy of the app on an empty disk."""

    def started(url=""):
        (mirror := Mirror(Store(url or f"sqlite:///{tmp_path}/{time.monotonic_ns()}.db"), DATASET)).sync()
        return mirror

    return started


def contents(mirror):
    with mirror.store.begin() as db:
        dealt = [(*row[:8], row.choice and row[8:11]) for row in db.execute(ballots.select())]
        return sorted(dealt), sorted(db.execute(images.select())), studies.list_studies(mirror.store)


def old_files():
    return {f"changes/{path.name}": path.read_bytes() for path in OLD.glob("changes/*")}


def test_the_mirror_survives_restarts_and_outages(hub, start, database, tmp_path):
    add_trial((first := start()).store)
    voter = answer(first.store, count=4)
    first.sync()
    hub.down = True
    answer(first.store, count=2, voter=voter)
    for mirror in (first, blind := Mirror(Store(f"sqlite:///{tmp_path}/blind.db"), DATASET)):
        with pytest.raises(SketchError, match="cannot be reached"):
            mirror.sync()
    hub.down = False
    second = start(database)  # It starts before the first has stopped.
    assert not blind.restored and len(stored_votes(second.store, "trial")) == 4
    first.sync()
    second.sync()
    answer(second.store, count=4, voter=voter)
    studies.close_study(second.store, "trial")
    second.sync()
    files = dict(hub.files(DATASET))
    third = start()
    assert sorted(stored_votes(third.store, "trial")["position"]) == list(range(10))
    assert contents(third) == contents(second) and studies.list_studies(third.store) == {"trial": True}
    assert hub.files(DATASET) == files and hub.repos["datasets", DATASET]["private"]
    studies.reopen_study(third.store, "trial")
    for mirror in (third, first, second, start()):
        mirror.sync()
        assert studies.list_studies(mirror.store) == {"trial": False}


def test_a_month_takes_few_requests_and_files_and_is_restored_whole(hub, start, monkeypatch):
    monkeypatch.setattr(mirroring, "FULL", 200)  # benchmarks/studies.py runs a month at full size.
    add_trial((mirror := start()).store)
    requests, files = vote_for_a_month(hub, mirror, voters=60, every=6 * 3600)
    assert max(requests) <= 3 and files <= 20 and len(hub.spent["/repos/create"]) == 1
    assert contents(again := start()) == contents(mirror) and len(stored_votes(again.store, "trial")) == 600


def test_two_copies_that_merge_the_same_files_lose_nothing(hub, start):
    add_trial((first := start()).store)
    first.sync()
    second = start()
    take, refused = second._take, 0

    def overtaken(repo):  # The other commits between this one's reading and its writing.
        take(repo)
        first.sync()

    second._take = overtaken
    for n in range(20):
        answer(first.store, count=1), answer(second.store, count=2)
        (studies.close_study if n == 3 else studies.reopen_study)(first.store, "trial")
        studies.reopen_study(first.store, "trial")
        try:
            second.sync()
        except SketchError:
            refused += 1
    second._take = take
    for mirror in (second, first, second):
        mirror.sync()
    assert refused and contents(first) == contents(second) == contents(start())
    assert len(stored_votes(first.store, "trial")) == 60


def test_a_mirror_of_0_2_0_is_restored_whole(hub, start, tmp_path):
    hub.add(DATASET, old_files(), private=True)
    store = start().store
    export(stored_votes(store, "trial"), tmp_path / "trial.csv")
    assert (tmp_path / "trial.csv").read_text() == (OLD / "trial.csv").read_text()
    assert studies.list_studies(store) == {"ended": True, "trial": False} and len(stored_votes(store, "arena")) == 1
    token = voting.standing(store, "trial", voting.enrol(store, "trial", "P2"))["token"]
    assert voting.picture(store, token, "middle").startswith(b"\x89PNG") and hub.files(DATASET) == old_files()


def test_a_full_folder_of_0_2_0_is_restored_through_the_quota_and_then_emptied(hub, start, monkeypatch, tmp_path):
    monkeypatch.setattr(hub_stand_in, "FOLDER", 250)
    monkeypatch.setitem(hub_stand_in.QUOTAS, "/resolve/", (125, 300))
    files = old_files()
    arena = next(content for content in files.values() if b"own photo" in content)
    token = json.loads(arena)["ballots"][0]["token"].encode()
    hub.add(DATASET, files | {f"changes/{n}.json": arena.replace(token, b"%x" % n) for n in range(245)}, private=True)
    mirror = Mirror(Store(f"sqlite:///{tmp_path}/votes.db"), DATASET)
    with pytest.raises(HubDownError, match="too many requests"):
        mirror.sync()
    hub.now += 300
    monkeypatch.setitem(hub_stand_in.QUOTAS, "/resolve/", (140, 300))  # Too few to start again
    mirror.sync()
    answer(mirror.store, count=2)
    mirror.sync()
    hub.now += 300
    assert len(hub.files(DATASET)) < 10 and contents(start()) == contents(mirror)
    assert len(stored_votes(mirror.store, "arena")) == 246


def test_a_dataset_that_is_new_or_has_lost_files_gets_everything_again(hub, start):
    add_trial((mirror := start()).store)
    for _ in range(2):
        answer(mirror.store)
        mirror.sync()
    for keep in (lambda content: b'"png"' not in content, lambda _: False):
        hub.commit(DATASET, {name: content for name, content in hub.files(DATASET).items() if keep(content)})
        mirror.sync()
        assert contents(start()) == contents(mirror)
    hub.reset()
    start(str(mirror.store.url))
    assert contents(start()) == contents(mirror)


def test_a_damaged_file_is_named_and_keeps_no_new_vote_from_being_saved(hub, start):
    add_trial((mirror := start()).store)
    hub.commit(DATASET, {"changes/odd.json": b"{}"})
    answer(mirror.store)
    for sync in (mirror.sync, start):
        with pytest.raises(StudyError, match=r"odd\.json in ada/votes is damaged"):
            sync()
    hub.commit(DATASET, {name: content for name, content in hub.files(DATASET).items() if "odd" not in name})
    assert contents(start()) == contents(mirror)


@contextmanager
def keeping(mirror):
    (thread := threading.Thread(target=mirror.keep, args=[stop := threading.Event()])).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def told(box, words):
    for _ in range(3000):
        try:
            said = box.safety()
        except StudyError as error:
            said = str(error)
        if words in said:
            return said
        time.sleep(0.02)
    raise AssertionError(said)


@pytest.mark.parametrize("trouble", ["hang", 429, 503, "html"])
def test_the_host_sees_trouble_and_saving_goes_on_after_it(hub, start, data_folder, monkeypatch, trouble):
    monkeypatch.setenv("SKETCHCBR_DATASET", DATASET)
    monkeypatch.setattr(mirroring, "INTERVAL", 0.05)
    hub.add(DATASET, {}, private=True)
    hub.troubles["/repos/create"] = 429  # That quota is spent.
    add_trial((box := BallotBox()).store)
    assert "Studies wait" in told(box, DATASET)
    with keeping(box.mirror):
        told(box, "last saved at")
        with monkeypatch.context() as impatient:
            impatient.setattr(calls, "LIMIT", 1)
            hub.troubles["/commit/"] = trouble
            answer(box.store)
            assert "Waiting to be saved: 10 votes" in told(box, "The Hub")
        del hub.troubles["/commit/"]
        told(box, "Waiting to be saved: 0 votes")
    assert "last saved at" in box.safety() and len(stored_votes(start().store, "trial")) == 10


def test_a_dataset_that_cannot_be_made_is_asked_for_within_the_quota(hub, tmp_path):
    class Day:
        def wait(self, seconds):
            hub.now += seconds
            return hub.now > 86_000

    hub.troubles["/repos/create"] = 429
    Mirror(Store(f"sqlite:///{tmp_path}/votes.db"), DATASET).keep(Day())
    assert 100 < hub.requests.count("POST /api/repos/create") <= 300
