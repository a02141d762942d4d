"""Writes what PyTorch makes of fixed inputs with the shipped models. The Rust tests must get the same."""

import math

import safetensors.torch
import torch

import common
from guide_network import INPUTS, Guide
from policy_network import FEATURES, Policy
from terrain_network import LATENTS, Generator


def inputs(*shape: int) -> torch.Tensor:
    return (torch.arange(math.prod(shape)) * 7919 % 101 / 101).view(1, *shape)


def write(outputs: list[torch.Tensor], path: str) -> None:
    lines = (" ".join(f"{value:.6g}" for value in output.flatten().tolist()) + "\n" for output in outputs)
    (common.ROOT / path).write_text("".join(lines))


def refined(name: str, level: int) -> torch.Tensor:
    generator = Generator()
    generator.load_state_dict(safetensors.torch.load_file(common.MODELS / f"{name}.safetensors"))
    return generator.forward(inputs(1, 17, 19), torch.tensor([level]), inputs(LATENTS, 17, 19))


def main() -> None:
    guide, policy = Guide(), Policy()
    guide.load_state_dict(safetensors.torch.load_file(common.MODELS / "guide.safetensors"))
    policy.load_state_dict(safetensors.torch.load_file(common.MODELS / "policy.safetensors"))
    outputs = [
        guide.flat(inputs(8, 1, 12, INPUTS)),
        guide.deep(inputs(4, 8, 4, INPUTS)),
        policy(inputs(7, FEATURES), torch.tensor([7])),
    ]
    write(outputs, "rust/nav/tests/model_outputs.txt")
    write([refined("mountains", 0), refined("hills", 3)], "rust/terrain/tests/land/model_outputs.txt")


if __name__ == "__main__":
    main()
