"""Learn an artist's marks from their drawings: measure their habits, then practise on a few sitters."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sketchcbr import methods
from sketchcbr.artist.model import Artist
from sketchcbr.draw.plan import plan
from sketchcbr.learn.marks.crops import Sheet, practice_sheet
from sketchcbr.learn.marks.measure import measure
from sketchcbr.learn.marks.studies import study
from sketchcbr.learn.pairs import Pair
from sketchcbr.learn.progress import Progress, each
from sketchcbr.marks.layers import layers_of
from sketchcbr.marks.model import Marks, untrained
from sketchcbr.see.examples import EXAMPLES, example
from sketchcbr.see.sitter import find_sitters
from sketchcbr.see.view import View

MOST_DRAWINGS, MOST_PHOTOS, MOST_STAND_INS = 64, 24, 8  # More add little, so time and memory stay bounded.
GUIDED = 0.8  # A guide that was fitted to pairs knows where the artist shades.
JUDGED = 40  # The last steps, over which the distance from the drawings is taken
PREVIEWS = (0.1, 0.4)  # Shares of the steps after which the artist is shown


def learn_marks(
    artist: Artist, pairs: Sequence[Pair], steps: int, progress: Progress, preview: Callable[[Artist], None]
) -> Artist:
    """Return the artist with marks. With no `steps`, they follow the measured habits alone."""
    pairs = [pairs[n] for n in np.random.default_rng(0).permutation(len(pairs))[:MOST_DRAWINGS]]
    studies = each("Studying the marks", study, [pair.original for pair in pairs], progress)
    habits = replace(measure(studies), guided=GUIDED * artist.paired)
    start = untrained(habits.dot > 0)
    preview(artist := replace(artist, marks=Marks(habits, start)))
    if not steps:
        return artist
    from sketchcbr.learn.marks import descent, fit  # JAX takes a second to import.

    def prepared(view: View) -> Sheet:
        expected = methods.expect(view := replace(view), artist, artist.guide.imagine(view))[1]
        return practice_sheet(view, layers_of(plan(view, expected, artist.lines), habits))

    examples = [find_sitters(example(name)[:, ::way].copy(), 1)[0].head for name in EXAMPLES for way in (1, -1)]
    photos = [pair.view for pair in pairs if pair.paired][:MOST_PHOTOS]
    stand_ins = [own.sitter.head for own in studies[: max(0, MOST_STAND_INS - len(photos))]]
    sitters = each("Choosing sitters", prepared, [*examples, *photos, *stand_ins], progress)
    progress("Practising the marks", 0, steps)
    latest: deque[fit.Learner] = deque(maxlen=JUDGED)
    for step, learner in enumerate(fit.practise(start, habits, studies, sitters, steps), 1):
        progress("Practising the marks", step, steps)
        latest.append(learner)
        if step == steps or step in (round(share * steps) for share in PREVIEWS):
            marks = Marks(habits, descent.with_weights(start, learner.weights), distance=fit.remaining(latest))
            artist = replace(artist, marks=marks)
            if step < steps:
                preview(artist)
    return artist
