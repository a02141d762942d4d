"""Trains the policy of agents with partial sight: first to imitate LaCAM, and then by PPO."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

import common
from policy_network import FEATURES, MOST_MOVES, Policy

MODEL = "Karst policy 1"
HEADER = 6
CHOICES_PER_ROUND = 30_000
BATCH = 512
DISCOUNT = 0.95
SMOOTHING = 0.9
REWARD_SCALE = 0.05


class Choices:
    """The records that `rust/training/src/policy.rs` writes."""

    def __init__(self, mode: str, seed: int, policy: Policy) -> None:
        with tempfile.TemporaryDirectory() as folder:
            common.save(policy, MODEL, file := Path(folder, "policy"))
            records = common.lessons(torch.float32, mode, seed, CHOICES_PER_ROUND, file)
        records = records.view(-1, HEADER + MOST_MOVES * FEATURES)
        self.counts, chosen, self.rewards, self.is_last, self.distances, self.arrived = records[:, :HEADER].T
        self.chosen, self.rows = chosen.long(), records[:, HEADER:].view(-1, MOST_MOVES, FEATURES)

    def batches(self) -> Iterator[Tensor]:
        order = torch.randperm(len(self.rows))
        order = order[self.chosen[order] >= 0]
        return (order[first : first + BATCH] for first in range(0, len(order), BATCH))

    def log_chances(self, policy: Policy, batch: Tensor) -> Tensor:
        # Most choices have five moves, and are quicker apart from those that have more.
        logits = torch.full((len(batch), MOST_MOVES), -1e4)
        for part, width in ((self.counts[batch] <= 5, 5), (self.counts[batch] > 5, MOST_MOVES)):
            logits[part, :width] = policy(self.rows[batch[part], :width], self.counts[batch[part]])
        return logits.log_softmax(-1)

    def situations(self) -> Tensor:
        """For the critic, which is also told the true distance."""
        return torch.cat([self.rows[:, 0], self.distances[:, None] / 20], -1)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()


def imitate(policy: Policy, rounds: int, seed: int) -> None:
    optimiser = torch.optim.Adam(policy.parameters(), 3e-3, fused=True)
    for index in (bar := trange(rounds, desc="imitation")):
        choices = Choices("watch", seed + index, policy)
        for batch in (batch for _ in range(3) for batch in choices.batches()):
            loss = functional.nll_loss(choices.log_chances(policy, batch), choices.chosen[batch])
            descend(optimiser, loss)
        bar.set_postfix(loss=f"{loss.item():.3f}")


def advantages(choices: Choices, values: Tensor) -> Tensor:
    """Generalised advantage estimation. An episode is cut off, so its last state keeps its value."""
    following = torch.where(choices.is_last > 0, values, values.roll(-1))
    errors = (choices.rewards * REWARD_SCALE + DISCOUNT * following - values).tolist()
    carried = 0.0
    for index, is_last in reversed(list(enumerate(choices.is_last.tolist()))):
        errors[index] = carried = errors[index] + (0.0 if is_last else DISCOUNT * SMOOTHING * carried)
    return torch.tensor(errors)


def reinforce(policy: Policy, rounds: int, seed: int) -> None:
    critic = nn.Sequential(nn.Linear(FEATURES + 1, 96), nn.ReLU(), nn.Linear(96, 48), nn.ReLU(), nn.Linear(48, 1))
    optimiser = torch.optim.Adam([*policy.parameters(), *critic.parameters()], fused=True)
    arrived = 0.0
    for index in (bar := trange(rounds, desc="reinforcement")):
        optimiser.param_groups[0]["lr"] = 1e-3 * (1.02 - index / rounds)
        choices = Choices("play", seed + index, policy)
        situations, chosen = choices.situations(), choices.chosen[:, None]
        with torch.no_grad():
            values = critic(situations).squeeze(-1)
            before = choices.log_chances(policy, torch.arange(len(values))).gather(1, chosen).squeeze(-1)
        gains = advantages(choices, values)
        returns, gains = gains + values, (gains - gains.mean()) / gains.std()
        for batch in (batch for _ in range(2) for batch in choices.batches()):
            loss = functional.smooth_l1_loss(critic(situations[batch]).squeeze(-1), returns[batch])
            # The critic has a head start, or its noise would undo the imitation.
            if index >= 3:
                chances = choices.log_chances(policy, batch)
                ratio = (chances.gather(1, chosen[batch]).squeeze(-1) - before[batch]).exp()
                gain = torch.minimum(ratio * gains[batch], ratio.clamp(0.8, 1.2) * gains[batch])
                loss = loss - gain.mean() + 0.01 * (chances.exp() * chances).sum(-1).mean()
            descend(optimiser, loss)
        arrived += (choices.arrived.mean().item() - arrived) / min(index + 1, 10)
        bar.set_postfix(arrived=f"{arrived:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--imitation-rounds", type=int, default=12)
    parser.add_argument("--reinforcement-rounds", type=int, default=100)
    parser.add_argument("--out", type=Path, default=common.MODELS / "policy.safetensors")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    policy = Policy()
    imitate(policy, options.imitation_rounds, options.seed << 20)
    reinforce(policy, options.reinforcement_rounds, options.seed << 20)
    common.save(policy, MODEL, options.out)


if __name__ == "__main__":
    main()
