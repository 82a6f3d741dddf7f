import pytest
from browsing import CHROMIUM, launch
from playwright.sync_api import expect, sync_playwright
from serving import Proxy, serving

from sketchcbr.study.store import Store

expect.set_options(timeout=60_000)
OWN = ("http://127.0.0.1:", "data:", "blob:")
# The app, in which learning waits for as long as there is a file of the given name.
HOLDABLE = """
import itertools, os, sys, time
from sketchcbr.ui import server, teach_state

def held(files, card, merge, progress, show, teach=teach_state.teach):
    for count in itertools.count():
        if not os.path.exists(sys.argv[1]):
            return teach(files, card, merge, progress, show)
        progress("Held", count, 10_000)
        time.sleep(0.1)

teach_state.teach = held
server.serve()
"""


@pytest.fixture(scope="package")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    with serving(folder, ["-c", HOLDABLE, folder / "hold"]) as process:
        process.store = Store(f"sqlite:///{process.folder}/data/votes.db")
        yield process
    assert "Traceback" not in (process.folder / "log").read_text()


@pytest.fixture(scope="package")
def browser(astronaut, tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield launch(playwright, astronaut, tmp_path_factory.mktemp("camera"))


@pytest.fixture
def visit(browser):
    """Open an address in a tab of its own. No page may raise a dialog or an error, or ask another host."""
    trouble = []

    def open_page(url, window=browser):
        page = window.new_page()
        page.set_default_timeout(60_000)
        page.on("request", lambda request: request.url.startswith(OWN) or trouble.append(request.url))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.goto(url)
        page.wait_for_selector("#samples style, body > sketch-vote", state="attached", timeout=180_000)
        return page

    yield open_page
    for page in browser.pages[1:]:  # The first keeps the window open.
        page.evaluate("localStorage.clear()")
        page.close()
    browser.clear_permissions()
    assert not trouble


@pytest.fixture
def phone(browser, visit, app):
    window = browser.browser.new_context(viewport={"width": 390, "height": 664}, is_mobile=True, has_touch=True)
    yield visit(app.url, window)
    window.close()


@pytest.fixture
def page(visit, app):
    return visit(app.url)


@pytest.fixture
def host(visit, app):
    """A page that was opened by the link which the app printed."""
    return visit(f"{app.url}/#secret={app.secret}")


@pytest.fixture
def proxy(app):
    yield (proxy := Proxy(app))
    proxy.close()
