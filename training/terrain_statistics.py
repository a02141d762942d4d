"""Figures that describe land. Heights are in units of the cell size.

Export sets a model's slope and, with --detail, its roughness. The finished layer steers skew and sinks. A figure that
was set or steered is no evidence of realism.
"""

import heapq

import torch
from torch import Tensor
from torch.nn import functional


def slopes(heights: Tensor) -> Tensor:
    """In degrees."""
    return torch.hypot(*torch.gradient(heights)).atan().rad2deg()


def roughness(heights: Tensor) -> float:
    """How height differences grow from 2 to 16 cells apart, as an exponent."""

    def spread(lag: int) -> Tensor:
        return sum(((side[lag:] - side[:-lag]).square().mean() for side in (heights, heights.T)), torch.zeros(()))

    return float((spread(16) / spread(2)).log2() / 6)


def blurred(heights: Tensor, sigma: float) -> Tensor:
    """It loses four cells on each side."""
    bell = (-0.5 * (torch.arange(-4, 5) / sigma) ** 2).softmax(0).to(heights)
    return functional.conv2d(heights[None, None], bell.outer(bell)[None, None])[0, 0]


def skew(heights: Tensor) -> float:
    """Of fine curvature, which is positive in hollows."""
    curvature = (blurred(heights.double(), 1.0) - blurred(heights.double(), 0.5))[8:-8, 8:-8]
    curvature -= curvature.mean()
    return float(curvature.pow(3).mean() / curvature.square().mean() ** 1.5)


def sinks(heights: Tensor, cell_size: float) -> float:
    """The percentage of the area that would hold more than half a metre of water."""
    (depth, width), ground = heights.shape, heights.flatten().tolist()
    is_flooded = [z in (0, depth - 1) or x in (0, width - 1) for z in range(depth) for x in range(width)]
    shore, wet = sorted((ground[cell], cell) for cell in range(len(ground)) if is_flooded[cell]), 0
    while shore:
        water, cell = heapq.heappop(shore)
        for other in (cell + down + across for down in (-width, 0, width) for across in (-1, 0, 1)):
            if 0 <= other < len(ground) and not is_flooded[other]:
                is_flooded[other], wet = True, wet + ((water - ground[other]) * cell_size > 0.5)
                heapq.heappush(shore, (max(water, ground[other]), other))
    return 100 * wet / len(ground)


def figures(heights: Tensor, cell_size: float) -> list[float]:
    return [float(slopes(heights).mean()), roughness(heights), skew(heights), sinks(heights, cell_size)]


def same_spectrum(heights: Tensor) -> Tensor:
    """Noise with the spectrum of the land mirrored at its edges, which would otherwise count as cliffs."""
    whole = torch.cat([heights, heights.flip(0)])
    whole = torch.cat([whole, whole.flip(1)], 1)
    phases = torch.fft.fft2(torch.randn_like(whole)).sgn()
    noise: Tensor = torch.fft.ifft2(torch.fft.fft2(whole - whole.mean()).abs() * phases).real
    return noise[: heights.shape[0], : heights.shape[1]]


def shapes(patches: Tensor) -> Tensor:
    """Without their height and strength, as rows of length 1."""
    rows = patches.flatten(-2).flatten(0, -2)
    return functional.normalize(rows - rows.mean(1, keepdim=True), eps=1e-9)


def distances(lands: list[Tensor], training: list[Tensor], side: int, count: int) -> Tensor:
    """From random patches to the nearest training patch, at any place and under any flip or turn."""
    patches = []
    for index in range(count):
        land = lands[index % len(lands)]
        z, x = (int(torch.randint(length - side + 1, ())) for length in land.shape)
        patches.append(land[z : z + side, x : x + side])
    both = [torch.stack(patches), torch.stack(patches).transpose(1, 2)]
    asked = shapes(torch.stack([each.flip(axes) for each in both for axes in ([], [1], [2], [1, 2])]))
    likeness = torch.full((len(asked),), -1.0)
    for piece in training:
        for rows in torch.split(piece.unfold(0, side, 1).unfold(1, side, 1), 8):
            likeness = likeness.maximum((asked @ shapes(rows).T).amax(1))
    return (2 - 2 * likeness.view(8, count).amax(0)).clamp(min=0).sqrt()
