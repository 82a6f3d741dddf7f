"""Publish an artist on the Hugging Face Hub, as a dataset repo with a model card."""

import html
import io
import re
from contextlib import suppress
from fnmatch import fnmatch

from sketchcbr.artist.folder import CARD, arrays_name, fingerprints_file, public_files
from sketchcbr.artist.hub import published_folder
from sketchcbr.artist.model import Artist
from sketchcbr.artist.repo import Repo, open_repo
from sketchcbr.errors import ArtistError, SittersError, SketchError
from sketchcbr.files import writing
from sketchcbr.pipeline import sketch
from sketchcbr.see.examples import example
from sketchcbr.wording import counted

_README = "README.md"
_CLEAN = "<!-- No revision of this repo has held a sitter's picture or fingerprint. -->"


def publish(artist: Artist, name: str, public: bool = False, include_sitters: bool = False, force: bool = False) -> str:
    """Upload an artist with its model card, and return the commit's address."""
    if not artist.cases.merged and not include_sitters:
        raise SittersError(
            "A full artist holds its sitters' faces; train a merged one, which takes 8 drawings or more, "
            "or confirm that they agreed."
        )
    files, sample = public_files(artist), io.BytesIO()
    sketch(example(), artist, size=640).image.save(sample, "PNG")
    repo = open_repo(name, "dataset", public)
    arrays = {file for file in repo.files if fnmatch(file, arrays_name("?" * 16))}
    repo.check_free(ours=CARD in repo.files and bool(arrays), force=force)
    clean = _has_clean_history(repo)
    if not include_sitters:
        if public and repo.private and not clean:
            raise ArtistError(f"The history of {name} may show sitters, so it stays private; publish under a new name.")
        if arrays - set(files) and not artist.cases.secret_weights:
            raise ArtistError(
                f"sketchcbr 0.2.0 or earlier merged this artist, and beside the version in {name} "
                "it could give a sitter away; train it again."
            )
    card = model_card(artist, name) + (f"\n{_CLEAN}\n" if clean and artist.cases.merged else "")
    extras = {"sample.png": sample.getvalue(), _README: card.encode()}
    address = repo.write(files | extras, "Publish the artist", arrays, public)
    for file, content in fingerprints_file(artist, files[CARD]).items():
        with suppress(SketchError), writing(published_folder() / file) as draft:  # The artist's folder has them too.
            draft.write_bytes(content)
    return address


def _has_clean_history(repo: Repo) -> bool:
    """Each upload hands the mark on. Making a repo public shows all its revisions."""
    return repo.blank or (_README in repo.files and _CLEAN.encode() in repo.read(_README))


def model_card(artist: Artist, repo: str) -> str:
    def text(words: str) -> str:  # Entities show as their characters, and are never Markdown or HTML.
        return re.sub(
            r"[\\`*_\[\]|#~$!]", lambda found: f"&#{ord(found[0])};", html.escape(" ".join(words.split()), False)
        )

    card, cases = artist.card, artist.cases
    source = "pair" if artist.paired else "drawing"
    kind = (
        f"Each stored picture is a mean over at least {cases.counts.min()} {source}s."
        if cases.merged
        else f"It holds its sitters' faces, from each {source}."
    )
    scores = ", ".join(f"{text(name)} {value:.3f}" for name, value in (card.scores or {}).items())
    scored_on = "held-out pairs" if card.held_out else "pairs that it partly learned from"
    return f"""---
tags: [sketchcbr]
viewer: false
---

# {text(card.name)}

An artist for sketchcbr, learned from {counted(cases.pairs, source)}. {kind} {text(card.description)}

![A public-domain NASA photo of Eileen Collins, in this hand](sample.png)

    sketchcbr draw me.jpg -a {repo}

- Credit: {text(card.credit) or "none given"}
- Terms: {text(card.terms) or "none given"}
- Scores: {f"{scores}, on {scored_on}" if scores else "not measured"}
"""
