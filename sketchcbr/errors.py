"""Errors that a user can mend. Each message is one sentence that says what to do."""


class SketchError(Exception):
    """Base of every error that a user can mend."""


class OptionError(SketchError):
    """An option's value cannot be used. `name` says which, so that a form can point to it."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class PhotoError(SketchError):
    """A file cannot be read as a picture."""


class FaceError(SketchError):
    """A picture holds no face that can be drawn."""


class ArtistError(SketchError):
    """An artist is unknown, unreachable or damaged."""


class TrainingError(SketchError):
    """A set of drawings cannot teach an artist."""


class FlaggedError(TrainingError):
    """The review has left too few drawings."""


class SittersError(ArtistError):
    """An upload would show sitters, and needs the user's word that they agreed."""


class HubDownError(ArtistError):
    """The Hugging Face Hub does not answer."""


class StudyError(SketchError):
    """A study cannot be made, voted in or read as asked."""


class SettingError(SketchError):
    """An environment variable holds a value that cannot be used."""


class TakenError(SketchError):
    """Something is in the way, and is replaced only if the user insists."""


def reason(error: Exception) -> str:
    """Return one line on why an item of a batch failed, for a failure of any type."""
    if isinstance(error, SketchError):
        return str(error)
    detail = " ".join(str(error).split())[:120]
    return f"sketchcbr failed on it ({type(error).__name__}: {detail}); save it again as a JPEG, and report this."
