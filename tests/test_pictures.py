"""The examples must go on looking as they do. After a change for the better, run this file to draw them anew."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

from sketchcbr import find_sitters, load_artist, sketch
from sketchcbr.artist.catalogue import shipped_names
from sketchcbr.geometry import blur
from sketchcbr.render.sheet import contact_sheet
from sketchcbr.see.examples import EXAMPLES, example

PICTURES = Path(__file__).with_name("pictures")
ARTISTS = {name: name for name in shipped_names()} | {"v1": Path(__file__).with_name("artist-v1")}
# The masters draw only the first example, to keep the repository small.
CHOSEN = [
    (name, own) for name, own in product(EXAMPLES, ARTISTS) if name == EXAMPLES[0] or load_artist(ARTISTS[own]).paired
]
# Another processor moves single strokes, so pictures are compared by their tone and by how crisp they are.
TOLERANCE = {"tone": 0.06, "worst place": 0.12, "crispness": 0.06}


def drawn(name, artist, frame="head"):
    return sketch(find_sitters(example(name))[0], ARTISTS[artist], size=384, frame=frame).image


def path_of(name, artist):
    return PICTURES / f"{name.split()[-1].lower()}-{artist}.png"


def differences(image, reference):
    inks = [1 - np.float32(picture.convert("L")) / 255 for picture in (image, reference)]
    apart = np.abs(blur(inks[0] - inks[1], 5))
    own, usual = (np.abs(ink - blur(ink, 1)).mean() for ink in inks)
    return {
        "tone": apart.mean() / (inks[1] - inks[1].min()).mean(),
        "worst place": apart.max(),
        "crispness": abs(own / usual - 1),
    }


def excesses(image, reference):
    return {name: found for name, found in differences(image, reference).items() if found > TOLERANCE[name]}


@pytest.mark.parametrize(("name", "artist"), CHOSEN)
def test_an_example_looks_as_it_did(name, artist):
    image, reference = drawn(name, artist), Image.open(path_of(name, artist))
    assert not excesses(image, reference) and image.getpixel((0, 0)) == reference.getpixel((0, 0))


def test_the_tolerance_lets_no_damage_pass():
    reference = Image.open(path_of(EXAMPLES[0], "fine")).convert("L")
    holed = reference.copy()
    holed.paste(255, (150, 30, 190, 70))
    for damaged in (
        holed,
        reference.filter(ImageFilter.GaussianBlur(0.5)),
        reference.point(lambda grey: 255 - (255 - grey) * 0.9),
        reference.point(lambda grey: grey * 0.98),
        Image.open(path_of(EXAMPLES[0], "contour")),
    ):
        assert excesses(damaged, reference)


def test_a_version_1_artist_keeps_the_look_that_it_had_in_its_release():
    """Hair and cloth are now drawn by part, but the portrait is nearer its old self than any other hand is."""
    released = Image.open(PICTURES / "collins-v1-as-released.png")
    apart = {artist: differences(drawn(EXAMPLES[0], artist, "photo"), released)["tone"] for artist in ARTISTS}
    assert apart["v1"] == min(apart.values()) < 0.4


if __name__ == "__main__":
    for chosen in CHOSEN:
        drawn(*chosen).save(path_of(*chosen), optimize=True)
    gallery = [[sketch(example(EXAMPLES[0]), name).image] for name in shipped_names()]
    contact_sheet(gallery, shipped_names(), 420, across=4).save(PICTURES.parents[1] / "docs/styles.jpg", quality=85)
