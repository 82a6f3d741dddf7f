"""Run the real app in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[1]


@contextmanager
def serving(folder, command=("app.py",), cwd=ROOT, **environment):
    """Yield the app's process, with its `url`. Its data, uploads and log go in `folder`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder.mkdir(parents=True, exist_ok=True)
    own = {
        "GRADIO_SERVER_PORT": str(port),
        "GRADIO_TEMP_DIR": str(folder / "uploads"),
        "SKETCHCBR_DATA": str(folder / "data"),
    }
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, *command], cwd=cwd, env=os.environ | own | environment, stdout=log, stderr=log
        )
    process.url, process.folder = f"http://127.0.0.1:{port}", folder
    try:
        with httpx.Client(timeout=30) as client:
            for _ in range(1500):
                assert process.poll() is None, (folder / "log").read_text()
                with suppress(httpx.TransportError):
                    client.get(f"{process.url}/config").raise_for_status()
                    break
                time.sleep(0.05)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
