"""What a visitor does and sees."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from sketchcbr.geometry import blur

HOSTILE = "<img src=x onerror=alert(1)>${alert(2)}{{x}}"


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def tab(page, name):
    page.bring_to_front()  # Behind another, a page gets few frames, and Gradio's updates come late.
    press(page, name, "tab")


def job(page, name):
    page.locator("#jobs").get_by_label(name).check()


def fill(page, label, value):
    page.locator("#options").get_by_label(label).fill(str(value))


def upload(page, content, name="me.png"):
    page.set_input_files("#photo input[type=file]", {"name": name, "mimeType": "", "buffer": content})


def encoded(pixels, kind="PNG", **options):
    Image.fromarray(pixels).save(packed := io.BytesIO(), kind, **options)
    return packed.getvalue()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def saved(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def settle(page):
    """Wait until every action on the Sketch tab has been answered."""
    expect(page.locator("body.sketch-busy")).to_have_count(0)


def shown(page, selector="#stage"):
    page.wait_for_selector(f"{selector} img")
    settle(page)
    address = page.locator(f"{selector} img").first.evaluate("image => image.src")
    return Image.open(io.BytesIO(page.request.get(address).body()))


def changes(page, selector, action):
    before = page.locator(f"{selector} img").first.get_attribute("src")
    action()
    expect(page.locator(f"{selector} img").first).not_to_have_attribute("src", before)


def distance(first, second):
    blurred = (blur(np.float32(image.convert("L").resize((256, 256))), 4) for image in (first, second))
    return np.abs(np.subtract(*blurred)).mean()


def same(first, second):
    """Tell whether two pictures differ by no more than JPEG's loss."""
    return first.size == second.size and distance(first, second) < 0.3
