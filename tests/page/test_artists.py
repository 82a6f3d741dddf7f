import json
import re
import shutil
import zipfile
from dataclasses import replace
from functools import partial

import pytest
from PIL import Image
from playwright.sync_api import expect
from serving import ROOT
from synthetic import make_pairs

from sketchcbr import load_artist, sketch
from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.artist.folder import save_artist
from sketchcbr.publishing import publish

from .using import HOSTILE, changes, choose, press, same, saved, shown, tab


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    """Four pairs, all zipped but for the last drawing, and a stray file."""
    pairs = make_pairs(tmp_path_factory.mktemp("four") / "pairs", 4)
    (pairs / "sketches/s03.png").rename(pairs.parent / "s03.png")
    (pairs / "photos/stray.png").touch()
    shutil.make_archive(str(pairs), "zip", pairs.parent, "pairs")
    return pairs.parent


@pytest.fixture
def shelf(app):
    """The app's folder of kept artists, which holds `mine`."""
    shutil.copytree(ROOT / "artists/contour", (folder := app.folder / "data/artists") / "mine")
    yield folder
    shutil.rmtree(folder)


def check(page, four):
    tab(page, "Artists")
    for box, name in (("#zip", "pairs.zip"), ("#drawings", "s03.png")):
        page.set_input_files(f"{box} input[type=file]", four / name)
        expect(page.locator(f"{box} .file-preview")).to_be_visible()
    press(page, "Check the drawings")
    expect(page.locator("#matched")).to_contain_text(re.compile("4 with a photo.*stray.png", re.S), timeout=180_000)


def check_one(page, drawing):
    tab(page, "Artists")
    page.set_input_files("#drawings input[type=file]", drawing)
    expect(page.locator("#drawings .file-preview")).to_be_visible()
    press(page, "Check the drawings")
    expect(page.locator("#matched")).to_contain_text("1 drawing found")


def learn(page, name):
    page.get_by_label("Artist's name").fill(name)
    press(page, "Learn this artist")


def corrections(page):
    with zipfile.ZipFile(saved(page, "Download all, corrected")) as packed:
        return {name.split("/")[-1]: packed.read(name) for name in packed.namelist() if name.endswith(".json")}


def test_corrections_outlast_a_second_check_a_cut_and_a_reload(visit, proxy, app, four):
    page = visit(f"{proxy.url}/#secret={app.secret}")
    check(page, four)
    for _ in range(2):
        changes(page, "#scan", lambda: page.locator("#scan img").click())
    press(page, "s01: ")
    press(page, "Drop this drawing")
    expect(page.locator("#pairs")).to_contain_text("s01: Dropped")
    made = corrections(page)
    assert set(made) == {"s00.png.points.json", "s01.png.points.json"}
    press(page, "s02: ")
    changes(page, "#pairs", lambda: press(page, "Check the drawings"))
    expect(page.locator("#pairs [aria-pressed=true]")).to_contain_text("s02")
    assert corrections(page) == made
    page.get_by_label("Artist's name").fill("half typed")
    with proxy.cut():
        page.get_by_role("button", name="Drop this drawing").dblclick()
        expect(page.locator("#connection")).to_contain_text("lost")
    expect(page.locator("#pairs [data-dropped]")).to_have_text(["s01: Dropped", "s02: Dropped"])
    page.reload()
    expect(page.locator("#pairs [data-dropped]")).to_have_text(["s01: Dropped", "s02: Dropped"])
    expect(page.get_by_label("Artist's name")).to_have_value("half typed")
    press(page, "Undo its corrections")
    changes(page, "#pairs", lambda: press(page, "Check the drawings"))
    assert corrections(page) == made | {"s02.png.points.json": b"{}"}


def test_a_face_that_is_not_found_is_placed_by_three_clicks(host, tmp_path):
    Image.new("L", (400, 400), 255).save(tmp_path / "faint.png")
    check_one(host, tmp_path / "faint.png")
    expect(host.locator("#pairs")).to_contain_text("No face was found")
    learn(host, "faint")
    expect(host.locator("#learn-problem")).to_contain_text("Every drawing is flagged")
    for mouth, place, reply in (((260, 150), "#pair-problem", "make no face"), ((190, 240), "#scan", "out of place")):
        for x, y in ((230, 150), (150, 150), mouth):
            changes(host, "#scan", partial(host.locator("#scan img").dblclick, position={"x": x, "y": y}))
        expect(host.locator(place)).to_contain_text(reply)
    assert len(json.loads(corrections(host)["faint.png.points.json"])["points"]) == 67


def test_an_upload_that_a_proxy_refuses_or_breaks_is_told_beside_the_form(visit, proxy, app, four):
    page = visit(f"{proxy.url}/#secret={app.secret}")
    tab(page, "Artists")
    page.set_input_files("#drawings input[type=file]", four / "s03.png")
    expect(page.locator("#drawings .file-preview")).to_contain_text("s03")
    page.route("**/upload?*", lambda route: route.fulfill(status=413, body="<h1>Too Large</h1>"), times=1)
    page.set_input_files("#zip input[type=file]", four / "pairs.zip")
    expect(page.locator("#check-problem")).to_contain_text("takes no file so large")
    with proxy.cut():
        page.set_input_files("#drawings input[type=file]", four / "pairs.zip")
        expect(page.locator("#check-problem")).to_contain_text("broke off")
    page.set_input_files("#zip input[type=file]", four / "pairs.zip")
    expect(page.locator("#zip .file-preview")).to_contain_text("pairs")
    expect(page.locator("#drawings .file-preview tr")).to_contain_text(["s03"])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_run_can_be_cancelled_in_the_queue_and_followed_after_a_reload(shelf, host, visit, app, four):
    other, card = visit(f"{app.url}/#secret={app.secret}"), (shelf / "mine/artist.json").read_bytes()
    check_one(other, four / "s03.png")
    tab(host, "Sketch")
    press(host, "mine", "radio")
    press(host, "Try Eileen")
    before = shown(host)
    press(host, "bold", "radio")
    check_one(host, four / "s03.png")
    learn(host, "mine")
    expect(host.locator("#learn-problem")).to_contain_text("already an artist")
    host.get_by_label("Replace an artist").check()
    host.get_by_label("Credit", exact=True).fill(HOSTILE)
    (app.folder / "hold").touch()
    press(host, "Learn this artist")
    cancel, progress = host.get_by_role("button", name="Cancel").element_handle(), host.locator("#report .run")
    expect(progress).not_to_have_text(progress.text_content())
    assert cancel.evaluate("button => button.isConnected")  # Else a click on it could be lost to the next update.
    other.bring_to_front()
    learn(other, "never")
    expect(other.locator("#report")).to_contain_text("Waiting for another run")
    press(other, "Cancel")
    expect(other.locator("#report")).to_have_text("Cancelled. Nothing was changed.")
    assert (shelf / "mine/artist.json").read_bytes() == card
    host.bring_to_front()
    host.reload()
    expect(progress).to_be_visible()
    (app.folder / "hold").unlink()
    expect(host.locator("#report")).to_contain_text("learned from 1 drawing", timeout=900_000)
    expect(host.get_by_label("Artist to publish")).to_have_value("mine")
    press(host, "Draw a photo with it")
    expect(host.locator("#stage img")).to_be_visible()
    expect(host.locator("#stage img")).to_have_attribute("alt", "Your portrait by mine")
    tab(host, "Artists")
    learn(host, "no/name")
    expect(host.locator("#learn-problem")).to_contain_text("letters")
    expect(host.locator("#report")).to_be_empty()
    choose(host, "Taught or pulled here", "mine")
    press(host, "Show its report")
    expect(host.locator("#shelf-message")).to_contain_text("learned from 1 drawing")
    assert shown(host, "#shelf-message").width > 500
    tab(host, "Sketch")
    expect(host.locator("#credit")).to_contain_text(HOSTILE)
    assert not same(shown(host), before) and same(shown(host), Image.open(saved(host, "Save PNG")))
    assert [path.name for path in shelf.iterdir()] == ["mine"]


def test_an_artist_is_renamed_reworded_and_removed(shelf, host):
    press(host, "mine", "radio")
    press(host, "Try Eileen")
    tab(host, "Artists")
    choose(host, "Taught or pulled here", "mine")
    expect(host.get_by_label("Its name")).to_have_value("mine")
    choose(host, "Artist to publish", "mine")
    host.get_by_label("Its credit").fill(HOSTILE)
    for name, reply in (("bold", "shipped artist"), ("ours", "ours is saved")):
        host.get_by_label("Its name").fill(name)
        press(host, "Save changes")
        expect(host.locator("#shelf-message")).to_contain_text(reply)
    assert load_artist(shelf / "ours").card.credit == HOSTILE and not (shelf / "mine").exists()
    expect(host.get_by_label("Artist to publish")).to_have_value("ours")
    tab(host, "Sketch")
    expect(host.get_by_alt_text("Your portrait by ours")).to_be_visible()
    expect(host.locator("#credit")).to_contain_text(HOSTILE)
    tab(host, "Artists")
    press(host, "Remove…")
    press(host, "Keep it")
    expect(host.get_by_role("button", name="Delete it for good")).to_have_count(0)
    press(host, "Remove…")
    press(host, "Delete it for good")
    expect(host.locator("#shelf-message")).to_contain_text("ours is removed")
    assert not list(shelf.iterdir())
    expect(host.locator("#shelf")).to_contain_text("None yet")
    tab(host, "Sketch")
    expect(host.get_by_role("radio", name="ours", exact=True)).to_have_count(0)
    expect(host.get_by_alt_text(f"Your portrait by {DEFAULT_ARTIST}")).to_be_visible()
    expect(host.get_by_role("alert")).to_have_count(0)


def test_an_artist_replaced_elsewhere_is_shown_as_it_is_saved(shelf, page, sitter):
    press(page, "mine", "radio")
    press(page, "Try Eileen")
    assert same(shown(page), sketch(sitter, "contour").image)
    shutil.copytree(ROOT / "artists/bold", shelf / "mine", dirs_exist_ok=True, copy_function=shutil.copy)
    assert same(Image.open(saved(page, "Save PNG")), bold := sketch(sitter, "bold").image) and same(shown(page), bold)


def test_pulling_and_publishing_say_how_they_went(shelf, host, hub):
    bold = load_artist("bold")
    save_artist(replace(bold, cases=replace(bold.cases, counts=bold.cases.counts * 0 + 1)), shelf / "full")
    publish(bold, "ada/bold")
    publish(load_artist("contour"), "ada/mine")  # In private
    tab(host, "Artists")
    for name, reply in (("ada/bold", "ada/bold is now in"), ("bold", "owner/name")):
        host.get_by_label("Hub artist to use").fill(name)
        press(host, "Add to the gallery") if name == "bold" else host.keyboard.press("Enter")
        expect(host.locator("#pulled p")).to_contain_text([reply])
    expect(host.locator("#pulled p")).to_have_count(1)
    host.get_by_label("Publish as").fill("ada/mine")
    host.get_by_label("Make it public").check()
    for name, reply in (("full", "tick that its sitters agree"), ("mine", "Published mine, for everyone")):
        choose(host, "Artist to publish", name)
        host.get_by_role("button", name="Publish", exact=True).click()
        expect(host.locator("#published")).to_contain_text(reply)
    assert not hub.repos["datasets", "ada/mine"]["private"]
    tab(host, "Sketch")
    expect(host.get_by_role("radio", name="ada/bold")).to_be_visible()


def test_behind_a_proxy_only_the_link_unlocks_the_page(visit, proxy, app):
    page = visit(proxy.url)
    tab(page, "Artists")
    expect(page.get_by_text("open the link that the app printed")).to_be_visible()
    expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    page.goto(f"{proxy.url}/#secret={app.secret}")
    expect(page.get_by_role("button", name="Check the drawings")).to_be_visible()
    assert app.secret not in page.url
    tab(second := visit(proxy.url), "Artists")
    expect(second.get_by_role("button", name="Check the drawings")).to_be_visible()
