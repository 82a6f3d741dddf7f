import os
import re
import shutil
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import psutil
import pytest
from gradio import Request
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from serving import ROOT, serving
from voters import add_trial, answer_over_http

from sketchcbr import find_sitters, sketch
from sketchcbr.study.store import Store
from sketchcbr.study.table import stored_votes
from sketchcbr.ui import privacy
from sketchcbr.ui.studio import BUSY_VISITS, Studio


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("app"), SKETCHCBR_RATE_LIMIT="30", SKETCHCBR_ARTISTS="ada/gone") as process:
        yield process


def call(app, name, data, **headers):
    """Call any event over plain HTTP, as a caller who ignores the page can, and return the reply's text."""
    with httpx.Client(base_url=app.url, headers=headers, timeout=60) as client:
        index = next(event["id"] for event in client.get("/config").json()["dependencies"] if event["api_name"] == name)
        client.post(
            "/gradio_api/queue/join",
            json={"fn_index": index, "data": data, "session_hash": (session := os.urandom(6).hex())},
        )
        with client.stream("GET", f"/gradio_api/queue/data?session_hash={session}") as stream:
            return next(line for line in stream.iter_lines() if "process_completed" in line)


def test_the_documented_client_example_runs(app, photo, tmp_path, monkeypatch):
    code = re.search(r"```python\n(from gradio_client.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    (tmp_path / "me.jpg").write_bytes(photo.read_bytes())
    monkeypatch.chdir(tmp_path)
    exec(code.replace("http://127.0.0.1:7860", app.url), names := {})
    assert Image.open(names["path"]).tobytes() == sketch(photo, "bold").image.tobytes()


def test_visitors_at_once_each_get_their_own(app, astronaut, tmp_path):
    client = Client(app.url, verbose=False, download_files=tmp_path)
    for n in range(6):
        Image.fromarray(astronaut[:, 20 * n :]).save(tmp_path / f"{n}.png")
    with ThreadPoolExecutor(6) as pool:
        paths = list(
            pool.map(lambda n: client.predict(handle_file(tmp_path / f"{n}.png"), api_name="/sketch"), range(6))
        )
    assert all(
        Image.open(path).tobytes() == sketch(tmp_path / f"{n}.png").image.tobytes() for n, path in enumerate(paths)
    )
    with pytest.raises(AppError, match="no artist"):
        client.predict(handle_file(tmp_path / "0.png"), str(ROOT / "artists/bold"), api_name="/sketch")
    with pytest.raises(AppError, match="not a picture"):
        client.predict(handle_file(__file__), api_name="/sketch")


def test_the_api_reads_no_path_or_address(app, photo, hub):
    for path in (str(photo), f"{hub.url}/me.png", f"{next((app.folder / 'uploads').iterdir())}/../../log"):
        for file in ({"path": path}, {"path": path, "url": path, "meta": {"_type": "gradio.FileData"}}):
            assert "reads no path" in call(app, "sketch", [file, "bold"])
    for route in (f"file={photo}", f"file={hub.url}/me.png", f"proxy={hub.url}/me.png", "deep_link?session_hash=a"):
        assert httpx.get(f"{app.url}/gradio_api/{route}").status_code == 403
    assert not [request for request in hub.requests if "me.png" in request]
    assert not httpx.get(f"{app.url}/config").json()["analytics_enabled"]


def test_a_visitor_from_elsewhere_cannot_teach_pull_publish_or_read_studies(app):
    for name, data in (("gather", [None] * 3), ("pull", ["ada/bold"]), ("publish", ["bold", "ada/bold", True, True])):
        assert "are off on this host" in call(app, name, data, **{"x-forwarded-for": "127.0.0.2"})
    assert "Hub has no" in call(app, "pull", ["ada/bold"])
    for name in ("results", "exported", "closed"):
        assert "SKETCHCBR_HOST_SECRET" in call(app, name, ["", "arena"])


def test_a_fresh_voter_id_does_not_reset_the_rate_limit(app):
    add_trial(Store(f"sqlite:///{app.folder}/data/votes.db"))
    statuses = [httpx.post(f"{app.url}/vote/api/studies/trial/join").status_code for _ in range(14)]
    assert statuses[:6] == [200] * 6 and 429 in statuses


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="this system cannot limit another process's files")
def test_a_full_disk_is_told_and_loses_nothing(photo, tmp_path):
    add_trial(store := Store(f"sqlite:///{tmp_path}/data/votes.db"))
    shutil.copytree(ROOT / "artists/bold", tmp_path / "data/artists/mine")
    with serving(tmp_path) as app, httpx.Client(base_url=app.url) as client:
        draw = partial(Client(app.url, verbose=False, download_files=tmp_path).predict, api_name="/sketch")
        before = Image.open(draw(handle_file(photo), "mine")).tobytes()  # Asked for as the app starts
        answer_over_http(client, acknowledged := [])
        uploaded = client.post("/gradio_api/upload", files={"files": photo.read_bytes()}).json()[0]
        psutil.Process(app.pid).rlimit(psutil.RLIMIT_FSIZE, (20_000, -1))  # Longer files now fail as on a full disk.
        refused = client.post("/gradio_api/upload", files={"files": photo.read_bytes()})
        assert refused.status_code == 507 and "cannot use its disk" in refused.text
        assert "cannot use its disk" in client.post("/vote/api/arena", content=photo.read_bytes()).json()["error"]
        assert "Cannot write" in call(app, "sketch", [{"path": uploaded}, "bold"])
        assert "nothing was changed" in client.post("/vote/api/studies/trial/join").json()["error"]
        psutil.Process(app.pid).rlimit(psutil.RLIMIT_FSIZE, (-1, -1))
        answer_over_http(client, acknowledged)
        assert Image.open(draw(handle_file(photo), "mine")).tobytes() == before
    assert len(stored_votes(store, "trial")) == len(acknowledged) == 20


def test_a_home_that_cannot_be_written_still_draws(photo, tmp_path):
    home = f"{os.devnull}/home"  # Not even root can write there.
    nowhere = {"HOME": home, "XDG_DATA_HOME": home, "HF_HOME": home, "SKETCHCBR_DATA": ""}
    with serving(tmp_path, **nowhere) as app:
        path = Client(app.url, verbose=False, download_files=tmp_path).predict(handle_file(photo), api_name="/sketch")
        assert Image.open(path).size == (1024, 1024)
        assert "read-only" in httpx.post(f"{app.url}/vote/api/studies/any/join").json()["error"]
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_an_idle_visit_keeps_only_its_photo_and_shows_the_same(astronaut, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    studio, views, images = Studio(), [], []
    for n in range(BUSY_VISITS + 2):
        visit = studio.visit(Request(session_hash=str(n)))
        visit.sitters = find_sitters(astronaut)
        images.append(visit.show(everyone=False, size=64, exaggeration=n / 2).image)
        views.append(weakref.ref(visit.sitters[0].head))
    assert views[0]() is None and views[-2]() is not None
    assert studio.visit(Request(session_hash="0")).shown().image.tobytes() == images[0].tobytes()


def test_old_uploads_and_a_killed_process_s_are_swept(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    (orphan := tmp_path / "sketchcbr-scratch-killed").mkdir()
    (other := tmp_path / "not-ours").mkdir()
    scratch = privacy.Scratch()
    old, new = (tmp_path / scratch.put(Image.new("L", (9, 9))) for _ in range(2))
    (broken_off := scratch.folder / "tmp1").touch()
    for path in (orphan, other, old, old.parent, broken_off):
        os.utime(path, (0, time.time() - 200))
    scratch.sweep()
    assert [path.exists() for path in (orphan, other, old, broken_off, new)] == [False, True, False, False, True]
    monkeypatch.setattr(privacy, "MAX_SCRATCH_BYTES", 10)
    scratch.sweep()
    assert not new.exists()


def test_a_form_s_uploads_last_while_its_visitor_works(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    studio, visitor = Studio(), Request(session_hash="a")
    studio.hold(visitor, [upload := studio.scratch.put(Image.new("L", (9, 9)))])
    for kept in (True, False):
        for path in (Path(upload), Path(upload).parent):
            os.utime(path, (0, time.time() - 200))
        studio.sweep()
        assert Path(upload).exists() == kept
        studio.leave(visitor)


def test_a_deployed_space_starts_and_draws(hub, command, photo, tmp_path):
    assert command("deploy", "ada/app")[0] == 0
    files = hub.files("ada/app", "spaces")
    assert hub.repos["spaces", "ada/app"]["private"] and not [
        name for name in files if "pycache" in name or name.startswith("tests")
    ]
    assert b"sdk: gradio\nsdk_version: 6." in files["README.md"] and b'python_version: "3.11"' in files["README.md"]
    assert b"mediapipe==0.10.14\n" in files["requirements.txt"] and b"torch" not in files["requirements.txt"]
    for name, content in files.items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(content)
    with serving(tmp_path, cwd=tmp_path / "space", SPACE_ID="ada/app", GRADIO_SERVER_NAME="127.0.0.1") as space:
        path = Client(space.url, verbose=False, download_files=tmp_path).predict(handle_file(photo), api_name="/sketch")
        assert Image.open(path).size == (1024, 1024) and list((tmp_path / "space").rglob("*.nbi"))  # Its own code ran.
        assert "SKETCHCBR_DATASET" in httpx.post(f"{space.url}/vote/api/studies/any/join").text
    assert not list((tmp_path / "uploads").rglob("*.png"))


def test_a_wheel_holds_the_artists_and_the_page(photo, tmp_path):
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "-q",
            "--no-deps",
            "--no-build-isolation",
            "--target",
            tmp_path / "site",
            ROOT,
        ],
        check=True,
    )
    run = subprocess.run(
        [sys.executable, "-m", "sketchcbr", "draw", photo, "--method", "single-case"],
        cwd=tmp_path / "site",
        check=False,
    )
    assert run.returncode == 0 and (tmp_path / "site/sketchcbr/shipped/bold/artist.json").exists()
    assert (tmp_path / "site/eileen-sketch.png").exists() and (tmp_path / "site/sketchcbr/ui/static/vote.js").exists()
