"""Example photos. Both are in the public domain and come with the dependencies."""

from functools import cache

import numpy as np

from sketchcbr.see.photo import load_photo

EXAMPLES = ("Eileen Collins", "Grace Hopper")


@cache
def example(name: str = EXAMPLES[0]) -> np.ndarray:
    from matplotlib import cbook
    from skimage import data

    return (
        data.astronaut() if name == EXAMPLES[0] else load_photo(str(cbook.get_sample_data("grace_hopper.jpg", False)))
    )
