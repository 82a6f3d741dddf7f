import csv
import json
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sql
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from serving import serving
from voters import add_trial, answer, answer_over_http

from sketchcbr import SketchError
from sketchcbr.errors import StudyError
from sketchcbr.study import studies, voting
from sketchcbr.study.analysis import analyse, compare, describe
from sketchcbr.study.mirror import Mirror
from sketchcbr.study.site import Site, TooFastError
from sketchcbr.study.store import Store, ballots, schema
from sketchcbr.study.table import export, read_votes, stored_votes


@pytest.fixture
def store(database):
    add_trial(store := Store(database))
    return store


@given(st.integers(1, 7), st.integers(2, 4), st.text(max_size=4))
def test_sides_order_and_pairs_are_balanced(count, methods, seed):
    offered, pairs = {f"q{n}": list("abcd"[:methods]) for n in range(count)}, methods * (methods - 1) // 2
    dealt = [voting.deal(offered, count, seed, number) for number in range(2 * count * pairs)]
    assert all(sorted(ballot[0] for ballot in own) == list(offered) for own in dealt)
    assert set(Counter(ballot for own in dealt for ballot in own).values()) == {count}
    assert set(Counter((n, ballot[0]) for own in dealt for n, ballot in enumerate(own)).values()) == {2 * pairs}


def test_a_vote_counts_once_and_only_as_dealt(store):
    voter, other = voting.enrol(store, "trial"), voting.enrol(store, "trial")
    state = voting.standing(store, "trial", voter)
    left, right = (voting.picture(store, state["token"], side) for side in ("left", "right"))
    assert len(left) == len(right) and left != right and "alpha" not in str(state) and b"alpha" not in left + right
    for wrong in ((other, state["token"], "left"), (voter, "00", "left"), (voter, state["token"], "alpha")):
        with pytest.raises(StudyError):
            voting.vote(store, *wrong)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: voting.vote(store, voter, state["token"], "tie"), range(8))) == {None}
    voting.vote(store, voter, state["token"], "left")
    assert stored_votes(store, "trial")["choice"].tolist() == ["tie"]
    state = voting.standing(store, "trial", voter)
    studies.close_study(store, "trial")
    with pytest.raises(StudyError, match="closed"):
        voting.vote(store, voter, state["token"], "left")
    with pytest.raises(StudyError, match="already"):
        add_trial(store)


def test_fifty_voters_at_once_on_two_replicas(store, database):
    replicas = [store, Store(database)]
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda n: answer(replicas[n % 2]), range(50)))
    report = analyse(stored_votes(store, "trial"))
    assert (report["votes"], report["completed"], report["pairs"][0]["share"], report["left_bias"]["share"]) == (
        500,
        50,
        0.5,
        1,
    )


def test_acknowledged_votes_survive_a_kill(store, database, tmp_path):
    acknowledged = []
    with (
        serving(tmp_path, SKETCHCBR_DATABASE=database, SKETCHCBR_RATE_LIMIT="99999") as app,
        httpx.Client(base_url=app.url, timeout=60) as client,
    ):

        def voter(_):
            with suppress(httpx.TransportError):
                answer_over_http(client, acknowledged)

        with ThreadPoolExecutor(10) as pool:
            running = [pool.submit(voter, n) for n in range(60)]
            while len(acknowledged) < 100 and not running[-1].done():
                time.sleep(0.005)
            app.kill()
    with Store(database).begin() as db:
        kept = set(db.scalars(sql.select(ballots.c.token).where(ballots.c.choice == "right")))
    assert 100 <= len(acknowledged) < 600 and set(acknowledged) <= kept


def test_a_newer_or_unwritable_store_is_told(store, database, tmp_path):
    with store.begin() as db:
        db.execute(schema.update().values(version=2))
    with pytest.raises(StudyError, match="newer"):
        studies.list_studies(Store(database))
    (tmp_path / "file").touch()
    with pytest.raises(StudyError, match="read-only"):
        studies.list_studies(Store(f"sqlite:///{tmp_path}/file/votes.db"))


def test_a_store_of_schema_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "votes.db")) as db:
        db.executescript((Path(__file__).parent / "votes-v1.sql").read_text())
    store = Store(f"sqlite:///{tmp_path}/votes.db")
    votes = stored_votes(store, "trial")
    assert votes["participant"].tolist().count("P1") == 2 and votes["choice"].tolist() == ["left"] * 3
    halfway = votes.set_index("participant").loc["P2", "voter"]
    assert voting.picture(store, voting.standing(store, "trial", halfway)["token"], "middle").startswith(b"\x89PNG")
    answer(store, count=1, voter=halfway)
    assert voting.standing(store, "trial", halfway)["stage"] == "done"


def test_a_full_disk_refuses_new_voters_and_loses_no_vote(tmp_path):
    add_trial(store := Store(f"sqlite:///{tmp_path}/votes.db"))
    answer(store)
    with store.begin() as db:
        db.exec_driver_sql("PRAGMA max_page_count=1")  # SQLite now fails as it does on a full disk.
    with pytest.raises(StudyError, match="full"):
        for _ in range(99):
            voting.enrol(store, "trial")
    assert len(stored_votes(store, "trial")) == 10


def test_the_mirror_survives_restarts_and_outages(hub, tmp_path):
    def restart(name):
        (mirror := Mirror(Store(f"sqlite:///{tmp_path}/{name}.db"), "ada/votes")).sync()
        return mirror

    first = restart("first")
    add_trial(first.store)
    voter = answer(first.store, count=4)
    first.sync()
    hub.down = True
    answer(first.store, count=2, voter=voter)
    for mirror in (first, blind := Mirror(Store(f"sqlite:///{tmp_path}/blind.db"), "ada/votes")):
        with pytest.raises(SketchError, match="cannot be reached"):
            mirror.sync()
    hub.down = False
    second = restart("second")  # It starts before the first has stopped.
    assert not blind.restored and len(stored_votes(second.store, "trial")) == 4
    first.sync()
    second.sync()
    answer(second.store, count=4, voter=voter)
    studies.close_study(second.store, "trial")
    second.sync()
    files = dict(hub.files("ada/votes"))
    third = restart("third")
    assert sorted(stored_votes(third.store, "trial")["position"]) == list(range(10)) and studies.list_studies(
        third.store
    ) == {"trial": True}
    assert hub.files("ada/votes") == files and hub.repos["datasets", "ada/votes"]["private"]


def test_a_space_without_a_lasting_store_takes_no_study_votes(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "ada/app")
    with pytest.raises(StudyError, match="SKETCHCBR_DATASET"):
        Site().check_lasting()
    monkeypatch.setenv("SKETCHCBR_DATASET", "ada/votes")
    with pytest.raises(StudyError, match="restored"):
        Site().check_lasting()


def test_the_host_secret_cannot_be_empty_or_guessed_at_length(monkeypatch):
    site = Site()
    with pytest.raises(StudyError, match="SKETCHCBR_HOST_SECRET"):
        site.check_host("", "a")
    monkeypatch.setenv("SKETCHCBR_HOST_SECRET", "sésame")
    for _ in range(10):
        site.check_host("sésame", "a")
        with pytest.raises(StudyError, match="not the host secret"):
            site.check_host("guess", "a")
    with pytest.raises(TooFastError):
        site.check_host("sésame", "a")


def test_known_answers():
    alone = compare(np.repeat([1, 0], [62, 38]), np.repeat([0, 1], [62, 38]))
    assert (
        alone["share"] == 0.62
        and alone["binomial_p"] == pytest.approx(0.02098, abs=1e-5)
        and alone["p"] == pytest.approx(0.0164, abs=1e-4)
    )
    assert alone["interval"] == pytest.approx(stats.binomtest(62, 100).proportion_ci(method="wilson"), abs=0.001)
    assert alone["one_sample_t_p"] == pytest.approx(0.0156, abs=1e-4)
    stubborn = compare(np.repeat([50, 0], [6, 4]), np.repeat([0, 50], [6, 4]))  # 500 votes, but ten opinions
    assert (
        stubborn["binomial_p"] < 1e-4
        and stubborn["p"] == pytest.approx(0.527, abs=1e-3)
        and stubborn["interval"][0] < 0.35
    )


def test_the_test_by_voter_keeps_its_error_rate():
    rng = np.random.default_rng(0)
    found = [compare(wins, 10 - wins) for wins in rng.binomial(10, rng.beta(1, 1, (300, 40)))]
    assert 0.02 < np.mean([f["p"] < 0.05 for f in found]) < 0.08 < np.mean([f["binomial_p"] < 0.05 for f in found])
    assert 0.92 < np.mean([f["interval"][0] < 0.5 < f["interval"][1] for f in found]) < 0.98


def test_the_ranking_survives_a_method_that_never_wins():
    rows = [("a", "b", "left")] * 300 + [("b", "a", "left")] * 100 + [("c", "b", "right")] * 50 + [("x", "y", "tie")]
    report = analyse(pd.DataFrame(rows, columns=["left", "right", "choice"]).assign(voter=range(451), question="q"))
    strength = {row["method"]: row["strength"] for row in report["ranking"]}
    assert strength["a"] - strength["b"] == pytest.approx(np.log(3), abs=0.02) and -20 < strength["c"] < strength["b"]
    assert report["pairs"][-1]["share"] is None and "ties" in describe(report) and json.dumps(report, allow_nan=False)


def test_export_is_inert_and_survives_a_spreadsheet(store, tmp_path):
    assert describe(analyse(stored_votes(store, "trial"))) == "There are no votes yet."
    answer(store, participant='=HYPERLINK("x")')
    answer(store, count=3, participant=" -1;@x")
    export(stored_votes(store, "trial"), path := tmp_path / "votes.csv")
    rows = list(csv.reader(path.read_text().splitlines()))
    assert rows[0][:8] == ["study", "question", "voter", "left", "right", "choice", "time", "seconds"]
    assert (
        not any(cell.strip().startswith(tuple("=+-@")) for row in rows for cell in row)
        and pd.Timestamp(rows[1][6]).tzname() == "UTC"
    )
    with (saved := tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Votes"], [cell.title() for cell in rows[0]], *rows[1:], [""] * 11])
    expected = analyse(stored_votes(store, "trial"))
    assert analyse(read_votes(path)) == analyse(read_votes(saved)) == expected and expected["completed"] == 1
    saved.write_text(path.read_text().replace("alpha", "Alpha", 1))
    with pytest.raises(StudyError, match="one way"):
        read_votes(saved)
    path.write_text(path.read_text().replace('"left"', '"links"'))
    with pytest.raises(StudyError, match=r"Line 2 .*links"):
        read_votes(path)


def test_the_study_commands(command, pairs, full_artist, tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHCBR_DATA", str(tmp_path))
    status, _, err = command("study", "create", "s", pairs, full_artist, "bold")
    assert status == 1 and "was trained on 10" in err
    assert (
        command("study", "create", "s", pairs, "bold:lines", pairs / "sketches", "--questions", 3, "--middle", "photo")[
            0
        ]
        == 0
    )
    answer(Store(), "s", 3)
    assert command("study", "export", "s")[0] == command("study", "close", "s")[0] == 0
    report = json.loads(command("study", "report", "s.csv", "--json")[1])
    assert (
        report == json.loads(command("study", "report", "s", "--json")[1])
        and command("study", "list")[1] == "s: closed\n"
    )
    assert (report["pairs"][0]["a"], report["pairs"][0]["b"], report["votes"]) == ("bold:lines", "sketches", 3)
