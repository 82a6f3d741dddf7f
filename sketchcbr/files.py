"""Write files whole or not at all, never over someone's work, and leave no private ones behind."""

import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchcbr.errors import SketchError, TakenError
from sketchcbr.seal import is_sealed, sealed

# Its input ends when the process that started it does, however that ends.
_JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` once the block has ended well. For names that we choose."""
    draft = path.parent / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())  # So that it survives a power cut
        draft.replace(path)
    except OSError as error:
        raise SketchError(
            f"Cannot write {path.name} ({error.strerror or error}); free some space or choose another folder."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def saving(path: Path, force: bool = False) -> Iterator[Path]:
    """Like `writing`, for a picture whose name the user chose: it obeys `check_free`, and is sealed as ours."""
    with writing(path) as draft:
        yield draft
        draft.write_bytes(sealed(draft.read_bytes()))
        check_free(path, force)


def save_bytes(path: Path, content: bytes, force: bool = False) -> None:
    with saving(path, force) as draft:
        draft.write_bytes(content)


def check_free(path: Path, force: bool = False, is_ours: Callable[[Path], bool] = is_sealed) -> None:
    """The rule for all results: our own earlier one may be replaced, and any other file only by `force`."""
    if not path.exists():
        return
    if not path.is_file():
        raise SketchError(f"Cannot write {path}, which is a folder or a device; name a file.")
    with suppress(OSError):
        if force or path.stat().st_size == 0 or is_ours(path):
            return
    raise TakenError(f"{path} already exists, and is not as sketchcbr wrote it; choose another name.")


@contextmanager
def private_folder() -> Iterator[Path]:
    """Yield a temporary folder for faces. A small process of its own deletes it even if this one is killed."""
    with tempfile.TemporaryDirectory(prefix="sketchcbr-") as folder:
        janitor = [sys.executable, "-I", "-S", "-c", _JANITOR, folder]
        with subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True):
            yield Path(folder)
