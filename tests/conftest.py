import os
import shutil
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from hub_stand_in import Hub
from hypothesis import settings

# The Hub client reads these once, on import. No test can reach the real Hub or the user's own data.
HUB, HOME = Hub(), tempfile.TemporaryDirectory()
for name in [name for name in os.environ if name.startswith(("HF_", "SKETCHCBR_", "SPACE_"))]:
    del os.environ[name]
os.environ.update(
    HF_ENDPOINT=HUB.url, HF_HOME=HOME.name, HF_TOKEN="hf_test", HF_HUB_DISABLE_XET="1", SKETCHCBR_DATA=HOME.name
)
os.environ.update(SKETCHCBR_STEPS="0")  # Practice takes a minute; tests/test_marks.py has some.
os.environ.update(HF_XET_CLIENT_RETRY_MAX_ATTEMPTS="1", HF_XET_CLIENT_RETRY_BASE_DELAY="10ms")
os.environ.update(OMP_NUM_THREADS="1")  # One worker's idle threads would spin, and starve the other.
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs in two processes, as each needs a few gigabytes. Tests that are named run in this one."""
    return 0 if config.args_source == config.ArgsSource.ARGS else 2


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    return folder if folder.is_dir() else pytest.skip("the data sets are not here; set TEST_DATA")


@pytest.fixture
def data_folder(monkeypatch, tmp_path):
    """An empty data folder for this test alone."""
    monkeypatch.setenv("SKETCHCBR_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def hub():
    HUB.reset()
    shutil.rmtree(Path(HOME.name, "hub"), ignore_errors=True)
    return HUB


@pytest.fixture(scope="session")
def astronaut():
    from sketchcbr.see.examples import example

    return example()


@pytest.fixture(scope="session")
def photo(astronaut, tmp_path_factory):
    from PIL import Image

    Image.fromarray(astronaut).save(path := tmp_path_factory.mktemp("photo") / "eileen.png")
    return path


@pytest.fixture(scope="session")
def sitter(astronaut):
    from sketchcbr import find_sitters

    return find_sitters(astronaut)[0]


@pytest.fixture(scope="session")
def two_people(astronaut):
    """Grace Hopper, whose face is the larger, to the right of Eileen Collins."""
    import numpy as np

    from sketchcbr.see.examples import example

    return np.hstack([astronaut, example("Grace Hopper")[:512]])


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    from synthetic import make_pairs

    return make_pairs(tmp_path_factory.mktemp("pairs") / "pairs", 10)


@pytest.fixture(scope="session")
def full_artist(pairs, tmp_path_factory):
    """A folder, written by the real command."""
    from typer.testing import CliRunner

    from sketchcbr.cli import app

    folder = tmp_path_factory.mktemp("artists") / "pretend"
    CliRunner().invoke(
        app, ["train", str(pairs), "-o", str(folder), "--credit", "<b>A *pretend* artist</b>"], catch_exceptions=False
    )
    return folder


@pytest.fixture(scope="session")
def drawn_artist(pairs, tmp_path_factory):
    """The folder of an artist that the command learned from `few` beside it: three drawings, two photos and a stray."""
    from typer.testing import CliRunner

    from sketchcbr.cli import app

    few = tmp_path_factory.mktemp("drawn") / "few"
    shutil.copytree(pairs, few, ignore=lambda _, names: [name for name in names if "s03" < name < "s1"])
    (few / "photos/s02.png").rename(few / "sketches/photo.png")
    CliRunner().invoke(app, ["train", str(few), "-o", str(few.parent / "drawn")], catch_exceptions=False)
    return few.parent / "drawn"


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run `sketchcbr` in an empty folder, and return its status, output and errors."""
    from sketchcbr.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sketchcbr", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return (1, out, err + stop.value.code) if isinstance(stop.value.code, str) else (int(stop.value.code), out, err)

    return run


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The URL of an empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/votes.db"
    if not (server := os.environ.get("TEST_POSTGRES")):
        pytest.skip("no PostgreSQL server; set TEST_POSTGRES to its URL")
    import psycopg

    with psycopg.connect(server, autocommit=True) as db:
        db.execute(f"CREATE DATABASE {(name := 't' + uuid.uuid4().hex)}")
    return f"{server.rpartition('/')[0]}/{name}"
