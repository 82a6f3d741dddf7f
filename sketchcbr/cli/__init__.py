"""The `sketchcbr` command. Each command imports what it needs, so that the others start quickly."""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer
from pydantic.warnings import UnsupportedFieldAttributeWarning

from sketchcbr.cli import artists, draw, evaluate, fitting, shelf, study
from sketchcbr.errors import FlaggedError, SittersError, SketchError, TakenError
from sketchcbr.settings import settings

_FLAGS = {  # Shared code names no flag, since the page shows its sentences too.
    TakenError: " To go ahead all the same, add --force.",
    FlaggedError: f" {artists.OVERRULE}",
    SittersError: " Merge with `train --merge 8`; confirm with --include-sitters.",
}

app = typer.Typer(
    help="Portraits in one artist's personal hand.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    draw.draw,
    artists.review,
    artists.train,
    evaluate.evaluate,
    artists.publish,
    fitting.rebuild,
    fitting.train_guide,
    fitting.train_parser,
):
    app.command()(command)
app.add_typer(shelf.app, name="artists")
app.add_typer(study.app, name="study")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sketchcbr {metadata.version('sketchcbr')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_print_version)] = False,
) -> None:
    pass


@app.command()
def serve() -> None:
    """Start the app. GRADIO_SERVER_NAME and GRADIO_SERVER_PORT say where."""
    from sketchcbr.ui import server

    # FastAPI and Gradio hide these with `catch_warnings`, which numba undoes as it compiles in another thread.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    warnings.filterwarnings("ignore", module=".*pydub")
    server.serve()


@app.command()
def deploy(space: str, public: bool = False, force: draw.Force = False) -> None:
    """Upload the app as the Hugging Face Space OWNER/SPACE, private unless --public."""
    from sketchcbr import deploy
    from sketchcbr.study.store import USE_A_DATASET

    print(f"Uploaded: {deploy.deploy(space, public, force)}")
    print(f"For studies, in the Space's settings {USE_A_DATASET}.")
    if not public:
        print("A private Space answers voters with 404; add --public before you send them a link.")


@contextmanager
def _python_errors_only() -> Iterator[None]:
    """Drop what native code writes to standard error, such as a decoder's remarks on a photo that is then refused."""
    with (
        os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace") as real,
        Path(os.devnull).open("w") as nowhere,
    ):
        os.dup2(nowhere.fileno(), 2)
        try:
            with redirect_stderr(real if sys.stderr is sys.__stderr__ else sys.stderr):
                yield
        finally:
            os.dup2(real.fileno(), 2)


def main(arguments: list[str] | None = None) -> None:
    arguments = arguments or sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name that cannot be printed stops no batch.
    try:
        settings()
        with nullcontext() if arguments[:1] == ["serve"] else _python_errors_only():  # A server's log stays whole.
            app(arguments)
    except SketchError as error:
        sys.exit(f"{error}{_FLAGS.get(type(error), '')}")
    except OSError as error:
        sys.exit(f"{error.filename or 'A file'}: {error.strerror or error}.")
