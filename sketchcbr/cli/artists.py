"""The commands that teach, score and publish artists."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import typer
from PIL import Image
from tqdm import tqdm

from sketchcbr import TakenError, TrainingError, load_artist
from sketchcbr.artist import folder
from sketchcbr.artist.model import Card
from sketchcbr.artist.report import SHEET, TEXT, save_report
from sketchcbr.cli.draw import Force
from sketchcbr.files import check_free, private_folder, saving
from sketchcbr.learn.matching import PREVIEW, REVIEW_SHEET, gather, match_folder, unzip
from sketchcbr.learn.pairs import DrawingFiles, PairFiles
from sketchcbr.learn.sources import SOURCES, Sources, check_none_lost, read_sources
from sketchcbr.seal import is_sealed
from sketchcbr.settings import MOST_STEPS

if TYPE_CHECKING:
    from sketchcbr.learn.progress import Progress

Pairs = Annotated[Path, typer.Argument(help="A folder or zip that holds photos/ and sketches/.")]
Drawings = Annotated[
    Path, typer.Argument(help="A folder or zip of drawings: loose, or in drawings/ with any photos in photos/.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write.")]
OVERRULE = "`sketchcbr review` shows each one; if it is the review that errs, add --keep-flagged."


@contextmanager
def bars() -> Iterator[Progress]:
    """Yield a `Progress` that shows a bar for each stage."""
    shown: list[tqdm] = []

    def progress(stage: str, done: int, total: int) -> None:
        if done == 0:
            shown.append(tqdm(desc=stage, total=total, position=0))
        shown[-1].update(done - shown[-1].n)
        if done == total:
            shown[-1].close()

    try:
        yield progress
    finally:
        for bar in shown:
            bar.close()


def opened(*sources: Path) -> AbstractContextManager[list[PairFiles]]:
    """Yield the pairs in folders and zips."""
    return opened_with(match_folder, *sources)


@contextmanager
def opened_with[Files: DrawingFiles](
    find: Callable[[Path], tuple[list[Files], dict[str, str]]], *sources: Path
) -> Iterator[list[Files]]:
    """Yield what is found in folders and zips, having listed the files that are left out."""
    with private_folder() as scratch:
        files: list[Files] = []
        for n, source in enumerate(sources):
            try:
                found, problems = find(unzip(source, scratch / str(n)) if source.is_file() else source)
            except TrainingError as error:
                raise TrainingError(f"{source}: {error}") from error
            tell(problems)
            files += [replace(own, name=f"{n + 1}/{own.name}") if n else own for own in found]
        yield files


def tell(problems: Mapping[str, str]) -> None:
    for name, why in problems.items():
        print(f"Left out {name}: {why}", file=sys.stderr)


def review(
    drawings: Drawings,
    output: Output = Path(REVIEW_SHEET),
    drop: Annotated[list[str] | None, typer.Option(help="A drawing or pair to leave out from now on.")] = None,
    keep: Annotated[list[str] | None, typer.Option(help="One to learn from, though it is flagged or dropped.")] = None,
    force: Force = False,
) -> None:
    """Show each drawing or pair with its points, and flag faults. The app's Artists tab can also move the points."""
    from sketchcbr.learn import review
    from sketchcbr.learn.progress import each
    from sketchcbr.render.sheet import contact_sheet

    check_free(output := output.with_suffix(".png"), force)
    changes = dict.fromkeys(keep or (), False) | dict.fromkeys(drop or (), True)
    with opened_with(gather, drawings) as files, bars() as progress:
        if not files or not set(changes) <= {file.name for file in files} or (changes and drawings.is_file()):
            raise TrainingError("Name a folder with drawings, and after --drop or --keep a name that review lists.")
        for file in (file for file in files if file.name in changes):
            review.correct(file, drop=changes[file.name] or None, keep=not changes[file.name] or None)
        found = review.together(each("Finding points", review.review, files, progress))
    labels, rows = [f"{row.files.name}: {row.status}" for row in found], [row.pictures for row in found]
    wide = max(map(len, rows))
    with saving(output, force) as draft:
        contact_sheet(rows, [shorten(own, 40 * wide, placeholder="…") for own in labels], across=6 // wide).save(draft)
    print(*labels, output, sep="\n")


def train(
    drawings: Drawings,
    output: Output,
    merge: Annotated[int, typer.Option(help="Store only means over this many drawings (8 or more), to publish.")] = 0,
    add: Annotated[
        bool, typer.Option("--add", help="Train the artist at -o again, on its earlier drawings and these.")
    ] = False,
    name: Annotated[str, typer.Option(help="The artist's name; the folder's by default.")] = "",
    description: Annotated[str, typer.Option(help="A line about the style, for the gallery.")] = "",
    credit: Annotated[str, typer.Option(help="Who made the drawings.")] = "",
    terms: Annotated[str, typer.Option(help="How others may use the artist.")] = "",
    keep_flagged: Annotated[bool, typer.Option("--keep-flagged", help="Also learn from what review doubts.")] = False,
    steps: Annotated[
        int | None,
        typer.Option(min=0, max=MOST_STEPS, help="How long to practise the marks.", show_default="SKETCHCBR_STEPS"),
    ] = None,
    force: Force = False,
) -> None:
    """Learn an artist from drawings, with or without their photos, and write it with a report."""
    from sketchcbr.teach import teach

    folder.check_writable(output)
    card = Card(output.resolve().name[:80])
    record = Sources(sources=[drawings.resolve()], merge=merge, keep_flagged=keep_flagged)
    if add:
        before, card = read_sources(output), folder.read_artist(output).card
        earlier = [source for source in before.sources if source.exists() and source not in record.sources]
        keep_flagged |= before.keep_flagged
        record = Sources(sources=earlier + record.sources, merge=merge or before.merge, keep_flagged=keep_flagged)
    elif not force:
        _check_no_artist(output)
    given = {"name": name, "description": description, "credit": credit, "terms": terms}
    card = card.reworded(**{key: text for key, text in given.items() if text})
    with opened_with(gather, *record.sources) as files, bars() as progress, _previews(output) as show:
        if add and not force:
            check_none_lost(card, files, before.sources)
        lesson = teach(files, card, record.merge, progress, show, keep_flagged, steps)
    tell(lesson.left_out)
    if lesson.left_out and not keep_flagged:
        print(OVERRULE, file=sys.stderr)
    if not (add or force):
        _check_no_artist(output)  # Another run may have ended meanwhile.
    folder.save_artist(lesson.artist, output)
    save_report(lesson.report, output)
    record.save(output)
    print(lesson.report.summary, f"\nThe new style beside the artist's drawings: {output / SHEET}", sep="\n")
    if lesson.report.tables:
        print(f"The paper's tables: {output / TEXT}")


@contextmanager
def _previews(output: Path) -> Iterator[Callable[[Image.Image], None]]:
    """Yield what writes the style so far into the artist's folder. Nothing of it stays, nor a folder made for it."""
    path, new = output / PREVIEW, not output.exists()

    def show(picture: Image.Image) -> None:
        first = not path.exists()
        with suppress(TakenError), saving(path) as draft:  # The user's own file of that name stays.
            picture.save(draft)
        if first:
            tqdm.write(f"The style so far: {path}", sys.stderr)

    try:
        yield show
    finally:
        with suppress(OSError):
            if is_sealed(path):
                path.unlink()
            if new:
                output.rmdir()


def _check_no_artist(output: Path) -> None:
    """An artist is the user's work, whose drawings may be gone: unlike a sketch, it is never replaced unasked."""
    if (output / folder.CARD).exists():
        raise TakenError(f"{output} is already an artist; teach it more with --add, or choose another folder.")
    for file in (TEXT, SHEET, SOURCES):
        if (output / file).exists():
            raise TakenError(f"{output} already holds a {file}, which an artist needs too; choose another folder.")


def publish(
    artist: str,
    repo: Annotated[str, typer.Argument(metavar="OWNER/NAME")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone use it, even if the repo was private.")] = False,
    include_sitters: Annotated[
        bool, typer.Option("--include-sitters", help="Upload a full artist, with its sitters' pictures.")
    ] = False,
    force: Force = False,
) -> None:
    """Upload an artist to the Hugging Face Hub, with a model card."""
    from sketchcbr import publishing

    print(f"Published: {publishing.publish(load_artist(artist), repo, public, include_sitters, force)}")
