"""Turn a photo into a portrait in one artist's personal hand."""

import os

# These libraries read their settings once, on import. Faces are private, and so is who uses the app.
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from sketchcbr.artist.catalogue import load_artist
from sketchcbr.artist.model import Artist
from sketchcbr.drawing import Step
from sketchcbr.errors import ArtistError, FaceError, OptionError, PhotoError, SketchError, TakenError, TrainingError
from sketchcbr.options import Options, Stroke
from sketchcbr.pipeline import sketch
from sketchcbr.recall.sampling import Sampling
from sketchcbr.result import Result
from sketchcbr.see.sitter import Sitter, find_sitters

__all__ = [
    "Artist",
    "ArtistError",
    "FaceError",
    "OptionError",
    "Options",
    "PhotoError",
    "Result",
    "Sampling",
    "Sitter",
    "SketchError",
    "Step",
    "Stroke",
    "TakenError",
    "TrainingError",
    "find_sitters",
    "load_artist",
    "sketch",
]
