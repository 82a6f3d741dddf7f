"""Start Chromium with a webcam that shows a photo."""

import shutil

import cv2
import numpy as np

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # A request to any other host is seen, but never made.
    "--no-first-run",
]


def launch(playwright, photo, folder):
    """Return one window with a profile in `folder`. A new tab in it loads in half the time that a new window takes."""
    rng, frame = np.random.default_rng(0), cv2.resize(photo[: photo.shape[1] * 3 // 4], (640, 480))
    frames = [
        cv2.cvtColor(cv2.add(frame, rng.integers(0, 6, frame.shape, np.uint8)), cv2.COLOR_RGB2YUV_I420)
        for _ in range(13)
    ]
    (video := folder / "camera.y4m").write_bytes(
        b"YUV4MPEG2 W640 H480 F15:1 Ip A1:1 C420\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames)
    )
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={video}",
    ]
    return playwright.chromium.launch_persistent_context(
        folder / "profile", executable_path=CHROMIUM, args=QUIET + camera, viewport={"width": 1280, "height": 1000}
    )
