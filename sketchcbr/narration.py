"""What the Steps tab, and `Result.steps`, say of each stage."""

from typing import NamedTuple


class Words(NamedTuple):
    title: str
    text: str


PHOTO = Words("Photo", "The photo, in the sketch's frame.")
FILTER = Words("Filter", "OpenCV's pencil filter. It knows nothing of the artist.")
SEE = Words("See", "67 points are found on the face. They divide it into nine regions.")
PARSE = Words("Parse", "A network tells hair from hat and skin from sleeve, so each is drawn as what it is.")
IMAGINE = Words("Imagine", "A small network pictures the drawing that this artist would have in mind.")
SHARPEN = Words("Sharpen", "Blending blurs. The artist's own drawings show how crisp each patch should be.")
SAMPLE = Words(
    "Sample", "Each pixel takes the average ink of the examples whose photos look most like this one around it."
)
FIT_LINES = Words(
    "Fit the lines", "The artist's usual lines are bent to fit that picture, or left out. Hair and ears are outlined."
)
FEATURES = Words("Draw the features", "The artist's usual lines are fitted to the eyes, nose, mouth and jaw.")
TRACE = Words("Trace the rest", "Other lines are followed where they lead: ears, glasses, wrinkles, collars.")
HATCH = Words("Hair and shade", "Strokes run the way the hair grows, until they are dark enough.")
RUB = Words("Rub in tone", "Soft pencil fills in what the artist would not show as strokes.")
WEIGH = Words("Weigh the tone", "Each part is given as much ink as this artist gives it.")
MARKS = Words(
    "Make the marks",
    "A small network chooses the artist's marks for each place: strands, hatching, dots, grain or solid ink.",
)
EXAGGERATE = Words("Exaggerate", "The features shift the way this artist tends to shift them.")
OTHERS = Words(
    "Add the others",
    "Everyone else is drawn in the same way, from the nearest back. What a nearer one hides is left out.",
)


def recall(number: int, busy: int) -> Words:
    """Return the words for a round, counting from 1, in which `busy` regions take another case."""
    first = "For each of nine parts of the face, the artist recalls how they drew the most similar one."
    later = f"{busy} of the 9 parts of the face blend in one more drawing. A part stops when that would gain under 1%."
    return Words(f"Recall, round {number}", first if number == 1 else later)
