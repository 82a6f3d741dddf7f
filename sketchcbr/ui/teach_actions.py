"""What the form for teaching an artist does. As in `sketch_actions`, each reply holds all that is shown."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sketchcbr.ui.backend import Backend
from sketchcbr.ui.markup import explain
from sketchcbr.ui.visit import Reply, Visit

BOXES = ("photos", "sketches", "archive")
Fraction = Annotated[float, Field(ge=0, le=1)]


class Upload(BaseModel):
    path: str


class Controls(BaseModel):
    """The values of the form's controls, under their names in `teach_form`."""

    photos: list[Upload] | None = None
    sketches: list[Upload] | None = None
    archive: Upload | None = None
    together: bool = False
    name: str = ""
    credit: str = ""
    terms: str = ""
    merged: bool = True
    replace: bool = False

    @property
    def boxes(self) -> dict[str, list[str]]:
        uploads = (self.photos, self.sketches, [self.archive] if self.archive else None)
        return {box: [file.path for file in files or ()] for box, files in zip(BOXES, uploads, strict=True)}


class TeachAction(BaseModel):
    turn: int
    controls: Controls
    do: Literal["look", "cancel", "hold", "check", "select", "place", "click", "keep", "drop", "undo", "pack", "learn"]
    pair: int = 0
    at: tuple[Fraction, Fraction] = (0, 0)  # Where the drawing was clicked


def act(backend: Backend, visit: Visit, action: TeachAction) -> Reply:
    """Carry out an action of a visitor who may teach. What is refused leaves their work as it was."""
    reply = Reply()
    try:
        if action.do not in ("look", "cancel"):
            reply.download = _work(backend, visit, action)
    except Exception as error:
        reply.problem = explain(error)
    if state := visit.teach_state:
        state.cancel() if action.do == "cancel" else state.settle()
        reply.slots = state.slots()
        reply.facts = {"running": bool(state.run), "learned": state.learned}
        state.learned = ""
    else:  # The page may still show the work of before a restart.
        reply.slots = dict.fromkeys(("found", "matched", "pairs", "scan", "report", "running"), "")
        reply.facts = {"running": False, "forgotten": True}
    return reply


def _work(backend: Backend, visit: Visit, action: TeachAction) -> str:
    """Change the state, and return the path of a file to save if there is one."""
    from sketchcbr.ui.teach_state import TeachState  # It brings scikit-learn, which is slow to import.

    controls = action.controls
    visit.boxes |= controls.boxes
    visit.teach_state = state = visit.teach_state or TeachState(backend.scratch)
    if action.do in ("click", "keep", "drop", "undo"):  # A run reads the corrections.
        state.check_idle()
    match action.do:
        case "check":
            state.check(controls.boxes)
        case "select":
            state.editor.select(action.pair)
        case "click":
            state.editor.click(action.at, controls.together)
        case "place":
            state.editor.place()
        case "keep":
            state.editor.keep()
        case "drop":
            state.editor.drop()
        case "undo":
            state.editor.undo()
        case "pack":
            return state.editor.pairs.pack(backend.scratch.path("drawings.zip"))
        case "learn":
            texts = {"name": controls.name.strip(), "credit": controls.credit, "terms": controls.terms}
            state.learn(controls.boxes, texts, controls.merged, controls.replace)
    return ""
