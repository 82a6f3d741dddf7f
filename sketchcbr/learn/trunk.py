"""Train the guide's trunk on FS2K. Only this module needs PyTorch."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm, trange

from sketchcbr.errors import SketchError
from sketchcbr.imagine import guide
from sketchcbr.learn import augment
from sketchcbr.learn.fs2k import STYLES, fs2k_pairs
from sketchcbr.learn.pairs import Pair, read_pair, tighten

CROP, BATCH, RATE = 192, 4, 0.012
RETIGHTEN = (0.04, 0.2, 0.45)  # The targets are aligned anew at these shares of the run.
HELD_OUT = 20  # Every 20th pair only watches for overfitting.


class Network(nn.Module):
    """`guide.trunk` with batch normalisation, a head for each style and one for the photo's lightness.

    The last keeps in the features what a shading hand needs and FS2K's line drawings do not.
    """

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleDict()
        self.heads = nn.Conv2d(guide.FEATURES, guide.OUTPUTS * len(STYLES) + 4, 1)
        nn.init.zeros_(self.heads.weight)
        self(torch.zeros(2, guide.INPUTS, 64, 64))  # Makes the layers.

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        def conv(name: str, x: torch.Tensor, channels: int, size: int) -> torch.Tensor:
            if name not in self.layers:
                layer = nn.Conv2d(x.shape[1], channels, size, padding=size // 2, bias=False)
                self.layers[name] = nn.Sequential(layer, nn.BatchNorm2d(channels, momentum=0.03), nn.ReLU(True))
            return self.layers[name](x)

        def double(x: torch.Tensor) -> torch.Tensor:
            return functional.interpolate(x, scale_factor=2, mode="bilinear")

        fine, coarse, blocks = guide.trunk(x, guide.Ops(conv, _fold, double))
        return self.heads(torch.cat([fine, double(coarse), blocks], 1))

    def weights(self) -> dict[str, np.ndarray]:
        """Return the trunk as a `guide.Guide` stores it."""
        matrices = {}
        for name, (conv, norm, _) in self.layers.items():
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            matrix = conv.weight.permute(2, 3, 1, 0).flatten(0, 2) * gain
            matrices[name] = torch.vstack([matrix, norm.bias - norm.running_mean * gain]).detach().cpu().numpy()
        return matrices


def _fold(x: torch.Tensor) -> torch.Tensor:
    count, channels, height, width = x.shape
    blocks = x.permute(0, 2, 3, 1).reshape(count, height // 2, 2, width // 2, 2 * channels)
    return blocks.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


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
    own = out[:, :-4].unflatten(1, (len(STYLES), guide.OUTPUTS))[torch.arange(len(out)), styles]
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
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    network = Network().to(device, memory_format=torch.channels_last)
    kernels = [layer[0].weight for layer in network.layers.values()]
    momenta = [torch.zeros_like(weight) for weight in kernels]
    adam = torch.optim.AdamW([p for p in network.parameters() if all(p is not k for k in kernels)], weight_decay=0)
    checkpoint, start = output.with_suffix(".checkpoint"), 0
    if checkpoint.exists():
        start, state = torch.load(checkpoint, device)
        network.load_state_dict(state)
    pairs: list[tuple[int, Pair]] = []
    for style, files in tqdm([(n, f) for n, name in enumerate(STYLES) for f in fs2k_pairs(root, name)], "Reading"):
        with contextlib.suppress(SketchError):
            pairs.append((style, read_pair(files)))

    def targets(aligned: bool) -> list[np.ndarray]:
        trunk, heads, layers = guide.layers_of(network.weights()), network.heads, []
        matrix, bias = heads.weight.detach().cpu().numpy()[..., 0, 0].T, heads.bias.detach().cpu().numpy()
        for style, pair in tqdm(pairs, "Aligning", leave=False):
            view, own = pair.view, slice(style * guide.OUTPUTS, style * guide.OUTPUTS + 4)
            if aligned:
                blocks = guide.joined(guide.features(trunk, guide.inputs(view.colour, view.mask, view.mesh)))
                pair = tighten(pair, guide.unfold(blocks @ matrix[:, own] + bias[own], view.shape))
            layers.append(pair.layers)
        return layers

    def batch_loss(chosen: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        crops = [augment.example(pairs[n][1].view.rgb, layers[n], pairs[n][1].view.mesh, CROP, rng) for n in chosen]
        x, target = (
            torch.from_numpy(np.stack(part)).float().permute(0, 3, 1, 2).to(device) for part in zip(*crops, strict=True)
        )
        return _loss(network(x), target, torch.tensor([pairs[n][0] for n in chosen], device=device))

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
            np.savez(output, **{name: w.astype(np.float16) for name, w in network.weights().items()})
        if step in [round(at * steps) for at in RETIGHTEN]:
            layers = targets(True)
