"""Spend a plotter's time on a page: on the features first, then the outline, then hair and shade."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from sketchcbr.cores import serial_blas
from sketchcbr.draw.eyes import runs
from sketchcbr.draw.strokes import Strokes
from sketchcbr.errors import SketchError
from sketchcbr.plot import face
from sketchcbr.plot.bed import Bed, seconds_of
from sketchcbr.plot.curves import Paths
from sketchcbr.plot.outline import folds, outlines
from sketchcbr.plot.shading import coats
from sketchcbr.plot.sheet import Sheet
from sketchcbr.plot.study import Study, Subject, study_of
from sketchcbr.render.page import Figure, Page

SPARE = 0.005  # The share of the time that is left for the rounding in a file
DARKS, FOLDS = 0.5, 0.15  # The most that the face's darks and the folds get of the time that the lines leave
NIB = 1.2  # Canvas pixels. When time is short, a finer pen draws the face as one of up to this width would.
PRESSED = 0.08  # A line drawing's pressure below which it has a glint
TRIES, CLOSE = 5, 0.96  # At a density for hair and shade, and the share of their time that is enough


class Plot(NamedTuple):
    page: Page  # Solid strokes of the pen's width, in the order that they are plotted
    seconds: float
    paths: int

    def __str__(self) -> str:
        return "It plots in about {} min {} s.".format(*divmod(round(self.seconds), 60))


@serial_blas()
def plot(page: Page, subjects: Sequence[Subject], pen: float, minutes: float, darkness: float = 1) -> Plot:
    """Draw a page again with one `pen` of so many millimetres, to be plotted in at most `minutes`.

    Each figure is drawn afresh from its subject. With no `subjects` the page is a line drawing, and is traced.
    """
    stages: list[Strokes] = []
    left = 60 * minutes * (1 - SPARE)
    for done, figure in enumerate(page.figures):  # Each gets an equal share of what the earlier ones left.
        bed, seconds = Bed(figure, page.mm, pen), left / (len(page.figures) - done)
        sheet = Sheet(figure.shape, bed.pen)
        drawn = _drawn(subjects[done], sheet, bed, seconds, darkness) if subjects else [_traced(figure.strokes, sheet)]
        own = list(map(bed.laid, drawn))
        if (taken := seconds_of(Strokes.join(*own), page.mm)) > seconds:
            needed = ceil(1.2 * taken * len(page.figures) / 60)
            raise SketchError(f"The features and outlines alone take longer than that; allow about {needed} minutes.")
        left, stages = left - taken, stages + own
    figures = [Figure(own, np.zeros((1, 1), np.float32), (1, 1), np.eye(2, 3)) for own in stages]
    strokes = Strokes.join(*stages)
    return Plot(replace(page, figures=figures, grain=0), seconds_of(strokes, page.mm), len(strokes.ends))


def _traced(strokes: Strokes, sheet: Sheet) -> Paths:
    pressed = (run for path in strokes.paths() for run in runs(path, path[:, 3] > PRESSED))
    return [part for path in pressed for part in sheet.fit(path[:, :2], 0.6 * sheet.pen, 2)]


def _drawn(subject: Subject, sheet: Sheet, bed: Bed, seconds: float, darkness: float) -> list[Paths]:
    """Return a figure's stages. They take over `seconds` only if the barest lines do."""
    study = study_of(subject.view(), subject.artist)
    features, outline = face.sure_lines(study, sheet), outlines(study, sheet)
    if (spent := bed.seconds(features, outline)) >= seconds:
        return [features, outline]
    features += map(sheet.put, _darks(study, sheet, bed, DARKS * (seconds - spent)))
    outline += bed.within(folds(study, sheet), FOLDS * (seconds - spent))
    return [features, outline, _shading(study, sheet, bed, seconds - bed.seconds(features, outline), darkness)]


def _darks(study: Study, sheet: Sheet, bed: Bed, seconds: float) -> Paths:
    darks = face.darks(study, sheet, max(sheet.pen, NIB))
    if sheet.pen < NIB and (share := bed.seconds(darks) / seconds) < 1:
        darks = face.darks(study, sheet, max(sheet.pen, NIB * share**0.6))
    return bed.within(darks, seconds)


def _shading(study: Study, sheet: Sheet, bed: Bed, seconds: float, darkness: float) -> Paths:
    """Thin hair and shade evenly until they fit. With time to spare they keep their tone."""
    gain = most = (darkness * study.plan.touch.detail) ** 0.5
    layers = coats(study)
    for _ in range(TRIES):
        own = sheet.copy()
        paths = [path for coat in layers for path in coat.strokes(own, gain, study.plan.touch.seed)]
        share = bed.seconds(paths) / seconds
        if share <= 1 and (gain == most or share > CLOSE):
            break
        gain = min(most, gain * 0.98 / max(share, 0.5))
    return bed.within(paths, seconds)
