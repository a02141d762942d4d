"""Real land, cut into pairs of a coarse crop and the finer one within it."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

import common
from terrain_network import LEVELS, MARGIN, doubled, softened
from terrain_statistics import slopes

# Coarse samples along a side of a crop, without its margin.
CROP = 20
SMALLEST_SIDE = 2**LEVELS * CROP
SMALLEST_AREA = 500 * 500
# In degrees.
GENTLEST_SLOPE = 1.0
# Flipped, turned and shifted copies are made until they hold about this many samples.
KEPT_SAMPLES = 40_000_000
# The coarse levels have few samples, and would soon be known by heart.
LEVEL_SHARES = [0.4, 0.3, 0.2, 0.1]


@dataclass
class Land:
    """Heights are in units of the cell size, which is in metres."""

    cell_size: float
    training: list[Tensor]
    held_out: list[Tensor]


def rasters(numbers: Tensor) -> list[Tensor]:
    found = []
    while len(numbers):
        width, depth = int(numbers[0]), int(numbers[1])
        found.append(numbers[2 : 2 + width * depth].view(depth, width))
        numbers = numbers[2 + width * depth :]
    return found


def made_by(model: Path, seed: int, side: int, is_finished: bool = True) -> Tensor:
    return rasters(common.lessons(torch.float32, "finished" if is_finished else "network", model, seed, side))[0]


def is_land(heights: Tensor) -> Tensor:
    """False on seas and lakes, where nothing rises."""
    planes = heights[None]
    return (functional.max_pool2d(planes, 3, 1, 1) + functional.max_pool2d(-planes, 3, 1, 1))[0] > 1e-3


def mean_slope(pieces: list[Tensor]) -> float:
    return float(torch.cat([slopes(piece)[is_land(piece)] for piece in pieces]).mean())


def add_land_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", help="elevation files of any kind that Karst reads")
    parser.add_argument("--cell-size", type=float, help="metres between samples; by default the first file's")
    parser.add_argument("--relief", type=float, default=0, help="metres from black to white in a picture or RAW file")
    parser.add_argument("--raw-width", type=int, default=0, help="of a RAW file that is not square")


def read_land(options: argparse.Namespace) -> Land:
    """The northern third of each file is held out."""
    if options.cell_size is not None and not 0.001 <= options.cell_size <= 10_000:
        raise SystemExit("--cell-size must be from 0.001 to 10000")
    land = Land(options.cell_size or 0, [], [])
    for path in options.files:
        numbers = common.lessons(torch.float32, "elevation", path, land.cell_size, options.raw_width, options.relief)
        land.cell_size, heights = float(numbers[0]), rasters(numbers[1:])[0]
        depth, width = heights.shape
        if min(width, depth - depth // 3) < SMALLEST_SIDE:
            raise SystemExit(
                f"{path} is too small: it has {width} columns and {depth} rows of {land.cell_size:.3g} m, "
                f"and needs {SMALLEST_SIDE} columns and {SMALLEST_SIDE * 3 // 2} rows"
            )
        land.held_out.append(heights[: depth // 3])
        land.training.append(heights[depth // 3 :])
    area, whole = (sum(int(is_land(part).sum()) for part in land.training), sum(map(torch.numel, land.training)))
    if whole < SMALLEST_AREA:
        raise SystemExit(
            f"the land is too small: {whole:,} samples are left to train on, and {SMALLEST_AREA:,} are needed"
        )
    if area < SMALLEST_AREA:
        raise SystemExit(f"the land is too flat: {area:,} samples are not level, and {SMALLEST_AREA:,} are needed")
    if (slope := mean_slope(land.training)) < GENTLEST_SLOPE:
        raise SystemExit(f"the land is too flat: its mean slope is {slope:.2f}°, and {GENTLEST_SLOPE}° is needed")
    return land


def pyramid(heights: Tensor) -> list[Tensor]:
    numbers = torch.cat([torch.tensor([heights.shape[1], heights.shape[0]]), heights.flatten()])
    return rasters(common.lessons(torch.float32, "pyramid", given=numbers.numpy().tobytes()))


def spoiled(coarse: Tensor) -> Tensor:
    """Blurred and roughened a little. The network will be given its own work, and must learn to mend that."""
    blur = softened(functional.pad(coarse, [1] * 4, "replicate")) - coarse
    grain = functional.avg_pool2d(functional.pad(blur.abs(), [2] * 4, "replicate"), 5, 1) * torch.randn_like(blur)
    shares = torch.rand(2, len(coarse), 1, 1, 1)
    return coarse + 0.45 * shares[0] * blur + 0.6 * shares[1] * grain


class Lessons:
    def __init__(self, pieces: list[Tensor], most_copies: int = 32) -> None:
        copies = max(1, min(most_copies, KEPT_SAMPLES // sum(map(torch.numel, pieces))))
        # For each level: the coarse land with a mirrored margin, the fine land, and where crops may begin.
        self.pairs: list[list[tuple[Tensor, Tensor, Tensor]]] = [[] for _ in range(LEVELS)]
        for copy in range(copies):
            for piece in pieces:
                turned = (piece.T if copy & 1 else piece).flip([axis for axis in (0, 1) if copy & 2 << axis])
                self.add(turned[copy * 5 % 16 :, copy * 7 % 13 :])
        rises = [[coarse.diff().abs().mean() for coarse, _, _ in pairs] for pairs in self.pairs]
        self.rises = torch.tensor([torch.tensor(own).mean() for own in rises]).half().float()

    def add(self, heights: Tensor) -> None:
        levels, land = pyramid(heights), is_land(heights).float()[None]
        for level, pairs in enumerate(self.pairs):
            land = functional.avg_pool2d(land, 2)
            if min(land.shape[1:]) >= CROP:
                shares = functional.avg_pool2d(functional.avg_pool2d(land, (CROP, 1), 1), (1, CROP), 1)[0]
                # Large crops seldom miss the sea, so they may hold more of it.
                corners = (shares >= min(0.97 - 0.1 * level, 0.9 * float(shares.max()))).nonzero().short()
                coarse = functional.pad(levels[level + 1][None], [MARGIN] * 4, "reflect")[0]
                pairs.append((coarse, levels[level], corners))

    def batch(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Coarse crops, their levels, and the details that real land adds, in units of the level's rise."""
        shares = torch.tensor([share * bool(pairs) for share, pairs in zip(LEVEL_SHARES, self.pairs, strict=True)])
        levels, coarse_crops, fine_crops = shares.multinomial(count, replacement=True), [], []
        for level in levels.tolist():
            chances = torch.tensor([float(len(corners)) for _, _, corners in self.pairs[level]])
            coarse, fine, corners = self.pairs[level][int(chances.multinomial(1))]
            z, x = corners[torch.randint(len(corners), ())].tolist()
            # Generated land is never exactly as steep as the real.
            scale, zero = (0.8 + 0.45 * torch.rand(())) / self.rises[level], fine[2 * z, 2 * x]
            coarse_crops.append((coarse[z : z + CROP + 2 * MARGIN, x : x + CROP + 2 * MARGIN] - zero) * scale)
            fine_crops.append((fine[2 * z : 2 * (z + CROP), 2 * x : 2 * (x + CROP)] - zero) * scale)
        coarse = spoiled(torch.stack(coarse_crops)[:, None])
        return coarse, levels, torch.stack(fine_crops)[:, None] - doubled(coarse)
