"""One step of the generator and its critic."""

import copy

import torch
from torch import Tensor

from terrain_network import Critic, Generator, doubled, latents_for, softened, traits

# The critic joins after this share of the steps, when the broad shapes are right.
WARM_UP = 0.12
# Beside the critic's score, which alone gives blobs: looking like the same crop of real land to each of its layers,
LIKENESS_WEIGHT = 3.0
# and keeping that crop's broad shape.
SHAPE_WEIGHT = 5.0


def energy(made: Tensor, real: Tensor) -> Tensor:
    """The energy score of two tries. It is least when they differ from each other as they do from real land."""
    first, second = traits(made - real.repeat(2, 1, 1, 1)).chunk(2)
    return (first.abs() + second.abs() - (first - second).abs()).mean() / 2


def descend(optimiser: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    group = optimiser.param_groups[0]
    optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=group["params"])
    group["lr"] = rate
    optimiser.step()


class Contest:
    def __init__(self, rises: Tensor, device: str) -> None:
        self.generator, self.critic = Generator(has_shortcuts=True).to(device), Critic().to(device)
        self.generator.rises.copy_(rises)
        with torch.no_grad():
            self.generator.first.weight.mul_(2)
            self.generator.last.weight.mul_(0.1)
        # It follows the generator slowly, and so is spared its swings.
        self.average = copy.deepcopy(self.generator).requires_grad_(False)
        self.for_warm_up = torch.optim.AdamW(self.generator.parameters(), betas=(0.8, 0.99), fused=True)
        self.for_generator = torch.optim.AdamW(self.generator.parameters(), betas=(0.5, 0.99), fused=True)
        self.for_critic = torch.optim.AdamW(self.critic.parameters(), betas=(0.3, 0.99), weight_decay=0, fused=True)

    def parts(self) -> list[torch.nn.Module | torch.optim.Optimizer]:
        return [self.generator, self.critic, self.average, self.for_warm_up, self.for_generator, self.for_critic]

    def step(self, coarse: Tensor, levels: Tensor, real: Tensor, share: float) -> float:
        """`share` is how far training is. Returns the mean error of the details."""
        if share < WARM_UP:
            twice = coarse.repeat(2, 1, 1, 1)
            made = self.generator.details(twice, levels.repeat(2), latents_for(twice))
            descend(self.for_warm_up, energy(made, real), 2e-3 * min(share * 200 + 0.01, 1))
        else:
            made = self.generator.details(coarse, levels, latents_for(coarse))
            rate = 1e-3 * min((share - WARM_UP) * 200 + 0.01, 1, 1.55 - 1.5 * share)
            self.compete(made, real, doubled(coarse), levels, rate)
        for average, parameter in zip(self.average.parameters(), self.generator.parameters(), strict=True):
            average.lerp_(parameter.detach(), 0.1 if share < WARM_UP else 0.005)
        return float((made.detach()[: len(real)] - real).abs().mean())

    def compete(self, made: Tensor, real: Tensor, smooth: Tensor, levels: Tensor, rate: float) -> None:
        *both, scores = self.critic(torch.cat([real, made.detach()]), smooth.repeat(2, 1, 1, 1), levels.repeat(2))
        of_real, of_made = scores.chunk(2)
        descend(self.for_critic, (1 - of_real).relu().mean() + (1 + of_made).relu().mean(), rate)
        *views, scores = self.critic(made, smooth, levels)
        loss = SHAPE_WEIGHT * softened(made - real).abs().mean() - scores.mean()
        for view, wanted in zip(views, (view.detach()[: len(real)] for view in both), strict=True):
            loss = loss + LIKENESS_WEIGHT * (view - wanted).abs().mean() / wanted.abs().mean()
        descend(self.for_generator, loss, rate)
