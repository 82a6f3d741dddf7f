"""`sketchcbr study`. SKETCHCBR_DATABASE names the store, as it does for the app."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from sketchcbr.cli.artists import Pairs, opened
from sketchcbr.cli.draw import ArtistName, Force
from sketchcbr.cli.evaluate import CONTENDER, MOST_GRID_ROWS, figure_path
from sketchcbr.errors import StudyError
from sketchcbr.files import check_free, save_bytes
from sketchcbr.settings import settings

app = typer.Typer(help="Run blind A/B studies.", no_args_is_help=True)


@app.command()
def create(
    name: str,
    pairs: Pairs,
    contenders: Annotated[list[str], typer.Argument(help=f"Two or more of {CONTENDER}.")],
    artist: ArtistName = None,
    middle: Annotated[str, typer.Option(help="drawing, photo or none.")] = "drawing",
    face_only: Annotated[
        bool | None,
        typer.Option("--face-only/--whole", help="What to show. By default faces, if only some methods draw hair."),
    ] = None,
    questions: Annotated[int, typer.Option(help="How many each voter answers.")] = 10,
    question: Annotated[str, typer.Option(help="The words of the question.")] = "",
    consent: Annotated[str, typer.Option(help="The note that voters agree to.")] = "",
    completion: Annotated[str, typer.Option(help="A link to show at the end.")] = "",
) -> None:
    """Build a study from pairs that its artists were not trained on."""
    from sketchcbr.compare.contenders import read_contenders
    from sketchcbr.study import build, store

    study = build.worded(name, middle, question, consent, completion, questions)
    found = read_contenders(contenders, artist)
    with opened(pairs) as files:
        print(*build.create_study(store.Store(), study, files, found, middle, face_only), sep="\n")
    print(f"See its pictures with `sketchcbr study preview {name}`.")
    link = f"http://127.0.0.1:{settings().gradio_server_port or 7860}/vote/{name}"
    print(f"While `sketchcbr serve` runs, its link is {link} here, and /vote/{name} at the app's address for others.")


@app.command()
def preview(
    name: str,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="NAME-ballots.png by default, or a PDF.")
    ] = None,
    force: Force = False,
) -> None:
    """Draw a study's pictures in a grid, with their names."""
    from sketchcbr.study import build, charts, store

    figure, output = build.preview(store.Store(), name, MOST_GRID_ROWS), figure_path(output or Path(f"{name}-ballots"))
    save_bytes(output, charts.rendered(figure, output.suffix[1:].lower()), force)
    print(output)


@app.command("list")
def show() -> None:
    """List the studies."""
    from sketchcbr.study import store, studies

    for name, closed in studies.list_studies(store.Store()).items():
        print(f"{name}: {'closed' if closed else 'open'}")


@app.command()
def close(name: str) -> None:
    """Take no more votes in a study, until it is reopened."""
    from sketchcbr.study import store, studies

    studies.close_study(votes := store.Store(), name)
    print(studies.standing_of(votes, name), f"To undo that, run `sketchcbr study reopen {name}`.")


@app.command()
def reopen(name: str) -> None:
    """Take votes again in a closed study."""
    from sketchcbr.study import store, studies

    studies.reopen_study(votes := store.Store(), name)
    print(studies.standing_of(votes, name))


@app.command()
def report(
    study: Annotated[str, typer.Argument(help="A study's name, arena, or an exported CSV.")],
    as_json: Annotated[bool, typer.Option("--json")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for the charts, as PDF and PNG, and LaTeX tables.")
    ] = None,
    by_question: Annotated[bool, typer.Option("--by-question", help="List each question's votes too.")] = False,
    quick: Annotated[float, typer.Option(min=0, help="Flag voters whose median answer took fewer seconds.")] = 1.0,
    force: Force = False,
) -> None:
    """Print shares, intervals, tests and a ranking, with and without careless voters."""
    from sketchcbr.study import analysis, report, store, table

    path = Path(study)
    if output and output.suffix.lower() in (".pdf", ".png", ".tex"):
        raise StudyError("After -o, name a folder; it gets each chart as PDF and PNG, and the tables as LaTeX.")
    votes = table.read_votes(path) if path.suffix or path.is_file() else table.stored_votes(store.Store(), study)
    found = analysis.analyse(votes, quick)
    files = {output / name: own for name, own in report.paper_files(found, path.stem).items()} if output else {}
    for file in files:
        check_free(file, force)
    print(json.dumps(found, indent=1) if as_json else report.describe(found, by_question))
    for file, content in files.items():
        save_bytes(file, content, force)
        print(file, file=sys.stderr)


@app.command()
def export(
    study: str,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="STUDY.csv by default.")] = None,
    force: Force = False,
) -> None:
    """Write a study's votes, or the arena's, as CSV."""
    from sketchcbr.study import store, table

    table.export(table.stored_votes(store.Store(), study), output := output or Path(f"{study}.csv"), force)
    print(output)
