"""Train the guide's trunk on FS2K. It needs PyTorch."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm, trange

from sketchcbr.errors import SketchError, TrainingError
from sketchcbr.imagine import guide
from sketchcbr.learn import augment
from sketchcbr.learn.descent import DEVICE, Trainable, batch_of
from sketchcbr.learn.fs2k import STYLES, fs2k_pairs
from sketchcbr.learn.pairs import Pair, read_pair, tighten
from sketchcbr.network.layout import Layout, Network, save_network

WIDTHS = (32, 48, 64, 80, 96)  # Channels at 1/2, 1/4, ... 1/32 of the canvas
CROP, BATCH, RATE = 192, 4, 0.012
RETIGHTEN = (0.04, 0.2, 0.45)  # The targets are aligned anew at these shares of the run.
HELD_OUT = 20  # Every 20th pair only watches for overfitting.


def untrained() -> tuple[Network, list[int]]:
    """Return the trunk with a last layer for training, and the numbers of its other convolutions.

    That layer is a head for each style, and one for the photo's lightness, which keeps in the features
    what a shading hand needs and FS2K's line drawings do not.
    """
    layout, inner = Layout(guide.INPUTS), []

    def conv(x: int, channels: int, size: int) -> int:
        inner.append(layout.fresh(x, channels, size))
        return layout("relu", inner[-1])

    blocks = layout("fold", 0)
    levels = [conv(blocks, WIDTHS[0], 3)]
    for width in WIDTHS[1:]:
        x = conv(layout("fold", levels[-1]), width, 1)
        levels.append(layout("add", x, conv(x, width, 3)))
    for n in reversed(range(len(WIDTHS) - 1)):
        x = layout("add", levels[n], layout("double", conv(levels[n + 1], WIDTHS[n], 1)))
        levels[n] = layout("add", x, conv(x, WIDTHS[n], 3))
    features = layout("join", conv(levels[0], WIDTHS[0], 3), layout("double", levels[1]), blocks)
    outputs = [f"{style} {name}" for style in STYLES for name in guide.OUTPUTS] + [f"light {n}" for n in range(4)]
    layout.fresh(features, len(outputs), 1, gain=0)
    return layout.network(outputs), inner


def _headless(network: Network) -> Network:
    return replace(network, layers=network.layers[:-1], outputs=tuple(map(str, range(network.shapes[-2].channels))))


def _muon(kernels: Iterable[torch.Tensor], momenta: list[torch.Tensor], rate: float) -> None:
    """Step along the orthogonalised momentum (Jordan et al. 2024).

    PyTorch's own Muon takes no convolutions and works in bfloat16, which most processors emulate.
    """
    for weight, momentum in zip(kernels, momenta, strict=True):
        step = weight.grad.lerp(momentum.lerp_(weight.grad, 0.07), 0.93).flatten(1)
        step = step / (step.norm() + 1e-9)
        for _ in range(5):
            gram = step @ step.T
            step = 3.4445 * step + (-4.775 * gram + 2.0315 * gram @ gram) @ step
        weight.data.mul_(1 - 0.03 * rate).sub_(step.view(weight.shape), alpha=rate)


def _loss(out: torch.Tensor, target: torch.Tensor, styles: torch.Tensor) -> torch.Tensor:
    own = out[:, :-4].unflatten(1, (len(STYLES), len(guide.OUTPUTS)))[torch.arange(len(out)), styles]
    ink, lightness, weight = target[:, :1], target[:, 3:4], target[:, 4:]
    drawn = functional.pixel_shuffle(own[:, :4], 2)
    error = drawn - ink
    fine = error - functional.avg_pool2d(error, 5, 1, 2)  # Lines count for more than areas of tone.
    scale = torch.tensor([1.6, 0.6, 1.3], device=out.device)[styles, None, None, None]  # Evens the styles' ink.
    loss = (scale * weight * (error**2 + 2 * fine**2)).mean()
    loss += 0.1 * (weight * (functional.pixel_shuffle(out[:, -4:], 2) - lightness) ** 2).mean()
    turn = own[:, 4:] - functional.avg_pool2d(target[:, 1:3], 2)
    return loss + 0.03 * (functional.avg_pool2d(weight, 2) * turn**2).mean()


def train_trunk(root: Path, output: Path, steps: int) -> None:
    """Train on the FS2K folder `root`, resuming from a checkpoint beside `output`, and write `output`."""
    initial, inner = untrained()
    network = Trainable(initial, inner)
    kernels = [network.convolutions[str(n)].kernel for n in inner]
    momenta = [torch.zeros_like(weight) for weight in kernels]
    adam = torch.optim.AdamW([p for p in network.parameters() if all(p is not k for k in kernels)], weight_decay=0)
    checkpoint, start = output.with_suffix(".checkpoint"), 0
    if checkpoint.exists():
        start, state = torch.load(checkpoint, DEVICE)
        network.load_state_dict(state)
    pairs: list[tuple[int, Pair]] = []
    for style, files in tqdm([(n, f) for n, name in enumerate(STYLES) for f in fs2k_pairs(root, name)], "Reading"):
        with contextlib.suppress(SketchError):
            pairs.append((style, read_pair(files)))
    if len(pairs) < 2:  # One is held out.
        raise TrainingError(f"There are {len(pairs)} usable pairs in {root}; give FS2K with its photo/ and sketch/.")

    def targets(aligned: bool) -> list[np.ndarray]:
        so_far, layers = network.network(), []
        for style, pair in tqdm(pairs, "Aligning", leave=False):
            if aligned:
                out = guide.features(so_far, pair.view)[style * len(guide.OUTPUTS) :]
                pair = tighten(pair, guide.unfold(out[:4], pair.view.shape))
            layers.append(pair.layers)
        return layers

    def batch_loss(chosen: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        crops = [augment.example(pairs[n][1].view.rgb, layers[n], pairs[n][1].view.mesh, CROP, rng) for n in chosen]
        x, target = batch_of([initial.pick(x).transpose(1, 2, 0) for x, _ in crops]), batch_of([y for _, y in crops])
        return _loss(network(x), target, torch.tensor([pairs[n][0] for n in chosen], device=DEVICE))

    layers, rng, recent = targets(start > 0), np.random.default_rng(start), []
    held_out = np.arange(0, len(pairs), HELD_OUT)
    training = np.setdiff1d(np.arange(len(pairs)), held_out)
    for step in trange(start + 1, steps + 1, desc="Training", mininterval=5):
        share = min(step / 50, 1, 1.6 * (1 - step / steps) + 0.01)
        adam.param_groups[0]["lr"] = 2e-3 * share
        network.zero_grad()
        loss = batch_loss(rng.choice(training, BATCH), rng)
        loss.backward()
        adam.step()
        _muon(kernels, momenta, RATE * share)
        recent.append(loss.item())
        if step % 250 == 0 or step == steps:
            with torch.no_grad():
                network.eval()
                check = batch_loss(held_out, np.random.default_rng(0)).item()
                network.train()
            tqdm.write(f"step {step}: training loss {np.mean(recent[-250:]):.5f}, held-out loss {check:.5f}")
            torch.save((step, network.state_dict()), checkpoint)
            save_network(_headless(network.network()), output)
        if step in [round(at * steps) for at in RETIGHTEN]:
            layers = targets(True)
