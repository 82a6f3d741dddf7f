import hashlib
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sketchcbr import ArtistError, load_artist, pipeline, sketch
from sketchcbr.artist.catalogue import DEFAULT_ARTIST, listed_names, shipped_names
from sketchcbr.artist.folder import arrays_name, public_files, save_artist
from sketchcbr.compare import contenders
from sketchcbr.options import METHODS

VERSION_1 = Path(__file__).parent / "artist-v1"


@pytest.fixture(scope="module", params=[1, 2])
def parts(request, tmp_path_factory):
    """The card and the arrays of one artist, in each format."""
    folder = VERSION_1
    if request.param == 2:
        save_artist(load_artist(VERSION_1), folder := tmp_path_factory.mktemp("format-2"))
    return (folder / "artist.json").read_text(), dict(np.load(next(folder.glob("*.npz"))))


def written(folder, card, arrays):
    """Write an artist whose checksum is right, as a stranger could."""
    np.savez(packed := io.BytesIO(), **arrays)
    card["sha256"] = hashlib.sha256(packed.getvalue()).hexdigest()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / arrays_name(card["sha256"])).write_bytes(packed.getvalue())
    (folder / "artist.json").write_text(json.dumps(card))
    return folder


def refused_or_drawn(folder, sitter):
    try:
        artist = load_artist(folder)
    except ArtistError as error:
        assert "\n" not in str(error)
    else:
        assert all(
            sketch(sitter, artist, method=method, size=64).image.size == (64, 64)
            for method in ("portrait", "cbr", "lines")
        )


def test_shipped_artists_are_merged_small_and_credited():
    assert {"bold", "contour", "fine", DEFAULT_ARTIST} <= set(shipped_names()) and listed_names() == []
    for name in shipped_names():
        artist = load_artist(name)
        assert artist.cases.counts.min() >= 8 and (artist.cases.counts.sum(0) == len(artist.card.fingerprints)).all()
        assert all(
            m.model.form != "kernel"
            for models in artist.published + artist.guided
            for m in (models.gain, models.weight)
        )
        assert sum(map(len, public_files(artist).values())) <= 4_000_000 and artist.card.terms
        assert "FS2K" in artist.card.credit if artist.paired else "after" in artist.card.credit.lower()


def test_without_an_artist_the_methods_that_need_pairs_use_fine(drawn_artist, sitter, photo, command, monkeypatch):
    lone, shipped = load_artist(drawn_artist), pipeline.shipped_artist
    monkeypatch.setattr(pipeline, "DEFAULT_ARTIST", "lone")
    for module in (pipeline, contenders):
        monkeypatch.setattr(module, "shipped_artist", lambda name: lone if name == "lone" else shipped(name))
    drew = [sketch(sitter, method=method, size=64).artist.name for method in METHODS]
    assert drew == ["drawn", "fine", "fine", "fine", "drawn"]
    assert command("draw", photo, "--method", "cbr", "--size", 64)[0] == 0
    for specs, name in ((["portrait", "filter"], "drawn"), (["portrait", "lines"], "fine")):
        assert {own.source.name for own in contenders.read_contenders(specs)} == {name}


@settings(max_examples=50)
@given(st.randoms(), st.sampled_from(["drop", "cut", "empty", "type", "rank", 0, -1, 299, 10**6, 2**31 - 1, np.nan]))
@pytest.mark.filterwarnings("ignore")
def test_any_changed_array_is_refused_or_harmless(parts, sitter, tmp_path_factory, chance, change):
    arrays = dict(parts[1])
    kind = chance.choice(sorted({name.split(".")[-1] for name in arrays}))
    name = chance.choice([name for name in arrays if name.endswith(kind)])
    array = arrays.pop(name).copy()
    if not isinstance(change, str):
        array.flat[chance.randrange(array.size)] = np.array(change).astype(array.dtype)
    if change != "drop":
        arrays[name] = {"cut": array[:-1], "empty": array[:0], "type": array.astype(object), "rank": array[None]}.get(
            change, array
        )
    refused_or_drawn(written(tmp_path_factory.getbasetemp() / "changed", json.loads(parts[0]), arrays), sitter)


@given(st.randoms(), st.sampled_from([None, -1, 0, 1e300, float("nan"), "../../x", [], {}, True, "artist.mix"]))
def test_any_changed_card_is_refused_or_harmless(parts, sitter, tmp_path_factory, chance, value):
    parent = card = json.loads(parts[0])
    key = "artist"
    while isinstance(parent[key], dict | list) and parent[key] and chance.random() < 0.9:
        parent = parent[key]
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    parent[key] = value
    refused_or_drawn(written(tmp_path_factory.getbasetemp() / "changed", card, parts[1]), sitter)


def test_a_tree_that_loops_is_refused(parts, tmp_path):
    name = next(name for name in parts[1] if name.endswith("links"))
    with pytest.raises(ArtistError, match="regressor"):
        load_artist(written(tmp_path / "a", json.loads(parts[0]), parts[1] | {name: np.zeros_like(parts[1][name])}))
