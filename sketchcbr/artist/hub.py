"""Pull artists from the Hugging Face Hub."""

import re
from pathlib import Path

from huggingface_hub import HfApi, RepoFile, errors, hf_hub_download

from sketchcbr.artist import calls
from sketchcbr.artist.folder import CARD, MAX_ARRAY_BYTES, MAX_CARD_BYTES, arrays_name, read_artist, read_card
from sketchcbr.artist.model import Artist
from sketchcbr.errors import ArtistError, HubDownError
from sketchcbr.settings import settings


def pull(name: str) -> Artist:
    """Return the artist at "owner/name[@revision]": the Hub's newest or, if it is down, the cached one."""
    repo, _, revision = name.partition("@")
    revision = revision or "main"
    if re.fullmatch("[0-9a-f]{40}", revision) and (artist := _cached(repo, revision)):
        return artist
    try:
        return _download(name, repo, revision)
    except HubDownError:
        if artist := _cached(repo, revision):
            return artist
        raise


def _cached(repo: str, revision: str) -> Artist | None:
    try:
        card = hf_hub_download(repo, CARD, repo_type="dataset", revision=revision, local_files_only=True)
        return read_artist(Path(card).parent, published_folder())
    except errors.LocalEntryNotFoundError, errors.HFValidationError, ArtistError:
        return None


def _download(name: str, repo: str, revision: str) -> Artist:
    def look() -> tuple[str, dict[str, int]]:
        commit = str(HfApi().dataset_info(repo, revision=revision, timeout=calls.PATIENCE).sha)
        tree = HfApi().list_repo_tree(repo, repo_type="dataset", revision=commit)
        return commit, {entry.path: entry.size for entry in tree if isinstance(entry, RepoFile)}

    def fetch(file: str, at: str, again: bool = False) -> Path:
        def call() -> str:
            return hf_hub_download(repo, file, repo_type="dataset", revision=at, force_download=again)

        return Path(calls.ask(name, call, sizes[file], writing=False))

    def read(again: bool) -> Artist:
        arrays = arrays_name(read_card(fetch(CARD, commit, again))["sha256"])
        if sizes.get(arrays, MAX_ARRAY_BYTES + 1) > MAX_ARRAY_BYTES:
            raise ArtistError(
                f"{name} is damaged (its arrays are missing or too large); ask its owner to publish it again."
            )
        return read_artist(fetch(arrays, commit, again).parent, published_folder())

    commit, sizes = calls.ask(name, look, writing=False)
    if sizes.get(CARD, MAX_CARD_BYTES + 1) > MAX_CARD_BYTES:
        raise ArtistError(f"{name} is not a sketchcbr artist; check the name.")
    try:
        artist = read(again=False)
    except HubDownError:
        raise
    except ArtistError:  # The damage may be in the cache.
        artist = read(again=True)
    fetch(CARD, revision)  # Only now does the cache learn which commit the revision means.
    return artist


def published_folder() -> Path:
    """Return the folder of the fingerprints of what was published from here, which its owner gets back on pulling."""
    return settings().data / "published"
