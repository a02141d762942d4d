"""The guide's network. `rust/nav/src/guide/network.rs` is its twin."""

import torch
from torch import Tensor, nn
from torch.nn import functional

INPUTS = 9


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))
        nn.init.zeros_(self.value.weight)

    def forward(self, features: Tensor) -> Tensor:
        rows = features.flatten(2).transpose(1, 2)
        rows = rows * torch.rsqrt(rows.square().mean(-1, keepdim=True) + 1e-5)
        mixed = functional.scaled_dot_product_attention(self.query(rows), self.key(rows), self.value(rows))
        return mixed.transpose(1, 2).reshape(features.shape)


class Network(nn.Module):
    """A U-Net with attention between the convolutions of its lowest level."""

    def __init__(self, is_flat: bool) -> None:
        super().__init__()
        self.is_flat = is_flat
        convolution = nn.Conv2d if is_flat else nn.Conv3d
        (top, middle, low), depth = ((16, 32, 48), 3) if is_flat else ((16, 16, 32), 2)

        def keeping(*widths: int) -> nn.ModuleList:
            return nn.ModuleList(convolution(width, width, 3, padding=1) for width in widths)

        halving = [convolution(top, middle, 2, stride=2), convolution(middle, low, 2, stride=2)]
        self.enter = nn.ModuleList([convolution(INPUTS, top, 3, padding=1), *halving])
        self.before, self.after, self.core = keeping(top, middle), keeping(top, middle), keeping(*[low] * depth)
        self.lift = nn.ModuleList([nn.Linear(middle, top), nn.Linear(low, middle)])
        self.attention = nn.ModuleList(Attention(low) for _ in range(depth))
        self.head = nn.Linear(top, 2)

    def forward(self, inputs: Tensor) -> Tensor:
        """Both sides are indexed by lesson, X, Y, Z and channel."""
        features = self.descend(0, (inputs.squeeze(2) if self.is_flat else inputs).movedim(-1, 1))
        logits: Tensor = self.head(features.movedim(1, -1).relu())
        return logits.unsqueeze(2) if self.is_flat else logits

    def descend(self, depth: int, above: Tensor) -> Tensor:
        features: Tensor = self.enter[depth](above)
        if depth == 2:
            for convolution, attention in zip(self.core, self.attention, strict=True):
                features = features + convolution(features.relu())
                features = features + attention(features)
            return features
        features = torch.add(features, self.before[depth](features.relu()))
        below = self.descend(depth + 1, features.relu()).relu()
        lifted = self.lift[depth](below.movedim(1, -1)).movedim(-1, 1)
        features = torch.add(features, functional.interpolate(lifted, scale_factor=2))
        refinement: Tensor = self.after[depth](features.relu())
        return features + refinement


class Guide(nn.Module):
    """One network for grids that are one block high, and one for all others."""

    def __init__(self) -> None:
        super().__init__()
        self.flat, self.deep = Network(is_flat=True), Network(is_flat=False)
