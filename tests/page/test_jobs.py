"""What people want a portrait for, done on the page. Each download is checked against the library and the screen."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from sketchcbr import find_sitters, sketch
from sketchcbr.render.svg import to_svg

from .using import changes, distance, encoded, fill, job, press, same, saved, settle, shown, upload

# The system's sheet, which Chromium on Linux lacks. It fails with each of `refusals` in turn.
SHEET = """() => {
    Object.assign(window, {shared: [], refusals: ["NotAllowedError", "AbortError"]});
    navigator.canShare = () => true;
    navigator.share = async ({files: [file]}) => {
        if (refusals.length) throw new DOMException("", refusals.shift());
        shared.push([file.name, file.type, [...new Uint8Array(await file.slice(0, 4).arrayBuffer())]]);
    };
}"""
TAPPED = "#sketch :is(button, summary, label:has(input), .field input), [role=tab]"
TOO_SMALL = """parts => parts
    .filter(part => part.checkVisibility() && Math.min(part.offsetWidth, part.offsetHeight) < 44)
    .map(part => part.outerHTML)"""


def pick(page, group, name):
    page.get_by_role("group", name=group, exact=True).get_by_role("radio", name=name).check()


def places(page, *shares):
    """Return where some places of the portrait are on the screen."""
    box = page.locator("#stage canvas").bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares]


def paint(page, start, end):
    start, end = places(page, start, end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def spread(image, place):
    """Return how far the greys vary around a place that is given in pixels. Bare paper has none."""
    return np.ptp(np.asarray(image.convert("L").crop(np.add.outer((-8, 8), place).ravel().tolist())))


def test_a_couple_is_ticked_printed_and_plotted(page, two_people):
    page.evaluate(SHEET)  # A desktop has one too, and still downloads.
    expect(page.locator("#jobs")).to_be_hidden()
    upload(page, encoded(two_people))
    left, right = (page.get_by_role("checkbox", name=f"Person {n} from the left") for n in (1, 2))
    right.press("Space")
    expect(page.locator("#people-problem")).to_have_text("Keep at least one person ticked.")
    expect(right).to_be_checked()
    page.locator("#thumbnail .face").first.click()
    expect(left).to_be_checked()
    for name, sheet in (("Plot", "A5"), ("Print", "A4")):
        job(page, name)
        expect(page.get_by_role("radio", name=sheet)).to_be_checked()
    expect(page.locator("#stage .print")).to_be_visible()
    pick(page, "Paper size", "A5")
    fill(page, "Dots per inch", 150)
    fill(page, "Caption", caption := "Zoë & Ирина <b>")
    printed = Image.open(saved(page, "Save PNG"))
    couple = sketch(find_sitters(two_people), page="A5", dpi=150, caption=caption)
    assert np.abs(np.int16(printed) - couple.image).max() <= 1
    assert printed.info["dpi"] == pytest.approx((150, 150), abs=0.1)
    assert distance(before := shown(page), printed) < 1
    assert saved(page, "Save PDF").read_bytes().startswith(b"%PDF")
    for label, name, bad, good in (("Dots per inch", "dpi", 5000, 150), ("Caption", "caption", "🎂", "")):
        fill(page, label, bad)
        expect(page.locator(f"#{name}-problem p")).to_be_visible()
        assert same(shown(page), before)
        press(page, "Save PNG")
        expect(page.locator("#save-problem")).to_contain_text("Nothing was saved")
        fill(page, label, good)
        expect(page.get_by_role("alert")).to_have_count(0)
    fill(page, "Caption", "Not on an avatar")
    job(page, "Colours")
    pick(page, "Paper", "cut out")
    assert same(Image.open(saved(page, "Save PNG")), sketch(find_sitters(two_people), paper="none").image)
    job(page, "Plot")
    fill(page, "Caption", "")
    fill(page, "Minutes", 3)
    svg, plotted = saved(page, "Save SVG"), couple.changed(dpi=None, size=1024, caption="", minutes=3)
    assert svg.read_text().startswith(to_svg(plotted.page, str(plotted.plot))) and same(shown(page), plotted.image)
    expect(page.locator("#plot-time")).to_contain_text(f"{plotted.plot.seconds // 60:.0f} min")
    page.reload()
    expect(page.get_by_label("Minutes")).to_have_value("3")
    expect(left).to_be_checked()


def test_strokes_and_colours_are_kept_in_every_download_until_the_photo_changes(page, sitter):
    press(page, "Try Eileen")
    plain = shown(page)
    job(page, "Brush")
    eye = sitter.mesh[468, :2] / sitter.photo.shape[1::-1]
    ((x, y),) = sketch(sitter).on_image(eye) / 1024
    changes(page, "#stage", lambda: paint(page, (x - 0.03, y), (x + 0.03, y)))
    assert spread(erased := shown(page), (1024 * x, 1024 * y)) < 40 < spread(plain, (1024 * x, 1024 * y))
    press(page, "Hair", "radio")
    changes(page, "#stage", lambda: paint(page, (0.1, 0.3), (0.1, 0.6)))
    expect(page.locator("#strokes")).to_contain_text("2 strokes")
    changes(page, "#stage", lambda: page.keyboard.press("ControlOrMeta+z"))
    assert same(shown(page), erased)
    changes(page, "#stage", lambda: press(page, "Clear"))
    assert same(shown(page), plain)
    changes(page, "#stage", lambda: press(page, "Undo"))
    job(page, "Artist")
    press(page, "bold", "radio")
    job(page, "Adjust")
    fill(page, "Darkness", 1.5)
    page.get_by_role("button", name="Draw it again").dblclick()
    job(page, "Colours")
    pick(page, "Paper", "cut out")
    page.get_by_label("Another ink").fill("#402060")
    avatar = Image.open(saved(page, "Save PNG"))
    assert avatar.tobytes() == shown(page).tobytes() and avatar.getpixel((0, 0))[3] == 0
    unerased = sketch(sitter, "bold", darkness=1.5, seed=2, paper="none", ink="#402060")
    rows, columns = np.nonzero(np.any(np.asarray(avatar) != unerased.image, axis=2))
    assert np.abs(np.c_[columns, rows] - unerased.on_image(eye)).max() < 100
    assert spread(avatar, unerased.on_image(eye)[0]) < 40 and "#402060" in saved(page, "Save SVG").read_text()
    for group in ("Paper", "Ink"):
        pick(page, group, "Artist's own")
    changes(page, "#stage", lambda: press(page, "Try Eileen"))
    assert same(shown(page), unerased.changed(paper=None, ink=None).image)


def test_on_a_phone_the_portrait_comes_into_view_is_brushed_and_shared(phone, two_people):
    phone.evaluate(SHEET)
    upload(phone, encoded(two_people))
    expect(phone.locator("#stage img")).to_be_in_viewport(ratio=1)
    expect(phone.get_by_role("button", name="Save PNG")).to_be_in_viewport(ratio=1)
    for name in ("Artist", "Adjust", "Colours", "Print", "Brush"):
        job(phone, name)
        settle(phone)
        assert not phone.locator(TAPPED).evaluate_all(TOO_SMALL)
        assert phone.evaluate("document.documentElement.scrollWidth") == 390
    job(phone, "Print")
    fill(phone, "Dots per inch", 1)
    expect(phone.locator("#dpi-problem p")).to_be_in_viewport(ratio=0.9)
    job(phone, "Brush")
    settle(phone)
    phone.get_by_role("radio", name="Tongue").scroll_into_view_if_needed()
    expect(phone.locator("#stage img")).to_be_in_viewport(ratio=1)
    touch, top = phone.context.new_cdp_session(phone), phone.evaluate("scrollY")
    fingers = [[{"x": x, "y": y}] for x, y in places(phone, (0.5, 0.3), (0.5, 0.5), (0.5, 0.7))]
    for kind, points in zip(("Start", "Move", "Move", "End"), [*fingers, []], strict=True):
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(phone.locator("#strokes")).to_contain_text("1 stroke")
    assert phone.evaluate("scrollY") == top
    press(phone, "Save PNG")  # The tap has lapsed by the time that the file comes.
    press(phone, "Share")  # The sheet is closed.
    assert same(Image.open(saved(phone, "Download")), shown(phone))
    expect(phone.get_by_role("alert")).to_have_count(0)
    press(phone, "Save SVG")
    phone.wait_for_function("shared.length")
    assert phone.evaluate("shared") == [["portrait.svg", "image/svg+xml", list(b"<svg")]]
    phone.set_viewport_size({"width": 844, "height": 340})  # On its side
    phone.evaluate("scrollTo(0, 0)")
    changes(phone, "#stage", lambda: upload(phone, encoded(two_people)))
    for part in ("#stage img", "#downloads"):
        expect(phone.locator(part)).to_be_in_viewport(ratio=0.95)
