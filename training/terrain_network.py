"""The network of KarstLearnedLayer, which `rust/terrain/src/learned/model.rs` mirrors, and its critic."""

import torch
from torch import Tensor, nn
from torch.nn import functional

MODEL = "Karst terrain 1"
LEVELS = 4
LATENTS = 4
WIDTH = 32
DEPTH = 6
MARGIN = DEPTH + 1


def doubled(coarse: Tensor) -> Tensor:
    """Catmull-Rom's surface over all but the margin, with twice the samples."""
    for _ in range(2):
        a, b, c, d = (coarse[..., MARGIN + tap : coarse.shape[-1] - MARGIN + tap] for tap in (-1, 0, 1, 2))
        coarse = torch.stack([b, (b + c) * 0.5625 - (a + d) * 0.0625], -1).flatten(-2).transpose(-1, -2)
    return coarse


def softened(heights: Tensor) -> Tensor:
    """It loses a sample on each side."""
    bell = torch.tensor([0.25, 0.5, 0.25]).to(heights)
    return functional.conv2d(heights, bell.outer(bell)[None, None])


def latents_for(coarse: Tensor) -> Tensor:
    return torch.rand(len(coarse), LATENTS, *coarse.shape[2:], device=coarse.device) * 2 - 1


class Generator(nn.Module):
    """While it learns, each hidden layer has a shortcut round it, which `folded` moves into the weights."""

    rises: Tensor
    relief: Tensor

    def __init__(self, has_shortcuts: bool = False) -> None:
        super().__init__()
        self.has_shortcuts = has_shortcuts
        self.first = nn.Conv2d(8 + LATENTS + LEVELS, WIDTH, 1)
        self.hidden = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3) for _ in range(DEPTH))
        self.last = nn.Conv2d(WIDTH, 4, 1)
        self.register_buffer("rises", torch.ones(LEVELS))
        self.register_buffer("relief", torch.ones(1))
        self.shortcut = nn.init.dirac_(torch.empty(WIDTH, WIDTH, 3, 3))

    def weight_of(self, layer: nn.Module) -> Tensor:
        weight = layer.get_parameter("weight")
        return weight + self.shortcut.to(weight) if self.has_shortcuts else weight

    def folded(self) -> "Generator":
        plain = Generator()
        weights = {f"hidden.{index}.weight": self.weight_of(layer) for index, layer in enumerate(self.hidden)}
        plain.load_state_dict(self.state_dict() | weights)
        return plain

    def details(self, coarse: Tensor, levels: Tensor, latents: Tensor) -> Tensor:
        """What it adds to the doubled land. Both are in units of the level's rise."""
        depth, width = coarse.shape[2] - 2, coarse.shape[3] - 2
        around = [coarse[..., way // 3 :, way % 3 :][..., :depth, :width] for way in range(9)]
        rises = torch.cat(around[:4] + around[5:], 1) - around[4]
        flags = functional.one_hot(levels, LEVELS).to(coarse)[..., None, None].expand(-1, -1, depth, width)
        inputs = torch.cat([rises, latents[..., 1:-1, 1:-1] * rises.abs().mean(1, keepdim=True), flags], 1)
        features = self.first(inputs.contiguous(memory_format=torch.channels_last)).relu_()
        for layer in self.hidden:
            features = functional.conv2d(features, self.weight_of(layer), layer.get_parameter("bias")).relu_()
        return functional.pixel_shuffle(self.last(features), 2)

    def forward(self, coarse: Tensor, levels: Tensor, latents: Tensor) -> Tensor:
        rise = self.rises[levels].view(-1, 1, 1, 1)
        return doubled(coarse) + self.details(coarse / rise, levels, latents) * rise


def traits(details: Tensor) -> Tensor:
    """Heights, slopes and curvatures, each at about the same strength."""
    middle = details[..., 1:-1, 1:-1]
    west, east = details[..., 1:-1, :-2] - middle, details[..., 1:-1, 2:] - middle
    north, south = details[..., :-2, 1:-1] - middle, details[..., 2:, 1:-1] - middle
    return torch.cat([middle, east, south, (west + east) / 2, (north + south) / 2], 1)


class Critic(nn.Module):
    """Scores each patch of fine land, given the smooth land under it."""

    def __init__(self) -> None:
        super().__init__()
        shapes = [(9, 32, 4, 2), (32, 32, 3, 1), (32, 64, 4, 2), (64, 64, 3, 1)]
        self.body = nn.ModuleList(nn.utils.spectral_norm(nn.Conv2d(*shape)) for shape in shapes)
        self.scores = nn.Conv2d(64, LEVELS + 1, 1)

    def forward(self, details: Tensor, smooth: Tensor, levels: Tensor) -> list[Tensor]:
        """What each layer sees. The last are the scores."""
        land = details + smooth
        shape = traits(land)[:, 1:]
        # How far a sample is above its lowest neighbour. It is zero in a pit, where water would stand.
        fall = land[..., 1:-1, 1:-1] + functional.max_pool2d(-land, 3, 1)
        seen = [details[..., 1:-1, 1:-1] * 8, shape[:, :2] * 2, shape[:, 2:] * 12, traits(smooth)[:, 1:3] * 2]
        inputs = torch.cat([*seen, fall * 2, (fall * 16).clamp(max=1)], 1)
        views = [inputs.contiguous(memory_format=torch.channels_last)]
        for layer in self.body:
            views.append(functional.leaky_relu_(layer(views[-1]), 0.2))
        scores = self.scores(views[-1])
        return [*views[1:], scores[:, -1] + scores[torch.arange(len(levels)), levels]]
