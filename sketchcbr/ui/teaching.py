"""What the form for teaching an artist does. As in `sketching`, each reply holds all that is shown."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sketchcbr.ui.markup import explain
from sketchcbr.ui.studio import Studio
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


def act(studio: Studio, visit: Visit, action: TeachAction) -> Reply:
    """Carry out an action of a visitor who may teach. What is refused leaves their work as it was."""
    reply = Reply()
    try:
        if action.do not in ("look", "cancel"):
            reply.download = _work(studio, visit, action)
    except Exception as error:
        reply.problem = explain(error)
    if workshop := visit.workshop:
        workshop.cancel() if action.do == "cancel" else workshop.settle()
        reply.slots = workshop.slots()
        reply.facts = {"running": bool(workshop.run), "learned": workshop.learned}
        workshop.learned = ""
    else:  # The page may still show the work of before a restart.
        reply.slots = dict.fromkeys(("found", "matched", "pairs", "scan", "report", "running"), "")
        reply.facts = {"running": False, "forgotten": True}
    return reply


def _work(studio: Studio, visit: Visit, action: TeachAction) -> str:
    """Change the workshop, and return the path of a file to save if there is one."""
    from sketchcbr.ui.workshop import Workshop  # It brings scikit-learn, which is slow to import.

    controls = action.controls
    visit.boxes |= controls.boxes
    visit.workshop = workshop = visit.workshop or Workshop(studio.scratch)
    match action.do:
        case "check":
            workshop.check(controls.boxes)
        case "select":
            workshop.select(action.pair)
        case "click":
            workshop.click(action.at, controls.together)
        case "place":
            workshop.place()
        case "keep":
            workshop.keep()
        case "drop":
            workshop.drop()
        case "undo":
            workshop.undo()
        case "pack":
            return workshop.pairs.pack(studio.scratch.path("drawings.zip"))
        case "learn":
            texts = {"name": controls.name.strip(), "credit": controls.credit, "terms": controls.terms}
            workshop.learn(controls.boxes, texts, controls.merged, controls.replace)
    return ""
