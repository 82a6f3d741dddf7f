"""Read the FS2K data set (Fan et al. 2022) as it is downloaded."""

import json
from pathlib import Path

from sketchcbr.errors import TrainingError
from sketchcbr.learn.pairs import PairFiles

STYLES = {  # In the order of the annotations' `style`
    "contour": "Clean, light outlines and hair in a few strands.",
    "bold": "Dark, forceful lines with hatched shadows.",
    "fine": "Thin pencil lines and closely drawn hair.",
}
CREDIT = "Fitted to FS2K (Fan, Huang, Zheng, Liu, Qin and Van Gool, 2022), drawn by professional artists."
TERMS = "FS2K's repository, github.com/DengPingFan/FS2K, is MIT-licensed and states no separate image terms."


def fs2k_pairs(root: Path, style: str, split: str = "train") -> list[PairFiles]:
    """Return one style's pairs of the "train" or "test" split."""
    annotations = root / f"anno_{split}.json"
    if not annotations.is_file() or style not in STYLES:
        raise TrainingError(f"Give the FS2K folder that holds {annotations.name}, and one of {', '.join(STYLES)}.")
    files = {path.with_suffix(""): path for path in root.glob("*/*/*")}  # Both .jpg and .png occur.
    pairs = []
    for row in json.loads(annotations.read_bytes()):
        name = row["image_name"]
        photo = files.get(root / "photo" / name)
        sketch = files.get(root / "sketch" / name.replace("photo", "sketch").replace("image", "sketch"))
        if row["style"] == list(STYLES).index(style) and photo and sketch:
            pairs.append(PairFiles(name.replace("/", "-"), photo, sketch))
    return pairs
