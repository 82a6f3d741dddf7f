"""The gallery of artists: radio buttons that each show a sample."""

import base64
import io
from typing import Any

import gradio as gr
from PIL import Image

from sketchcbr.artist.catalogue import DEFAULT_ARTIST
from sketchcbr.ui.studio import Studio, sample


def artist_picker(studio: Studio) -> gr.Radio:
    return gr.Radio(list(studio.artists), value=DEFAULT_ARTIST, label="Artist", elem_classes="artists", container=False)


def refreshed(studio: Studio) -> tuple[str, Any, Any]:
    """Return the samples as a style sheet, and the update of each tab's picker."""
    artists = studio.artists
    rules = (
        f".artists label:nth-of-type({n})::before {{background-image: url({data_url(sample(artist))}) !important}}"
        for n, artist in enumerate(artists.values(), 1)
    )
    return (f"<style>{''.join(rules)}</style>", gr.update(choices=list(artists)), gr.update(choices=list(artists)))


def data_url(image: Image.Image) -> str:
    packed = io.BytesIO()
    image.save(packed, "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(packed.getvalue()).decode()
