"""Find an artist by name: shipped, in a folder, or on the Hub."""

import os
import re
from functools import cache
from pathlib import Path

from sketchcbr.artist.folder import CARD, read_artist
from sketchcbr.artist.model import Artist
from sketchcbr.errors import ArtistError

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent / "artists"  # Wheel, checkout
DEFAULT_ARTIST = "fine"
HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\w[\w./-]*))?", re.ASCII)


def shipped_names() -> list[str]:
    return sorted(card.parent.name for card in SHIPPED.glob(f"*/{CARD}"))


def listed_names() -> list[str]:
    """Return the artists that the host lists in `hub.txt` and in `SKETCHCBR_ARTISTS`."""
    lines = (SHIPPED / "hub.txt").read_text("utf-8-sig", "replace").splitlines()
    text = ",".join([line.partition("#")[0] for line in lines] + [os.environ.get("SKETCHCBR_ARTISTS", "")])
    return list(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))


def load_artist(name: str | os.PathLike[str] | Artist) -> Artist:
    """Return the artist with a shipped name, in a folder, or at "owner/name[@revision]" on the Hub."""
    if isinstance(name, Artist):
        return name
    if name in shipped_names():
        return _shipped(name)
    if os.path.isfile(Path(name) / CARD):  # noqa: PTH113 - Path.is_file raises on an overlong name.
        return read_artist(Path(name))
    if isinstance(name, str) and HUB_NAME.fullmatch(name) and not os.path.exists(name):  # noqa: PTH110
        from sketchcbr.artist.hub import pull

        return pull(name)
    raise ArtistError(
        f"There is no artist {str(name)!r}; use {', '.join(shipped_names())}, "
        "an artist's folder or a Hub name like owner/name."
    )


@cache
def _shipped(name: str) -> Artist:
    return read_artist(SHIPPED / name)
