"""One running app: who its host is, where its votes last and how fast they may come."""

import hmac
import secrets
import threading
import time

from sketchcbr.errors import StudyError
from sketchcbr.settings import on_space, settings
from sketchcbr.study.changes import unsaved_votes
from sketchcbr.study.mirror import Mirror
from sketchcbr.study.store import USE_A_DATASET, Store
from sketchcbr.wording import counted


class TooFastError(StudyError):
    """A rate limit was reached."""


class LockedError(StudyError):
    """The host's tools were asked for with no secret at all."""


class RateLimit:
    """Points a minute for each address. Addresses are held as keyed hashes, in memory, for that minute."""

    def __init__(self, points: int) -> None:
        self.points, self._lock = points, threading.Lock()
        self._start_minute()

    def _start_minute(self) -> None:
        self._since, self._key, self._spent = time.monotonic(), secrets.token_bytes(16), dict[bytes, int]()

    def spend(self, address: str, points: int) -> None:
        with self._lock:
            if time.monotonic() - self._since > 60:
                self._start_minute()
            who = hmac.digest(self._key, address.encode(), "sha256")
            if self._spent.get(who, 0) + points > self.points:
                raise TooFastError("Too many requests have come from your network; wait a minute and go on.")
            self._spent[who] = self._spent.get(who, 0) + points


class Site:
    def __init__(self) -> None:
        self.store = Store()
        self.mirror = Mirror(self.store, settings().dataset) if settings().dataset else None
        self.limit = RateLimit(settings().rate_limit)
        self.secret = settings().host_secret or secrets.token_hex(24)
        self._guesses = RateLimit(10)

    def check_restored(self) -> None:
        if self.mirror and not self.mirror.restored:
            raise StudyError("Studies are still being restored from the Hub; try again in a minute.")

    def check_lasting(self) -> None:
        """Refuse to take study votes that a restart would lose."""
        self.check_restored()
        if on_space() and not self.mirror and not settings().database:
            raise StudyError(f"This Space would lose study votes when it restarts; its host should {USE_A_DATASET}.")

    def safety(self) -> str:
        """Tell the host where the votes are and when they were last saved. If they are at risk, raise that."""
        if not (mirror := self.mirror):
            self.check_lasting()
            place = self.store.url.database if self.store.is_sqlite else "PostgreSQL"
            return f"Each vote is saved at once, in {place}."
        if not mirror.restored:
            raise StudyError(f"Studies wait until they are restored from {mirror.dataset}. {mirror.problem}")
        when = time.strftime("last saved at %H:%M:%S UTC on %d %b %Y", time.gmtime(mirror.saved_at))
        said = (
            f"Votes were {when if mirror.saved_at else 'not saved since this start'} to {mirror.dataset}. "
            f"Waiting to be saved: {counted(unsaved_votes(self.store), 'vote')}."
        )
        if mirror.problem:
            raise StudyError(f"{said} {mirror.problem}")
        return said

    def check_host(self, secret: str, address: str) -> None:
        """Refuse anyone who does not show the host's secret, or else the one that was made for this start."""
        if not secret:
            raise LockedError("This is for whoever runs the app; unlock it with the host secret first.")
        # A made secret cannot be guessed, and a limit would let strangers behind the same proxy lock its owner out.
        chosen = bool(settings().host_secret)
        self._guesses.spend(address, chosen)
        if not hmac.compare_digest(secret.strip().encode(errors="replace"), self.secret.encode()):
            raise StudyError("That is not the host secret." + " Each start of the app makes a new one." * (not chosen))
        self._guesses.spend(address, -chosen)  # Only wrong guesses count.
