"""Trains the learned heuristics of NavGrid3D."""

import argparse
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

import common
from guide_network import INPUTS, Guide, Network

Shape = tuple[int, int, int]
FLAT_SHAPES: list[Shape] = [(32, 1, 32), (32, 1, 32), (40, 1, 24)]
DEEP_SHAPES: list[Shape] = [(12, 12, 12), (16, 8, 12), (20, 4, 20)]
BATCH = 16
# Each lesson is shown this often on average, flipped and turned.
SHOWINGS = 8


def disguised(batch: Tensor) -> Tensor:
    batch = batch.flip([axis for axis in (1, 2, 3) if torch.rand(()) < 0.5])
    if torch.rand(()) < 0.5:
        # Channels 1 and 3 are the openness along X and Z.
        batch = batch.transpose(1, 3)[..., [0, 3, 2, 1, *range(4, batch.shape[-1])]]
    return batch.contiguous()


def train(network: Network, shapes: list[Shape], steps: int, seed: int) -> None:
    count = steps * BATCH // SHOWINGS // len(shapes) + BATCH
    lessons = [
        common.lessons(torch.uint8, "guide", seed * 100 + index, count, *shape).view(count, *shape, -1)
        for index, shape in enumerate(shapes)
    ]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.05)
    bar, recent = trange(steps, desc="flat" if network.is_flat else "deep", mininterval=2), 0.0
    for step in bar:
        batch = disguised(lessons[step % len(shapes)][torch.randint(count, (BATCH,))]) / 255
        logits, labels, counts = network(batch[..., :INPUTS]), batch[..., INPUTS:-1], batch[..., -1:]
        losses = functional.binary_cross_entropy_with_logits(logits, labels, counts, reduction="sum")
        optimiser.zero_grad()
        torch.autograd.backward(losses / counts.sum())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        error = float(((logits.detach().sigmoid() - labels).abs() * counts).sum() / counts.sum() / 2)
        recent += (error - recent) / min(step + 1, 100)
        bar.set_postfix(error=f"{recent:.3f}", refresh=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--flat-steps", type=int, default=20000)
    parser.add_argument("--deep-steps", type=int, default=4000)
    parser.add_argument("--out", type=Path, default=common.MODELS / "guide.safetensors")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    guide = Guide()
    train(guide.flat, FLAT_SHAPES, options.flat_steps, options.seed)
    train(guide.deep, DEEP_SHAPES, options.deep_steps, options.seed)
    common.save(guide, "Karst guide 1", options.out)


if __name__ == "__main__":
    main()
