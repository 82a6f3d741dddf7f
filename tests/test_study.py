import json
import socket
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sql
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from serving import serving
from voters import OLD, add_trial, answer, answer_over_http

from sketchcbr.errors import StudyError
from sketchcbr.study import studies, voting
from sketchcbr.study.analysis import analyse
from sketchcbr.study.ballot_box import BallotBox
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


def test_the_store_and_export_of_0_2_0_open_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "votes.db")) as db:
        db.executescript((OLD / "votes.sql").read_text())
    store = Store(f"sqlite:///{tmp_path}/votes.db")
    assert studies.list_studies(store) == {"ended": True, "trial": False}
    export(stored_votes(store, "trial"), tmp_path / "trial.csv")
    assert (tmp_path / "trial.csv").read_text() == (OLD / "trial.csv").read_text()
    report = analyse(read_votes(OLD / "trial.csv"))
    assert report == analyse(stored_votes(store, "trial"))
    # P1 answered in two browsers.
    assert (report["votes"], report["voters"], report["completed"]) == (5, 3, 2) and "2 answers" in report["notes"][0]
    assert voting.standing(store, "trial", voting.enrol(store, "trial", "P2"))["position"] == 1
    studies.reopen_study(store, "ended")
    answer(store, "ended", 2)


def test_a_full_disk_refuses_new_voters_and_loses_no_vote(tmp_path):
    add_trial(store := Store(f"sqlite:///{tmp_path}/votes.db"))
    answer(store)
    with store.begin() as db:
        db.exec_driver_sql("PRAGMA max_page_count=1")  # SQLite now fails as it does on a full disk.
    with pytest.raises(StudyError, match="full"):
        for _ in range(99):
            voting.enrol(store, "trial")
    assert len(stored_votes(store, "trial")) == 10


def test_a_participant_code_is_one_voter_in_any_browser(store, database):
    replicas = [store, Store(database)]
    with ThreadPoolExecutor(8) as pool:
        (voter,) = set(pool.map(lambda n: voting.enrol(replicas[n % 2], "trial", ["P7", " p7"][n // 4]), range(8)))
    answer(store, count=4, voter=voter)
    assert voting.standing(store, "trial", voting.enrol(store, "trial", "p7"))["position"] == 4
    unfilled = ["", "", "{{%PROLIFIC_PID%}}", "{{%PROLIFIC_PID%}}", "${workerId}", "${workerId}"]
    assert len({voter, *(voting.enrol(store, "trial", code) for code in unfilled)}) == 7
    assert "participant code" in studies.CONSENT


def test_a_closed_study_can_be_reopened(store):
    voter = answer(store, count=3)
    studies.close_study(store, "trial")
    with pytest.raises(StudyError, match="closed"):
        voting.standing(store, "trial", voter)
    studies.reopen_study(store, "trial")
    answer(store, count=7, voter=voter)
    assert studies.standing_of(store, "trial") == "trial is open, with 10 votes."


def test_a_space_is_told_what_keeps_votes_there(monkeypatch):
    monkeypatch.setenv("SPACE_ID", "ada/app")
    with pytest.raises(StudyError, match=r"SKETCHCBR_DATASET.*HF_TOKEN") as refusal:
        BallotBox().check_lasting()
    assert "DATABASE" not in str(refusal.value)
    with socket.socket() as ours:  # A port that nothing listens on
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(StudyError, match=r"cannot reach PostgreSQL's port.*SKETCHCBR_DATASET"):
            studies.list_studies(Store(f"postgresql://ada@127.0.0.1:{ours.getsockname()[1]}/votes"))
    monkeypatch.setenv("SKETCHCBR_DATASET", "ada/votes")
    with pytest.raises(StudyError, match="restored"):
        BallotBox().check_lasting()


def test_the_study_commands(command, pairs, full_artist, data_folder):
    status, _, err = command("study", "create", "s", pairs, full_artist, "bold")
    assert status == 1 and "was trained on 10" in err
    create = "study", "create", "s", pairs, "bold:lines", pairs / "sketches", "--middle", "photo", "--questions"
    assert "and there are 10" in command(*create, 11)[2]
    assert "http://127.0.0.1:7860/vote/s " in command(*create, 3)[1] and "already" in command(*create, 3)[2]
    assert command("study", "preview", "s")[0] == 0 and Image.open("s-ballots.png").height > 1000
    assert "no votes" in command("study", "report", "s", "-o", "paper")[2]
    assert voting.standing(Store(), "s", answer(Store(), "s", 2))["middle"] == "The photo"
    assert command("study", "export", "s")[0] == 0 and "study reopen s" in command("study", "close", "s")[1]
    report = json.loads(command("study", "report", "s.csv", "--json")[1])
    assert report == json.loads(command("study", "report", "s", "--json", "-o", "paper")[1])
    assert (report["pairs"][0]["a"], report["pairs"][0]["b"], report["votes"]) == ("bold:lines", "sketches", 2)
    assert command("study", "list")[1] == "s: closed\n" and "is open" in command("study", "reopen", "s")[1]
    assert len(list(Path("paper").glob("s-*"))) == 7 and command("study", "report", "s", "-o", "paper")[0] == 0
    Path("paper/s-tables.tex").write_text("Edited")
    assert "--force" in command("study", "report", "s", "-o", "paper")[2]
