"""Trains a model for KarstLearnedLayer on elevation files. Run it again to go on where it stopped."""

import argparse
import math
import time
import zlib
from pathlib import Path

import torch
from tqdm import trange

import common
from terrain_contest import Contest
from terrain_lessons import SMALLEST_SIDE, Land, Lessons, add_land_options, made_by, mean_slope, read_land
from terrain_network import MODEL, Generator
from terrain_pictures import write_sheet

CROPS = 8
SECONDS_BETWEEN_CHECKPOINTS = 180


def picture_of(model: Path) -> Path:
    return model.with_suffix(".samples.png")


def export(generator: Generator, land: Land, options: argparse.Namespace, seeds: int) -> None:
    """With the relief at which the layer's land is as steep as the real, and with a picture."""
    path = options.out
    plain, trial, wanted = generator.folded(), path.with_suffix(".trial"), mean_slope(land.training)
    for parameter in plain.last.parameters():
        parameter.data *= options.detail
    plain.relief.copy_(plain.rises[-1] * 12)
    for count in (1, 1 + seeds // 8, 1 + seeds // 4, seeds):
        common.save(plain, MODEL, trial)
        reached = mean_slope([made_by(trial, 1000 + seed, SMALLEST_SIDE) for seed in range(count)])
        plain.relief.mul_((wanted / reached) ** 1.2 if reached > 0 else 10).clamp_(1e-4, 1e3)
    trial.unlink()
    common.save(plain, MODEL, path)
    real = {"Real land": land.training[0][:SMALLEST_SIDE, :SMALLEST_SIDE]}
    made = {f"Seed {seed}": made_by(path, seed, SMALLEST_SIDE) for seed in (1, 2, 3)}
    write_sheet([real | made], picture_of(path))


def resume(contest: Contest, task: list[int], checkpoint: Path) -> int:
    """Returns the step to go on from."""
    if not checkpoint.exists():
        return 0
    try:
        saved = torch.load(checkpoint, map_location="cpu")
        if saved["task"] != task:
            raise SystemExit(f"{checkpoint} is of other land, --steps or --seed. Delete it to start again.")
        for part, state in zip(contest.parts(), saved["states"], strict=True):
            part.load_state_dict(state)
        return int(saved["step"])
    except Exception as cause:  # noqa: BLE001, since unpickling can raise anything
        raise SystemExit(f"{checkpoint} is damaged ({type(cause).__name__}). Delete it to start again.") from None


def train(land: Land, options: argparse.Namespace) -> None:
    device, checkpoint = "cuda" if torch.cuda.is_available() else "cpu", options.out.with_suffix(".checkpoint")
    lessons = Lessons(land.training)
    contest = Contest(lessons.rises, device)
    task = [options.seed, options.steps, *(zlib.crc32(piece.numpy().tobytes()) for piece in land.training)]
    first = resume(contest, task, checkpoint)
    print(f"Training on {device}, from step {first}. Samples are drawn in {picture_of(options.out)}.")
    bar = trange(first, options.steps, initial=first, total=options.steps, mininterval=2, smoothing=0)
    saved_at, recent = time.monotonic(), 0.0
    for step in bar:
        # A step's chances depend on its number alone, so a resumed run ends as an unbroken one does.
        torch.manual_seed(options.seed * 1_000_003 + step)
        coarse, levels, real = (part.to(device) for part in lessons.batch(CROPS))
        error = contest.step(coarse, levels, real, step / options.steps)
        if not math.isfinite(error):
            raise SystemExit(f"training broke down at step {step}. Delete {checkpoint}, and try another --seed.")
        recent += (error - recent) / min(step - first + 1, 200)
        bar.set_postfix(error=f"{recent:.3f}", refresh=False)
        is_due = time.monotonic() > saved_at + SECONDS_BETWEEN_CHECKPOINTS
        if is_due or step + 1 == options.steps:
            states = [part.state_dict() for part in contest.parts()]
            torch.save({"task": task, "step": step + 1, "states": states}, checkpoint.with_suffix(".unfinished"))
            checkpoint.with_suffix(".unfinished").replace(checkpoint)
        if is_due:
            export(contest.average, land, options, seeds=1)
            saved_at = time.monotonic()
    print("Measuring its slopes, which takes about a minute.")
    export(contest.average, land, options, seeds=24)
    print(f"Wrote {options.out}. A cell_size of {land.cell_size:.3g} m gives its true size.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_land_options(parser)
    parser.add_argument("--out", type=Path, required=True, help="the model's file, ending in .safetensors")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, default=20000)
    parser.add_argument("--detail", type=float, default=1, help="below 1 for smoother land; it needs no new training")
    options = parser.parse_args()
    if options.out.suffix != ".safetensors" or not options.out.parent.is_dir():
        parser.error("--out must end in .safetensors, and be in a folder that exists")
    if options.steps < 1 or not 0 <= options.seed < 2**31:
        parser.error("--steps must be at least 1, and --seed from 0 to 2147483647")
    if not 0.1 <= options.detail <= 1.5:
        parser.error("--detail must be from 0.1 to 1.5")
    torch.manual_seed(options.seed)
    try:
        train(read_land(options), options)
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command goes on from the last checkpoint.") from None


if __name__ == "__main__":
    main()
