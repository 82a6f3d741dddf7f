"""Call the Hugging Face Hub within a time limit, and turn whatever goes wrong into one sentence."""

import errno
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context

import httpx2
from huggingface_hub import errors, get_session

from sketchcbr.errors import ArtistError, HubDownError, SketchError

PATIENCE = 5  # Seconds to wait for the Hub's first answer
SILENCE = 20  # Seconds that any later request may go without a byte
LIMIT = 40  # Seconds for one call with the client's own retries, beside the time for its bytes
SLOWEST = 50_000  # Bytes a second
_DISK = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOTDIR)]

_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def ask[Answer](name: str, call: Callable[[], Answer], size: int = 0, writing: bool = True) -> Answer:
    """Return what a `call` of the Hub's client, about the repo `name` and moving `size` bytes, returns.

    Unless it is part of `writing` there, a refusal asks only for a token that may read.
    The client may sleep for as long as a 429 says, and Xet runs in native code, so only a thread can be given up on.
    """
    answer, abandoned = Future[Answer](), threading.Event()

    def run() -> None:
        _abandoned.set(abandoned)
        try:
            if _watch not in (hooks := get_session().event_hooks["request"]):
                hooks.append(_watch)
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, context=copy_context(), daemon=True).start()
    try:
        return answer.result(LIMIT + size / SLOWEST)
    except Exception as error:
        raise _worded(error, name, writing) from error
    finally:
        abandoned.set()


def _watch(request: httpx2.Request) -> None:
    """Limit a request of ours, which the client would not; and let nothing be committed after we have given up."""
    if (abandoned := _abandoned.get()) is None:
        return
    if abandoned.is_set():
        raise TimeoutError
    limits = request.extensions["timeout"]
    request.extensions["timeout"] = {stage: min(seconds or SILENCE, SILENCE) for stage, seconds in limits.items()}


def _worded(error: Exception, name: str, writing: bool) -> SketchError:
    reply = getattr(error, "response", None)
    from_hub = reply is not None and "html" not in reply.headers.get("Content-Type", "")  # Else a proxy's page
    status = reply.status_code if reply is not None else 0
    if isinstance(error, errors.HFValidationError):
        return ArtistError(f"{name!r} is no Hub name; write it as owner/name.")
    if isinstance(error, errors.GatedRepoError):
        return ArtistError(f"You have no permission for {name}; ask for access on its page, then run `hf auth login`.")
    if isinstance(error, errors.RevisionNotFoundError):
        return ArtistError(f"{name} has no such revision; check what follows the @.")
    if isinstance(error, errors.RepositoryNotFoundError):
        return ArtistError(
            f"The Hub has no {name} that you may see; check the name, or run `hf auth login` if it is private."
        )
    if status == 429:
        return HubDownError(f"The Hub has had too many requests from here for {name}; try again in a few minutes.")
    if from_hub and status in (401, 402, 403):
        right = "write there, and check your plan" if writing else "read it"
        return ArtistError(f"You have no permission for {name}; run `hf auth login` with a token that may {right}.")
    if from_hub and 400 <= status < 500:
        return ArtistError(f"The Hub refused the request for {name} (status {status}); check the name.")
    # Xet gives an `OSError` for the network too, and no number with either.
    if isinstance(error, OSError) and (cause := next((words for words in _DISK if words in str(error)), None)):
        return SketchError(f"The files of {name} cannot be stored ({cause}); free some space or set HF_HOME.")
    return HubDownError(f"The Hub cannot be reached for {name}; check the connection and try again.")
