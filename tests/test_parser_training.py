"""`train-guide`, and the parts of `train-parser` that need no download."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from sketchcbr.geometry import pixel_grid, resample, shrunk
from sketchcbr.learn.head import shipped_trunk
from sketchcbr.learn.parser.photos import LABELS, read_head, set_aside, training_photos
from sketchcbr.network.layout import read_network
from sketchcbr.see.parser import KINDS, PARTS


@pytest.fixture(scope="module")
def teacher():
    pytest.importorskip("torch", reason='PyTorch is missing; pip install ".[trunk]"')
    from sketchcbr.learn.parser import teacher

    return teacher


def test_nothing_that_is_set_aside_is_labelled_or_trained_on(data):
    people, others = training_photos(data / "heads", data / "fs2k")
    assert not any(set_aside(path) for path in (*people.values(), *others) if "heads" in path.parts)
    assert set(json.loads(LABELS.read_bytes())) <= set(people)


def test_scenes_keep_their_labels_on_their_pictures(teacher, photo, sitter):
    """The teacher's coarse patches are stood in for by the shipped parser's own answer."""
    from sketchcbr.learn.parser.scene import Stock
    from sketchcbr.learn.parser.scenes import make_scene
    from sketchcbr.see import landmarks

    head = read_head(photo)
    truth = np.dstack([resample(own, head.from_photo, head.rgb.shape) for own in sitter.parts.values()])
    patches = np.dstack([shrunk(own, teacher.PATCH) for own in np.moveaxis(truth, 2, 0)])
    labelled = teacher.sharpened(head, patches, np.eye(len(KINDS))[0])
    assert (labelled.labels[..., 0] == truth.argmax(2)).mean() > 0.93
    labelled.labels[-80:, :80, 0], labelled.labels[-40:, -40:, 0] = PARTS.index("hand"), PARTS.index("tongue")
    stock, rng = Stock([labelled], [head.rgb[:90, :90]]), np.random.default_rng(0)
    stock.scarves = [0]  # Her collar stands in for one.
    made = [make_scene(stock, 192, rng) for _ in range(120)]
    between_the_brows = [PARTS[s.parts[*s.mesh[9, ::-1].astype(int)]] for s in made if s.human]
    assert between_the_brows.count("skin") > 0.8 * len(between_the_brows) and "background" not in between_the_brows
    masked = [s for s in made if (s.parts == PARTS.index("mask")).any()]
    assert masked and all(s.parts[*s.mesh[landmarks.MOUTH[5], ::-1].astype(int)] != PARTS.index("skin") for s in masked)
    assert {float(s.weight.max()) for s in made if not s.human} == {0}


def test_the_teacher_takes_what_a_frame_encloses_for_glasses(teacher, photo):
    head, glasses = read_head(photo), PARTS.index("glasses")
    pupils = np.rint(head.mesh[[468, 473]]).astype(int)
    rings = np.abs(np.linalg.norm(pixel_grid(head.rgb.shape)[..., None, :] - pupils, axis=3) - 24) < 6
    for frame, behind in ((rings.any(2), glasses), (rings[..., 0], PARTS.index("skin"))):  # One rim is no pair.
        chances = np.eye(len(PARTS), dtype=np.float32)[np.where(frame, glasses, PARTS.index("skin"))]
        parts = teacher.sharpened(head, chances, np.zeros(len(KINDS))).labels[..., 0]
        assert list(parts[*pupils.T[::-1]]) == [behind, behind]
        assert parts[*head.mesh[4, ::-1].astype(int)] == PARTS.index("skin")


def test_train_guide_refuses_a_folder_without_pairs_and_then_trains_a_trunk(teacher, command, photo):
    Path("anno_train.json").write_text(json.dumps([{"image_name": f"all/{name}", "style": 0} for name in "ab"]))
    status, _, err = command("train-guide", ".", "--steps", "1")
    assert status == 1 and "0 usable pairs" in err
    for kind, name in product(("photo", "sketch"), "ab"):
        Path(kind, "all").mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, Path(kind, "all", name + photo.suffix))
    assert command("train-guide", ".", "--steps", "1")[0] == 0
    assert read_network(Path("trunk.npz")).outputs == shipped_trunk().outputs
