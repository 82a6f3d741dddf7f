"""Who may do what. The host is whoever shows the secret: behind a proxy, an address proves nothing."""

import hmac
import secrets
from typing import Any
from urllib.parse import unquote

from sketchcbr.errors import SketchError
from sketchcbr.settings import on_space, settings
from sketchcbr.ui.limits import RateLimit

SECRET_HEADER = "x-sketchcbr-secret"
CLOSED = "Teaching, pulling and publishing are turned off on this host."


class LockedError(SketchError):
    """The host's tools were asked for with no secret at all."""


def address(request: Any) -> str:
    """Return who is asking, for rate limits only. A Space's proxy appends the true address to the header."""
    forwarded = request.headers.get("x-forwarded-for", "").rpartition(",")[2].strip()
    return forwarded if forwarded and on_space() else request.client.host


class HostSecret:
    """The secret that the host chose, or else one that is made for this start."""

    def __init__(self) -> None:
        self._secret, self._guesses = settings().host_secret or secrets.token_hex(24), RateLimit(10)

    def link(self, url: str) -> str:
        """Return the link that unlocks the page. Browsers send no fragment, so the secret reaches no proxy's log."""
        return f"{url.rstrip('/')}/#secret={self._secret}"

    def check(self, request: Any) -> None:
        """Refuse anyone who does not show it."""
        if not (shown := unquote(request.headers.get(SECRET_HEADER, ""))):
            raise LockedError("This is for whoever runs the app; unlock it with the host secret first.")
        # A made secret cannot be guessed, and a limit would let strangers behind the same proxy lock its owner out.
        chosen = bool(settings().host_secret)
        self._guesses.spend(address(request), chosen)
        if not hmac.compare_digest(shown.strip().encode(errors="replace"), self._secret.encode()):
            raise SketchError("That is not the host secret." + " Each start of the app makes a new one." * (not chosen))
        self._guesses.spend(address(request), -chosen)  # Only wrong guesses count.

    def shown_by(self, request: Any) -> bool:
        try:
            self.check(request)
        except SketchError:
            return False
        return True

    def check_teacher(self, request: Any) -> None:
        """Refuse a visitor who may not teach, pull and publish."""
        if settings().teaching is None:
            self.check(request)
        elif not settings().teaching:
            raise SketchError(CLOSED)
