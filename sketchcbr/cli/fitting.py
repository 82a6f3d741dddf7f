"""The commands that fit what is shipped: FS2K's three artists, the guide's trunk and the parser."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sketchcbr import SketchError, TakenError, load_artist, sketch
from sketchcbr.artist import folder
from sketchcbr.artist.model import Card
from sketchcbr.cli.artists import Output, bars
from sketchcbr.cli.draw import Force
from sketchcbr.files import check_free
from sketchcbr.learn import fs2k

Fs2k = Annotated[Path, typer.Argument(metavar="FS2K", help="The data set, unpacked as it is downloaded.")]


def rebuild(root: Fs2k, output: Output = Path("artists"), force: Force = False) -> None:
    """Fit contour, bold and fine to FS2K's training split, and score them on its test split."""
    from sketchcbr.compare import evaluate
    from sketchcbr.learn.artist import fit_artist, read_pairs

    for style in fs2k.STYLES:
        if (
            not force
            and (output / style / folder.CARD).exists()
            and load_artist(output / style).card.credit != fs2k.CREDIT
        ):
            raise TakenError(f"{output / style} is an artist that was not fitted to FS2K; choose another folder.")
    for style, description in fs2k.STYLES.items():
        with bars() as progress:
            pairs = read_pairs(fs2k.fs2k_pairs(root, style), progress)[0]
            artist = fit_artist(pairs, Card(style, description, fs2k.CREDIT, fs2k.TERMS), 8, progress)
            unseen = fs2k.fs2k_pairs(root, style, "test")
            scored = evaluate.evaluate(partial(sketch, artist=artist), unseen, progress)[0]
        artist = replace(artist, card=replace(artist.card, scores=evaluate.mean_scores(scored), held_out=True))
        folder.save_artist(artist, output / style)
        print(f"{style}: {len(pairs)} pairs, {artist.card.scores}")


def train_guide(root: Fs2k, output: Output = Path("trunk.npz"), steps: int = 13_000, force: Force = False) -> None:
    """Train the guide's trunk on FS2K's training split. It resumes from its checkpoint, and needs PyTorch."""
    with _training(output, force, "trunk"):
        from sketchcbr.learn.trunk import train_trunk

        train_trunk(root, output, steps)


def train_parser(
    heads: Annotated[Path, typer.Argument(help="A folder of portraits in faces/, and pictures of no one in no-face/.")],
    root: Fs2k,
    output: Output = Path("parser.npz"),
    steps: int = 19_000,
    force: Force = False,
) -> None:
    """Train the parser. It resumes from its checkpoint, needs PyTorch, and downloads two models from the Hub."""
    with _training(output, force, "parser"):
        from sketchcbr.learn.parser import student

        student.train_parser(heads, root, output, steps)


@contextmanager
def _training(output: Path, force: bool, extra: str) -> Iterator[None]:
    check_free(output, force, lambda _: output.with_suffix(".checkpoint").exists())  # A run that is resumed
    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except ModuleNotFoundError as error:
        raise SketchError(f'Training the {extra} needs {error.name}; run pip install ".[{extra}]".') from error
