"""The policy's network. `rust/nav/src/team/policy.rs` is its twin."""

import torch
from torch import Tensor, nn

FEATURES = 96
MOST_MOVES = 10
WIDTH = 64


class Policy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.alone = nn.Linear(FEATURES, WIDTH)
        self.compared = nn.Linear(2 * WIDTH, WIDTH // 2)
        self.score = nn.Linear(WIDTH // 2, 1)

    def forward(self, rows: Tensor, counts: Tensor) -> Tensor:
        """A logit for each choice and move. Only the first `counts` moves of a choice are real."""
        is_real = torch.arange(rows.shape[1]) < counts[:, None]
        traits = self.alone(rows).relu() * is_real[..., None]
        most = traits.amax(1, keepdim=True).expand_as(traits)
        logits: Tensor = self.score(self.compared(torch.cat([traits, most], -1)).relu()).squeeze(-1)
        return logits.masked_fill(~is_real, -1e4)
