"""The `sketchcbr` command. Each command imports what it needs, so that the others start quickly."""

import sys

import typer

from sketchcbr.cli import artists, draw, study
from sketchcbr.errors import SketchError

app = typer.Typer(
    help="Portraits in one artist's personal hand.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    draw.draw,
    artists.artists,
    artists.review,
    artists.train,
    artists.evaluate,
    artists.publish,
    artists.rebuild,
    artists.train_guide,
):
    app.command()(command)
app.add_typer(study.app, name="study")


@app.command()
def serve() -> None:
    """Start the app. GRADIO_SERVER_NAME and GRADIO_SERVER_PORT say where."""
    from sketchcbr.ui import server

    server.serve()


@app.command()
def deploy(space: str, public: bool = False) -> None:
    """Upload the app as the Hugging Face Space OWNER/SPACE, private unless --public."""
    from sketchcbr import deploy

    print(f"Uploaded: {deploy.deploy(space, public)}")


def main() -> None:
    try:
        app()
    except SketchError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename or 'A file'}: {error.strerror or error}.")
