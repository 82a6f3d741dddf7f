"""Format 2: what `artist.json` says of an artist.

Whatever the code keeps in an order of its own is stored by name: regions, landmarks, lines, the regressors' columns,
and the networks' inputs. Networks carry their layout. So the code may change while the document does not.
"""

from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from sketchcbr.artist.model import Artist
from sketchcbr.draw.lines import TEMPLATE, LinePrior
from sketchcbr.marks.model import Marks
from sketchcbr.recall.models import Regressor
from sketchcbr.recall.retrieve import Models, column_names
from sketchcbr.see.landmarks import POINTS, REGIONS
from sketchcbr.stored import require

Tree = dict[str, Any]  # JSON, but with arrays
_CARD = ("name", "description", "credit", "terms", "scores", "held_out")  # Fingerprints stay with the owner.
_LINE = ("mean", "spread", "width", "amount", "chance", "threshold")
_FORMS = {"linear": ("weights",), "trees": ("roots", "links", "values"), "kernel": ("samples", "values", "neighbours")}


def describe(artist: Artist) -> Tree:
    cases = artist.cases
    regions = {
        region: {
            "pairs": cases.counts[:, n].tolist(),
            "share": float(artist.mix[n]),
            "published": _describe_models(artist.published[n], region),
            "guided": _describe_models(artist.guided[n], region),
        }
        for n, region in enumerate(REGIONS)
    }
    return {
        "card": _picked(artist.card, _CARD),
        "networks": {"trunk": artist.guide.trunk.tree(), "head": artist.guide.head.tree()},
        "cases": {"landmarks": POINTS.tolist(), "mean_shape": cases.face.points}
        | _picked(cases, ("photos", "sketches", "shapes", "shifts", "secret_weights")),
        "regions": regions,
        "trust": artist.trust,
        "lines": _describe_lines(artist.lines),
        "pencil": vars(artist.hand),
        "marks": artist.marks and _describe_marks(artist.marks),
        "paired": artist.paired,
    }


def rebuild(tree: Tree) -> Artist:
    """Return the artist that a document describes, with every type, shape, size and index checked."""
    cases, regions = tree["cases"], {name: tree["regions"][name] for name in REGIONS}
    order = [cases["landmarks"].index(point) for point in POINTS]
    fields = {
        "card": tree["card"],
        "guide": {name: tree["networks"][name] for name in ("trunk", "head")},
        "cases": {name: cases[name] for name in ("photos", "sketches", "secret_weights")}
        | {name: cases[name][:, order] for name in ("shapes", "shifts")}
        | {"face": {"points": cases["mean_shape"][order]}}
        | {"counts": np.array([region["pairs"] for region in regions.values()], np.int32).T},
        "published": [_rebuild_models(region["published"], name) for name, region in regions.items()],
        "guided": [_rebuild_models(region["guided"], name) for name, region in regions.items()],
        "mix": np.array([region["share"] for region in regions.values()], float),
        "trust": tree["trust"],
        "lines": _rebuild_lines(tree["lines"]),
        "hand": tree["pencil"],
        "marks": tree.get("marks"),
        "paired": tree.get("paired", True),
    }
    return _adapter().validate_python(fields)


@cache
def _adapter() -> TypeAdapter[Artist]:
    return TypeAdapter(Artist)


def _picked(source: object, names: tuple[str, ...]) -> Tree:
    return {name: getattr(source, name) for name in names}


def _describe_models(models: Models, region: str) -> Tree:
    def described(regressor: Regressor) -> Tree:
        return (
            _picked(regressor, ("name", "scaling", "intercept"))
            | {"columns": [column_names(region)[n] for n in regressor.columns]}
            | {"model": _picked(regressor.model, ("form", *_FORMS[regressor.model.form]))}
        )

    return {"first_fitness": models.first_fitness, "gain": described(models.gain), "weight": described(models.weight)}


def _rebuild_models(models: Tree, region: str) -> Tree:
    numbers = {name: n for n, name in enumerate(column_names(region))}

    def rebuilt(regressor: Tree) -> Tree:
        require(set(regressor["columns"]) <= set(numbers), "a regressor reads a feature that does not exist")
        return regressor | {"columns": np.array([numbers[name] for name in regressor["columns"]], np.int32)}

    return models | {"gain": rebuilt(models["gain"]), "weight": rebuilt(models["weight"])}


def _describe_marks(marks: Marks) -> Tree:
    habits = _picked(marks.habits, ("tones", "strands", "hatching", "slant", "dot", "hardness", "guided"))
    habits["medium"] = _picked(marks.habits.medium, ("ink", "paper"))
    return {"habits": habits, "network": marks.network.tree()}


def _describe_lines(prior: LinePrior) -> Tree:
    parents = [*TEMPLATE, None]  # −1 is none.
    return {
        line: {name: getattr(prior, name)[n].tolist() for name in _LINE} | {"parent": parents[prior.parent[n]]}
        for n, line in enumerate(TEMPLATE)
    }


def _rebuild_lines(lines: Tree) -> Tree:
    numbers = {None: -1} | {line: n for n, line in enumerate(TEMPLATE)}
    parents = np.array([numbers[lines[line]["parent"]] for line in TEMPLATE], np.int64)
    return {name: np.array([lines[line][name] for line in TEMPLATE], float) for name in _LINE} | {"parent": parents}
