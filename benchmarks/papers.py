"""Draw our counterparts of Jin et al.'s Figs. 6 to 13 and Chen et al.'s Figs. 7 and 8, as PDF and PNG.

    python benchmarks/papers.py PAIRS OUTPUT

Three pairs are held out and shown, and an artist is trained on the rest. The figures show the sitters' faces.
"""

import sys
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from unittest import mock

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.model_selection import GroupKFold

from sketchcbr import Sampling, SketchError
from sketchcbr.artist.model import Card
from sketchcbr.cli.artists import bars, opened, tell
from sketchcbr.compare.evaluate import check_pairs
from sketchcbr.draw.exaggerate import convex_weights
from sketchcbr.files import save_bytes
from sketchcbr.geometry import blur, pixel_grid, remap, similarity, transform, warp_map
from sketchcbr.learn import retrieval
from sketchcbr.learn.artist import fit_artist, read_pairs
from sketchcbr.learn.pairs import tighten
from sketchcbr.learn.selection import FEATURE_COUNTS, REGRESSORS, mrmr
from sketchcbr.metrics import nmi
from sketchcbr.recall.cases import FACE
from sketchcbr.recall.retrieve import compose, face_of, recall
from sketchcbr.recall.sampling import MAX_EXAMPLES, expected_sketch, sharpen
from sketchcbr.render.sheet import mark_points
from sketchcbr.see.landmarks import REGIONS
from sketchcbr.study import charts

SHOWN = 3
FOLDS = 10  # As in Jin et al., §5.2
HIGH_PASS = 1.5  # How much of the fine detail the filter of Fig. 12 adds
NOSE = list(REGIONS).index("nose")


def trained(pairs, progress):
    """Return a full artist, and the samples from which each of its regressors was chosen."""
    samples, select = {}, retrieval.select

    def watched(rows, targets, sitters, merged):
        model = select(rows, targets, sitters, merged)
        samples[id(model)] = model, (rows, targets, sitters)
        return model

    with mock.patch.object(retrieval, "select", watched):
        artist = fit_artist(pairs, Card("figures"), 0, progress)
    return artist, lambda model: samples[id(model)][1]


def picture(ink: np.ndarray) -> Image.Image:
    return Image.fromarray(np.uint8(255 * (1 - ink.clip(0, 1)) + 0.5))


class Sitting:
    """A held-out pair in the artist's mean face, and the cases that are recalled for it."""

    def __init__(self, pair, artist) -> None:
        self.pair, self.cases, self.mean = pair, artist.cases, artist.cases.face
        self.face = face_of(pair.view, self.mean)
        self.choices = recall(self.face, self.cases, artist.published)
        to_mean = self.mean.to_mean(pair.view.points)
        self.truth, self.photo = remap(pair.neutral, to_mean), Image.fromarray(remap(pair.view.rgb, to_mean))

    def blend(self, rounds: int | None = None) -> np.ndarray:
        return compose(self.cases, [own[:rounds] for own in self.choices])

    @cached_property
    def sharp(self) -> np.ndarray:
        used = sorted({choice.case for own in self.choices for choice in own})
        return sharpen(self.blend(), self.cases.sketches[used[:32]])

    def shown(self, ink: np.ndarray) -> Image.Image:
        return picture(ink * self.mean.cover)

    def likeness(self, ink: np.ndarray, region: int | None = None) -> str:
        inside = self.mean.labels >= 0 if region is None else self.mean.labels == region
        return f"NMI {nmi(*(np.asarray(picture(own))[inside] for own in (ink, self.truth))):.3f}"


def bar_pairs(labels, panels: dict[str, dict[str, list]], form: str) -> Figure:
    """Return panels side by side, each with a bar for every label and series."""
    figure = Figure((charts.PAGE, 0.8 + 0.24 * len(labels)), layout="constrained")
    for axes, (title, series) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        for n, (name, values) in enumerate(series.items()):
            places = np.arange(len(labels)) + 0.8 * ((n + 0.5) / len(series) - 0.5)
            bars = axes.barh(places, values, 0.8 / len(series), color=charts.COLOURS[n], label=name)
            axes.bar_label(bars, fmt=form, padding=2, size=6.5)
        axes.set(yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels) - 0.5, -0.5), xlabel=title)
        axes.margins(x=0.15)
        if len(series) > 1:
            axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    return figure


def model_errors(rows, targets, sitters) -> Figure:
    """Each regressor's error on unseen sitters, with its best number of features, and the time of one fit."""
    x = (rows - rows.mean(0)) / (rows.std(0) + 1e-4)
    y = (targets - targets.mean()) / targets.std()
    x *= np.where(x.T @ y < 0, -1, 1)
    folds = [
        (fit, held, mrmr(x[fit], y[fit], FEATURE_COUNTS[-1]))
        for fit, held in GroupKFold(min(FOLDS, len(set(sitters)))).split(x, y, sitters)
    ]

    def tried(name: str, count: int) -> tuple[float, float, str]:
        guesses, seconds = np.empty_like(y), 0.0
        for fit, held, ranked in folds:
            start = time.process_time()
            model = REGRESSORS[name]().fit(x[np.ix_(fit, ranked[:count])], y[fit])
            seconds += time.process_time() - start
            guesses[held] = model.predict(x[np.ix_(held, ranked[:count])])
        return 100 * np.sqrt(np.mean((guesses - y) ** 2)), 1000 * seconds / len(folds), f"{name} ({count})"

    best = [min(tried(name, n) for n in ([1] if name == "isotonic" else FEATURE_COUNTS)) for name in REGRESSORS]
    errors, times, labels = zip(*sorted(best), strict=True)
    panels = {"Cross-validated RMS error, % of the target's deviation": {"": errors}, "Training time, ms": {"": times}}
    return bar_pairs(labels, panels, "%.1f")


def learning(artist, samples_of) -> Iterator[tuple[str, Figure]]:
    fitness, weight = ([getattr(own, kind) for own in artist.published] for kind in ("gain", "weight"))
    sizes = {"Training samples": {"": [len(samples_of(model)[0]) for model in fitness]}}
    kept = {"Fitness model": [len(m.columns) for m in fitness], "Weight model": [len(m.columns) for m in weight]}
    yield "jin-06-samples", bar_pairs(list(REGIONS), sizes | {"Features selected": kept}, "%d")
    yield "jin-07-fitness-models", model_errors(*samples_of(fitness[0]))
    yield "jin-08-weight-models", model_errors(*samples_of(weight[0]))


def recalling(sittings: list[Sitting]) -> Iterator[tuple[str, Figure]]:
    columns, rows, captions = ["Photo", "One case", "Many cases", "Artist"], [], []
    for own in sittings:
        rows.append([own.photo, *map(own.shown, (own.blend(1), own.blend(), own.truth))])
        counts = ("1 case", f"{np.mean([len(chosen) for chosen in own.choices]):.1f} cases")
        captions.append(
            ["", *(f"{n} a region\n{own.likeness(own.blend(k))}" for n, k in zip(counts, (1, None), strict=True)), ""]
        )
    yield "jin-09-one-or-many", charts.grid(rows, columns, captions=captions)

    own = sittings[0]
    inks = own.blend(1), own.blend(), own.truth
    rows = [[square(picture(ink * (own.mean.labels == n)), own.mean, n) for n in range(len(REGIONS))] for ink in inks]
    captions = [[own.likeness(ink, n) * (ink is not own.truth) for n in range(len(REGIONS))] for ink in inks]
    yield "jin-10-regions", charts.grid(rows, list(REGIONS), columns[1:], captions)

    chosen, marked = own.choices[NOSE][:6], mark_points(own.photo, own.mean.points)
    photos = [Image.fromarray(own.cases.photos[choice.case]) for choice in chosen]
    sketches = [picture(own.cases.sketches[choice.case] / 255) for choice in chosen]
    blends = [own.blend(n + 1) for n in range(len(chosen))]
    blank = Image.new("L", FACE, 255)
    rows = [[marked, *photos, blank], [blank, *sketches, blank], [blank, *map(picture, blends), picture(own.truth)]]
    captions = [[""] * len(chosen), [f"θ {c.fitness:.2f}, ω {c.weight:.2f}" for c in chosen]]
    captions = [["", *row, ""] for row in (*captions, [own.likeness(ink, NOSE) for ink in blends])]
    columns = ["Input", *(f"Round {n + 1}" for n in range(len(chosen))), "Artist"]
    rows = [[square(image, own.mean, NOSE) for image in row] for row in rows]
    yield "jin-11-iterations", charts.grid(rows, columns, ["Photo", "Its sketch", "The blend"], captions)

    rows = []
    for own in sittings:
        blend = own.blend()
        rows.append(list(map(own.shown, (blend, blend + HIGH_PASS * (blend - blur(blend, 1)), own.sharp, own.truth))))
    yield "jin-12-sharpening", charts.grid(rows, ["The blend", "High-pass filter", "Image analogies", "Artist"])


def square(image: Image.Image, mean, region: int) -> Image.Image:
    """Return the square around a region."""
    down, across = mean.regions[region].box
    x, y, half = (
        (across.start + across.stop) // 2,
        (down.start + down.stop) // 2,
        max(mean.regions[region].inside.shape) // 2 + 2,
    )
    paper = Image.new(image.mode, (2 * half, 2 * half), "white")
    paper.paste(image, (half - x, half - y))
    return paper


def exaggerating(artist, pairs, sittings: list[Sitting]) -> Iterator[tuple[str, Figure]]:
    """Eq. 7's mixture of the cases' own dense fields, used as it is and through the control points."""
    mean, grid, fields, shapes = artist.cases.face, pixel_grid(FACE), [], []
    for pair in pairs:
        to_mean = similarity(pair.view.points, mean.points)
        field = tighten(pair, artist.guide.imagine(pair.view).ink).field.astype(np.float32)
        fields.append(remap(field, mean.to_mean(pair.view.points)) @ to_mean[:, :2].T)
        shapes.append(transform(to_mean, pair.view.points))
    rows = []
    for own in sittings:
        field = np.float32(np.tensordot(convex_weights(own.face.points, np.array(shapes)), fields, 1))
        ink, moved = own.sharp * mean.cover, mean.points + remap(field, np.float32(mean.points[None]))[0]
        drawn = remap(own.pair.drawing / np.float32(255), mean.to_mean(own.pair.view.points))
        warps = (remap(ink, places) for places in (grid - field, warp_map(mean.points, moved, FACE)))
        rows.append([*map(picture, (ink, *warps)), own.shown(drawn)])
    yield "jin-13-exaggeration", charts.grid(rows, ["Neutral", "By the field", "By control points", "Artist"])


def sampling(sittings: list[Sitting]) -> Iterator[tuple[str, Figure]]:
    """The expected sketch image, with a search window of 5×5. The paper's K of 1, 4, 20 and 80 are of 80 examples."""
    cases = sittings[0].cases
    total = min(len(cases.photos), MAX_EXAMPLES)
    counts = dict.fromkeys(max(1, round(total * k / 80)) for k in (1, 4, 20, 80))
    for name, tried in {
        "chen-07-neighbours": {f"K = {count}": Sampling(share=count / total) for count in counts},
        "chen-08-neighbourhood": {f"N = {size}×{size}": Sampling(size) for size in (3, 7, 11, 15)},
    }.items():
        rows = []
        for own in sittings:
            inks = [expected_sketch(own.face.photo, cases.photos, cases.sketches, how) for how in tried.values()]
            rows.append([own.photo, *map(own.shown, (own.truth, *inks))])
        yield name, charts.grid(rows, ["Photo", "Artist", *tried])


def main(source: Path, output: Path) -> None:
    with opened(source) as files, bars() as progress:
        pairs, left_out = read_pairs(files, progress)
        tell(left_out)
        shown = pairs[:: max(1, len(pairs) // SHOWN)][:SHOWN]
        check_pairs(len(pairs := [pair for pair in pairs if pair not in shown]))
        artist, samples_of = trained(pairs, progress)
    sittings = [Sitting(pair, artist) for pair in shown]
    parts = learning(artist, samples_of), recalling(sittings), exaggerating(artist, pairs, sittings), sampling(sittings)
    with charts.styled():
        for name, figure in (found for part in parts for found in part):
            for kind in charts.KINDS:
                save_bytes(output / f"{name}.{kind}", charts.rendered(figure, kind))
            print(output / f"{name}.pdf", flush=True)


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
    except SketchError as error:
        sys.exit(str(error))
