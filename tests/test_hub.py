import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from hub_stand_in import READER
from huggingface_hub import HfApi, constants

from sketchcbr import ArtistError, SketchError, deploy, load_artist, sketch
from sketchcbr.artist import calls
from sketchcbr.artist.folder import save_artist
from sketchcbr.errors import HubDownError
from sketchcbr.publishing import publish
from sketchcbr.study.mirror import Mirror
from sketchcbr.study.store import Store

VERSION_1 = Path(__file__).parent / "artist-v1"
pytestmark = pytest.mark.usefixtures("data_folder")


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def merged(name, secret_weights=True):
    artist = load_artist(name)
    return replace(artist, cases=replace(artist.cases, secret_weights=secret_weights))


@pytest.fixture
def impatient(monkeypatch):
    """Only for calls that are meant to fail: on a busy machine a good one may take longer."""

    def start():
        monkeypatch.setattr(calls, "LIMIT", 1)
        monkeypatch.setattr(calls, "SLOWEST", 10**12)

    return start


def test_fingerprints_stay_with_the_owner(hub, tmp_path, data_folder):
    artist = load_artist(VERSION_1)
    save_artist(artist, tmp_path)
    publish(load_artist(tmp_path), "ada/one")
    assert load_artist(tmp_path).card.fingerprints == artist.card.fingerprints
    shared = [*hub.files("ada/one").values(), (tmp_path / "artist.json").read_bytes()]
    assert not any(mark.encode() in file for mark in artist.card.fingerprints for file in shared)
    assert b"learned from 24 pairs" in hub.files("ada/one")["README.md"]
    assert load_artist("ada/one").card.fingerprints == artist.card.fingerprints
    shutil.rmtree(data_folder)  # As on anyone else's machine
    assert load_artist("ada/one").card.fingerprints == ()


def test_publish_pull_and_draw_the_same_then_offline(hub, command, sitter):
    assert command("publish", "bold", "ada/bold")[0] == 0
    repo = hub.repos["datasets", "ada/bold"]
    assert repo["private"] and b"FS2K" in hub.files("ada/bold")["README.md"] and "sample.png" in hub.files("ada/bold")
    first = repo["main"]
    assert sketch(sitter, "ada/bold", size=128).image == sketch(sitter, "bold", size=128).image
    publish(merged("fine"), "ada/bold")
    assert len(hub.files("ada/bold")) == 5 and load_artist("ada/bold").name == "fine"
    hub.down, hub.requests = True, []
    assert load_artist(f"ada/bold@{first}").name == "bold" and not hub.requests
    assert load_artist("ada/bold").name == "fine"


def test_sitters_are_published_only_when_asked_and_never_by_accident_in_public(hub, command, full_artist):
    status, _, err = command("publish", full_artist, "ada/full")
    assert status == 1 and "--include-sitters" in err and not hub.requests
    assert command("publish", full_artist, "ada/full", "--include-sitters", "--public")[0] == 0
    files = hub.files("ada/full")
    assert (
        not {"report.png", "sources.json"} & set(files)
        and b"<b>" not in files["README.md"]
        and b"*pretend" not in files["README.md"]
    )
    with pytest.raises(ArtistError, match="is public"):
        publish(load_artist("bold"), "ada/full")


def test_each_failure_on_the_hub_has_its_message(hub):
    good = files_of(VERSION_1)
    arrays = next(name for name in good if name.endswith(".npz"))
    hub.add("ada/other", {"weights.bin": bytes(1000)})
    hub.add("ada/damaged", good | {arrays: good[arrays][:-1] + b"!"})
    hub.add("ada/newer", good | {"artist.json": good["artist.json"].replace(b'"format": 1', b'"format": 99')})
    for name, message in (
        ("gone", "has no"),
        ("other", "not a sketchcbr artist"),
        ("newer", "upgrade"),
        ("newer@v9", "revision"),
    ):
        with pytest.raises(ArtistError, match=message):
            load_artist(f"ada/{name}")
    assert not [request for request in hub.requests if request.endswith((".bin", ".npz"))]
    for state, message in (("", "checksum"), ("forbidden", "token that may read it"), ("down", "cannot be reached")):
        setattr(hub, state, True)
        with pytest.raises(ArtistError, match=message):
            load_artist("ada/damaged")


@pytest.mark.parametrize(("upload", "kind"), [(["publish", "bold"], "datasets"), (["deploy"], "spaces")])
def test_public_makes_a_private_repo_public(hub, command, upload, kind):
    assert command(*upload, "ada/it")[0] == 0 and hub.repos[kind, "ada/it"]["private"]
    assert command(*upload, "ada/it", "--public")[0] == 0 and not hub.repos[kind, "ada/it"]["private"]
    assert hub.requests.count("POST /api/repos/create") == 1
    assert not any(b"fingerprints" in data for name, data in hub.files("ada/it", kind).items() if "artist.json" in name)


@pytest.mark.parametrize(("upload", "kind"), [(["publish", "bold"], "datasets"), (["deploy"], "spaces")])
def test_an_unrelated_repo_is_kept_unless_forced(hub, command, upload, kind):
    theirs = {"README.md": b"My songs", "artist.json": b"{}", "app.py": b"play()"}
    hub.add("ada/songs", theirs, private=True, kind=kind)
    status, _, err = command(*upload, "ada/songs", "--public")
    assert status == 1 and "--force" in err
    assert hub.files("ada/songs", kind) == theirs and hub.repos[kind, "ada/songs"]["private"]
    assert (
        command(*upload, "ada/songs", "--force")[0] == 0 and b"sketchcbr" in hub.files("ada/songs", kind)["README.md"]
    )


def test_a_history_with_sitters_or_fingerprints_never_turns_public(hub, full_artist):
    publish(load_artist(full_artist), "ada/full", include_sitters=True)
    hub.add("ada/old", files_of(VERSION_1), private=True)
    for name in ("ada/full", "ada/old"):
        publish(merged("bold"), name)
        with pytest.raises(ArtistError, match="history"):
            publish(merged("bold"), name, public=True)
        assert hub.repos["datasets", name]["private"]


def test_plain_means_are_not_put_beside_another_version(hub):
    publish(merged("bold", secret_weights=False), "ada/one")
    with pytest.raises(ArtistError, match="train it again"):
        publish(merged("fine", secret_weights=False), "ada/one")


def test_a_full_artist_is_not_deployed(hub, full_artist, monkeypatch):
    monkeypatch.setattr(deploy, "shipped_artist", lambda _: load_artist(full_artist))
    with pytest.raises(ArtistError, match="sitters"):
        deploy.deploy("ada/app")
    assert not hub.requests


@pytest.mark.parametrize("token", ["", "hf_wrong", READER])
def test_a_token_that_may_not_write_is_named(hub, monkeypatch, token):
    hub.add("ada/secret", files_of(VERSION_1), private=True)
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(ArtistError, match="hf auth login"):
        publish(load_artist("bold"), "ada/new")
    if token != READER:
        with pytest.raises(ArtistError, match="hf auth login"):
            load_artist("ada/secret")
    assert list(hub.repos) == [("datasets", "ada/secret")]


@pytest.mark.parametrize(
    ("where", "trouble"),
    [
        *(("/revision", trouble) for trouble in ("html", "html 403", 429, 503, "hang")),
        ("/tree", "hang"),
        ("/resolve", "html"),
        ("/resolve", 429),
        ("/resolve", "hang"),
    ],
)
def test_a_troubled_hub_gives_the_cached_artist_or_a_sentence(hub, impatient, where, trouble):
    for name in ("ada/cached", "ada/new"):
        hub.add(name, files_of(VERSION_1))
    expected = load_artist("ada/cached").card
    hub.commit("ada/cached", files_of(VERSION_1) | {"README.md": b"Newer"})
    impatient()
    hub.troubles[where] = trouble
    assert load_artist("ada/cached").card == expected
    with pytest.raises(HubDownError, match="try again"):
        load_artist("ada/new")


@pytest.mark.parametrize("trouble", ["html", 503, "hang"])
@pytest.mark.parametrize("where", ["/create", "/preupload", "/commit"])
def test_a_troubled_upload_ends_in_a_sentence(hub, impatient, where, trouble):
    impatient()
    hub.troubles[where] = trouble
    with pytest.raises(HubDownError):
        publish(load_artist("bold"), "ada/one")


def test_a_command_whose_large_files_stall_still_exits(hub, tmp_path):
    hub.troubles["/lfs/object"] = "hang"
    script = (
        "from sketchcbr.artist import calls; calls.LIMIT, calls.SLOWEST = 3, 1e12; import sketchcbr.cli as c; c.main()"
    )
    run = subprocess.run([sys.executable, "-c", script, "deploy", "ada/app"], capture_output=True, timeout=200)
    assert run.returncode == 1 and b"cannot be reached" in run.stderr


def test_a_call_that_was_given_up_sends_nothing_more(hub, impatient):
    impatient()
    go_on, ended = threading.Event(), threading.Event()

    def late():
        try:
            go_on.wait()
            HfApi().create_repo("ada/late", repo_type="dataset")
        finally:
            ended.set()

    with pytest.raises(HubDownError):
        calls.ask("ada/late", late)
    go_on.set()
    assert ended.wait(60) and not hub.requests


def test_trouble_in_xet_is_the_hub_s_and_not_the_disk_s(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    hub.add("ada/one", files_of(VERSION_1))
    hub.xet = True
    for act in (lambda: load_artist("ada/one"), lambda: publish(load_artist("bold"), "ada/two")):
        hub.requests.clear()
        with pytest.raises(HubDownError):
            act()
        assert any("/xet/" in request for request in hub.requests)


def test_a_cache_that_cannot_be_written_is_named(hub, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "file" / "hub"))
    hub.add("ada/one", files_of(VERSION_1))
    with pytest.raises(SketchError, match="cannot be stored"):
        load_artist("ada/one")


def test_the_mirror_makes_its_repo_once_and_outlasts_a_hanging_hub(hub, impatient, tmp_path):
    mirror = Mirror(Store(f"sqlite:///{tmp_path}/votes.db"), "ada/votes")
    for _ in range(3):
        mirror.sync()
    assert hub.requests.count("POST /api/repos/create") == 1
    impatient()
    hub.troubles[""] = "hang"
    with pytest.raises(HubDownError):
        mirror.sync()
