"""Upload the app as a Hugging Face Space."""

from importlib import metadata
from pathlib import Path

from sketchcbr.artist.catalogue import SHIPPED, shipped_artist, shipped_names
from sketchcbr.artist.folder import public_files
from sketchcbr.artist.repo import open_repo
from sketchcbr.errors import ArtistError
from sketchcbr.see import models

_CODE = (".py", ".npz", ".txt", ".onnx", ".js", ".css", ".html", ".jinja")
_README = """---
title: sketchcbr
emoji: ✏️
sdk: gradio
sdk_version: {gradio}
python_version: "3.14"
app_file: app.py
license: apache-2.0
short_description: Your portrait, in an artist's own hand
---

A photo becomes a portrait in one artist's hand. Each artist's credit and terms are shown in the app.
"""


def space_files() -> dict[str, bytes]:
    """Return a Space's files by path: this installation's own code and artists, and nothing else."""
    package = Path(__file__).parent
    code = (path for path in package.rglob("*") if path.suffix in _CODE and SHIPPED not in path.parents)
    networks = (*models.fetch().values(), models.FOLDER / "LICENSE")
    files = {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in (*code, *networks)}
    for name in shipped_names():
        if not (artist := shipped_artist(name)).cases.merged:
            raise ArtistError(f"{SHIPPED / name} holds its sitters' pictures; merge it, or move it out of that folder.")
        files |= {f"artists/{name}/{file}": content for file, content in public_files(artist).items()}
    needs = [need.partition(";") for need in metadata.requires("sketchcbr") or ()]
    return files | {
        "artists/hub.txt": (SHIPPED / "hub.txt").read_bytes(),
        "app.py": b'from sketchcbr.cli import main\n\nif __name__ == "__main__":\n    main(["serve"])\n',
        "README.md": _README.format(gradio=metadata.version("gradio")).encode(),
        "requirements.txt": "".join(
            f"{need}\n" for need, _, extra in needs if not extra or "postgres" in extra
        ).encode(),
    }


def deploy(space: str, public: bool = False, force: bool = False) -> str:
    """Create or update a Space, and return the commit's address."""
    files = space_files()
    repo = open_repo(space, "space", public, space_sdk="gradio")
    repo.check_free(ours="sketchcbr/__init__.py" in repo.files, force=force)
    earlier_code = [file for file in repo.files if file.startswith("sketchcbr/")]
    return repo.write(files, "Deploy sketchcbr", earlier_code, public)
