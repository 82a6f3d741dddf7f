"""Fast code against plain references, and geometry against known answers."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.stats import entropy
from skimage.feature import graycomatrix

from sketchcbr import Sampling, compiled, metrics
from sketchcbr.draw.lay import lay
from sketchcbr.draw.strokes import Strokes
from sketchcbr.geometry import blur, deform, fill, percentile, pixel_grid, ramp, remap, soft_fill, transform, warp_map
from sketchcbr.learn.selection import REGRESSORS, as_arrays, mrmr, select
from sketchcbr.marks.layers import PENS
from sketchcbr.marks.mixing import unpenned
from sketchcbr.marks.model import _pen
from sketchcbr.recall.features import describe, shared_information
from sketchcbr.recall.sampling import expected_sketch, sharpen

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@pytest.mark.skipif(sys.platform == "win32", reason="It limits the size of files.")
def test_a_kernel_is_kept_for_the_next_start_and_works_on_a_full_disk(tmp_path):
    """`compiled.py` replaces a private part of numba, which a new release might ignore."""
    (tmp_path / "start.py").write_text(
        "import resource, runpy, sys\n"
        "kernel = runpy.run_path(sys.argv[1])['kernel']\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)\n"
        "@kernel\n"
        "def twice(x): return 2 * x\n"
        "print(twice(21), twice.stats.cache_hits.total())\n"
    )
    start = [sys.executable, tmp_path / "start.py", compiled.__file__]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    said = [subprocess.check_output([*start, room], env=environment).split() for room in ("0", "999999", "0")]
    assert said == [[b"42", b"0"], [b"42", b"0"], [b"42", b"1"]]


def test_the_compiled_ramp_is_the_plain_one():
    picture = np.random.default_rng(0).random((9, 7), np.float32).T[::2]
    for low, high in ((0.2, 0.7), (0.7, 0.2)):
        np.testing.assert_allclose(ramp(picture, low, high), ramp(picture.astype(float), low, high), atol=1e-6)


@given(seeds, st.sampled_from([0.7, 3.5, 4, 7]))
def test_a_soft_fill_is_a_blurred_one_even_past_the_edge(rng, sigma):
    outline = rng.integers(-30, 130, 2) + np.array([(0, 0), (20, 3), (11, 17)])
    plain = blur(fill((101, 93), outline), sigma)
    np.testing.assert_allclose(soft_fill((101, 93), sigma, outline), plain, atol=0.005)


@given(seeds, st.integers(1, 50), st.floats(0, 100))
def test_the_quick_percentile_is_numpys(rng, count, percent):
    for values in (rng.random((count, 2), np.float32).T, rng.integers(0, 256, count, np.uint8)):
        assert percentile(values, percent) == pytest.approx(np.percentile(values, percent), abs=1e-4)


@given(seeds, st.integers(0, 4), st.sampled_from([22, 24]))
def test_the_compiled_pen_is_the_one_that_is_trained(rng, top, width):
    weight, swell = rng.random((2, 6, 6), np.float32) / 2
    band, plane = np.s_[4 * top : 4 * top + 10, :width], rng.uniform(-1, 2, (24, 24)).astype(np.float32)
    light = np.ones_like(plane[band])
    for _ in PENS:
        _pen(light, plane[band], weight, swell, top)
    plain = unpenned(
        lambda name: cv2.resize(swell if "swell" in name else weight, (24, 24)), dict.fromkeys(PENS, plane), np
    )
    np.testing.assert_allclose(light, plain[band], rtol=1e-4)


@given(seeds)
def test_moving_least_squares_keeps_similarities_and_meets_its_points(rng):
    source, points = (
        pixel_grid((3, 4)).reshape(-1, 2) * 30 + rng.normal(0, 4, (12, 2)),
        rng.uniform(-50, 150, (20, 2)),
    )
    a, b = rng.normal(1, 0.2), rng.normal(0, 0.5)
    matrix = np.array([[a, -b, 5], [b, a, -7]])
    assert deform(points, source, transform(matrix, source)) == pytest.approx(transform(matrix, points), abs=1e-3)
    target = source + rng.normal(0, 3, source.shape)
    assert deform(source, source, target) == pytest.approx(target, abs=0.01)


def test_a_warp_map_carries_pixels_with_their_points():
    source, image = np.array([[5.0, 5], [30, 8], [12, 33]]), np.zeros((41, 43), np.float32)
    image[10, 20] = 1
    assert remap(image, warp_map(source, np.add(source, (3, 2)), image.shape))[12, 23] == pytest.approx(1)


@given(seeds)
def test_nmi(rng):
    first = rng.random(500, np.float32)
    second = np.float32(first + rng.normal(0, rng.random(), 500)).clip(0, 1)
    joint = np.histogram2d(first, second, 32, [(0, 1)] * 2)[0]
    assert shared_information(first, second) == pytest.approx(
        2 - 2 * entropy(joint.ravel()) / (entropy(joint.sum(0)) + entropy(joint.sum(1))), abs=1e-4
    )


@given(seeds)
def test_the_gradient_s_direction_falls_in_its_bin(rng):
    sector = rng.integers(32)
    angle = (sector + rng.uniform(0.02, 0.98)) * np.pi / 16
    slope = np.float32(0.5 + 0.02 * pixel_grid((12, 12)) @ (np.cos(angle), np.sin(angle)))
    assert describe(slope, slope > -1, np.eye(2))[96 + sector] == pytest.approx(1)


@given(seeds, st.floats(0.7, 14))
def test_blur(rng, sigma):
    image = np.pad(np.float32(rng.random((9, 11)) > 0.5).repeat(3, 0).repeat(3, 1), rng.integers(45, 60, (2, 2)))
    plain = gaussian_filter(image, sigma)
    assert np.abs(blur(image, sigma) - plain).max() < 0.06 * plain.max()


def test_features_of_a_ramp():
    ramp = np.tile(np.linspace(0, 0.99, 40, dtype=np.float32), (40, 1))
    surf, grey, turn, context = np.split(
        describe(ramp, ramp >= 0, np.array([[0, 0], [9, 1], [8, 9], [1, 8]])), [64, 96, 128]
    )
    assert np.linalg.norm(surf) == pytest.approx(1, abs=1e-3) and surf[0::4] == pytest.approx(surf[2::4])
    assert np.abs(surf[1::2]).max() < 1e-4 and turn[[0, -1]].sum() == pytest.approx(1)
    assert grey.sum() == pytest.approx(1) and grey.max() < 0.06
    assert context.reshape(4, 8).sum(1) == pytest.approx(1, abs=1e-4) and context[:2].sum() == pytest.approx(
        1, abs=1e-4
    )


def test_the_expected_sketch_is_the_mean_of_the_best_correlated():
    rng = np.random.default_rng(0)
    photo, (photos, sketches) = (rng.random((16, 18), np.float32), rng.integers(0, 256, (2, 8, 16, 18), np.uint8))
    found = expected_sketch(photo, photos, sketches, Sampling(5, 3, 0.25))
    for y, x in np.ndindex(10, 12):
        query, places = (photo[y + 1 : y + 6, x + 1 : x + 6].ravel(), [(y + dy, x + dx) for dy, dx in np.ndindex(3, 3)])
        best = sorted(
            max(
                (np.corrcoef(query, source[v : v + 5, u : u + 5].ravel())[0, 1], target[v + 2, u + 2] / 255)
                for v, u in places
            )
            for source, target in zip(photos, sketches, strict=True)
        )
        assert found[y + 3, x + 3] == pytest.approx((best[-1][1] + best[-2][1]) / 2, abs=1e-4)


def test_analogies_restore_blurred_lines():
    drawings = np.zeros((9, 64, 64), np.uint8)
    for drawing, (a, b) in zip(drawings, np.random.default_rng(0).integers(-2, 3, (9, 2)).tolist(), strict=True):
        cv2.circle(drawing, (32 + a, 32 + b), 17, 200, 1, cv2.LINE_AA)
    truth = drawings[0] / np.float32(255)
    blurred = cv2.GaussianBlur(truth, (7, 7), 1)
    assert np.abs(sharpen(blurred, drawings[1:]) - truth).mean() < 0.6 * np.abs(blurred - truth).mean()


@pytest.mark.parametrize("name", REGRESSORS)
def test_arrays_predict_as_scikit_learn_does(name):
    rng = np.random.default_rng(0)
    x, new = rng.standard_normal((2, 300, 1 if name == "isotonic" else 4), np.float32)
    y = np.float32(np.tanh(x.sum(1)) + 0.1 * rng.standard_normal(300))
    fitted = REGRESSORS[name]().fit(x, y)
    model, intercept = as_arrays(fitted, x, y, 2.0)
    assert model.fits(x.shape[1]) and model(new) + intercept == pytest.approx(2 * fitted.predict(new), abs=1e-3)


def test_mrmr_passes_over_a_copy():
    a, b, noise = np.random.default_rng(0).standard_normal((3, 2000))
    assert mrmr(np.column_stack([noise, a, a, b]), (2 * a + b) / 5**0.5, 2) == [1, 3]


def test_selection_finds_the_law_and_a_merged_artist_keeps_no_samples():
    x, sitters = np.random.default_rng(0).standard_normal((600, 30), np.float32), np.arange(600) // 20
    chosen = select(x, 3 * x[:, 4] - x[:, 9], sitters, merged=False)
    assert chosen.name == "linear" and chosen(x) == pytest.approx(3 * x[:, 4] - x[:, 9], abs=0.05)
    assert select(x, np.tanh(2 * (x[:, 1] + x[:, 2])), sitters, merged=True).model.form != "kernel"


@given(seeds)
def test_a_stroke_lays_its_ink_once(rng):
    turn, width = np.linspace(0, rng.uniform(1, 4), 40), rng.uniform(0.8, 8)
    path = np.column_stack([50 + 30 * np.cos(turn), 50 + 30 * np.sin(turn), np.full(40, width), np.full(40, 0.5)])
    light = np.ones((100, 100), np.float32)
    lay(light, Strokes.of([path, np.add(path, (500, -900, 0, 0))]))  # The second is off the page.
    assert light.min() >= 0.499
    assert (1 - light).sum() == pytest.approx(0.5 * (30 * turn[-1] * width + np.pi * width**2 / 4), rel=0.06)


def test_scoot_texture():
    grey = np.uint8(blur(np.random.default_rng(0).random((50, 62), np.float32), 0.5) * 255)
    block = np.minimum(6 * grey[12:25, 15:31].astype(int) // 255, 5)
    counts = np.floor(0.5 + graycomatrix(block, [1], np.pi * np.array([0, -1, -2, -3]) / 4, 6)[:, :, 0].mean(-1))
    shares, (i, j) = counts / counts.sum(), np.indices((6, 6))
    assert metrics.block_texture(grey)[10:12] == pytest.approx([((i - j) ** 2 * shares).sum(), (shares**2).sum()])


@pytest.mark.parametrize(
    ("peer", "published"),
    [
        ("ca-gan", (0.578, 1.157, 0.597)),
        ("pix2pix", (0.569, 1.158, 0.596)),
        ("pcf", (0.504, 1.148, 0.613)),
        ("ans-gda", (0.469, 1.162, 0.628)),
    ],
)
def test_metrics_reproduce_the_peers_rows(data, peer, published):
    rows = [
        list(
            metrics.scores(
                *(cv2.imread(str(file), 0) for file in (data / "cuhk/peers" / peer / path.name, path))
            ).values()
        )
        for path in (data / "cuhk/test/sketches").iterdir()
    ]
    assert np.mean(rows, axis=0) == pytest.approx(published, abs=0.002)
