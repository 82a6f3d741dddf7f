import base64
import io
import re
import shutil

import numpy as np
import pytest
from browsing import CHROMIUM, launch
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from serving import serving
from synthetic import make_pairs
from test_photo import huge_png
from voters import add_trial

from sketchcbr import load_artist, sketch
from sketchcbr.artist.hub import publish
from sketchcbr.geometry import blur
from sketchcbr.study.store import Store
from sketchcbr.study.table import read_votes, stored_votes

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=30_000)
HOSTILE = "<img src=x onerror=alert(1)>${alert(2)}{{x}}"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("app"), SKETCHCBR_HOST_SECRET="sesame") as process:
        process.store = Store(f"sqlite:///{process.folder}/data/votes.db")
        yield process
    assert "Traceback" not in (process.folder / "log").read_text()


@pytest.fixture(scope="module")
def browser(astronaut, tmp_path_factory):
    with sync_playwright() as playwright:
        yield launch(playwright, astronaut, tmp_path_factory.mktemp("camera"))


@pytest.fixture
def page(app, browser):
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 1000}), []
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on(
        "request", lambda request: request.url.startswith((app.url, "data:", "blob:")) or trouble.append(request.url)
    )
    page.goto(app.url)
    page.wait_for_selector("#samples style", state="attached", timeout=90_000)
    yield page
    page.context.close()
    assert not trouble


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def saved(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def shown(page, selector):
    return Image.open(
        io.BytesIO(page.request.get(page.locator(f"{selector} img").first.evaluate("image => image.src")).body())
    )


def changes(page, selector, action):
    before = page.locator(f"{selector} img").first.get_attribute("src")
    action()
    expect(page.locator(f"{selector} img").first).not_to_have_attribute("src", before)


def distance(first, second):
    return np.abs(
        np.subtract(*(blur(np.float32(image.convert("L").resize((256, 256))), 4) for image in (first, second)))
    ).mean()


def test_upload_restyle_compare_download_and_step(page, astronaut, tmp_path):
    Image.fromarray(astronaut).save(photo := tmp_path / "me.heic", quality=90)
    page.set_input_files("#photo input[type=file]", photo)
    assert distance(shown(page, "#sketch"), sketch(photo).image) < 0.5
    changes(page, "#sketch", lambda: press(page, "bold", "radio"))
    assert Image.open(saved(page, "Save PNG")).tobytes() == sketch(photo, "bold").image.tobytes()
    assert (
        saved(page, "Save SVG").read_text().startswith("<svg")
        and Image.open(saved(page, "Save animation")).n_frames > 20
    )
    changes(page, "#sketch", lambda: page.get_by_role("spinbutton", name="Exaggeration").fill("3"))
    for tab, selector, count in (("Before and after", "#slider", 2), ("All styles", "#styles", 3)):
        press(page, tab, "tab")
        expect(page.locator(f"{selector} img")).to_have_count(count)
    press(page, "Steps", "tab")
    expect(page.locator("#step-title")).to_contain_text("Step 1 of")
    changes(page, "#step", lambda: page.get_by_role("spinbutton", name="Step").fill("4"))
    expect(page.locator(".cases figure")).to_have_count(9)
    expect(page.locator("#fitness canvas, #fitness svg.marks")).to_be_visible()
    press(page, "Play")
    expect(page.locator("#step-title")).to_contain_text("Step 6 of")


def test_each_bad_photo_gets_its_sentence(page, photo, astronaut, data, tmp_path):
    Image.new("RGB", (300, 300)).save(tmp_path / "blank.png")
    Image.fromarray(astronaut).resize((110, 110)).save(tmp_path / "tiny.png")
    contents = {
        "not a picture": b"words",
        "cut off": photo.read_bytes()[:9000],
        "120 megapixels": huge_png(20_000),
        "40 MB": bytes(40_000_001),
        "No face": (tmp_path / "blank.png").read_bytes(),
        "too small": (tmp_path / "tiny.png").read_bytes(),
        "empty": b"",
        "profile": (data / "portraits/profile-beanie-dim-01.jpg").read_bytes(),
    }
    for message, content in contents.items():
        (tmp_path / "bad.png").write_bytes(content)
        page.set_input_files("#photo input[type=file]", tmp_path / "bad.png")
        expect(page.locator("#message")).to_contain_text(message)
    press(page, "Try Grace Hopper")
    press(page, "Advanced")
    changes(page, "#sketch", lambda: press(page, "Plain pencil filter", "radio"))
    press(page, "Save SVG")
    expect(page.get_by_text("has no SVG")).to_be_visible()


def test_a_pasted_photo_is_drawn(page, photo):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    blob = "new Blob([Uint8Array.fromBase64(png)], {type: 'image/png'})"
    copy = f"png => navigator.clipboard.write([new ClipboardItem({{'image/png': {blob}}})])"
    page.evaluate(copy, base64.b64encode(photo.read_bytes()).decode())
    page.locator("#photo").get_by_label("Paste from clipboard").click()
    assert distance(shown(page, "#sketch"), sketch(photo).image) < 0.5
    changes(page, "#sketch", lambda: press(page, "Try Grace Hopper"))
    changes(page, "#sketch", lambda: page.keyboard.press("ControlOrMeta+v"))
    assert distance(shown(page, "#sketch"), sketch(photo).image) < 0.5


def test_a_click_picks_another_face(page, two_people, sitter, tmp_path):
    Image.fromarray(two_people).save(tmp_path / "two.png")
    page.set_input_files("#photo input[type=file]", tmp_path / "two.png")
    first = shown(page, "#sketch")
    changes(page, "#sketch", lambda: page.locator("#faces img").click(position={"x": 100, "y": 60}))
    assert distance(shown(page, "#sketch"), sketch(sitter).image) < 0.5 * distance(first, sketch(sitter).image)
    changes(page, "#sketch", lambda: page.get_by_label("Draw everyone").check())
    assert shown(page, "#sketch").size == (1024, 512)


def test_the_webcam_s_snapshot_preview_and_portrait_agree_on_left_and_right(page, sitter):
    page.locator("#photo").get_by_label("Capture from camera").click()
    press(page, "Click to Access Webcam")
    page.wait_for_function("document.querySelector('#photo video')?.currentTime > 0.3")
    page.locator("#photo").get_by_label("capture photo").click()
    pictures = [shown(page, "#sketch")]
    press(page, "Live", "tab")
    page.locator("#camera").get_by_text("Click to Access Webcam").click()
    page.locator("#camera").get_by_text("Record").click()
    changes(page, "#preview", lambda: pictures.append(shown(page, "#preview")))
    changes(page, "#sketch", lambda: press(page, "Draw the full portrait"))
    expect(page.locator("#sketch img")).to_be_visible()
    truth = sketch(sitter).image
    for picture in (*pictures, shown(page, "#sketch")):
        assert distance(picture, truth) < distance(picture, truth.transpose(Image.Transpose.FLIP_LEFT_RIGHT))


def test_a_whole_questionnaire_on_a_phone(page, app):
    add_trial(app.store, consent=HOSTILE, completion="https://example.org/done")
    page.set_viewport_size({"width": 390, "height": 750})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    replies = []
    page.on(
        "response",
        lambda response: "/vote/" in response.url and replies.append(response.url.encode() + response.body()),
    )
    page.goto(f"{app.url}/vote/trial?participant=P7")
    expect(page.get_by_text(HOSTILE)).to_be_visible()
    press(page, "I agree")
    for n in range(10):
        if n == 4:
            page.reload()
        expect(page.get_by_text(f"Question {n + 1} of 10")).to_be_visible()
        expect(page.get_by_role("button", name="Can't tell")).to_be_in_viewport()
        page.get_by_role("button", name="Can't tell").dblclick() if n == 2 else page.keyboard.press("ArrowRight")
    expect(page.get_by_role("link")).to_have_attribute("href", "https://example.org/done")
    votes = stored_votes(app.store, "trial")
    assert votes["choice"].value_counts().to_dict() == {"right": 9, "tie": 1} and set(votes["participant"]) == {"P7"}
    assert len(replies) > 40 and not re.search(b"alpha|beta", b"".join(replies))


def test_the_arena_names_its_sketches_after_the_vote(page, app, photo):
    press(page, "Results", "tab")
    expect(page.locator("#arena-report")).to_contain_text("no votes yet")
    press(page, "Vote", "tab")
    press(page, "I agree")
    expect(page.get_by_role("button", name="Left")).to_be_enabled()
    with page.expect_response("**/api/arena*"):
        page.set_input_files("sketch-vote input", photo)
    expect(page.locator("sketch-vote #left figcaption")).to_be_empty()
    press(page, "Left")
    expect(page.locator("sketch-vote #left figcaption")).not_to_be_empty()
    vote = stored_votes(app.store, "arena").iloc[0]
    assert (vote["question"], vote["left"]) == ("own photo", page.locator("sketch-vote #left figcaption").inner_text())
    press(page, "Results", "tab")
    expect(page.locator("#arena-report")).to_contain_text("Bradley-Terry")


def test_the_host_runs_a_study_from_the_page(page, app, pairs, tmp_path):
    press(page, "Results", "tab")
    press(page, "For the host")
    for secret, reply in (("guess", "not the host secret"), ("sesame", "A new study")):
        page.get_by_label("Host secret").fill(secret)
        press(page, "Show the studies")
        expect(page.get_by_text(reply)).to_be_visible()
    page.set_input_files("#study-zip input[type=file]", shutil.make_archive(str(tmp_path / "pairs"), "zip", pairs))
    expect(page.locator("#study-zip .file-preview")).to_be_visible()
    page.get_by_label("Study name").fill("a-first")
    page.get_by_label("What to compare").fill("bold, sketches")
    press(page, "Create the study")
    expect(page.locator("#studies")).to_contain_text("a-first: open")
    assert len(read_votes(saved(page, "Export CSV"))) == 0
    press(page, "Close the study")
    expect(page.locator("#studies")).to_contain_text("a-first: closed")


def test_teach_an_artist_and_pull_one(page, app, hub, tmp_path):
    pairs = make_pairs(tmp_path / "pairs", 9)
    (pairs / "photos/stray.png").touch()
    press(page, "Artists", "tab")
    page.set_input_files("#zip input[type=file]", shutil.make_archive(str(pairs), "zip", tmp_path, "pairs"))
    expect(page.locator("#zip .file-preview")).to_be_visible()
    press(page, "Check the pairs")
    expect(page.locator("#found")).to_contain_text(re.compile("9 pairs matched.*stray.png"))
    for _ in range(2):
        changes(page, "#scan", lambda: page.locator("#scan img").click())
    press(page, "Drop or keep")
    expect(page.locator("#pairs")).to_contain_text("s00: Dropped")
    assert b"s00.png.points.json" in saved(page, "Download corrected pairs").read_bytes()
    page.get_by_label("Artist's name").fill("mine")
    page.get_by_label("Credit").fill(HOSTILE)
    press(page, "Learn this artist")
    expect(page.locator("#report")).to_contain_text("/")  # Its progress
    press(page, "Cancel")
    expect(page.get_by_text("Nothing was changed")).to_be_visible()
    assert not (app.folder / "data/artists").exists()
    press(page, "Learn this artist")
    expect(page.locator("#report")).to_contain_text("learned from 8 pairs", timeout=180_000)
    publish(load_artist("bold"), "ada/bold")
    page.get_by_label("Hub artist to use").fill("ada/bold")
    press(page, "Add to the gallery")
    expect(page.locator("#hub-outcome")).to_contain_text("now in")
    press(page, "Sketch", "tab")
    expect(page.get_by_role("radio", name="ada/bold")).to_be_visible()
    press(page, "mine", "radio")
    expect(page.get_by_text(HOSTILE)).to_be_visible()
    press(page, "Try Eileen")
    assert shown(page, "#sketch").size == (1024, 1024)
