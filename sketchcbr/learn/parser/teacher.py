"""The teacher: DINOv2's patch features, a small classifier fitted to labelled points, and colour to place the edges.

`labels.json` gives, for each photo, points of its parts in its own pixels, and for some the kind of hair, or
that sunglasses hide the eyes. They are model-labelled.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn
from tqdm import tqdm

from sketchcbr.geometry import blur, fill, pixel_grid, ramp, transform
from sketchcbr.learn.parser.photos import LABELS, Head, read_head
from sketchcbr.see import landmarks
from sketchcbr.see.matte import matted
from sketchcbr.see.parser import KINDS, PARTS
from sketchcbr.see.view import UNIT

MODEL, PATCH, MOST_PATCHES = "facebook/dinov2-with-registers-small", 14, 760
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # Of ImageNet's colours
NO_FRINGE = {"flowing": 2.5, "curly": 2.5, "coiled": 25, "braided": 8, "cropped": 25}
HAIR, SKIN, BEARD, GLASSES = (PARTS.index(part) for part in ("hair", "skin", "beard", "glasses"))
LENS_REACH = 0.5  # In units from a pupil
LEAST_FRAME = 0.08  # The share of that disc, round each eye, which shows that glasses are worn


class Labelled(NamedTuple):
    """A head as the teacher sees it."""

    rgba: np.ndarray  # (H, W, 4) uint8; alpha is the person.
    labels: np.ndarray  # (H, W, 2) uint8: each pixel's part, and how sure that is
    mesh: np.ndarray  # (478, 2)
    kinds: np.ndarray  # (len(KINDS),) chances, or zeros with too little hair to tell
    sunglasses: bool = False


def label_photos(photos: Mapping[str, Path], store: Path) -> list[Labelled]:
    """Label every usable photo. Features take most of the time, and are kept in the folder `store`."""
    seen = {name: found for name, path in tqdm(photos.items(), "Looking") if (found := _look(path, store / name))}
    said = {name: own for name, own in json.loads(LABELS.read_bytes()).items() if name in seen}
    classifier = _fit_parts([(*seen[name], own) for name, own in said.items()])
    with torch.no_grad():
        chances = {name: classifier(torch.from_numpy(f).float()).softmax(-1).numpy() for name, (_, f) in seen.items()}
    kinds = _kinds({name: features for name, (_, features) in seen.items()}, chances, said)
    return [
        sharpened(seen[name][0], chances[name], kinds[name])._replace(sunglasses="sunglasses" in said.get(name, ()))
        for name in tqdm(seen, "Labelling")
    ]


@cache
def _model() -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained(MODEL).eval()


def _look(photo: Path, kept: Path) -> tuple[Head, np.ndarray] | None:
    """Return a head and its (h, w, 384) float16 patch features."""
    if not (kept := kept.with_suffix(".npz")).exists():
        if (head := read_head(photo)) is None:
            return None
        sides = np.array(head.rgb.shape[1::-1]) / PATCH
        columns, rows = np.rint(sides * min(1, np.sqrt(MOST_PATCHES / sides.prod()))).astype(int)
        pixels = cv2.resize(head.rgb, (columns * PATCH, rows * PATCH), interpolation=cv2.INTER_CUBIC)
        with torch.inference_mode():
            tokens = _model()(torch.from_numpy((pixels / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)[None])
        patches = tokens.last_hidden_state[0, -rows * columns :].reshape(rows, columns, -1)
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, features=patches.half().numpy(), **head._asdict())
    with np.load(kept) as stored:
        return Head(*(stored[name] for name in Head._fields)), stored["features"]


def _fit_parts(photos: list[tuple[Head, np.ndarray, dict]]) -> nn.Module:
    rows, answers = [], []
    for head, features, said in photos:
        grid = np.array(features.shape[1::-1])
        for part in (part for part in PARTS if part in said):
            places = (transform(head.from_photo, np.array(said[part])) + 0.5) * grid / head.rgb.shape[1::-1]
            rows.append(features[*places.astype(int).clip(0, grid - 1).T[::-1]])
            answers += [PARTS.index(part)] * len(places)
    x, y = torch.from_numpy(np.vstack(rows)).float(), torch.tensor(answers)
    # A part with very few points is drawn more often, or it would never be the answer.
    often = (300 / torch.bincount(y)).clamp(1, 5)[y]
    torch.manual_seed(0)
    classifier = nn.Sequential(nn.Dropout(0.15), nn.Linear(x.shape[1], 128), nn.GELU(), nn.Linear(128, len(PARTS)))
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=0.1)
    batches = torch.multinomial(often, 1200 * 256, replacement=True).view(-1, 256)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, len(batches))
    for batch in batches:
        optimiser.zero_grad()
        nn.functional.cross_entropy(classifier(x[batch]), y[batch], label_smoothing=0.02).backward()
        optimiser.step()
        schedule.step()
    return classifier.eval()


def _kinds(features: Mapping[str, np.ndarray], chances: Mapping[str, np.ndarray], said: dict) -> dict[str, np.ndarray]:
    """Tell each photo's kind of hair from its hair's mean features."""
    looks = {}
    for name, own in chances.items():
        if (weight := own[..., HAIR] ** 3).sum() > 8:
            looks[name] = np.tensordot(weight, features[name].astype(np.float32), 2) / weight.sum()
    known = {name: KINDS.index(own["kind"]) for name, own in said.items() if "kind" in own and name in looks}
    model = LogisticRegression(C=0.05, max_iter=300).fit([looks[name] for name in known], list(known.values()))
    found = dict(zip(looks, model.predict_proba(list(looks.values())), strict=True))
    found |= {name: np.eye(len(KINDS))[kind] for name, kind in known.items()}
    return {name: found.get(name, np.zeros(len(KINDS))) for name in chances}


def sharpened(head: Head, chances: np.ndarray, kinds: np.ndarray) -> Labelled:
    """Bring the patches' chances to the pixels: near an edge, each goes to the part whose colour there it has."""
    present = np.flatnonzero((chances.max((0, 1)) > 0.4) | (np.arange(len(PARTS)) <= HAIR))
    small = cv2.resize(head.rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    colour = cv2.cvtColor(np.sqrt(small / np.float32(255)), cv2.COLOR_RGB2YCrCb) * np.array([1, 2.5, 2.5], np.float32)
    prior = np.stack([blur(cv2.resize(chances[..., n], small.shape[1::-1]), 1.5) for n in present])
    either, skin = prior[SKIN] + prior[HAIR], prior[SKIN] * (1 + _bare_forehead(head.mesh / 2, small.shape, kinds))
    prior[[SKIN, HAIR]] = either * np.stack([skin, prior[HAIR]]) / (skin + prior[HAIR] + 1e-9)
    shares = prior
    for _ in range(3):
        fits = np.stack([_colour_fit(colour, own**3) for own in shares])
        scores = 1.5 * np.log(prior + 1e-4) + fits + 2 * np.stack([blur(own, 1.5) for own in shares])
        shares = np.exp(scores - scores.max(0))
        shares /= shares.sum(0)
    full = np.stack([cv2.resize(blur(own, 0.6), head.rgb.shape[1::-1]) for own in shares])
    part, sure = present[full.argmax(0)], full.max(0)
    part[(fill(part.shape, head.mesh[landmarks.LIPS]) > 0.5) & (part == BEARD)] = SKIN
    lenses = _lenses(part == GLASSES, head.mesh) & np.isin(part, (SKIN, GLASSES))
    part[lenses], sure[lenses] = GLASSES, 1
    alpha = matted(head.rgb, 1 - full[0])
    labels = np.dstack([part, 255 * sure]).astype(np.uint8)
    return Labelled(np.dstack([head.rgb, cv2.convertScaleAbs(alpha, alpha=255)]), labels, head.mesh, kinds)


def _lenses(glasses: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Return all that lies between each eye and the glasses round it. The classifier sees through a clear lens."""
    places = np.argwhere(glasses)[:, ::-1]
    rims = [places[np.hypot(*(places - mesh[iris[0]]).T) < LENS_REACH * UNIT] for iris in landmarks.IRISES]
    if min(map(len, rims)) < LEAST_FRAME * np.pi * (LENS_REACH * UNIT) ** 2:
        return np.zeros_like(glasses)
    corners = [np.vstack([rim, mesh[eye]]).astype(np.float32) for rim, eye in zip(rims, landmarks.EYES, strict=True)]
    return fill(glasses.shape, *(cv2.convexHull(own)[:, 0] for own in corners)) > 0.5


def _bare_forehead(mesh: np.ndarray, shape: tuple[int, ...], kinds: np.ndarray) -> np.ndarray:
    """Return how many times likelier skin is than the classifier says, which takes a dark forehead for short hair."""
    oval, up = mesh[landmarks.OVAL], mesh[10] - mesh[landmarks.CHIN]
    above_eyes = ramp((pixel_grid(shape) - mesh[168]) @ up / (up @ up), 0, 0.08)
    forehead = blur(fill(shape, oval, oval + 0.12 * up), 2) ** 2 * above_eyes
    return (forehead * (kinds @ [NO_FRINGE[kind] for kind in KINDS])).astype(np.float32)


def _colour_fit(colour: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the log likelihood of each pixel's colour, under a heavy-tailed model of a part's colours nearby."""
    sums = blur(cv2.merge([*cv2.split(colour * weight[..., None]), (colour**2).sum(2) * weight]), 6)
    means = sums / (blur(weight, 6)[..., None] + 1e-6)
    spread = (means[..., 3] - (means[..., :3] ** 2).sum(2)).clip(0) + 0.003
    return -2 * np.log1p(((colour - means[..., :3]) ** 2).sum(2) / spread) - 0.7 * np.log(spread)
