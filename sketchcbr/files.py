"""Write files whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchcbr.errors import SketchError


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` once the block has ended well."""
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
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
