"""`sketchcbr artists`: list the artists, and look after those that were taught in the page or pulled."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sketchcbr.artist import catalogue, shelf
from sketchcbr.artist.report import SHEET, read_report
from sketchcbr.errors import ArtistError

app = typer.Typer()
Kept = Annotated[str, typer.Argument(help="An artist that was taught in the page or pulled.")]
KeptOrFolder = Annotated[str, typer.Argument(help="An artist that was taught in the page or pulled, or a folder.")]


@app.callback(invoke_without_command=True)
def artists(context: typer.Context) -> None:
    """List the artists; or pull, rename, edit or remove one, or reopen its report."""
    if context.invoked_subcommand:
        return
    loaders = dict.fromkeys(catalogue.shipped_names(), catalogue.shipped_artist)
    for name, load in (loaders | dict.fromkeys(shelf.names(), shelf.load)).items():
        try:
            card = load(name).card
        except ArtistError as error:
            print(f"{name}: {error}", file=sys.stderr)
        else:
            print(f"{name}:", _plain(f"{card.description} {card.credit}") or "no description")
    for name in catalogue.listed_names():
        print(f"{name}: listed by the host")


@app.command()
def pull(name: Annotated[str, typer.Argument(metavar="OWNER/NAME")]) -> None:
    """Keep an artist from the Hub, for the app's gallery; or bring it up to date."""
    shelf.pull(name)
    print(f"Pulled {name}.")


@app.command()
def rename(name: Kept, new_name: str) -> None:
    """Give an artist another name."""
    shelf.rename(name, new_name)
    print(f"{name} is now {new_name}.")


@app.command()
def edit(
    name: KeptOrFolder,
    description: Annotated[str | None, typer.Option(help="A line about the style.")] = None,
    credit: Annotated[str | None, typer.Option(help="Who made the drawings.")] = None,
    terms: Annotated[str | None, typer.Option(help="How others may use the artist.")] = None,
) -> None:
    """Change what an artist says of itself."""
    given = {"description": description, "credit": credit, "terms": terms}
    texts = {key: text for key, text in given.items() if text is not None}
    if not texts:
        raise ArtistError("Give --description, --credit or --terms.")
    folder = _folder(name)
    card = (shelf.edit(name, **texts) if name in shelf.names() else shelf.reword(folder, **texts)).card
    print(*(f"{key.capitalize()}: {_plain(getattr(card, key))}" for key in given), sep="\n")


@app.command()
def remove(name: Kept) -> None:
    """Delete an artist and its report, for good."""
    shelf.remove(name)
    print(f"Removed {name}.")


@app.command()
def report(name: KeptOrFolder) -> None:
    """Print the report of an artist's training, and where its picture is."""
    folder = _folder(name)
    print(read_report(folder).text, f"\nThe new style beside the artist's drawings: {folder / SHEET}", sep="\n")


def _folder(name: str) -> Path:
    folder = catalogue.artist_folder(name)
    return shelf.folder_of(name) if folder is None or name in catalogue.shipped_names() else folder


def _plain(text: str) -> str:
    """A stranger's card must not steer the terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
