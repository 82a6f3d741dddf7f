"""Mirror studies and votes to a private Hub dataset, for a host whose disk is wiped at restart.

Every file has a new name and is never changed. Reading one only adds rows or fills in answers, and one is deleted
only by the commit that adds all it held. So neither a restart, an outage nor a second copy of the app can overwrite
or double anything.
"""

import json
import logging
import math
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import filter as matching
from functools import partial
from itertools import batched
from typing import NamedTuple

from huggingface_hub import get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from sketchcbr.artist.calls import ask
from sketchcbr.artist.repo import Repo, open_repo
from sketchcbr.errors import SketchError, StudyError
from sketchcbr.study import changes
from sketchcbr.study.changes import Changes
from sketchcbr.study.store import Store

INTERVAL = 60  # Seconds between uploads: the most that a crash costs while the Hub is up
FIRST_RETRY, LAST_RETRY = 5, 300  # Seconds between tries to restore. Each may ask for the repo, of 300 a day.
LARGEST_FILE = 30_000_000  # Bytes that a download is given time for: a study's pictures
AT_ONCE = 8  # Downloads
MERGE = 8  # So many files of about one size become one.
FULL = 20_000  # Ballots in a file that is merged no further
MOST_MERGED = 200  # Files that one commit deletes


class Held(NamedTuple):
    """What a file holds that is still to be merged."""

    tokens: list[str]
    studies: list[str]


class Mirror:
    def __init__(self, store: Store, dataset: str) -> None:
        self.store, self.dataset = store, dataset
        self.restored = False
        self.saved_at: float | None = None  # When the dataset was last known to hold every vote
        self.problem = ""  # Why the last try failed
        self._read: set[str] = set()  # Files that the store already holds
        self._small: dict[str, Held] = {}
        self._saved: dict[str, int] = {}  # The studies that the dataset holds, at which `changes.turn`
        self._pictured: set[str] = set()  # Those whose pictures it holds
        self._lock = threading.Lock()

    def keep(self, stop: threading.Event) -> None:
        """Synchronise until told to stop, and once more then."""
        stopping, retry = False, FIRST_RETRY
        while True:
            known = len(self._read)
            try:
                self.sync()
                self.problem = ""
            except Exception as error:  # Nothing may end this thread.
                foreseen = isinstance(error, SketchError | OSError)
                self.problem = str(error) if foreseen else "Something went wrong; see the server's log."
                logging.getLogger(__name__).warning("Votes are not mirrored yet: %s", error, exc_info=not foreseen)
            if stopping:
                return
            retry = FIRST_RETRY if len(self._read) > known else retry
            stopping = stop.wait(INTERVAL if self.restored else retry)
            retry = min(2 * retry, LAST_RETRY)

    def sync(self) -> None:
        """Take in the dataset's new files, then upload what it lacks."""
        with self._lock:
            repo = open_repo(self.dataset, "dataset")
            try:
                self._take(repo)
            finally:  # A file that cannot be read keeps no new vote from being saved.
                if self.restored:
                    self._give(repo)

    def _take(self, repo: Repo) -> None:
        files = set(matching(repo.files, "changes/*.json"))
        if not self._read or files < self._read:  # Perhaps another dataset, or one whose files someone deleted
            self._read, self._saved, self._pictured = set(), {}, set()
            changes.forget_uploads(self.store)
        self._read &= files
        self._small = {name: held for name, held in self._small.items() if name in self._read}
        for name, content in _downloads(repo, sorted(files - self._read)):
            try:
                changes.apply(self.store, found := json.loads(content))
            except (ValueError, LookupError, TypeError) as error:
                raise StudyError(
                    f"{name} in {self.dataset} is damaged; restore it from the dataset's history."
                ) from error
            self._note(name, found)
        if not self.restored:
            changes.recount(self.store)
        self.restored = True

    def _give(self, repo: Repo) -> None:
        start, merged = time.time(), self._to_merge()
        tokens, names = ({item for file in merged for item in self._small[file][part]} for part in (0, 1))
        saved = {name: -1 if name in names else self._saved[name] for name in self._pictured}
        found = changes.collect(self.store, saved, tokens)
        if merged or found["studies"] or found["ballots"]:
            name = f"changes/{uuid.uuid4().hex}.json"
            repo.write({name: json.dumps(found, separators=(",", ":")).encode()}, "Add votes", merged)
            for file in merged:
                self._read.remove(file)
                del self._small[file]
            self._note(name, found)
            changes.mark_uploaded(self.store, [row for row in found["ballots"] if not row["mirrored"]])
        self.saved_at = start

    def _note(self, name: str, found: Changes) -> None:
        self._read.add(name)
        self._pictured |= {row["study"] for row in found["images"]}
        for study in found["studies"]:
            self._saved[study["name"]] = max(self._saved.get(study["name"], 0), changes.turn(found, study))
        if not found["images"] and len(found["ballots"]) < FULL:
            self._small[name] = Held([row["token"] for row in found["ballots"]], [s["name"] for s in found["studies"]])

    def _to_merge(self) -> list[str]:
        """Return files of about one size, if there are enough. So few files stay, and few ballots are sent again."""
        tiers = defaultdict(list)
        for name, held in self._small.items():
            tiers[int(math.log(max(len(held.tokens), 1), MERGE))].append(name)
        fullest = max(tiers.values(), key=len, default=[])
        if len(fullest) < MERGE:
            return []
        chosen, size = list[str](), 0
        while fullest and size < FULL and len(chosen) < MOST_MERGED:
            chosen.append(fullest.pop())
            size += len(self._small[chosen[-1]].tokens)
        return chosen


def _downloads(repo: Repo, names: list[str]) -> Iterator[tuple[str, bytes]]:
    """Yield files a few at a time, so that a refusal wastes few requests and the next try goes on from there."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for some in batched(names, AT_ONCE, strict=False):
            yield from zip(some, pool.map(partial(_download, repo), some), strict=True)


def _download(repo: Repo, name: str) -> bytes:
    """Fetch a file in one request. The client's cache would take two, and keep every file for good."""

    def get() -> bytes:
        address = hf_hub_url(repo.name, name, repo_type="dataset", revision=repo.commit)
        hf_raise_for_status(reply := get_session().get(address, headers=build_hf_headers(), follow_redirects=True))
        if "html" in reply.headers.get("Content-Type", ""):
            raise ConnectionError  # A proxy's page
        return reply.content

    return ask(repo.name, get, LARGEST_FILE)
