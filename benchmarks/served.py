"""The parts of speed.py that need the running app. All traffic stays on loopback, bounded in count."""

import hashlib
import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import psycopg
from browsing import launch as chromium
from gradio_client import Client, handle_file
from live import clip
from PIL import Image
from playwright.sync_api import sync_playwright
from serving import ROOT, serving
from timing import jpegs, run, seconds, tell
from voters import add_trial, answer_over_http

import sketchcbr
from sketchcbr import preview
from sketchcbr.artist.catalogue import shipped_names
from sketchcbr.see.examples import example
from sketchcbr.study.store import Store
from sketchcbr.study.table import export, stored_votes

STYLES = ("contour", "bold", "fine")
# The page keeps the time. Polling it from outside would take a core from the server.
_TIME_UPLOAD = """() => { window.took = new Promise(done => {
    let start;
    document.addEventListener('change', () => start = performance.now(), {capture: true, once: true});
    document.addEventListener('load', event => {
        if (event.target.matches('#stage img')) done((performance.now() - start) / 1000);
    }, true);
}) }"""
_COUNT_FRAMES = """async () => {
    const seen = [];
    for (const end = Date.now() + 10000; Date.now() < end; await new Promise(done => setTimeout(done, 10))) {
        const source = document.querySelector('#preview img').src;
        if (source !== seen.at(-1)) seen.push(source);
    }
    return (seen.length - 1) / 10;
}"""
_UPLOAD = """() => new Promise(done => {
    const plain = window.fetch;
    window.fetch = (address, options) => (options.body?.size && done(options.body.size), plain(address, options));
})"""


def caller(app, folder: Path):
    client = Client(app.url, verbose=False, download_files=folder)
    return lambda photo, *artist: client.predict(handle_file(photo), *artist, api_name="/sketch")


def open_page(browser, app):
    page = browser.new_page()
    page.goto(app.url)
    page.wait_for_selector("#photo input[type=file]", state="attached")
    return page


def upload(page, photo: Path) -> float:
    """Return the seconds from choosing a photo until its sketch has loaded."""
    if (remove := page.locator("#photo").get_by_label("Remove")).count():
        remove.click()
    page.wait_for_timeout(500)
    page.evaluate(_TIME_UPLOAD)
    page.set_input_files("#photo input[type=file]", photo)
    return page.evaluate("took")


def start_camera(page) -> None:
    if page.get_by_role("tab", name="Live").count():
        page.get_by_role("tab", name="Live").click()
        page.get_by_role("button", name="Start the camera").click()
    else:  # The do-nothing app has Gradio's own camera.
        page.locator("#camera").get_by_text("Click to Access Webcam").click()
        page.locator("#camera").get_by_text("Record").click()
    page.wait_for_selector("#preview img")


def launch(data: Path, folder: Path) -> None:
    photo = jpegs(data, folder, (866, 1155))[0]
    for name in ("The very first launch, with nothing compiled", "A later launch"):
        start = time.perf_counter()
        with serving(folder, NUMBA_CACHE_DIR=str(folder / "compiled")) as app:
            caller(app, folder)(photo)
            took, busy = time.perf_counter() - start, sum(psutil.Process(app.pid).cpu_times()[:2])
            tell(f"{name}, to the first sketch ({busy:.1f} s of CPU)", took)


def served(data: Path, folder: Path) -> None:
    sizes = {"1 megapixel": jpegs(data, folder, (866, 1155)), "12 megapixels": jpegs(data, folder, (3024, 4032))}
    for path in (finished := [folder / "finished.png", folder / "finished.jpg"]):  # The API's format, and the page's
        sketchcbr.sketch(sizes["1 megapixel"][0]).save(path)
    with (
        serving(folder / "app") as app,
        serving(folder / "idle", [ROOT / "benchmarks/idle_app.py", *finished]) as idle,
        sync_playwright() as playwright,
    ):
        browser = chromium(playwright, example(), folder)

        for size, photos in sizes.items():
            own, nothing = (seconds(caller(server, folder), photos) for server in (app, idle))
            as_png, as_jpeg = (
                seconds(lambda photo, name=name: sketchcbr.sketch(photo).save(folder / name), photos)
                for name in ("a.png", "a.jpg")
            )
            tell(f"API, {size}, against the library plus a do-nothing call", own, as_png + nothing)
            times = []
            for server in (app, idle):
                page = open_page(browser, server)
                times.append(np.median([[upload(page, photo) for photo in photos] for _ in range(4)][1:], 0).mean())
                page.close()
            tell(f"Page, {size}, against the library plus a do-nothing page", times[0], as_jpeg + times[1])


def stream(data: Path, folder: Path) -> None:
    """A moving sitter is the harder case, since key frames are then drawn all the time."""
    sketchcbr.sketch(example(), size=preview.SIZE).save(finished := folder / "finished.jpg")
    sitter = sketchcbr.find_sitters(data / "portraits/braids-smile-01.jpg")[0]
    with (
        serving(folder / "app") as app,
        serving(folder / "idle", [ROOT / "benchmarks/idle_app.py", finished, finished]) as idle,
        sync_playwright() as playwright,
    ):
        for motion, kind in enumerate(("still", "moving")):
            browser, rates, sent = chromium(playwright, example(), folder, list(clip(sitter, motion))), [], []
            for server in (app, idle):
                start_camera(page := open_page(browser, server))
                rates.append(page.evaluate(_COUNT_FRAMES))
                sent += [page.evaluate(_UPLOAD)] if server is app else []
                page.close()
            browser.close()
            print(
                f"Live portrait of a {kind} sitter: {rates[0]:.1f} frames a second, {rates[0] / rates[1]:.0%} of a "
                f"do-nothing stream's {rates[1]:.1f}. It uploads {8e-6 * sent[0] * rates[0]:.1f} Mbit/s."
            )


def memory(data: Path, folder: Path) -> None:
    photos, everyone = jpegs(data, folder, (866, 1155)), cycle(shipped_names())
    with serving(folder) as app, ThreadPoolExecutor(3) as pool:
        draw = caller(app, folder)
        for done in range(400, 2001, 400):
            list(pool.map(draw, photos * 80, everyone))
            disk = sum(path.stat().st_size for path in (folder / "uploads").rglob("*.png"))
            print(
                f"After {done} sketches: {psutil.Process(app.pid).memory_info().rss / 1e6:.0f} MB of "
                f"memory, {disk / 1e6:.0f} MB on disk",
                flush=True,
            )
        with sync_playwright() as playwright:
            browser = chromium(playwright, example(), folder)
            for photo in jpegs(data, folder, (3024, 4032)) * 7:
                upload(open_page(browser, app), photo)
            print(f"With 35 open pages as well: {psutil.Process(app.pid).memory_info().rss / 1e6:.0f} MB")


def load(data: Path, folder: Path) -> None:
    """Twenty visitors at once: twelve sketch, two stream and six vote."""
    photos = jpegs(data, folder, (866, 1155))

    def digest(image: Image.Image) -> bytes:
        return hashlib.sha256(image.tobytes()).digest()

    expected = [digest(sketchcbr.sketch(photos[n % 5], STYLES[n % 3]).image) for n in range(12)]
    add_trial(Store(f"sqlite:///{folder}/data/votes.db"))
    with (
        serving(folder, SKETCHCBR_RATE_LIMIT="99999") as app,
        sync_playwright() as playwright,
        ThreadPoolExecutor(18) as pool,
    ):
        browser, draws, waits = (chromium(playwright, example(), folder), [caller(app, folder) for _ in range(12)], [])
        for page in (pages := [open_page(browser, app) for _ in range(2)]):
            start_camera(page)

        def sketcher(n: int) -> int:
            return sum(digest(Image.open(draws[n](photos[n % 5], STYLES[n % 3]))) != expected[n] for _ in range(8))

        def voter(_: int) -> None:
            with httpx.Client(
                base_url=app.url,
                timeout=60,
                event_hooks={
                    "response": [
                        lambda reply: (reply.read(), waits.append(reply.elapsed.total_seconds()), time.sleep(0.3))
                    ]
                },
            ) as client:
                for _ in range(4):
                    answer_over_http(client, [])

        wrong, voting = pool.map(sketcher, range(12)), pool.map(voter, range(6))
        rate, _ = pages[0].evaluate(_COUNT_FRAMES), list(voting)
        median, slow = np.percentile(waits, [50, 95]) * 1000
        print(
            f"20 visitors: {sum(wrong)} of 96 sketches wrong, votes in {median:.0f} ms (95%: "
            f"{slow:.0f} ms), preview at {rate:.1f} frames a second"
        )
        print(
            f"  {(folder / 'log').read_text().count('Traceback')} server errors, "
            f"{psutil.Process(app.pid).memory_info().rss / 1e6:.0f} MB"
        )
        flood(app, photos[0])


def flood(app, photo: Path) -> None:
    with httpx.Client(base_url=app.url) as client:
        path = client.post("/gradio_api/upload", files={"files": photo.read_bytes()}).json()[0]
        replies = [client.post("/gradio_api/call/sketch", json={"data": [{"path": path}, "fine"]}) for _ in range(150)]
    refused = [reply.text for reply in replies if reply.is_error]
    print(f"  150 more at once: {len(refused)} refused with {refused[:1]}")


def votes(data: Path, folder: Path) -> None:
    """The paper's volume, over HTTP, shared between two replicas."""
    urls = [f"sqlite:///{folder}/votes.db"]
    if server := os.environ.get("TEST_POSTGRES"):
        with psycopg.connect(server, autocommit=True) as db:
            db.execute(f"CREATE DATABASE {(name := 'b' + uuid.uuid4().hex)}")
        urls.append(f"{server.rpartition('/')[0]}/{name}")
    for url in urls:
        add_trial(store := Store(url))
        settings, acknowledged = {"SKETCHCBR_DATABASE": url, "SKETCHCBR_RATE_LIMIT": "999999"}, []
        with (
            serving(folder / "a", **settings) as first,
            serving(folder / "b", **settings) as second,
            ThreadPoolExecutor(50) as pool,
        ):

            def voters(n: int, apps=(first, second), acknowledged=acknowledged) -> None:
                with httpx.Client(base_url=apps[n % 2].url, timeout=60, verify=False) as client:
                    for _ in range(n, 2624, 50):
                        answer_over_http(client, acknowledged)

            start = time.perf_counter()
            list(pool.map(voters, range(50)))
        table = stored_votes(store, "trial")
        doubled = table.duplicated(["voter", "question"]).sum()
        print(
            f"{url.split(':')[0]}: {len(acknowledged)} votes acknowledged, {len(table)} stored, "
            f"{doubled} doubled, in {time.perf_counter() - start:.0f} s",
            flush=True,
        )
    export(pd.concat([table.assign(voter=table["voter"] + str(n)) for n in range(10)]), folder / "many.csv")
    tell("The report command on 262,400 votes", run("study", "report", folder / "many.csv")[0])
