"""Compares a terrain model with the land that its training held out, and times it against PyTorch. It takes minutes."""

import argparse
import time
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

import common
from terrain_lessons import SMALLEST_SIDE, add_land_options, made_by, read_land
from terrain_network import MARGIN, Generator, latents_for
from terrain_pictures import write_sheet
from terrain_statistics import blurred, distances, figures, same_spectrum

SIDE = SMALLEST_SIDE
SEEDS = 24
PATCH_SIDES = [16, 32]
PATCHES = 400
# The coarse side of the layer's own tiles.
TILE = 64 + 2 * MARGIN


def squares(pieces: list[Tensor]) -> list[Tensor]:
    """Five along the middle of each piece that is large enough."""
    found = []
    for piece in (piece for piece in pieces if min(piece.shape) >= SIDE):
        top, spare = (piece.shape[0] - SIDE) // 2, piece.shape[1] - SIDE
        found += [piece[top : top + SIDE, spare * index // 4 :][:, :SIDE] for index in range(5)]
    return found


def gullies(lands: list[Tensor]) -> list[Tensor]:
    """Without the broad slopes, by which any smooth patch is near to many others."""
    return [land[4:-4, 4:-4] - blurred(land, 1.5) for land in lands]


def print_figures(groups: dict[str, list[Tensor]], training: list[Tensor], cell_size: float) -> None:
    nearest = "".join(f" Nearest {side}² |" for side in PATCH_SIDES)
    print(f"| Mean (least to most) | Slope, ° | Roughness | Skew | Sinks, % |{nearest} Nearest gullies |")
    for name, lands in groups.items():
        columns = torch.tensor([figures(land, cell_size) for land in lands]).T
        cells = [
            f"{column.mean():.{digits}f} ({column.min():.{digits}f} to {column.max():.{digits}f})"
            for column, digits in zip(columns, (1, 2, 2, 1), strict=True)
        ]
        cells += [f"{distances(lands, training, side, PATCHES).median():.2f}" for side in PATCH_SIDES]
        cells.append(f"{distances(gullies(lands), gullies(training), PATCH_SIDES[0], PATCHES).median():.2f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("Nearest: the median distance to the nearest training patch.")


def print_speed(model: Path) -> None:
    torch.set_num_threads(1)
    generator = Generator()
    generator.load_state_dict(safetensors.torch.load_file(model))
    for parameter in (parameter for parameter in generator.parameters() if parameter.dim() == 4):
        parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    for side in (TILE, 4 * TILE):
        coarse, times = torch.rand(1, 1, side, side), []
        latents = latents_for(coarse)
        for _ in range(20):
            began = time.perf_counter()
            generator(coarse, torch.tensor([0]), latents)
            times.append(time.perf_counter() - began)
        ours = float(common.lessons(torch.float32, "speed", model, side))
        print(f"{side}² on one thread: {ours * 1e3:.1f} ms, {ours / min(times):.2f}× the time of PyTorch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_land_options(parser)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--picture", type=Path, help="a file to draw one square of each kind in")
    options = parser.parse_args()
    torch.manual_seed(1)
    land = read_land(options)
    if not (real := squares(land.held_out)):
        raise SystemExit(f"too little was held out to judge by: a file needs {3 * SIDE} rows")
    groups = {
        "Held-out land": real,
        "Noise of its spectrum": [same_spectrum(square) for square in real],
        "The network alone": [made_by(options.model, seed, SIDE, is_finished=False) for seed in range(SEEDS)],
        "The finished layer": [made_by(options.model, seed, SIDE) for seed in range(SEEDS)],
    }
    if options.picture:
        write_sheet([{name: lands[2] for name, lands in groups.items()}], options.picture)
    print_figures(groups, land.training, land.cell_size)
    with torch.inference_mode():
        print_speed(options.model)


if __name__ == "__main__":
    main()
