"""How well the parser sees, on pictures that it was never trained on.

    python benchmarks/parts.py DATA

DATA holds heads/, portraits/ and fs2k/. `heads.json` has two sets of points in hard heads that are set aside,
and says which sitters have dark skin. All is model-labelled, and the points before any was parsed. Misses among
the first "points" have guided the training; the "fresh points", in other photos, have not.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from sketchcbr import FaceError, find_sitters
from sketchcbr.learn.parser.photos import set_aside
from sketchcbr.see.photo import load_photo
from sketchcbr.see.sitter import locate

LABELS = json.loads(Path(__file__).with_name("heads.json").read_text())


def points(heads: Path, chosen: str) -> dict[str, list[bool]]:
    """Return whether each point is right, by part, by skin tone and in all."""
    right = defaultdict(list)
    for name, labelled in LABELS[chosen].items():
        sitter = next(locate(load_photo(heads / "faces" / f"{name}.jpg")))
        parts, tone = sitter.parts, "dark skin" if name in LABELS["dark skin"] else "other skin"
        for part, places in labelled.items():
            for x, y in places:
                found = max(parts, key=lambda candidate: parts[candidate][y, x])
                for group in ("all", tone, part):
                    right[group].append(found == part)
                if found != part:
                    print(f"{name} at {x}, {y}: {found}, not {part}", file=sys.stderr)
    return right


def has_sitter(path: Path) -> bool:
    try:
        return bool(find_sitters(path, limit=1))
    except FaceError:
        return False


def main(data: Path) -> None:
    for chosen in ("points", "fresh points"):
        for group, right in sorted(points(data / "heads", chosen).items(), key=lambda item: -len(item[1])):
            print(f"{chosen}, {group}: {sum(right)} of {len(right)}, {np.mean(right):.1%}")
    empty = [path for path in sorted(data.glob("heads/no-face/*")) if set_aside(path)]
    print(f"A sitter in {len(empty)} pictures of no one:", [path.name for path in empty if has_sitter(path)])
    for pattern in ("portraits/*.jpg", "heads/faces/*0.jpg", "fs2k/photo/*/*"):
        faces = [(path, next(locate(load_photo(path)), None)) for path in sorted(data.glob(pattern))]
        lost = [path.name for path, sitter in faces if sitter and not sitter.is_person]
        print(f"Taken for no person, of {len(faces)} in {pattern}:", lost)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
