"""The gallery on the page: radio buttons that each show a sample."""

import gradio as gr

from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.ui.gallery import Gallery


def artist_picker(gallery: Gallery) -> gr.Radio:
    names = list(gallery.artists)
    return gr.Radio(names, value=DEFAULT_ARTIST, label="Artist", elem_classes="artists", container=False)


def refreshed(gallery: Gallery, chosen: str) -> tuple[str, dict, dict]:
    """Return the samples as a style sheet, and the update of each tab's picker."""
    gallery.refresh()
    artists = gallery.artists
    rules = (
        f".artists label:nth-of-type({n})::before {{background-image: url({sample}) !important}}"
        for n, sample in enumerate(gallery.samples(artists.values()), 1)
    )
    gone = gallery.complete.is_set() and chosen not in list(artists)
    update = gr.update(choices=list(artists), **{"value": gallery.successor(chosen) or DEFAULT_ARTIST} if gone else {})
    return f"<style>{''.join(rules)}</style>", update, dict(update)
