import re
import shutil
import zipfile

from playwright.sync_api import expect
from serving import serving
from voters import add_trial, answer

from sketchcbr.study import report, studies
from sketchcbr.study.analysis import analyse
from sketchcbr.study.store import Store
from sketchcbr.study.table import read_votes, stored_votes

from .using import HOSTILE, choose, press, tab


def open_studies(page):
    tab(page, "Results")
    press(page, "For the host")
    expect(page.get_by_text("A new study")).to_be_visible()


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value


def test_a_whole_questionnaire_on_a_phone(visit, app):
    add_trial(app.store, consent=HOSTILE, completion="https://example.org/done")
    page = visit(f"{app.url}/vote/nothing")
    page.set_viewport_size({"width": 390, "height": 750})
    replies = []
    page.on(
        "response",
        lambda response: "/vote/" in response.url and replies.append(response.url.encode() + response.body()),
    )
    page.goto(f"{app.url}/vote/trial?participant=P7")
    expect(page.get_by_text(HOSTILE)).to_contain_text("Your participant code, P7, is stored")
    press(page, "I agree")
    for n in range(10):
        if n == 4:
            page.reload()
        expect(page.get_by_text(f"Question {n + 1} of 10")).to_be_visible()
        expect(page.get_by_role("button", name="Can't tell")).to_be_in_viewport()
        expect(page.locator("figcaption:visible")).to_have_text(["Left", "The artist's drawing", "Right"])
        for key in ("ArrowDown", "Control+ArrowLeft"):
            page.keyboard.press(key)
        if n == 2:
            page.get_by_role("button", name="Can't tell").dblclick()
        else:
            page.keyboard.press("t" if n == 3 else "ArrowRight")
    expect(page.get_by_role("link")).to_have_attribute("href", "https://example.org/done")
    votes = stored_votes(app.store, "trial")
    assert votes["choice"].value_counts().to_dict() == {"right": 8, "tie": 2} and set(votes["participant"]) == {"P7"}
    assert len(replies) > 40 and not re.search(b"alpha|beta", b"".join(replies))


def test_a_second_browser_goes_on_under_the_same_code(visit, app):
    add_trial(app.store, "coded")
    answer(app.store, "coded", 3, participant="P8")
    page = visit(f"{app.url}/vote/coded/?PROLIFIC_PID=p8")
    press(page, "I agree")
    expect(page.get_by_text("Question 4 of 10")).to_be_visible()


def test_an_address_without_a_study_gets_a_page(visit, app):
    page = visit(f"{app.url}/vote/nothing")
    expect(page.get_by_role("alert")).to_contain_text("no study of that name")
    for path in ("vote", "vote/", "vote/a/b"):
        page.goto(f"{app.url}/{path}")
        press(page, "the open arena", "link")
        expect(page.get_by_role("heading", name="The arena")).to_be_visible()


def test_the_arena_names_its_sketches_after_the_vote(page, app, photo):
    tab(page, "Results")
    expect(page.locator("#arena-report")).to_contain_text("no votes yet")
    tab(page, "Vote")
    press(page, "I agree")
    expect(page.get_by_role("button", name="Left")).to_be_enabled()
    with page.expect_response("**/api/arena*"):
        page.set_input_files("sketch-vote input", photo)
    expect(page.get_by_role("button", name="Left")).to_be_enabled()
    page.get_by_role("tab", name="Vote").press("ArrowRight")
    tab(page, "Vote")
    page.keyboard.press("ArrowDown")
    left, dealt = page.locator("sketch-vote #left figcaption"), []
    page.on("request", lambda request: "api/arena" in request.url and dealt.append(request))
    expect(left).to_have_text("Left")
    page.get_by_role("button", name="Left").click()
    expect(page.get_by_role("button", name="Next pair")).to_be_enabled()
    page.get_by_role("button", name="Next pair").hover()
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)  # The second half of a slow double click
    ((_, vote),) = stored_votes(app.store, "arena").iterrows()
    assert (vote["question"], vote["choice"], vote["left"]) == ("own photo", "left", left.inner_text()) and not dealt
    tab(page, "Results")
    expect(page.locator("#arena-report tr").nth(1).locator("td")).to_have_text(["1.", vote["left"], "1", "0", "0"])
    expect(page.locator("#arena-report")).not_to_contain_text(re.compile("interval|Bradley|%"))


def test_the_host_unlocks_the_page_and_creates_a_study(page, app, pairs, tmp_path):
    add_trial(app.store, "a-first")
    tab(page, "Results")
    press(page, "For the host")
    expect(page.get_by_text("open the link that the app printed")).to_be_visible()
    for secret, reply in (("guess", "not the host secret"), (f"{app.url}/#secret={app.secret}", "A new study")):
        page.get_by_placeholder("Host secret").fill(secret)
        press(page, "Unlock")
        expect(page.get_by_text(reply)).to_be_visible()
    page.get_by_label("Study name").fill("made")
    page.get_by_label("Questions").fill("3")
    press(page, "Create the study")
    expect(created := page.locator("#study-created")).to_have_text("Add a zip of held-out pairs.")
    shutil.copytree(pairs, tmp_path / "zip/held-out")
    for name in ("pix2pix", "cbr"):
        shutil.copytree(pairs / "sketches", tmp_path / "zip/results" / name)
    page.set_input_files(
        "#study-zip input[type=file]", shutil.make_archive(tmp_path / "pairs", "zip", tmp_path / "zip")
    )
    expect(page.locator("#study-zip .file-preview")).to_be_visible()
    for specs, reply in (
        ("bold, pix", "folders are held-out/photos, held-out/sketches, results/cbr, results/pix2pix"),
        ("bold, cbr", "write ./cbr for the folder"),
        ("bold, ./cbr, results/pix2pix", "Created made: 3 questions on bold, cbr, pix2pix."),
    ):
        page.get_by_label("What to compare").fill(specs)
        press(page, "Create the study")
        expect(created).to_contain_text(reply)
    assert all(own["cbr"] == own["pix2pix"] for own in studies.stored_pictures(app.store, "made", 3).values())
    expect(page.get_by_role("combobox", name="Study")).to_have_value("made")
    expect(created.get_by_role("img")).to_be_visible()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    created.get_by_role("button", name="Copy the link").click()
    expect(created).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{app.url}/vote/made"


def test_of_two_studies_the_chosen_one_is_read_exported_closed_and_reopened(host, app):
    for name, more in (("one", ()), ("two", ["gamma", HOSTILE])):
        add_trial(app.store, name, more=more)
        for _ in range(2):
            answer(app.store, name)
    open_studies(host)
    shown, standing, charts = host.locator("#study-report"), host.locator("#study-standing"), []
    for name in ("one", "two"):
        choose(host, "Study", name)
        expect(standing).to_contain_text(f"{name} is open, with 20 votes")
        expect(shown.get_by_role("img")).to_have_count(0)
        press(host, "Read results")
        expect(shown).to_contain_text(f"{name}: 20 votes, 2 voters")
        charts.append(shown.get_by_alt_text("Chart of the questions").get_attribute("src"))
    expect(shown).to_contain_text(HOSTILE)
    assert charts[0] != charts[1]
    answer(app.store, "one")
    choose(host, "Study", "one")
    expect(standing).to_contain_text("one is open, with 30 votes")
    with host.expect_request(lambda request: ',"one"]' in (request.post_data or "")):  # What follows the report
        press(host, "Read results")
        choose(host, "Study", "two")  # Before it has come
    expect(standing).to_contain_text("two is open")
    expect(shown).to_be_empty()
    host.get_by_role("button", name="Close the study").dblclick()
    press(host, "Keep it open")
    expect(host.get_by_role("button", name="Close two")).to_be_hidden()
    assert not studies.list_studies(app.store)["two"]
    press(host, "Close the study")
    host.get_by_role("button", name="Close two").dblclick()
    expect(standing).to_have_text("two is closed, with 20 votes.")
    expect(host.get_by_role("combobox", name="Study")).to_have_value("two")
    assert [name for name, closed in studies.list_studies(app.store).items() if closed] == ["two"]
    saved = download(host, "Export CSV")
    assert saved.suggested_filename == "two.csv" and set(read_votes(saved.path())["study"]) == {"two"}
    saved = download(host, "Export figures")
    with zipfile.ZipFile(saved.path()) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    assert saved.suggested_filename == "two-figures.zip"
    assert files == report.paper_files(analyse(stored_votes(app.store, "two")), "two")  # As the command writes them
    press(host, "Reopen")
    expect(standing).to_contain_text("two is open")


def test_a_space_takes_the_secret_that_was_set_asks_no_outside_host_and_loses_no_vote_at_a_stop(visit, hub, tmp_path):
    add_trial(store := Store(f"sqlite:///{tmp_path}/data/votes.db"))
    space = {"SYSTEM": "spaces", "SPACE_ID": "ada/app", "GRADIO_SERVER_NAME": "127.0.0.1"}
    with serving(tmp_path, SKETCHCBR_HOST_SECRET="Sésame, ouvre-toi", SKETCHCBR_DATASET="ada/votes", **space) as app:
        tab(host := visit(app.url), "Artists")
        host.get_by_placeholder("Host secret").fill(app.secret)
        host.keyboard.press("Enter")
        expect(host.get_by_role("button", name="Check the drawings")).to_be_visible()
        assert not host.locator("link[href*='fonts.'], #huggingface-space-header").count()
        open_studies(host)
        expect(host.locator("#studies")).to_contain_text(re.compile(r"last saved at \d\d:\d\d:\d\d UTC .* ada/votes"))
        expect(host.locator("#study-standing")).to_contain_text("A private Space answers voters with 404")
        host.close()
        answer(store)
    assert sum(content.count(b'"choice":"left"') for content in hub.files("ada/votes").values()) == 10
    assert "secret" not in (tmp_path / "log").read_text()
