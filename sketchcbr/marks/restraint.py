"""What no hand may do to a sitter, however well it would match the texture of a small scan.

It is applied after practice. A network that practised under it would make up for it with harsher marks nearby.
"""

from collections.abc import Mapping

import numpy as np

from sketchcbr.geometry import blur, ramp
from sketchcbr.marks.layers import SHADERS
from sketchcbr.marks.mixing import FIRM

SMOOTH = 0.5  # How much of the grain is kept off the face, the hair and the lines, which it would fray
MOTTLE = 0.25  # How much is kept of the photo's own unevenness on skin and beard
LIDS = 0.6  # How much firmer a pencil draws the lines of the eyes, having lost the strokes around them
PATCH = (0.1, 0.04)  # The mean tone around that is shade, and that is a lone patch, on which strokes look like dirt
HAIRLINE, FINER = 0.65, 0.45  # How much paler a pencil draws it, and the fine pixels that a scan added to each line
INK = 0.5  # An inkier hand cannot rub, so it hatches everywhere.


def restrained(weights: dict[str, np.ndarray], cues: Mapping[str, np.ndarray], inky: float) -> dict[str, np.ndarray]:
    """Return the network's weights with clean skin, glasses and lines. Both are at half the canvas's resolution."""
    glasses, hair = ramp(blur(cues["glasses"], 0.8), 0.1, 0.5), cues["hair"]
    bare = ramp(blur(np.maximum(hair, cues["brows"] ** 2), 0.7), 0.5, 0.15) * (1 - cues["lips"])
    skin, around = bare * cues["face"], ramp(blur(cues["eyes"] + cues["brows"] + cues["nose"], 1.8), 0.02, 0.25)
    plain = skin * (1 - np.maximum(cues["eyes"], cues["nose"]))
    beard = (1 - MOTTLE) * ramp(hair, 0.1, 0.4) * cues["face"]
    kept = {"creases": 1 - np.maximum(plain, beard), "relief": 1 - np.maximum((1 - MOTTLE) * plain, beard)}
    kept["lines"] = 1 + LIDS * ramp(blur(cues["eyes"], 1), 0.1, 0.5) * (1 - cues["hollows"]) * (1 - inky)
    kept["grain"] = (
        (1 - SMOOTH * np.maximum(hair, 0.4 * skin)) * (1 - SMOOTH * cues["lines"].clip(0, 1)) * (1 - glasses)
    )
    if inky < INK:
        patch = ramp(blur(skin * cues["tone"] ** 2 / 4, 3), *PATCH)
        kept |= dict.fromkeys(SHADERS, 1 - np.maximum.reduce([bare * around, skin * patch, glasses]))
        forehead = ramp(blur(bare * cues["person"] * (1 - cues["cloth"]), 1.5), 0.1, 0.3)
        hairline = ramp(blur(hair, 1.5), 0.05, 0.25) * forehead * (1 - around)
        kept |= {name: kept.get(name, 1) * (1 - HAIRLINE * hairline * (1 - cues["jaw"])) for name in (*FIRM, "lines")}
        weights = weights | {f"{name} swell": weights[f"{name} swell"] - FINER for name in FIRM}
    halo = weights["halo"] + plain * (1 - cues["jaw"]) * (weights["tone"] - weights["halo"])  # No pale rim on a wrinkle
    return weights | {name: weights[name] * share for name, share in kept.items()} | {"halo": halo}
