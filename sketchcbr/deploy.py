"""Upload the app as a Hugging Face Space."""

from importlib import metadata
from pathlib import Path

from huggingface_hub import CommitOperationAdd

from sketchcbr.artist.catalogue import SHIPPED
from sketchcbr.artist.folder import CARD, arrays_name, read_card
from sketchcbr.artist.hub import hub_errors, open_repo

_README = """---
title: sketchcbr
emoji: ✏️
sdk: gradio
sdk_version: {gradio}
python_version: "3.11"
app_file: app.py
license: apache-2.0
short_description: Your portrait, in an artist's own hand
---

A photo becomes a portrait in one artist's hand. Each artist's credit and terms are shown in the app.
"""


def space_files() -> dict[str, bytes | Path]:
    """Return a Space's files by path: this installation's own code and artists, and nothing else."""
    package = Path(__file__).parent
    code = (path for path in package.rglob("*") if path.suffix in (".py", ".npz", ".js", ".css", ".html"))
    files: dict[str, bytes | Path] = {
        path.relative_to(package.parent).as_posix(): path for path in code if SHIPPED not in path.parents
    }
    for card in SHIPPED.glob(f"*/{CARD}"):
        for path in (card, card.with_name(arrays_name(read_card(card)["sha256"]))):
            files[f"artists/{card.parent.name}/{path.name}"] = path
    needs = [need.partition(";") for need in metadata.requires("sketchcbr") or ()]
    return files | {
        "artists/hub.txt": SHIPPED / "hub.txt",
        "app.py": b'from sketchcbr.cli import main\n\nif __name__ == "__main__":\n    main(["serve"])\n',
        "README.md": _README.format(gradio=metadata.version("gradio")).encode(),
        "requirements.txt": "".join(
            f"{need}\n" for need, _, extra in needs if not extra or "postgres" in extra
        ).encode(),
        "packages.txt": b"libgl1\nlibglib2.0-0\n",  # OpenCV's wheel links to them.
    }


def deploy(space: str, public: bool = False) -> str:
    """Create or update a Space, and return the commit's address."""
    with hub_errors(space):
        api = open_repo(space, "space", public, space_sdk="gradio")
        operations = [CommitOperationAdd(name, content) for name, content in space_files().items()]
        return api.create_commit(space, operations, repo_type="space", commit_message="Deploy sketchcbr").commit_url
