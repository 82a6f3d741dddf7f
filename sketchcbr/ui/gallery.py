"""The artists on offer: the shipped ones, those on the host's shelf and those that the host lists."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from weakref import WeakKeyDictionary

from sketchcbr import Artist, ArtistError, SketchError, find_sitters, load_artist, sketch
from sketchcbr.artist import shelf
from sketchcbr.artist.catalogue import DEFAULT_ARTIST, kept_folder, listed_names, shipped_artist, shipped_names
from sketchcbr.artist.folder import CARD
from sketchcbr.see.examples import example
from sketchcbr.ui.markup import data_url

SAMPLE = 240  # Pixels across an artist's sample


class Gallery:
    """Its dicts are replaced and never changed, as other threads may be reading them."""

    def __init__(self) -> None:
        masters_first = sorted(shipped_names(), key=lambda name: (name != DEFAULT_ARTIST, shipped_artist(name).paired))
        self._shipped = {name: shipped_artist(name) for name in masters_first}
        self._samples: WeakKeyDictionary[Artist, str] = WeakKeyDictionary()
        self._listed: dict[str, Artist | str] = {}  # A text says why the artist is left out.
        self._kept: dict[str, tuple[int, Artist | str]] = {}  # With the time at which its card was written
        self.renamed: dict[str, str] = {}  # The new name of each artist that the page has renamed
        self._lock = threading.Lock()
        self.ready, self.complete = threading.Event(), threading.Event()  # To draw; and with every artist

    @property
    def artists(self) -> dict[str, Artist]:
        return {name: entry for name, entry in self._entries() if isinstance(entry, Artist)} | self._shipped

    @property
    def notes(self) -> list[str]:
        return [f"{name} is left out. {entry}" for name, entry in self._entries() if isinstance(entry, str)]

    def _entries(self) -> list[tuple[str, Artist | str]]:
        kept = [(name, entry) for name, (_, entry) in self._kept.items()]
        return [*self._shipped.items(), *self._listed.items(), *kept]

    def warm(self) -> None:
        """Compile and load all that a sketch needs, then take in the host's other artists."""
        try:
            self.samples(self._shipped.values())
            self.ready.set()
            for name in listed_names():
                self._listed = self._listed | {name: _loaded(load_artist, name)}
        finally:
            self.ready.set()
            self.complete.set()
        for method in ("lines", "cbr"):
            sketch(example(), method=method, size=64)

    def samples(self, artists: Iterable[Artist]) -> list[str]:
        """Return each artist's portrait of the example, as a data URL. The photo is looked at once for them all."""
        sitter, artists = cache(lambda: find_sitters(example(), 1)[0]), list(artists)
        for artist in artists:
            if artist not in self._samples:
                self._samples[artist] = data_url(sketch(sitter(), artist, size=SAMPLE).image)
        return [self._samples[artist] for artist in artists]

    def refresh(self) -> None:
        """Follow the shelf, whether the page or the command has changed it."""
        with self._lock:
            kept = {}
            for name in shelf.names():
                with suppress(OSError):  # It was removed just now.
                    written = (kept_folder(name) / CARD).stat().st_mtime_ns
                    unchanged = name in self._kept and self._kept[name][0] == written
                    kept[name] = self._kept[name] if unchanged else (written, _loaded(shelf.load, name))
            self._kept = kept

    def successor(self, name: str | None) -> str | None:
        """Return the name by which a page's choice now goes, or None if that artist is gone."""
        return next((now for now in (name, self.renamed.get(str(name))) if now in list(self.artists)), None)

    def artist(self, name: str) -> Artist:
        """Return an artist on offer. A visitor's words never reach `load_artist`, which reads folders."""
        if name not in list(self._shipped):
            self.refresh()
        if name not in list(self.artists) and name in listed_names():  # It may be on its way.
            self.complete.wait(60)
        if name not in list(artists := self.artists):
            raise ArtistError(f"There is no artist {str(name)[:80]!r} here; choose one of {', '.join(artists)}.")
        return artists[name]


def _loaded(load: Callable[[str], Artist], name: str) -> Artist | str:
    try:
        return load(name)
    except SketchError as error:
        logging.getLogger(__name__).warning("%s is left out: %s", name, error)
        return str(error)
