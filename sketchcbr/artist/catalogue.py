"""Find an artist by name: shipped, kept in the data folder, in a folder of its own, or on the Hub."""

import os
import re
from functools import cache
from pathlib import Path

from sketchcbr.artist.folder import CARD, read_artist
from sketchcbr.artist.model import Artist
from sketchcbr.errors import ArtistError, HubDownError
from sketchcbr.settings import HUB_REPO, settings

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent / "artists"  # Wheel, checkout
DEFAULT_ARTIST = "gibson"
PAIRED_ARTIST = "fine"  # It stands in where only an artist that learned from pairs will do.
HUB_NAME = re.compile(rf"(?P<repo>{HUB_REPO})(@(?P<revision>\w[\w./-]*))?", re.ASCII)
_SLASH = "%2F"  # In the folder of an artist kept under its Hub name


def shipped_names() -> list[str]:
    return sorted(card.parent.name for card in SHIPPED.glob(f"*/{CARD}"))


@cache
def shipped_artist(name: str) -> Artist:
    """Return one of `shipped_names`, whatever the working folder holds."""
    return read_artist(SHIPPED / name)


def kept_names() -> list[str]:
    """Return the artists that were taught or pulled here, and are kept in the data folder."""
    cards = settings().data.glob(f"artists/[!.]*/{CARD}")
    return sorted(card.parent.name.replace(_SLASH, "/") for card in cards)


def kept_folder(name: str) -> Path:
    return settings().data / "artists" / name.replace("/", _SLASH)


def listed_names() -> list[str]:
    """Return the artists that the host lists in `hub.txt` and in `SKETCHCBR_ARTISTS`."""
    lines = (SHIPPED / "hub.txt").read_text("utf-8-sig", "replace").splitlines()
    names = [name.strip() for line in lines for name in line.partition("#")[0].split(",")]
    return list(dict.fromkeys(filter(None, [*names, *settings().artists])))


def artist_folder(name: str | os.PathLike[str]) -> Path | None:
    """Return the folder that a name or path means. A name that could mean two is refused, never guessed."""
    here = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises on an unknown user.
    own = here if (here / CARD).is_file() else None
    if name in shipped_names():
        kind, known = "a shipped artist", SHIPPED / name
    elif name in kept_names():
        kind, known = "an artist in the data folder", kept_folder(str(name))
    else:
        return own
    if own and not own.samefile(known):
        raise ArtistError(f"{name} is both {kind} and a folder here; write ./{name} for the folder, or {known}.")
    return known


def load_artist(name: str | os.PathLike[str] | Artist) -> Artist:
    """Return the artist with a shipped or kept name, in a folder, or at "owner/name[@revision]" on the Hub."""
    if isinstance(name, Artist):
        return name
    folder = artist_folder(name)
    if isinstance(name, str) and HUB_NAME.fullmatch(name) and not Path(name).exists():
        from sketchcbr.artist.hub import pull

        try:
            return pull(name)
        except HubDownError:
            if folder is None:  # Else the copy that was kept stands in.
                raise
    if folder is None:
        raise ArtistError(
            f"There is no artist {str(name)!r}; use {', '.join(shipped_names() + kept_names())}, "
            "an artist's folder or a Hub name like owner/name."
        )
    return shipped_artist(folder.name) if name in shipped_names() else read_artist(folder)
