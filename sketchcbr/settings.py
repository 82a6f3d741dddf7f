"""What a host sets through the environment."""

import os
from pathlib import Path

from platformdirs import user_data_path


def setting(name: str) -> str:
    return os.environ.get(f"SKETCHCBR_{name}", "").strip()


def data_folder() -> Path:
    """Return where studies, votes and artists taught in the app are kept."""
    return Path(setting("DATA")) if setting("DATA") else user_data_path("sketchcbr")


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID")) or os.environ.get("SYSTEM") == "spaces"
