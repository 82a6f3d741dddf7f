"""The most memory that the server takes under its heaviest work. Linux only, as it reads the kernel's own peak.

python benchmarks/peak.py DATA [first]

DATA holds portraits/. With `first`, the server compiles its drawing code, as at its very first start.
"""

import itertools
import json
import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from PIL import Image, ImageOps

from sketchcbr.see.sitter import MAX_FACES
from sketchcbr.ui.sketch_actions import ACTION_HEADER
from sketchcbr.ui.visit import VISIT_HEADER

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import serving

HEIC = {"tile_size": 512, "chroma": 420, "quality": 40, "enc_params": {"preset": "ultrafast"}}
FILES = {  # Each is near the largest of its kind that the server takes, or just past it.
    "phone.heic": ((8064, 6048), HEIC),
    "large.png": ((6400, 4800), {"compress_level": 1}),
    "large.webp": ((6400, 4800), {"method": 0}),
    "large.avif": ((4800, 3600), {"speed": 10}),
    "large.jpg": ((12600, 9400), {}),
    "unreduced.jpg": ((3990, 3990), {}),
    "refused.webp": ((12600, 9400), {"method": 0, "quality": 0}),
    "phone.jpg": ((3024, 4032), {}),
    "frame.jpg": ((640, 480), {}),
}


class Visitor:
    def __init__(self, app) -> None:
        self.client = httpx.Client(base_url=f"{app.url}/page", headers={VISIT_HEADER: uuid.uuid4().hex}, timeout=900)
        self.turns = itertools.count()

    def act(self, do: str, photo: Path | None = None, **more) -> Visitor:
        action = {"do": do, "turn": next(self.turns), "controls": {"artist": "fine"} | more} | more
        reply = self.client.post(
            "sketch", headers={ACTION_HEADER: json.dumps(action)}, content=photo and photo.read_bytes()
        )
        if problem := reply.raise_for_status().json()["problem"]:
            print(f"  refused: {problem}")
        return self

    def film(self, frame: Path) -> None:
        for _ in range(10):
            self.client.post("frame", params={"artist": "fine"}, content=frame.read_bytes()).raise_for_status()


def make_files(portraits: Path, folder: Path) -> None:
    for name, (size, options) in FILES.items():
        source = "braids-smile" if name in ("phone.jpg", "frame.jpg") else "group-large"
        ImageOps.pad(Image.open(portraits / f"{source}-01.jpg"), size).save(folder / name, **options)
    crowd, group = Image.new("RGB", (3000, 1500)), Image.open(portraits / "group-large-01.jpg").resize((1500, 1500))
    for left in (0, 1500):
        crowd.paste(group, (left, 0))
    crowd.save(folder / "crowd.jpg")


def trial(app, portraits: Path, folder: Path) -> None:
    """One server goes through all of it, so that each part meets what the earlier ones left behind."""
    facts = Path(f"/proc/{app.pid}")

    def at_once(what: str, *works) -> None:
        (facts / "clear_refs").write_text("5")  # The peak starts anew.
        with ThreadPoolExecutor(len(works)) as pool:
            list(pool.map(lambda work: work(), works))
        status = dict(line.split(":", 1) for line in (facts / "status").read_text().splitlines())
        peak, now = (int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmHWM", "VmRSS"))
        print(f"{what}: {peak:.0f} MB, then {now:.0f} MB", flush=True)

    def upload(name: str | Path, **controls):
        return lambda: Visitor(app).act("upload", folder / name, **controls)

    def save(**controls):
        return lambda: upload("phone.jpg")().act("save", **controls)

    def everyone(name: str | Path, suffix: str):
        return lambda: upload(name)().act("choose", faces=list(range(MAX_FACES))).act("save", suffix=suffix)

    cameras = [lambda: Visitor(app).film(folder / "frame.jpg")] * 2
    at_once("The first sketches", lambda: [upload("phone.jpg", method=m)() for m in ("portrait", "lines", "cbr")])
    at_once("24 visitors and two cameras", *[upload("phone.jpg", frame="photo")] * 24, *cameras)
    at_once("Three 48-megapixel HEICs", *[upload("phone.heic")] * 3)
    at_once("Two 119-megapixel WebPs", *[upload("refused.webp")] * 2)
    large = ("phone.heic", "large.png", "large.webp", "large.avif", "large.jpg", "unreduced.jpg")
    at_once("The largest of each kind, and two cameras", *map(upload, large), *cameras)
    downloads = [save(size=4096), save(size=4096, suffix="svg"), save(suffix="gif"), save(suffix="gif")]
    at_once("Large downloads", *downloads, save(method="filter"), save(method="filter", size=4096))
    for name, photo in (("19", portraits.resolve() / "group-large-01.jpg"), ("38", "crowd.jpg")):
        at_once(f"Two pages of about {name} faces", *[everyone(photo, "png")] * 2)
        at_once("The same as an SVG", everyone(photo, "svg"))


def main() -> None:
    portraits = Path(sys.argv[1], "portraits")
    with tempfile.TemporaryDirectory() as name:
        make_files(portraits, folder := Path(name))
        cache = {"NUMBA_CACHE_DIR": str(folder / "compiled")} if "first" in sys.argv[2:] else {}
        with serving(folder / "app", **cache) as app:
            trial(app, portraits, folder)


if __name__ == "__main__":
    main()
