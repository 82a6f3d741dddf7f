import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import takewhile
from pathlib import Path

import httpx
import psutil
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from serving import ROOT, Proxy, serving
from test_visits import CONTROLS
from voters import add_trial, answer_over_http

from sketchcbr import Options, find_sitters, load_artist, sketch
from sketchcbr.artist import shelf
from sketchcbr.publishing import publish
from sketchcbr.study.store import Store
from sketchcbr.study.table import stored_votes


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
            return "".join(takewhile(lambda line: "close_stream" not in line, stream.iter_lines()))


def teach(app, do, secret=None, **controls):
    """Send one of the teaching form's actions, as the page does."""
    headers = {"x-sketchcbr-visit": "a" * 32, "x-sketchcbr-secret": app.secret if secret is None else secret}
    action = {"turn": time.monotonic_ns(), "do": do, "controls": controls}
    return httpx.post(f"{app.url}/page/teach", json=action, headers=headers, timeout=60).json()


def stalled(app, route):
    """Begin an upload to the app, and never finish it."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(app.url).port), timeout=60)
    head = f"POST {route} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 99999\r\nX-Sketchcbr-Visit: {'b' * 32}\r\n"
    head += f"X-Sketchcbr-Action: {json.dumps({'turn': 1, 'do': 'upload', 'controls': CONTROLS})}\r\n"
    connection.sendall(f"{head}Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n".encode())
    return connection


def test_the_documented_client_example_runs(app, photo, tmp_path, monkeypatch):
    code = re.search(r"```python\n(from gradio_client.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    (tmp_path / "me.jpg").write_bytes(photo.read_bytes())
    monkeypatch.chdir(tmp_path)
    exec(code.replace("http://127.0.0.1:7860", app.url), names := {})
    assert Image.open(names["path"]).tobytes() == sketch(photo, "bold").image.tobytes()


def test_the_api_offers_every_option_and_format(app, two_people, tmp_path):
    Image.fromarray(two_people).save(photo := tmp_path / "two.png")
    client = Client(app.url, verbose=False, download_files=tmp_path)
    offered = client.view_api(return_format="dict")["named_endpoints"]["/draw"]["parameters"]
    assert [own["parameter_name"] for own in offered] == ["photo", "artist", "format", "face", *Options.model_fields]
    draw = partial(client.predict, handle_file(photo), api_name="/draw")
    options = {"paper": "none", "darkness": 1.2, "size": 200, "brush": [{"radius": 0.02, "points": [[0.2, 0.2]]}]}
    assert Image.open(draw(face="2,1", **options)).tobytes() == sketch(find_sitters(photo), **options).image.tobytes()
    assert Path(draw(face=2, format="pdf", dpi=40, page="A5")).read_bytes().startswith(b"%PDF")
    mistakes = {"no ink colour": {"ink": "blu"}, "no face 3": {"face": 3}, "dpi up to": {"page": "A4", "dpi": 600}}
    for words, mistake in mistakes.items():
        with pytest.raises(AppError, match=words):
            draw(**mistake)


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


def test_only_the_secret_makes_the_host_whatever_the_address(app, hub):
    events = {
        "pull": ["ada/bold"],
        "publish": ["bold", "ada/bold", True, True],
        "_refresh": ["arena", "arena"],
        "_save": ["mine", "yours", "", "", ""],
        "_create": [None, "a", "bold, fine", 2, "none", "faces only", "", "", ""],
    }
    of_studies = "_choose", "_preview", "_results", "_export", "_figures", "_ask", "_close", "_reopen"
    events |= {name: ["arena"] for name in ("_fill", "_report", "_remove", *of_studies)}
    with closing(Proxy(app)) as proxy:  # It adds no header, so the request is as one from the machine itself.
        for name, data in events.items():
            assert "unlock it" in call(proxy, name, data), name
        assert "unlock it" in teach(proxy, "check", secret="")["error"]
        for _ in range(12):
            assert "not the host secret" in teach(proxy, "check", secret="guess")["error"]
        assert not [request for request in hub.requests if "ada/bold" in request]
        assert "Hub has no" in call(proxy, "pull", ["ada/bold"], **{"x-sketchcbr-secret": app.secret})
    assert app.secret not in httpx.get(app.url).text and len(app.secret) >= 32


def test_a_body_past_its_limit_is_refused(app):
    for route in ("gradio_api/queue/join", "page/teach", "page/frame?artist=fine"):
        reply = httpx.post(f"{app.url}/{route}", json="a" * 1_100_000, headers={"x-sketchcbr-visit": "a" * 32})
        assert reply.status_code == 413 and "over 1 MB" in reply.text


def test_stalled_uploads_keep_nobody_waiting_and_are_given_up(tmp_path):
    impatient = "from sketchcbr.ui import guard, server; guard.PATIENCE = 5; server.serve()"
    routes = ["/vote/api/arena"] * 9 + ["/gradio_api/upload", "/page/sketch", "/page/frame?artist=fine"]
    with serving(tmp_path, ["-c", impatient]) as app, ExitStack() as stack:
        connections = [stack.enter_context(stalled(app, route)) for route in routes]
        assert httpx.post(f"{app.url}/vote/api/arena", timeout=120).json()["stage"] == "ballot"
        assert all(connection.recv(99).startswith(b"HTTP/1.1 408") for connection in connections)
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["votes.db"]  # Whole, once the app has stopped
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_hub_that_hangs_blocks_neither_teaching_nor_stopping(pairs, tmp_path):
    archive = Path(shutil.make_archive(str(tmp_path / "pairs"), "zip", pairs)).read_bytes()
    with (
        socket.create_server(("127.0.0.1", 0)) as mute,
        ThreadPoolExecutor() as pool,
        serving(tmp_path, HF_ENDPOINT=f"http://127.0.0.1:{mute.getsockname()[1]}") as app,
    ):
        mute.settimeout(120)
        pool.submit(call, app, "publish", ["bold", "ada/bold", False, False], **{"x-sketchcbr-secret": app.secret})
        with mute.accept()[0]:
            path = httpx.post(f"{app.url}/gradio_api/upload", files={"files": ("pairs.zip", archive)}).json()[0]
            reply = teach(app, "check", archive={"path": path})
            while reply["facts"]["running"]:
                time.sleep(0.2)
                reply = teach(app, "look")
            assert "10 with a photo" in reply["slots"]["matched"]
            assert teach(app, "learn", name="mine")["facts"]["running"]
            app.terminate()
            assert app.wait(60) == 0
    assert not list((tmp_path / "uploads").glob("sketchcbr-*")) and not (tmp_path / "data/artists").exists()


def test_a_pulled_artist_is_there_after_a_restart_with_no_hub(hub, data_folder, photo, tmp_path):
    publish(load_artist("bold"), "ada/bold")
    shelf.pull("ada/bold")
    with serving(tmp_path, SKETCHCBR_DATA=str(data_folder), HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1") as app:
        client = Client(app.url, verbose=False, download_files=tmp_path)
        path = client.predict(handle_file(photo), "ada/bold", api_name="/sketch")
    assert Image.open(path).tobytes() == sketch(photo, "bold").image.tobytes()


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
    assert not re.search("Traceback|TensorFlow", (tmp_path / "log").read_text())  # Nor LiteRT's note


def test_a_deployed_space_starts_and_draws(hub, command, photo, tmp_path):
    status, out, _ = command("deploy", "ada/app")
    assert status == 0 and "voters with 404" in out and "SKETCHCBR_DATASET" in out
    files = hub.files("ada/app", "spaces")
    assert hub.repos["spaces", "ada/app"]["private"] and not [
        name for name in files if "pycache" in name or name.startswith("tests")
    ]
    assert b"sdk: gradio\nsdk_version: 6." in files["README.md"] and b'python_version: "3.14"' in files["README.md"]
    assert b"ai-edge-litert" in files["requirements.txt"] and b"torch" not in files["requirements.txt"]
    assert {"sketchcbr/see/mediapipe/mesh.tflite", "sketchcbr/see/mediapipe/LICENSE"} <= set(files)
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
