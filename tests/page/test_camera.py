import base64
import io

from PIL import Image
from playwright.sync_api import expect

from sketchcbr import sketch

from .using import distance, press, same, shown, tab

WATCH = """() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.tracks = [];
    navigator.mediaDevices.enumerateDevices = async () => [{kind: "videoinput"}, {kind: "videoinput"}];
    navigator.mediaDevices.getUserMedia = async wishes => {
        const stream = await ask(wishes), [track] = stream.getTracks(), settings = track.getSettings.bind(track);
        track.getSettings = () => ({...settings(), facingMode: wishes.video.facingMode});  // As a phone's does
        tracks.push(...stream.getTracks());
        return stream;
    };
}"""
BLANK = """() => {
    const canvas = Object.assign(document.createElement("canvas"), {width: 640, height: 480});
    setInterval(() => canvas.getContext("2d").fillRect(0, 0, 640, 480), 100);
    navigator.mediaDevices.getUserMedia = async () => canvas.captureStream();
}"""
PREVIEW = """async () => {
    const image = document.querySelector("#preview img"), canvas = document.createElement("canvas");
    while (!image.complete) await new Promise(done => setTimeout(done, 5));
    Object.assign(canvas, {width: image.naturalWidth, height: image.naturalHeight});
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""
RUNNING = "tracks.filter(track => track.readyState === 'live').map(track => track.getSettings().facingMode)"


def start(page):
    tab(page, "Live")
    press(page, "Start the camera")
    expect(page.locator("#preview img")).to_be_visible()


def test_the_snapshot_preview_and_portrait_agree_and_the_camera_ends_however_the_visitor_stops(page, sitter):
    frames = []
    page.evaluate(WATCH)
    page.on("request", lambda request: "/page/frame" in request.url and frames.append(request))
    page.get_by_role("button", name="Camera", exact=True).click()
    page.wait_for_function("document.querySelector('#photo video').currentTime > 0.3")
    press(page, "Take the photo")
    pictures = [shown(page)]
    for name, role in (("Stop", "button"), ("Vote", "tab"), ("Draw the full portrait", "button")):
        start(page)
        assert page.evaluate("tracks.at(-1).getSettings().width") == 640
        pictures.append(Image.open(io.BytesIO(base64.b64decode(page.evaluate(PREVIEW)))))
        press(page, name, role)
        expect(page.locator("#preview p")).to_have_text("The camera is off.")
        sent = len(frames)
        page.wait_for_timeout(300)
        assert len(frames) == sent and set(page.evaluate("tracks.map(track => track.readyState)")) == {"ended"}
    expect(page.locator("#stage img")).to_be_visible()
    assert page.evaluate("createImageBitmap(sketchcbr.sketch.history[0].file).then(photo => photo.width)") == 1280
    truth = sketch(sitter).image
    for picture in (*pictures, shown(page)):
        assert distance(picture, truth) < distance(picture, truth.transpose(Image.Transpose.FLIP_LEFT_RIGHT))


def test_a_phone_mirrors_its_front_camera_alone_and_keeps_the_portrait_if_no_face_is_in_view(phone):
    phone.evaluate(WATCH)
    picture = phone.locator("#preview img")
    start(phone)
    expect(picture).to_be_in_viewport(ratio=0.95)
    for button, facing, scale in (
        ("Switch camera", "environment", "none"),
        ("Switch camera", "user", "-1 1"),
        ("Mirror", "user", "none"),
    ):
        press(phone, button)
        expect(picture).to_have_css("scale", scale)
        assert phone.evaluate(RUNNING) == [facing]
    press(phone, "Draw the full portrait")
    expect(phone.locator("#stage img")).to_be_in_viewport(ratio=1)
    before = shown(phone)
    tab(phone, "Live")
    phone.evaluate(BLANK)
    press(phone, "Start the camera")
    with phone.expect_response(lambda response: response.status == 204):
        expect(phone.locator("#preview")).to_contain_text("Looking for your face")
    press(phone, "Draw the full portrait")
    expect(phone.locator("#live-problem")).to_contain_text("No face")
    tab(phone, "Sketch")
    assert same(shown(phone), before)
