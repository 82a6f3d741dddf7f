"""Write folders of default portraits, and of the artists' own drawings, for a measure of texture to compare.

    python benchmarks/hands.py DATA WORK [ARTIST...]

WORK/NAME/drawings and WORK/NAME/portraits are then given to the hand distance of docs/figures.md.
"""

import shutil
import sys
from pathlib import Path

import sketchcbr
from sketchcbr.artist.catalogue import shipped_names
from sketchcbr.learn.fs2k import STYLES, fs2k_pairs

SIDE = 400  # About the drawings' own size. The measure's face finder misses hatched faces that are much larger.


def sources(data: Path, name: str) -> tuple[list[Path], list[Path]]:
    """Return an artist's drawings, and photos that it never saw."""
    if name in STYLES:
        pairs = fs2k_pairs(data / "fs2k", name, "test")
        return [pair.sketch for pair in pairs], [pair.photo for pair in pairs]
    if name == "cuhk":
        return sorted(data.glob("cuhk/test/sketches/*")), sorted(data.glob("cuhk/test/photos/*"))
    photos = [path for path in sorted(data.glob("portraits/*.jpg")) if not path.name.startswith("group")]
    return sorted(data.glob(f"masters/{name}/*")), photos


def main(data: Path, work: Path, artists: list[str]) -> None:
    for given in artists or shipped_names():
        name, artist = Path(given).name, sketchcbr.load_artist(given)
        drawings, photos = sources(data, name.partition("-")[0])
        for side in ("drawings", "portraits"):
            (work / name / side).mkdir(parents=True, exist_ok=True)
        for n, path in enumerate(drawings):
            shutil.copy(path, work / name / "drawings" / f"{n}{path.suffix}")
        for n, path in enumerate(photos):
            try:
                portrait = sketchcbr.sketch(path, artist).image
            except sketchcbr.FaceError:
                continue
            portrait.resize((SIDE, SIDE), 1).save(work / name / "portraits" / f"{n}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
