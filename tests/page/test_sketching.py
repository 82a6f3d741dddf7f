import base64
import json
import re
from contextlib import contextmanager

from PIL import Image
from playwright.sync_api import expect
from test_photo import huge_png

from sketchcbr import find_sitters, sketch
from sketchcbr.see.examples import example
from sketchcbr.ui.sketch_actions import ACTION_HEADER

from .using import changes, encoded, fill, job, press, same, saved, settle, shown, tab, upload

DROP = """([name, type, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.fromBase64(content)], name, {type}));
    document.querySelector("#photo .box").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@contextmanager
def still_drawing(page, action, body=b""):
    """Do `action`, and keep the server's answer to it from the page until the block has ended."""
    held = []
    settle(page)
    page.route("**/page/sketch", lambda route: held.append(route), times=1)
    action()
    while not held:
        page.wait_for_timeout(20)
    response = held[0].fetch(post_data=body)
    yield
    held[0].fulfill(response=response)


def test_upload_restyle_compare_download_and_step(page, astronaut, tmp_path):
    Image.fromarray(astronaut).save(photo := tmp_path / "me.heic", quality=90)
    page.set_input_files("#photo input[type=file]", photo)
    assert same(shown(page), sketch(photo).image)
    changes(page, "#stage", lambda: press(page, "bold", "radio"))
    assert Image.open(saved(page, "Save PNG")).tobytes() == sketch(photo, "bold").image.tobytes()
    assert saved(page, "Save SVG").read_text().startswith("<svg")
    assert Image.open(saved(page, "Save animation")).n_frames > 20
    job(page, "Adjust")
    changes(page, "#stage", lambda: fill(page, "Exaggeration", 3))
    press(page, "Before and after", "radio")
    expect(page.locator("#stage img")).to_have_count(2)
    tab(page, "Steps")
    expect(page.locator("#step-title")).to_contain_text("Step 1 of")
    changes(page, "#step", lambda: page.get_by_role("spinbutton", name="Step").fill("5"))
    expect(page.locator(".cases figure")).to_have_count(9)
    expect(page.locator("#fitness canvas, #fitness svg.marks")).to_be_visible()
    press(page, "Play")
    expect(page.locator("#step-title")).to_contain_text("Step 7 of")


def test_a_picked_case_changes_the_portrait_until_it_is_undone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    press(page, "Try Eileen Collins")
    recalled = (result := sketch(example())).image
    assert same(shown(page), recalled)
    tab(page, "Steps")
    changes(page, "#casebook .paper", lambda: press(page, "Nose"))
    cases = page.get_by_role("radiogroup", name="Cases of the nose").get_by_role("radio")
    expect(cases).to_have_count(len(result.artist.cases.sketches) + 1)
    changes(page, "#casebook .paper", lambda: cases.first.press("ArrowRight"))
    expect(page.locator("#casebook label", has=page.locator(":checked:focus"))).to_contain_text("Case 1 100%")
    expect(page.locator("#step-title")).to_contain_text("Exaggerate")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    tab(page, "Sketch")
    picked = Image.open(saved(page, "Save PNG"))
    assert picked.tobytes() != recalled.tobytes() and same(picked, shown(page))
    tab(page, "Steps")
    changes(page, "#casebook .paper", lambda: press(page, "Undo all picks"))
    expect(cases.first).to_be_checked()
    tab(page, "Sketch")
    assert Image.open(saved(page, "Save PNG")).tobytes() == recalled.tobytes()


def test_the_decoder_alone_decides_what_is_a_photo(page, astronaut):
    second = {"save_all": True, "append_images": [Image.fromarray(astronaut)]}
    files = {"IMG_4821.HEIC": ("HEIF", {}), "a.HEIF": ("HEIF", {}), "a.mpo": ("MPO", second), "IMG": ("JPEG", {})}
    for name, (kind, options) in files.items():
        upload(page, encoded(astronaut, kind, **options), name)
        assert shown(page, "#thumbnail").size == (800, 800), name
        press(page, "Remove the photo")
        expect(page.locator("#stage")).to_contain_text("Add a photo")


def test_each_bad_photo_gets_its_sentence_and_keeps_the_portrait(page, photo, astronaut, data, tmp_path):
    press(page, "Try Grace Hopper")
    before = shown(page)
    contents = {
        "not a picture": b"words",
        "cut off": photo.read_bytes()[:9000],
        "megapixels": huge_png(20_000),
        "40 MB": bytes(45_000_000),
        "No face": encoded(astronaut * 0),
        "too small": encoded(astronaut[::5, ::5]),
        "empty": b"",
        "profile": (data / "portraits/profile-beanie-dim-01.jpg").read_bytes(),
    }
    for message, content in contents.items():
        (tmp_path / "bad.png").write_bytes(content)
        page.set_input_files("#photo input[type=file]", tmp_path / "bad.png")
        expect(page.locator("#photo-problem")).to_contain_text(message)
    assert same(shown(page), before) and same(Image.open(saved(page, "Save PNG")), before)
    expect(page.locator("#photo-problem")).to_be_empty()


def test_dropping_and_pasting_take_a_photo_and_nothing_else(page, photo):
    content = base64.b64encode(photo.read_bytes()).decode()
    page.evaluate(DROP, ["me", "", content])
    assert same(before := shown(page), sketch(photo).image)
    page.evaluate(DROP, ["letter.pdf", "application/pdf", base64.b64encode(b"%PDF-1.4\n").decode()])
    expect(page.locator("#photo-problem")).to_contain_text("JPEG")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    pastes = [lambda: press(page, "Paste"), lambda: page.keyboard.press("ControlOrMeta+v")]
    page.evaluate("navigator.clipboard.writeText('words')")
    for paste in pastes:
        paste()
        expect(page.locator("#photo-problem")).to_contain_text("holds no picture")
        assert same(shown(page), before)
    blob = "new Blob([Uint8Array.fromBase64(png)], {type: 'image/png'})"
    page.evaluate(f"png => navigator.clipboard.write([new ClipboardItem({{'image/png': {blob}}})])", content)
    for paste in pastes:
        changes(page, "#stage", lambda: press(page, "Try Grace Hopper"))
        changes(page, "#stage", paste)
        assert same(shown(page), before)


def test_the_last_action_wins_however_late_an_earlier_one_is_answered(page, two_people):
    def add_group():
        upload(page, group)

    group, sitters = encoded(two_people), find_sitters(two_people)
    with still_drawing(page, add_group, group):
        expect(page.get_by_text("Drawing…")).to_be_visible()
        press(page, "bold", "radio")
    assert same(shown(page), sketch(sitters[0], "bold").image)
    expect(page.get_by_text("Drawing…")).to_be_hidden()
    with still_drawing(page, lambda: press(page, "Draw everyone")):
        press(page, "Person 2", "checkbox")
    assert same(shown(page), sketch(sitters[1], "bold").image)
    with still_drawing(page, add_group, group):
        press(page, "Try Grace Hopper")
    assert same(shown(page), sketch(example("Grace Hopper"), "bold").image)
    with still_drawing(page, add_group, group):
        press(page, "Remove the photo")
    settle(page)
    expect(page.locator("#stage img, #thumbnail img")).to_have_count(0)


def test_save_gives_what_is_on_screen(page, sitter):
    press(page, "Try Eileen")
    press(page, "All styles", "radio")
    page.locator("#stage").get_by_role("button", name="contour").click()
    expect(page.get_by_alt_text("Your portrait by contour")).to_be_visible()
    assert Image.open(saved(page, "Save PNG")).tobytes() == sketch(sitter, "contour").image.tobytes()
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    with page.expect_download(), still_drawing(page, lambda: press(page, "bold", "radio")):
        page.get_by_role("button", name="Save PNG").dblclick()
    assert same(shown(page), sketch(sitter, "bold").image)
    assert [same(Image.open(download.path()), shown(page)) for download in downloads] == [True]


def test_a_refusal_stands_beside_its_control_and_hides_nothing(page):
    press(page, "bold", "radio")  # Before any photo
    settle(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Try Grace Hopper")
    job(page, "Adjust")
    page.get_by_text("Advanced").click()
    changes(page, "#stage", lambda: press(page, "Plain pencil filter", "radio"))
    press(page, "Save SVG")
    expect(page.locator("#save-problem")).to_contain_text("has no SVG")
    page.locator("#stage img").click(trial=True)  # Nothing covers it.
    fill(page, "Seed", -1)
    expect(page.get_by_role("alert")).to_have_text([re.compile("^Choose a whole number for the seed")])
    expect(page.locator("#seed-problem p, #stage img")).to_have_count(2)


def test_a_broken_connection_and_a_reload_lose_nothing(visit, proxy, photo):
    page = visit(proxy.url)
    page.set_input_files("#photo input[type=file]", photo)
    shown(page)
    with proxy.cut():
        press(page, "bold", "radio")
        expect(page.locator("#connection")).to_contain_text("connection to the server is lost")
    assert same(shown(page), bold := sketch(photo, "bold").image)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.reload()
    assert same(shown(page), bold)
    expect(page.get_by_role("radio", name="bold")).to_be_checked()
    with page.context.expect_page() as opened:  # As a duplicated tab, it starts with a copy of the storage.
        page.evaluate("open(location.href)")
    expect(opened.value.locator("#stage")).to_contain_text("Add a photo")


def test_a_photo_that_the_server_let_go_is_sent_again_or_else_missed(page, app, two_people):
    def let_go():  # As after 20 idle minutes
        identity = {"x-sketchcbr-visit": page.evaluate("sketchcbr.kept.get('visit')")}
        turn = page.evaluate("(sketchcbr.kept.set('turn', sketchcbr.kept.get('turn') + 1), sketchcbr.kept.get('turn'))")
        action = json.dumps({"do": "remove", "turn": turn, "controls": page.evaluate("sketchcbr.sketch.controls")})
        assert page.request.post(f"{app.url}/page/sketch", headers=identity | {ACTION_HEADER: action}).ok

    upload(page, encoded(two_people))
    press(page, "Person 1", "checkbox")
    press(page, "Person 2", "checkbox")
    job(page, "Brush")
    shown(page)
    changes(page, "#stage", page.locator("#stage canvas").click)
    before = shown(page)
    let_go()
    assert same(Image.open(saved(page, "Save PNG")), before) and same(shown(page), before)
    expect(page.locator("#strokes")).to_contain_text("1 stroke")
    job(page, "Artist")
    with page.expect_response("**/page/sketch"):
        page.reload()  # The page now has no file to send.
    page.wait_for_selector("#samples style", state="attached")
    shown(page)
    let_go()
    press(page, "bold", "radio")
    expect(page.locator("#stage")).to_contain_text("Add a photo")
    expect(page.locator("#photo-problem")).to_contain_text("deleted this photo")
