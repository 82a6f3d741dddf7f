"""`sketchcbr evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sketchcbr import Artist, SketchError, TrainingError
from sketchcbr.artist.catalogue import PAIRED_ARTIST, SHIPPED
from sketchcbr.cli.artists import bars, opened, tell
from sketchcbr.cli.draw import ArtistName, Force, Method
from sketchcbr.files import check_free, save_bytes
from sketchcbr.learn import fs2k
from sketchcbr.learn.pairs import PairFiles, trained_on
from sketchcbr.options import Options

CONTENDER = "METHOD, ARTIST, ARTIST:METHOD or a folder of results"
GRID_ROWS, MOST_GRID_ROWS = 6, 100
COLUMNS = ["contender", "name", "scoot", "nmi", "ssim"]


def evaluate(
    contenders: Annotated[list[str], typer.Argument(help=f"One or more of {CONTENDER}.")],
    pairs: Annotated[
        Path, typer.Argument(help="Pairs as for train, or the FS2K folder for a shipped artist's test split.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The grid, as PNG or PDF.")] = Path("evaluation.png"),
    csv: Annotated[Path | None, typer.Option(help="Write each picture's scores.")] = None,
    tex: Annotated[Path | None, typer.Option(help="Write the tables as LaTeX.")] = None,
    face_only: Annotated[bool, typer.Option("--face-only", help="Score and show from the brows to the chin.")] = False,
    rows: Annotated[int, typer.Option(min=1, max=MOST_GRID_ROWS, help="How many pairs the grid shows.")] = GRID_ROWS,
    show: Annotated[list[str] | None, typer.Option(help="A pair for the grid, in place of the first ones.")] = None,
    artist: ArtistName = None,
    method: Method = "portrait",
    leave_one_out: Annotated[bool, typer.Option("--leave-one-out", help="Retrain without each pair in turn.")] = False,
    ten_fold: Annotated[bool, typer.Option("--ten-fold", help="Retrain without each tenth in turn: quicker.")] = False,
    force: Force = False,
) -> None:
    """Score sketches against the artist's own drawings by Scoot, NMI and SSIM, test the differences and draw a grid."""
    from sketchcbr.compare import evaluate
    from sketchcbr.compare.contenders import only_some_have_hair, read_contenders
    from sketchcbr.compare.lineup import Lineup
    from sketchcbr.study import charts, scoring, sheets, statistics, typeset

    Options(method=method)
    output = figure_path(output)
    if len(wanted := [path.resolve() for path in (output, csv, tex) if path]) > len(set(wanted)):
        raise SketchError("Give the grid, --csv and --tex a file each.")
    for path in filter(None, (output, tex)):
        check_free(path, force)
    if csv:
        sheets.check_free_csv(csv, COLUMNS, force)
    is_fs2k = (pairs / "anno_test.json").exists()  # Only its own artists have a test split there.
    found = read_contenders(contenders, artist or (str(SHIPPED / PAIRED_ARTIST) if is_fs2k else None), method)
    hands = list(dict.fromkeys(own.source for own in found if isinstance(own.source, Artist)))
    with opened(*[pairs] * (not is_fs2k)) as files, bars() as progress:
        if is_fs2k:  # The style is the first artist's.
            files += fs2k.fs2k_pairs(pairs, hands[0].name if hands else artist or "", "test")
        if unknown := set(show or ()) - {pair.name for pair in files}:
            raise TrainingError(
                f"There is no pair {min(unknown)}; after --show, give a photo's name without its ending."
            )
        lineup = Lineup(files, {own.name: own.maker for own in found}, face_only)
        shown = show or [pair.name for pair in lineup.files[: 2 * rows + GRID_ROWS]]  # Some may fail.
        if leave_one_out or ten_fold:
            scored, left_out, notes = evaluate.leave_out(lineup, found, files, ten_fold, progress, shown)
        else:
            for hand in hands:
                _warn_of_training(hand, files)
            scored, left_out, notes = evaluate.compare(lineup, progress, shown)
    tell(left_out)
    means = evaluate.mean_scores([row[found[0].name] for row in scored])
    if (hairless := only_some_have_hair(found)) and not face_only:
        notes.append(f"No hair is drawn by {' or '.join(hairless)}; --face-only compares like with like.")
    if len(scored) < statistics.FEW:
        notes.append(
            f"Too few pairs for a claim ({len(scored)}): under {statistics.FEW}, intervals and tests are rough."
        )
    if len(found) == 1:
        print(f"{len(scored)} pairs:", ", ".join(f"{name} {value:.4f}" for name, value in means.items()), end="\n\n")
    tables = scoring.tables(scored, face_only)
    print("\n\n".join(map(typeset.plain, tables)), "", *notes, sep="\n")
    if csv:
        sheets.write_csv(scoring.per_image(scored)[COLUMNS], csv, force)
    if tex:
        save_bytes(tex, typeset.latex(tables).encode(), force)
    by_name = {row[found[0].name].name: row for row in scored}
    if pictured := [by_name[name] for name in shown if name in by_name][: MOST_GRID_ROWS if show else rows]:
        save_bytes(output, charts.rendered(scoring.grid(pictured), output.suffix[1:].lower()), force)
    print(*filter(None, (csv, tex, pictured and output)), sep="\n")


def figure_path(path: Path) -> Path:
    return path if path.suffix.lower() == ".pdf" else path.with_suffix(".png")


def _warn_of_training(hand: Artist, files: list[PairFiles]) -> None:
    if not hand.card.fingerprints:
        print(f"Only the owner of {hand.name} can tell whether it was trained on these pairs.", file=sys.stderr)
    elif seen := trained_on(hand.card.fingerprints, files):
        print(
            f"{hand.name} was trained on {len(seen)} of these pairs, which flatters it; try --leave-one-out.",
            file=sys.stderr,
        )
