"""What each open page is working on, and how long that is kept. It lives in memory only.

A page names its visit by a random id that outlasts a reload. Gradio's session would not do: it ends with any
break in the connection.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sketchcbr.preview import Preview
from sketchcbr.ui import needs
from sketchcbr.ui.sketch_state import SketchState

if TYPE_CHECKING:  # It brings scikit-learn, which is slow to import.
    from sketchcbr.ui.teach_state import TeachState

VISIT_HEADER = "x-sketchcbr-visit"
# In seconds:
AFTER_LEAVING = 60  # A page that has said goodbye may only be reloading.
AFTER_SILENCE = 12 * 3600  # One that has not may be on a sleeping laptop, with an evening's corrections.
PHOTO_IDLE = 20 * 60
PREVIEW_IDLE = 10
# These bound the memory. The visits that were used last keep the most.
MAX_PHOTOS, MAX_PHOTO_BYTES = 32, 60_000_000
MAX_PREVIEWS = 8
MAX_VISITS = 2000  # A visit with nothing but its id, as most are by then, is tiny.


@dataclass
class Reply:
    """The answer to one of the page's actions."""

    slots: dict[str, str] = field(default_factory=dict)  # New HTML for parts of the page, by their names
    problem: str = ""  # Why the action was refused. The page puts it beside the control.
    download: str = ""  # The address of a file to save
    facts: dict[str, object] = field(default_factory=dict)  # For the page's script


class Channel:
    """A page's actions on one thing. They take effect once each and in order, however the network delivers them."""

    def __init__(self) -> None:
        self.acting, self._turn, self._reply = threading.Lock(), -1, Reply()

    def answer(self, turn: int, act: Callable[[], Reply]) -> Reply:
        with self.acting:
            if turn > self._turn:  # Else it was overtaken, or is sent again because its reply was lost.
                self._turn, self._reply = turn, act()
            return self._reply


@dataclass
class Visit:
    sketch_state: SketchState | None = None
    preview: Preview | None = None
    teach_state: TeachState | None = None
    boxes: dict[str, list[str]] = field(default_factory=dict)  # The uploads that wait in each box of a form
    sketch_channel: Channel = field(default_factory=Channel)
    teach_channel: Channel = field(default_factory=Channel)
    used: float = 0.0  # When it last drew
    expires: float = 0.0

    @property
    def need(self) -> int:
        """The least memory that an action of the Sketch tab takes, with what its state holds already."""
        return needs.SKETCH + max(0, (state.spare if (state := self.sketch_state) else 0) - needs.SEEN)


class Visits:
    def __init__(self) -> None:
        self._visits: dict[str, Visit] = {}
        self._lock = threading.Lock()

    def open(self, key: str) -> Visit:
        """Return a page's visit, which is a new one if the last has been forgotten."""
        with self._lock:
            visit = self._visits.pop(key, None) or Visit()
            visit.expires, self._visits[key] = time.monotonic() + AFTER_SILENCE, visit
            if len(self._visits) > MAX_VISITS:
                spare = (name for name, other in self._visits.items() if not (other.teach_state or other.boxes))
                del self._visits[next(spare, key)]
        return visit

    def leave(self, key: str) -> None:
        if visit := self._visits.get(key):
            visit.expires = time.monotonic() + AFTER_LEAVING

    def used(self, latest: Visit) -> None:
        """Note that a visit has drawn, and make room for it at the cost of those that drew longest ago."""
        latest.used = time.monotonic()
        for visit in [visit for visit in self._latest_first() if visit.preview][MAX_PREVIEWS:]:
            visit.preview = None
        self.let_go(MAX_PHOTO_BYTES)

    def let_go(self, room: int) -> None:
        """Keep the latest photos that fit in `room` bytes, and those of visits at work."""
        size, states = 0, [(visit, state) for visit in self._latest_first() if (state := visit.sketch_state)]
        for rank, (visit, state) in enumerate(states):
            size += state.nbytes
            if (rank >= MAX_PHOTOS or size > room) and not visit.sketch_channel.acting.locked():
                visit.sketch_state = None  # Its page still has the photo, and sends it again when it is next needed.

    def lighten(self, room: int) -> None:
        """Keep at most `room` bytes of what can be worked out again. A visit at work has a share of its own."""
        for visit in self._latest_first():
            if (state := visit.sketch_state) and state.spare and not visit.sketch_channel.acting.locked():
                if state.spare > room:
                    state.lighten()
                room -= state.spare

    def _latest_first(self) -> list[Visit]:
        with self._lock:
            return sorted(self._visits.values(), key=lambda visit: -visit.used)

    def sweep(self) -> list[Visit]:
        """Forget what has expired, and return the visits that go on."""
        now = time.monotonic()
        with self._lock:
            ended = [self._visits.pop(key) for key, visit in list(self._visits.items()) if now > visit.expires]
            visits = list(self._visits.values())
        for visit in ended:
            if visit.teach_state:
                visit.teach_state.close()
        for visit in visits:
            if now - visit.used > PHOTO_IDLE:
                visit.sketch_state = None
            if now - visit.used > PREVIEW_IDLE:
                visit.preview = None
        return visits
