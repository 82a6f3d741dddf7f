"""Start Chromium with a webcam that shows a photo, or a clip of frames."""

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


def launch(playwright, photo, folder, clip=None):
    """Return one window with a profile in `folder`. A new tab in it loads in half the time that a new window takes."""
    rng, still = np.random.default_rng(0), photo[: photo.shape[1] * 3 // 4]
    clip = clip or [cv2.add(still, rng.integers(0, 6, still.shape, np.uint8)) for _ in range(7)]
    frames = [cv2.cvtColor(cv2.resize(frame, (1280, 960)), cv2.COLOR_RGB2YUV_I420) for frame in clip]
    (video := folder / "camera.y4m").write_bytes(
        b"YUV4MPEG2 W1280 H960 F10:1 Ip A1:1 C420\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames)
    )
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={video}",
    ]
    return playwright.chromium.launch_persistent_context(
        folder / "profile", executable_path=CHROMIUM, args=QUIET + camera, viewport={"width": 1280, "height": 1000}
    )
