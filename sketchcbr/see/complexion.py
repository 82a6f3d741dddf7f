"""How dark a sitter's skin is, whatever the exposure."""

import numpy as np

from sketchcbr.geometry import fill, percentile, ramp
from sketchcbr.see import landmarks
from sketchcbr.see.observe import observe
from sketchcbr.see.view import View, per_view, skin_colour

BESIDE_WHITES = (0.85, 0.5)  # The skin's brightness over that of the eyes' whites and teeth, from fair to dark
IN_PHOTO, SURELY = (0.3, 0.5), (0.62, 0.8)  # Its darkness in the photo that bears this out, and that needs no whites


@per_view
def complexion(view: View) -> float:
    """Return from 0 for fair skin to 1 for dark. A dim photo darkens the whites too, so they are the measure."""
    seen = observe(view)
    darkness = np.average(seen.texture.darkness, weights=seen.face * seen.parts.skin * (1 - seen.features) + 1e-9)
    openings = fill(view.shape, *(view.mesh[outline] for outline in (*landmarks.EYES, landmarks.MOUTH))) > 0.9
    whites = percentile(view.rgb[openings].mean(1), 92) if openings.any() else 0
    beside = skin_colour(view.rgb, view.mesh).mean() * 0.92 / (whites + 1)  # Its points are a little better lit.
    return float(max(ramp(beside, *BESIDE_WHITES) * ramp(darkness, *IN_PHOTO), ramp(darkness, *SURELY)))
